# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A QP's own receive queue, and shared ones. Receives ring no doorbell."""

from dataclasses import dataclass

from ..memory import Pages
from ..records import Record
from .board import Board, queue_buffer
from .events import Events
from .keys import Segment
from .objects import Handler, Table
from .send_queues import COUNTER_MASK, SEGMENT, data_segment


@dataclass(frozen=True)
class Receive:
    index: int
    segments: list[Segment]


class ReceiveQueue:
    def __init__(self, board: Board, buffer: Pages, size: int, stride: int,
                 doorbell_record: int) -> None:
        self._board = board
        self._buffer = buffer
        self._size = size
        self._stride = stride
        self._counter = doorbell_record + 4 * board.mlx5["RCV_DBR"]
        self.consumed = 0

    def available(self) -> int:
        if not self._size:
            return 0
        return (self._board.memory.read_be32(self._counter) - self.consumed) & COUNTER_MASK

    def pop(self) -> Receive | None:
        if not self.available():
            return None
        receive = self._next()
        self.consumed = (self.consumed + 1) & COUNTER_MASK
        return receive

    def _next(self) -> Receive:
        return self._receive(self.consumed, self._entry(self.consumed))

    def _entry(self, index: int) -> bytes:
        spans = self._buffer.spans(index % self._size * self._stride, self._stride)
        return self._board.memory.gather(spans)

    def _receive(self, index: int, entry: bytes) -> Receive:
        mlx5, segments = self._board.mlx5, []
        for at in range(0, len(entry), SEGMENT):
            segment = data_segment(mlx5.record("wqe_data_seg", entry[at:at + SEGMENT]))
            if segment.key == mlx5["TERMINATE_SCATTER_LIST_LKEY"]:
                break
            segments.append(segment)
        return Receive(index, segments)


class SharedReceiveQueue(ReceiveQueue):
    """Its entries are a linked list, because they complete in any order."""

    def __init__(self, board: Board, events: Events, number: int, context: Record) -> None:
        buffer = queue_buffer(context.tail("pas"), context["log_wq_pg_sz"], context["page_offset"])
        super().__init__(board, buffer, 1 << context["log_wq_sz"], 1 << context["log_wq_stride"],
                         context["dbr_addr"])
        self.context = context
        self._events = events
        self._number = number
        self._head = 0

    def pop(self) -> Receive | None:
        receive = super().pop()
        if receive and self.available() < self.context["lwm"]:
            self.context["lwm"] = 0
            self._events.announce_for_queue("SRQ_RQ_LIMIT", self._number)
        return receive

    def _next(self) -> Receive:
        index, entry = self._head, self._entry(self._head)
        self._head = self._board.mlx5.record("wqe_srq_next_seg", entry)["next_wqe_index"]
        return self._receive(index, entry[SEGMENT:])


class SharedReceiveQueues:
    """The firmware calls an SRQ an RMP."""

    def __init__(self, board: Board, events: Events) -> None:
        self._board = board
        self._events = events
        self.queues = Table[SharedReceiveQueue]("SRQ", range(0x100, 1 << 17))

    def commands(self) -> dict[str, Handler]:
        return {"CREATE_RMP": self._create, "MODIFY_RMP": self._modify, "QUERY_RMP": self._query,
                "DESTROY_RMP": self._destroy}

    def _create(self, request: Record, reply: Record) -> None:
        reply["rmpn"] = self.queues.add(lambda number: SharedReceiveQueue(
            self._board, self._events, number, request.part("ctx.wq")))

    def _modify(self, request: Record, _: Record) -> None:
        queue = self.queues[request["rmpn"]]
        if request["bitmask.lwm"]:
            queue.context["lwm"] = request["ctx.wq.lwm"]

    def _query(self, request: Record, reply: Record) -> None:
        reply["rmp_context.state"] = self._board.mlx5["RMPC_STATE_RDY"]
        reply.place("rmp_context.wq", bytes(self.queues[request["rmpn"]].context))

    def _destroy(self, request: Record, _: Record) -> None:
        self.queues.remove(request["rmpn"])
