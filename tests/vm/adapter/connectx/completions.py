# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Completion queues."""

import logging
import struct

from ..records import Record
from .board import MASK_24, Board, queue_buffer
from .events import Events
from .objects import Handler, Refusal, Table


class CompletionQueue:
    def __init__(self, board: Board, events: Events, number: int, request: Record) -> None:
        context = request.part("cq_context")
        self._board = board
        self._events = events
        self._number = number
        self._event_queue = events.queues[context["c_eqn_or_apu_element"]]
        self._doorbell_record = context["dbr_addr"]
        self._ignores_overrun = context["oi"]
        self._use_buffer(request)
        self._produced = 0
        self._resize_marks: list[int] = []
        self._last_solicited: int | None = None
        self._armed = self._wants_all = self._overrun = False

    def push(self, opcode: str, entry: Record, solicited: bool = False) -> bool:
        """`opcode` is a MLX5_CQE_ name. Returns false if the queue has overrun."""
        # Drivers keep one entry beyond the size that they report, for the mark of a resize.
        if (not self._overrun and not self._ignores_overrun
                and self._unpolled() >= self._size - 1):
            self._report_overrun()
        if self._overrun:
            return False
        if solicited:
            self._last_solicited = self._produced
        self._write(opcode, entry)
        if solicited or self._wants_all:
            self._notify()
        return True

    def arm(self, consumed: int, solicited_only: bool) -> None:
        self._wants_all = not solicited_only or (self._armed and self._wants_all)
        self._armed = True
        unseen = (self._produced - consumed) & MASK_24
        newest = self._produced - 1 if self._wants_all else self._last_solicited
        if newest is not None and newest >= self._produced - unseen:
            self._notify()

    def resize(self, request: Record) -> None:
        if self._overrun or self._unpolled() >= 1 << request["cq_context.log_cq_size"]:
            raise Refusal("BAD_RES_STATE_ERR", "the CQ holds more than its new size")
        # The driver moves what is before this mark to the new buffer itself.
        self._resize_marks.append(self._produced)
        self._write("RESIZE_CQ", self._board.mlx5.record("cqe64"))
        self._use_buffer(request)

    def _use_buffer(self, request: Record) -> None:
        context = request.part("cq_context")
        self._buffer = queue_buffer(request.tail("pas"), context["log_page_size"],
                                    context["page_offset"])
        self._size = 1 << context["log_cq_size"]
        self._stride = 128 if context["cqe_sz"] else 64

    def _unpolled(self) -> int:
        behind = (self._produced - self._board.memory.read_be32(self._doorbell_record)) & MASK_24
        # A process passes a mark of a resize at once, but tells the card only with its next poll.
        return behind - sum(mark >= self._produced - behind for mark in self._resize_marks)

    def _write(self, opcode: str, entry: Record) -> None:
        lap, index = divmod(self._produced, self._size)
        entry["op_own"] = self._board.mlx5[f"CQE_{opcode}"] << 4 | lap & 1
        address = self._buffer.address((index + 1) * self._stride - entry.layout.size)
        self._board.memory.publish(address, bytes(entry))
        self._produced += 1

    def _notify(self) -> None:
        if self._armed:
            self._armed = False
            self._event_queue.push("COMP", {"data.comp.cqn": self._number})

    def _report_overrun(self) -> None:
        logging.info("CQ %#x has overrun", self._number)
        self._overrun = True
        self._events.announce("CQ_ERROR", {
            "data.cq_err.cqn": self._number,
            "data.cq_err.syndrome": self._board.mlx5["CQ_ERROR_SYNDROME_CQ_OVERRUN"]})


class Completions:
    def __init__(self, board: Board, events: Events) -> None:
        self._board = board
        self._events = events
        self.queues = Table[CompletionQueue]("CQ", range(0x400, 1 << 17))

    def commands(self) -> dict[str, Handler]:
        return {"CREATE_CQ": self._create, "MODIFY_CQ": self._modify, "DESTROY_CQ": self._destroy}

    def ring(self, doorbell: bytes) -> None:
        request, number = struct.unpack(">II", doorbell)
        if queue := self.queues.live.get(number & MASK_24):
            queue.arm(request & MASK_24, bool(request & self._board.mlx5["CQ_DB_REQ_NOT_SOL"]))

    def _create(self, request: Record, reply: Record) -> None:
        reply["cqn"] = self.queues.add(
            lambda number: CompletionQueue(self._board, self._events, number, request))

    def _modify(self, request: Record, _: Record) -> None:
        queue = self.queues[request["cqn"]]
        # The other kind sets interrupt moderation, which a card is free not to use.
        if request["op_mod"] == self._board.mlx5["CQ_OPMOD_RESIZE"]:
            queue.resize(request)

    def _destroy(self, request: Record, _: Record) -> None:
        self.queues.remove(request["cqn"])
