# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Big-endian structures whose fields are found by name."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Member:
    """Offsets and widths are in bits."""

    offset: int
    width: int
    layout: Layout | None = None


@dataclass
class Layout:
    width: int = 0
    members: dict[str, Member] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.width // 8

    def find(self, path: str) -> Member:
        """`path` is a member's name, or several joined by dots."""
        if path not in self.members:
            name, _, rest = path.partition(".")
            outer = self.members.get(name)
            if not outer or not outer.layout:
                raise KeyError(f"no member named {path}")
            inner = outer.layout.find(rest)
            self.members[path] = Member(outer.offset + inner.offset, inner.width, inner.layout)
        return self.members[path]

    def offset(self, path: str) -> int:
        """In bytes."""
        return self.find(path).offset // 8


class Record:
    """A copy of `data`, padded with zeros to the layout's size."""

    def __init__(self, layout: Layout, data: bytes = b"") -> None:
        self.layout = layout
        self.data = bytearray(data.ljust(layout.size, b"\0"))

    def __bytes__(self) -> bytes:
        return bytes(self.data)

    def __getitem__(self, path: str) -> int:
        span, shift, mask = self._locate(path)
        return int.from_bytes(self.data[span], "big") >> shift & mask

    def __setitem__(self, path: str, value: int) -> None:
        """Drops the bits that do not fit, as counters in hardware wrap."""
        span, shift, mask = self._locate(path)
        others = int.from_bytes(self.data[span], "big") & ~(mask << shift)
        self.data[span] = (others | (value & mask) << shift).to_bytes(span.stop - span.start, "big")

    def set(self, **values: int) -> Record:
        for name, value in values.items():
            self[name] = value
        return self

    def take(self, other: Record, paths: str) -> None:
        """Copies the members that `paths` lists, with spaces between them."""
        for path in paths.split():
            self[path] = other[path]

    def raw(self, path: str) -> bytes:
        return bytes(self.data[self._locate(path)[0]])

    def tail(self, path: str) -> bytes:
        """All from a member on, which is how a flexible array is read."""
        return bytes(self.data[self.layout.offset(path):])

    def part(self, path: str) -> Record:
        """A copy of a nested structure, with any flexible array at its end."""
        member = self.layout.find(path)
        assert member.layout, f"{path} is not a structure"
        is_last = member.offset + member.width == self.layout.width
        return Record(member.layout, self.tail(path) if is_last else self.raw(path))

    def place(self, path: str, data: bytes) -> None:
        start = self.layout.offset(path)
        self.data[start:start + len(data)] = data

    def _locate(self, path: str) -> tuple[slice, int, int]:
        member = self.layout.find(path)
        end = member.offset + member.width
        return slice(member.offset // 8, (end + 7) // 8), -end % 8, (1 << member.width) - 1
