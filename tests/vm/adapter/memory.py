# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The guest's memory, as a device reaches it by DMA."""

import mmap
import socket
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

# An address and a length.
Span = tuple[int, int]


class DmaError(Exception):
    pass


class Memory:
    def __init__(self) -> None:
        self._regions: dict[int, mmap.mmap] = {}

    def map(self, address: int, size: int, fd: int, offset: int) -> None:
        self._regions[address] = mmap.mmap(fd, size, offset=offset)

    def unmap(self, address: int, size: int) -> None:
        for start in [start for start in self._regions if address <= start < address + size]:
            self._regions.pop(start).close()

    def read(self, address: int, length: int) -> bytes:
        region, offset = self._find(address, length)
        return region[offset:offset + length]

    def write(self, address: int, data: bytes) -> None:
        region, offset = self._find(address, len(data))
        region[offset:offset + len(data)] = data

    def publish(self, address: int, entry: bytes) -> None:
        """Writes the last byte last: it hands the entry to a driver that may be polling."""
        self.write(address, entry[:-1])
        self.write(address + len(entry) - 1, entry[-1:])

    def read_be32(self, address: int) -> int:
        # A copy by bytes could see half of a store that the guest makes meanwhile.
        region, offset = self._find(address, 4)
        with memoryview(region) as view:
            word = view[offset:offset + 4].cast("I")[0]
        return socket.ntohl(word)

    def gather(self, spans: Iterable[Span]) -> bytes:
        return b"".join(self.read(*span) for span in spans)

    def scatter(self, spans: Iterable[Span], data: bytes) -> None:
        done = 0
        for address, length in spans:
            self.write(address, data[done:done + length])
            done += length

    def _find(self, address: int, length: int) -> tuple[mmap.mmap, int]:
        for start, region in self._regions.items():
            if start <= address and address + length <= start + len(region):
                return region, address - start
        raise DmaError(f"the guest has no memory for {length} bytes at {address:#x}")


@dataclass(frozen=True)
class Pages:
    """A buffer that is scattered over pages of one size, and begins `start` bytes into them."""

    addresses: Sequence[int]
    size: int
    start: int = 0

    def address(self, offset: int) -> int:
        page, within = divmod(self.start + offset, self.size)
        if page >= len(self.addresses):
            raise DmaError(f"offset {offset} is beyond a list of {len(self.addresses)} pages")
        return self.addresses[page] + within

    def spans(self, offset: int, length: int) -> Iterator[Span]:
        end = offset + length
        while offset < end:
            step = min(end - offset, self.size - (self.start + offset) % self.size)
            yield self.address(offset), step
            offset += step
