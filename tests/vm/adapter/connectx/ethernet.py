# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The network interface's send queues. Its frames go nowhere, but the driver awaits their CQEs."""

from ..records import Record
from .board import Board, queue_buffer
from .completions import CompletionQueue, Completions
from .objects import Handler, Table
from .send_queues import SendQueue


class FrameQueue:
    def __init__(self, board: Board, number: int, context: Record, cq: CompletionQueue) -> None:
        buffer = queue_buffer(context.tail("pas"), context["log_wq_pg_sz"], context["page_offset"])
        self._board = board
        self._number = number
        self._cq = cq
        self.sends = SendQueue(board, buffer, 0, 1 << context["log_wq_sz"], context["dbr_addr"])

    def run(self) -> None:
        while wqe := self.sends.peek():
            self.sends.pop(wqe)
            if wqe.signaled:
                self._cq.push("REQ", self._board.mlx5.record("cqe64").set(
                    wqe_counter=wqe.index, sop_drop_qpn=wqe.opcode << 24 | self._number))


class Ethernet:
    def __init__(self, board: Board, completions: Completions, numbers: range) -> None:
        self._board = board
        self._completions = completions
        self.queues = Table[FrameQueue]("SQ", numbers)

    def commands(self) -> dict[str, Handler]:
        return {"CREATE_SQ": self._create, "MODIFY_SQ": self._modify, "DESTROY_SQ": self._destroy}

    def _create(self, request: Record, reply: Record) -> None:
        cq = self._completions.queues[request["ctx.cqn"]]
        reply["sqn"] = self.queues.add(
            lambda number: FrameQueue(self._board, number, request.part("ctx.wq"), cq))

    def _modify(self, request: Record, _: Record) -> None:
        queue = self.queues[request["sqn"]]
        if request["ctx.state"] == self._board.mlx5["SQC_STATE_RST"]:
            queue.sends.consumed = 0

    def _destroy(self, request: Record, _: Record) -> None:
        self.queues.remove(request["sqn"])
