# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""One QP: its state, its completions, and the flush that follows an error."""

import logging
import sched
from collections.abc import Callable
from dataclasses import dataclass

from ..memory import Pages
from ..records import Record
from .board import Board
from .completions import Completions
from .counters import Counters
from .errors import VENDOR_SYNDROMES
from .events import Events
from .keys import User
from .receive_queues import Receive, ReceiveQueue, SharedReceiveQueues
from .send_queues import SEGMENT, SendQueue, Wqe

# A QP in error looks for new receives soon at first, since a drain posts one at once.
FIRST_LOOK, LONGEST_LOOK = 0.001, 0.05


@dataclass(frozen=True)
class Surroundings:
    """The parts of the card that a QP uses."""

    board: Board
    events: Events
    completions: Completions
    shared: SharedReceiveQueues
    counters: Counters


class QueuePair:
    """`service` is a MLX5_QP_ST_ name, and `state` a MLX5_QP_STATE_ name."""

    def __init__(self, parts: Surroundings, number: int, service: str, context: Record,
                 buffer: Pages) -> None:
        self._parts = parts
        self._mlx5 = parts.board.mlx5
        self._created = context
        self._buffer = buffer
        self._send_cq = parts.completions.queues[context["cqn_snd"]]
        self._receive_cq = parts.completions.queues[context["cqn_rcv"]]
        has_srq = context["rq_type"] == self._mlx5["SRQ_RQ"]
        self._srq = parts.shared.queues[context["srqn_rmpn_xrqn"]] if has_srq else None
        self._timer: sched.Event | None = None
        self.number = number
        self.service = service
        self.reset()

    def reset(self) -> None:
        self._cancel_timer()
        board = self._parts.board
        context = self.context = Record(self._created.layout, bytes(self._created))
        self.state = "RST"
        self.syndrome: str | None = None
        self.timeouts = self.rnr_naks = 0
        self.has_heard_peer = False
        has_own = context["rq_type"] == self._mlx5["NON_ZERO_RQ"]
        size, stride = has_own << context["log_rq_size"], SEGMENT << context["log_rq_stride"]
        self.receives = self._srq or ReceiveQueue(board, self._buffer, size, stride,
                                                  context["dbr_addr"])
        blocks = 0 if context["no_sq"] else 1 << context["log_sq_size"]
        self.sends = SendQueue(board, self._buffer, size * stride, blocks, context["dbr_addr"])

    @property
    def user(self) -> User:
        return User(self.context["pd"], self.number)

    @property
    def receiver(self) -> User:
        """The buffers of an SRQ are checked against its own PD."""
        return User(self._srq.context["pd"], self.number) if self._srq else self.user

    @property
    def is_waiting(self) -> bool:
        return self._timer is not None

    def wait(self, seconds: float, then: Callable[[], None]) -> None:
        """A QP waits for one thing at a time. A reset or an error ends the wait."""
        def expire() -> None:
            self._timer = None
            then()

        self._cancel_timer()
        self._timer = self._parts.board.timers.after(seconds, expire)

    def count(self, name: str) -> None:
        self._parts.counters.count(self.context["counter_set_id"], name)

    def announce(self, event: str) -> None:
        self._parts.events.announce_for_queue(event, self.number)

    def fail(self, syndrome: str, reason: object, event: str | None = None) -> None:
        """An error that no CQE tells of needs an `event`."""
        if self.state != "ERR":
            logging.info("QP %d fails with %s: %s", self.number, syndrome, reason)
            self.syndrome = syndrome
            if event:
                self.announce(event)
            self.enter_error()

    def enter_error(self) -> None:
        if self._srq and self.state != "ERR":
            self.announce("SRQ_LAST_WQE")
        self.state = "ERR"
        # Not now: the request that failed has to complete first.
        self.wait(0, self.flush)

    def flush(self, look_again: float = FIRST_LOOK) -> None:
        while wqe := self.sends.peek():
            self.fail_send(wqe, "WR_FLUSH_ERR")
        if self.state == "ERR" and not self._srq:
            while receive := self.receives.pop():
                self.fail_receive(receive, "WR_FLUSH_ERR")
            self.wait(look_again, lambda: self.flush(min(2 * look_again, LONGEST_LOOK)))

    def complete_send(self, wqe: Wqe, length: int) -> None:
        self.sends.pop(wqe)
        self.timeouts = self.rnr_naks = 0
        if wqe.signaled:
            entry = self._entry("cqe64", wqe.index).set(
                sop_drop_qpn=wqe.opcode << 24 | self.number, byte_cnt=length)
            self._check_room(self._send_cq.push("REQ", entry))

    def complete_receive(self, receive: Receive, opcode: str, solicited: bool,
                         **details: int) -> None:
        entry = self._entry("cqe64", receive.index).set(sop_drop_qpn=self.number, **details)
        self._check_room(self._receive_cq.push(opcode, entry, solicited))

    def fail_send(self, wqe: Wqe, syndrome: str) -> None:
        self.sends.pop(wqe)
        entry = self._error_entry("req", wqe.index, wqe.opcode, syndrome)
        self._check_room(self._send_cq.push("REQ_ERR", entry, solicited=True))

    def fail_receive(self, receive: Receive, syndrome: str) -> None:
        entry = self._error_entry("resp", receive.index, 0, syndrome)
        self._check_room(self._receive_cq.push("RESP_ERR", entry, solicited=True))

    def _entry(self, layout: str, index: int) -> Record:
        # In CQEs of version 1, srqn holds the index by which a process finds its QP.
        return self._mlx5.record(layout).set(wqe_counter=index, srqn=self.context["user_index"])

    def _error_entry(self, side: str, index: int, opcode: int, syndrome: str) -> Record:
        self._parts.counters.count_error(self.context["counter_set_id"], side, syndrome)
        return self._entry("err_cqe", index).set(
            s_wqe_opcode_qpn=opcode << 24 | self.number,
            syndrome=self._mlx5[f"CQE_SYNDROME_{syndrome}"],
            vendor_err_synd=VENDOR_SYNDROMES[syndrome])

    def _check_room(self, had_room: bool) -> None:
        if not had_room:
            self.fail("LOCAL_QP_OP_ERR", "its CQ has overrun", "WQ_CATAS_ERROR")

    def _cancel_timer(self) -> None:
        if self._timer:
            self._parts.board.timers.cancel(self._timer)
            self._timer = None
