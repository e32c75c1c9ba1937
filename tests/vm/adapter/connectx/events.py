# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Event queues, through which the card interrupts the driver."""

from collections.abc import Mapping

from ..records import Record
from .board import MASK_24, Board, queue_buffer
from .objects import Handler, Table


class EventQueue:
    def __init__(self, board: Board, request: Record) -> None:
        context = request.part("eq_context_entry")
        self._board = board
        self._buffer = queue_buffer(request.tail("pas"), context["log_page_size"],
                                    context["page_offset"])
        self._size = 1 << context["log_eq_size"]
        self._vector = context["intr"]
        self._produced = 0
        self._armed = False
        self.kinds = int.from_bytes(request.raw("event_bitmask")[:8], "big")

    def push(self, kind: str, details: Mapping[str, int]) -> None:
        lap, index = divmod(self._produced, self._size)
        entry = self._board.mlx5.record("mlx5_eqe").set(
            type=self._board.mlx5[f"EVENT_TYPE_{kind}"], owner=lap & 1, **details)
        self._board.memory.publish(self._buffer.address(index * entry.layout.size), bytes(entry))
        self._produced += 1
        self._interrupt()

    def arm(self, consumed: int) -> None:
        self._armed = True
        if consumed != self._produced & MASK_24:
            self._interrupt()

    def _interrupt(self) -> None:
        if self._armed:
            self._armed = False
            self._board.interrupts.fire(self._vector)


class Events:
    """Kinds of event are MLX5_EVENT_TYPE_ names."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.queues = Table[EventQueue]("EQ", range(0x10, 0x100))

    def commands(self) -> dict[str, Handler]:
        return {"CREATE_EQ": self._create, "DESTROY_EQ": self._destroy}

    def is_wanted(self, kind: str) -> bool:
        return bool(self._subscribers(kind))

    def announce(self, kind: str, details: Mapping[str, int]) -> None:
        for queue in self._subscribers(kind):
            queue.push(kind, details)

    def announce_for_queue(self, kind: str, number: int) -> None:
        """An event of a QP or an SRQ."""
        self.announce(kind, {"data.qp_srq.qp_srq_n": number})

    def ring(self, doorbell: bytes) -> None:
        if queue := self.queues.live.get(doorbell[0]):
            queue.arm(int.from_bytes(doorbell[1:4], "big"))

    def _subscribers(self, kind: str) -> list[EventQueue]:
        bit = 1 << self._board.mlx5[f"EVENT_TYPE_{kind}"]
        return [queue for queue in self.queues.live.values() if queue.kinds & bit]

    def _create(self, request: Record, reply: Record) -> None:
        reply["eq_number"] = self.queues.add(lambda _: EventQueue(self._board, request))

    def _destroy(self, request: Record, _: Record) -> None:
        self.queues.remove(request["eq_number"])
