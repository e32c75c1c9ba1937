# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The numbered objects that commands make, and how a command is refused."""

from collections.abc import Callable
from typing import Generic, TypeVar

from ..records import Record

T = TypeVar("T")
# Takes a command's input, and fills its output.
Handler = Callable[[Record, Record], None]


class Refusal(Exception):
    """`status` is a MLX5_CMD_STAT_ name."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Table(Generic[T]):
    """Hands numbers out in turn, so a stale one does not soon name a new object."""

    def __init__(self, kind: str, numbers: range) -> None:
        self.live: dict[int, T] = {}
        self._kind = kind
        self._numbers = numbers
        self._turn = 0

    def __getitem__(self, number: int) -> T:
        if number not in self.live:
            raise Refusal("BAD_RES_ERR", f"there is no {self._kind} {number:#x}")
        return self.live[number]

    def add(self, make: Callable[[int], T]) -> int:
        if len(self.live) == len(self._numbers):
            raise Refusal("LIM_ERR", f"every {self._kind} is in use")
        while (number := self._numbers[self._turn % len(self._numbers)]) in self.live:
            self._turn += 1
        self.live[number] = make(number)
        self._turn += 1
        return number

    def remove(self, number: int) -> T:
        removed = self[number]
        del self.live[number]
        return removed
