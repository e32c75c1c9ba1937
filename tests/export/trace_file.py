# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads and writes traces by docs/reference/trace-format.md alone, to see every stored byte."""

import ctypes
import struct
import zlib

ZSTD = ctypes.CDLL("libzstd.so.1")
HEADER = struct.Struct("<QHH")
SIZES = {"u8": 1, "u16": 2, "u32": 4, "s32": 4, "u64": 8, "text": 4, "bytes16": 16,
         "char16": 16, "char32": 32, "char64": 64, "char224": 224}


def _zstd(function, data, room, *level):
    function.restype = ctypes.c_size_t
    out = ctypes.create_string_buffer(room)
    size = function(out, ctypes.c_size_t(room), data, ctypes.c_size_t(len(data)), *level)
    assert size <= room
    return out.raw[:size]


def _chunks(path):
    data, at = path.read_bytes(), 16
    while at < len(data):
        size, packed = struct.unpack_from("<II", data, at + 16)
        yield _zstd(ZSTD.ZSTD_decompress, data[at + 32:at + 32 + packed], size)
        at += 32 + packed


def content(path):
    """The events of all chunks, decompressed. The file holds nothing else but its framing."""
    return b"".join(_chunks(path))


def _events(path):
    """As if they were in one chunk: each time counts from the event before."""
    now = 0
    for chunk in _chunks(path):
        at = 0
        while at < len(chunk):
            step, kind, size = HEADER.unpack_from(chunk, at)
            step = (step - (0 if at else now)) % 2**64
            now += step
            yield kind, struct.pack("<Q", step) + chunk[at + 8:at + size]
            at += size


def write(path, like, events):
    """As one chunk, behind the file header of `like`."""
    data = b"".join(events)
    payload = _zstd(ZSTD.ZSTD_compress, data, len(data) + 1024, 1)
    head = b"\xc1RTC" + struct.pack("<IQIII", 1, 0, len(data), len(payload), zlib.crc32(payload))
    path.write_bytes(like.read_bytes()[:16] + head + struct.pack("<I", zlib.crc32(head)) + payload)


def text(event, offset):
    start, length = struct.unpack_from("<HH", event, offset)
    return event[start:start + length]


class Trace:
    """`events` has the id and the bytes of each; `fields` has (name, type, offset, meaning)."""

    def __init__(self, path):
        self.content = content(path)
        self.events, self.fields, self.ids = list(_events(path)), {}, {}
        for kind, event in self.events:
            if kind == 1:
                described, = struct.unpack_from("<H", event, 32)
                self.ids[text(event, 36).decode()] = described
                rows = [row.split(":") for row in text(event, 40).decode().split()]
                self.fields[described] = [(name, stored, int(offset), meaning)
                                          for name, stored, offset, meaning in rows]

    def with_text(self, event, name, value):
        """A copy of the event in which that field has another text."""
        fields = self.fields[HEADER.unpack_from(event)[1]]
        offset, = (offset for known, _, offset, _ in fields if known == name)
        copy = bytearray(event + value + bytes(-len(value) % 8))
        struct.pack_into("<HH", copy, offset, len(event), len(value))
        struct.pack_into("<H", copy, 10, len(copy))
        return copy

    def values(self, *meanings):
        """The bytes of every field with one of these meanings, in order."""
        wanted = {kind: [(stored, offset) for _, stored, offset, meaning in fields
                         if meaning in meanings] for kind, fields in self.fields.items()}
        for kind, event in self.events:
            if kind == 1 or event[14] & 16:  # a schema, or restated
                continue
            for stored, offset in wanted[kind]:
                value = event[offset:offset + SIZES[stored]]
                if stored == "text":
                    value = text(event, offset)
                yield value.partition(b"\0")[0] if stored.startswith("char") else value
