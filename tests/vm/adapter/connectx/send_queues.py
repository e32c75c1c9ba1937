# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads work requests from a send queue."""

from ..memory import Pages
from ..records import Record
from .board import Board
from .keys import Segment

# A request is made of segments, and fills whole blocks.
SEGMENT, BLOCK = 16, 64
COUNTER_MASK = 0xffff


class Wqe:
    """A request, whose segments after the first are taken in their order."""

    def __init__(self, board: Board, index: int, control: Record, body: bytes) -> None:
        mlx5 = self._mlx5 = board.mlx5
        self.index = index
        self.opcode = control["opmod_idx_opcode"] & mlx5["WQE_CTRL_OPCODE_MASK"]
        self.immediate = control["imm"]
        self.signaled = bool(control["fm_ce_se"] & mlx5["WQE_CTRL_CQ_UPDATE"])
        self.solicited = bool(control["fm_ce_se"] & mlx5["WQE_CTRL_SOLICITED"])
        self.blocks = -(-(SEGMENT + len(body)) // BLOCK)
        self.rest = body

    def take(self, layout: str) -> Record:
        size = self._mlx5.layout(layout).size
        taken, self.rest = self.rest[:size], self.rest[size:]
        return self._mlx5.record(layout, taken)

    def take_data(self) -> list[Segment | bytes]:
        """The buffers that end a request; bytes are data that it carries inline."""
        parts: list[Segment | bytes] = []
        while self.rest:
            count = int.from_bytes(self.rest[:4], "big")
            if count & self._mlx5["INLINE_SEG"]:
                end = 4 + (count & self._mlx5["WQE_INLINE_SEG_BYTE_COUNT_MASK"])
                parts.append(self.rest[4:end])
                self.rest = self.rest[end + -end % SEGMENT:]
            else:
                parts.append(data_segment(self.take("wqe_data_seg")))
        return parts


def data_segment(record: Record) -> Segment:
    return Segment(record["lkey"], record["addr"], record["byte_count"])


class SendQueue:
    def __init__(self, board: Board, buffer: Pages, start: int, blocks: int,
                 doorbell_record: int) -> None:
        self._board = board
        self._buffer = buffer
        self._start = start
        self._blocks = blocks
        self._counter = doorbell_record + 4 * board.mlx5["SND_DBR"]
        self.consumed = 0

    def peek(self) -> Wqe | None:
        """The oldest request that is not done."""
        if (not self._blocks
                or self._board.memory.read_be32(self._counter) & COUNTER_MASK == self.consumed):
            return None
        data = self._block(0)
        control = self._board.mlx5.record("wqe_ctrl_seg", data)
        size = (control["qpn_ds"] & self._board.mlx5["WQE_CTRL_DS_MASK"]) * SEGMENT
        while len(data) < size:
            data += self._block(len(data) // BLOCK)
        return Wqe(self._board, self.consumed, control, data[SEGMENT:size])

    def pop(self, wqe: Wqe) -> None:
        self.consumed = (wqe.index + wqe.blocks) & COUNTER_MASK

    def _block(self, n: int) -> bytes:
        offset = self._start + (self.consumed + n) % self._blocks * BLOCK
        return self._board.memory.read(self._buffer.address(offset), BLOCK)
