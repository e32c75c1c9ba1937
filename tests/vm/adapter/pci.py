# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What a PCI Express function shows to its host, whatever carries the accesses."""

import os
import struct
from typing import Protocol

COMMAND, STATUS, CLASS, CACHE_LINE, BAR0, CAPABILITIES = 0x04, 0x06, 0x08, 0x0c, 0x10, 0x34
HAS_CAPABILITIES = 0x10
BAR_64_BIT_PREFETCHABLE = 0x0c
VENDOR_SPECIFIC, EXPRESS, MSIX = 0x09, 0x10, 0x11


class ConfigSpace:
    """A function with one memory BAR. Sizing the BAR and masking vectors is left to the host."""

    SIZE = 4096

    def __init__(self, vendor: int, device: int, class_code: int) -> None:
        self._bytes = bytearray(self.SIZE)
        self._writable = bytearray(self.SIZE)
        self._link, self._free = CAPABILITIES, 0x40
        struct.pack_into("<HH", self._bytes, 0, vendor, device)
        struct.pack_into("<HI", self._bytes, STATUS, HAS_CAPABILITIES, class_code << 8)
        self._bytes[BAR0] = BAR_64_BIT_PREFETCHABLE
        self._writable[COMMAND:STATUS] = b"\xff\xff"
        self._writable[CACHE_LINE] = 0xff

    def add_capability(self, kind: int, body: bytes, writable: bytes = b"") -> None:
        """`body` follows the kind and the link; `writable` is a mask for it."""
        start = self._free
        self._bytes[self._link] = start
        self._bytes[start:start + 2 + len(body)] = bytes((kind, 0)) + body
        self._writable[start + 2:start + 2 + len(writable)] = writable
        self._link, self._free = start + 1, (start + 2 + len(body) + 3) & ~3

    def add_express(self, generation: int, lanes: int) -> None:
        version_2_endpoint, link = 2, lanes << 4 | generation
        speeds = (1 << generation) - 1 << 1
        self.add_capability(
            EXPRESS, struct.pack("<H8xI2xH24xI12x", version_2_endpoint, link, link, speeds))

    def add_msix(self, vectors: int, table: int, pending: int) -> None:
        """`table` and `pending` are offsets in the BAR."""
        self.add_capability(MSIX, struct.pack("<HII", vectors - 1, table, pending))

    def read(self, offset: int, length: int) -> bytes:
        return bytes(self._bytes[offset:offset + length])

    def write(self, offset: int, data: bytes) -> None:
        for at, byte in enumerate(data, offset):
            self._bytes[at] = self._bytes[at] & ~self._writable[at] | byte & self._writable[at]


class Interrupts:
    """MSI-X vectors, each an eventfd that the host has handed over."""

    def __init__(self) -> None:
        self._eventfds: dict[int, int] = {}

    def connect(self, vector: int, eventfd: int) -> None:
        self.disconnect(vector)
        self._eventfds[vector] = os.dup(eventfd)

    def disconnect(self, vector: int) -> None:
        if vector in self._eventfds:
            os.close(self._eventfds.pop(vector))

    def fire(self, vector: int) -> None:
        if vector in self._eventfds:
            os.write(self._eventfds[vector], struct.pack("Q", 1))


class Function(Protocol):
    config: ConfigSpace
    bar_size: int
    vectors: int

    def read(self, offset: int, length: int) -> bytes:
        """Reads from the BAR."""

    def write(self, offset: int, data: bytes) -> None:
        """Writes to the BAR."""

    def reset(self) -> None:
        """Returns to the state after power-on."""
