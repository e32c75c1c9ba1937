# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The transport, with a function that is only a block of bytes."""

import errno
import os
import socket
import struct

import pytest
from adapter import pci
from adapter.memory import DmaError, Memory
from adapter.vfio_user import ACCESS, CONFIG_REGION, ERROR, HEADER, NO_REPLY, Command, Server


class Scratch:
    bar_size, vectors = 64, 4

    def __init__(self):
        self.config = pci.ConfigSpace(0x1234, 0x5678, 0)
        self.config.add_express(3, 16)
        self.config.add_msix(self.vectors, 0, 0)
        self.bar = bytearray(self.bar_size)

    def read(self, offset, length):
        return bytes(self.bar[offset:offset + length])

    def write(self, offset, data):
        self.bar[offset:offset + len(data)] = data


class Client:
    def __init__(self):
        self.link, far_end = socket.socketpair()
        self.memory, self.interrupts = Memory(), pci.Interrupts()
        self.server = Server(far_end, Scratch(), self.memory, self.interrupts)

    def post(self, command, body, fds=(), flags=NO_REPLY):
        message = HEADER.pack(7, command, HEADER.size + len(body), flags, 0) + body
        socket.send_fds(self.link, [message], fds)
        self.server.serve()

    def call(self, command, body, fds=()):
        self.post(command, body, fds, flags=0)
        reply = self.link.recv(4096)
        ident, answered, size, flags, error = HEADER.unpack_from(reply)
        assert (ident, answered, size) == (7, command, len(reply))
        if flags & ERROR:
            raise OSError(error, os.strerror(error))
        return reply[HEADER.size:]

    def read(self, region, offset, length):
        return self.call(Command.REGION_READ, ACCESS.pack(offset, region, length))[ACCESS.size:]

    def write(self, region, offset, data):
        self.post(Command.REGION_WRITE, ACCESS.pack(offset, region, len(data)) + data)


@pytest.fixture
def client():
    return Client()


def test_posted_write_gets_no_reply_and_is_read_back(client):
    client.write(0, 8, b"door")
    assert client.read(0, 6, 8) == b"\0\0door\0\0"


def test_config_space_keeps_its_identity_and_chains_its_capabilities(client):
    client.write(CONFIG_REGION, 0, b"\xff\xff\xff\xff\x06\x00")
    assert struct.unpack("<3H", client.read(CONFIG_REGION, 0, 6)) == (0x1234, 0x5678, 6)
    space, kinds = client.read(CONFIG_REGION, 0, 256), []
    at = space[pci.CAPABILITIES]
    while at:
        kinds.append(space[at])
        at = space[at + 1]
    assert kinds == [pci.EXPRESS, pci.MSIX]


def test_bad_requests_get_an_errno(client):
    for number, request in ((errno.EINVAL, lambda: client.read(0, 62, 4)),
                            (errno.EINVAL, lambda: client.read(3, 0, 4)),
                            (errno.ENOTSUP, lambda: client.call(99, b""))):
        with pytest.raises(OSError) as raised:
            request()
        assert raised.value.errno == number


def test_memory_is_shared_until_it_is_unmapped(client, ram):
    client.call(Command.DMA_MAP, struct.pack("<IIQQQ", 32, 3, 4096, 0x10000, 4096), [ram])
    client.memory.write(0x10004, b"\0\0\1\2")
    assert os.pread(ram, 4, 4100) == b"\0\0\1\2"
    assert client.memory.read_be32(0x10004) == 0x102
    with pytest.raises(DmaError):
        client.memory.read(0x10ffe, 4)
    client.call(Command.DMA_UNMAP, struct.pack("<IIQQ", 24, 0, 0x10000, 4096))
    with pytest.raises(DmaError):
        client.memory.read(0x10004, 4)


def test_a_vector_fires_only_while_it_is_connected(client):
    eventfd = os.eventfd(0)
    client.call(Command.DEVICE_SET_IRQS, struct.pack("<5I", 20, 0x24, 2, 3, 1), [eventfd])
    client.interrupts.fire(2)
    client.interrupts.fire(3)
    client.call(Command.DEVICE_SET_IRQS, struct.pack("<5I", 20, 0x21, 2, 0, 0))
    client.interrupts.fire(3)
    assert os.eventfd_read(eventfd) == 1


def test_the_end_of_the_client_is_noticed(client):
    client.link.close()
    with pytest.raises(EOFError):
        client.server.serve()
