# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""All that the card forgets in a reset: joins the parts, and gives each its commands."""

import logging

from . import formalities
from .board import Board
from .capabilities import Capabilities
from .completions import Completions
from .counters import Counters
from .ethernet import Ethernet
from .events import Events
from .faults import Faults
from .keys import Keys
from .objects import Refusal, Table
from .port import Port
from .qp_commands import QpCommands
from .queue_pair import QueuePair, Surroundings
from .receive_queues import SharedReceiveQueues
from .requester import Requester
from .responder import Responder
from .wire import Wire

# Both kinds of queue ring the same doorbells, so their numbers must differ.
QP_NUMBERS, SQ_NUMBERS = range(0x80, 1 << 17), range(1 << 17, 1 << 18)
# The commands whose structures are not named after them.
STRUCTURES = {"2ERR_QP": "qp_2err", "2RST_QP": "qp_2rst", "ACCESS_REG": "access_register",
              "SET_FLOW_TABLE_ENTRY": "set_fte", "DELETE_FLOW_TABLE_ENTRY": "delete_fte"}


class Firmware:
    def __init__(self, board: Board, faults: Faults) -> None:
        self._mlx5 = board.mlx5
        self.events = Events(board)
        self.completions = Completions(board, self.events)
        self.port = Port(board, self.events, is_up=not faults.card.port_down)
        self.qps = Table[QueuePair]("QP", QP_NUMBERS)
        keys, counters, shared = Keys(board), Counters(), SharedReceiveQueues(board, self.events)
        self._requester = Requester(board, keys,
                                    Wire(self.port, self.qps, Responder(board, keys), faults))
        self._ethernet = Ethernet(board, self.completions, SQ_NUMBERS)
        parts = Surroundings(board, self.events, self.completions, shared, counters)
        self._handlers = {
            **formalities.commands(), **Capabilities(board.mlx5).commands(),
            **self.events.commands(), **self.completions.commands(), **self.port.commands(),
            **keys.commands(), **counters.commands(), **shared.commands(),
            **self._ethernet.commands(),
            **QpCommands(parts, self.qps, self._requester.run).commands()}

    def execute(self, name: str, request: bytes) -> bytes:
        """`name` is a MLX5_CMD_OP_ name."""
        try:
            if name not in self._handlers:
                raise Refusal("BAD_OP_ERR", "it is not modelled")
            structure = STRUCTURES.get(name, name.lower())
            reply = self._mlx5.record(f"{structure}_out")
            self._handlers[name](self._mlx5.record(f"{structure}_in", request), reply)
        except Refusal as refusal:
            logging.info("%s is refused: %s", name, refusal)
            return self.refusal(self._mlx5[f"CMD_STAT_{refusal.status}"], 0)
        return bytes(reply)

    def refusal(self, status: int, syndrome: int) -> bytes:
        # Every answer begins as that of NOP does.
        return bytes(self._mlx5.record("nop_out").set(status=status, syndrome=syndrome))

    def ring_send(self, doorbell: bytes) -> None:
        """The doorbell is the start of the last request that was posted."""
        number = (self._mlx5.record("wqe_ctrl_seg", doorbell)["qpn_ds"]
                  >> self._mlx5["WQE_CTRL_QPN_SHIFT"])
        if qp := self.qps.live.get(number):
            self._requester.run(qp)
        elif queue := self._ethernet.queues.live.get(number):
            queue.run()
