# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Serves a PCI function to QEMU over the vfio-user protocol."""

import errno
import json
import os
import socket
import struct
from collections.abc import Callable
from enum import IntEnum

from .memory import Memory
from .pci import ConfigSpace, Function, Interrupts

# Message id, command, size with this header, flags, errno.
HEADER = struct.Struct("<HHIII")
REPLY, NO_REPLY, ERROR = 0x01, 0x10, 0x20
# Offset, region, length.
ACCESS = struct.Struct("<QII")
MAX_FDS = 16

# As in linux/vfio.h.
BAR0_REGION, CONFIG_REGION, REGIONS = 0, 7, 9
MSIX_IRQ, IRQS = 2, 5
DEVICE_RESETS, DEVICE_IS_PCI = 1, 2
REGION_READ_WRITE = 3
IRQ_HAS_EVENTFD = 1
IRQ_SET_TRIGGER = 0x20


class Command(IntEnum):
    VERSION = 1
    DMA_MAP = 2
    DMA_UNMAP = 3
    DEVICE_GET_INFO = 4
    DEVICE_GET_REGION_INFO = 5
    DEVICE_GET_IRQ_INFO = 7
    DEVICE_SET_IRQS = 8
    REGION_READ = 9
    REGION_WRITE = 10
    DEVICE_RESET = 13


class Rejected(Exception):
    """Its argument is the errno of the reply."""


class Server:
    def __init__(self, link: socket.socket, function: Function, memory: Memory,
                 interrupts: Interrupts) -> None:
        self._link = link
        self._function = function
        self._memory = memory
        self._interrupts = interrupts
        self._sizes = {BAR0_REGION: function.bar_size, CONFIG_REGION: ConfigSpace.SIZE}
        self._fds: list[int] = []
        self._handlers: dict[int, Callable[[bytes], bytes]] = {
            Command.VERSION: self._version,
            Command.DMA_MAP: self._map,
            Command.DMA_UNMAP: self._unmap,
            Command.DEVICE_GET_INFO: self._device_info,
            Command.DEVICE_GET_REGION_INFO: self._region_info,
            Command.DEVICE_GET_IRQ_INFO: self._irq_info,
            Command.DEVICE_SET_IRQS: self._set_irqs,
            Command.REGION_READ: self._read,
            Command.REGION_WRITE: self._write,
            Command.DEVICE_RESET: self._reset}

    def serve(self) -> None:
        """Handles one message. Raises EOFError when the client has gone."""
        ident, command, size, flags, _ = HEADER.unpack(self._receive(HEADER.size))
        body = self._receive(size - HEADER.size)
        try:
            if command not in self._handlers:
                raise Rejected(errno.ENOTSUP)
            reply, outcome = self._handlers[command](body), (REPLY, 0)
        except Rejected as error:
            reply, outcome = b"", (REPLY | ERROR, error.args[0])
        while self._fds:
            os.close(self._fds.pop())
        if not flags & NO_REPLY:
            self._link.sendall(
                HEADER.pack(ident, command, HEADER.size + len(reply), *outcome) + reply)

    def _receive(self, length: int) -> bytes:
        data = b""
        while len(data) < length:
            more, fds, _, _ = socket.recv_fds(self._link, length - len(data), MAX_FDS)
            if not more:
                raise EOFError
            data += more
            self._fds += fds
        return data

    def _version(self, _: bytes) -> bytes:
        offer = json.dumps({"capabilities": {"max_msg_fds": MAX_FDS}})
        return struct.pack("<HH", 0, 0) + offer.encode() + b"\0"

    def _map(self, body: bytes) -> bytes:
        offset, address, size = struct.unpack_from("<8xQQQ", body)
        # What comes without a file is ROM, which no driver gives to a device.
        if self._fds:
            self._memory.map(address, size, self._fds[0], offset)
        return b""

    def _unmap(self, body: bytes) -> bytes:
        self._memory.unmap(*struct.unpack_from("<8xQQ", body))
        return body

    def _device_info(self, _: bytes) -> bytes:
        return struct.pack("<4I", 16, DEVICE_RESETS | DEVICE_IS_PCI, REGIONS, IRQS)

    def _region_info(self, body: bytes) -> bytes:
        region, = struct.unpack_from("<8xI", body)
        size = self._sizes.get(region, 0)
        return struct.pack("<III4xQ8x", 32, REGION_READ_WRITE if size else 0, region, size)

    def _irq_info(self, body: bytes) -> bytes:
        kind, = struct.unpack_from("<8xI", body)
        count = self._function.vectors if kind == MSIX_IRQ else 0
        return struct.pack("<4I", 16, IRQ_HAS_EVENTFD, kind, count)

    def _set_irqs(self, body: bytes) -> bytes:
        flags, kind, first, count = struct.unpack_from("<4x4I", body)
        if kind == MSIX_IRQ and flags & IRQ_SET_TRIGGER:
            # A count of 0 means all.
            for vector in range(first, first + (count or self._function.vectors)):
                self._interrupts.disconnect(vector)
            for vector, eventfd in enumerate(self._fds, first):
                self._interrupts.connect(vector, eventfd)
        return b""

    def _read(self, body: bytes) -> bytes:
        target, offset, length = self._access(body)
        return body[:ACCESS.size] + target.read(offset, length)

    def _write(self, body: bytes) -> bytes:
        target, offset, length = self._access(body)
        target.write(offset, body[ACCESS.size:ACCESS.size + length])
        return body[:ACCESS.size]

    def _access(self, body: bytes) -> tuple[Function | ConfigSpace, int, int]:
        offset, region, length = ACCESS.unpack_from(body)
        if offset + length > self._sizes.get(region, 0):
            raise Rejected(errno.EINVAL)
        return self._function if region == BAR0_REGION else self._function.config, offset, length

    def _reset(self, _: bytes) -> bytes:
        self._function.reset()
        return b""
