# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What a QP does with a packet that arrives. It answers a requester by returning or raising."""

from typing import NoReturn

from .board import Board
from .errors import KeyViolation, ReceiverNotReady, WorkError
from .keys import Keys, Right
from .packets import Envelope, Packet
from .port import DEFAULT_PKEY
from .queue_pair import QueuePair
from .receive_queues import Receive

# The CQE of each operation that takes a receive.
RECEIVE_OPCODES = {"SEND": "RESP_SEND", "SEND_IMM": "RESP_SEND_IMM", "SEND_INVAL": "RESP_SEND_INV",
                   "RDMA_WRITE_IMM": "RESP_WR_IMM"}
# For each right of a key: the QP's own right, and the counter of such requests.
ACCESSES = {Right.REMOTE_WRITE: ("rwe", "rx_write_requests"),
            Right.REMOTE_READ: ("rre", "rx_read_requests"),
            Right.ATOMIC: ("rae", "rx_atomic_requests")}
ATOMIC_SIZE = 8
HAS_GRH = 1 << 28


class Responder:
    def __init__(self, board: Board, keys: Keys) -> None:
        self._mlx5 = board.mlx5
        self._keys = keys

    def accept(self, qp: QueuePair, packet: Packet) -> bytes:
        """Returns what a READ or an atomic operation has fetched."""
        if qp.state == "RTR" and not qp.has_heard_peer:
            qp.announce("COMM_EST")
        qp.has_heard_peer = True
        if packet.operation in RECEIVE_OPCODES and not qp.receives.available():
            qp.count("out_of_buffer")
            raise ReceiverNotReady(qp.context["min_rnr_nak"])
        if packet.operation.startswith("SEND"):
            self._receive(qp, packet, packet.payload)
            return b""
        try:
            return self._access(qp, packet)
        except KeyViolation as error:
            qp.count("resp_remote_access_errors")
            self._refuse(qp, "REMOTE_ACCESS_ERR", "WQ_ACCESS_ERROR", error)

    def accept_datagram(self, qp: QueuePair, packet: Packet, envelope: Envelope) -> None:
        if not qp.receives.available():
            qp.count("out_of_buffer")
            raise ReceiverNotReady(0)
        header = self._mlx5[f"CQE_ROCE_L3_HEADER_TYPE_{envelope.source.header}"]
        details = {"flags_rqpn": HAS_GRH | header << 24 | envelope.source_qpn}
        if qp.service == "QP1":
            details["pkey"] = DEFAULT_PKEY
        self._receive(qp, packet, envelope.routing_header(len(packet.payload)) + packet.payload,
                      **details)

    def _receive(self, qp: QueuePair, packet: Packet, data: bytes, **details: int) -> None:
        receive = self._next_receive(qp)
        room = sum(segment.length for segment in receive.segments)
        if len(data) > room:
            self._spoil(qp, receive, "LOCAL_LENGTH_ERR", "REMOTE_INVAL_REQ_ERR",
                        f"{len(data)} bytes came for a receive of {room}")
        try:
            self._keys.write(qp.receiver, Right.LOCAL_WRITE, receive.segments, data)
        except KeyViolation as error:
            self._spoil(qp, receive, "LOCAL_PROT_ERR", "REMOTE_OP_ERR", error)
        try:
            if packet.operation == "SEND_INVAL":
                self._keys.invalidate_for_peer(qp.user, packet.immediate)
        except KeyViolation as error:
            self._spoil(qp, receive, "MW_BIND_ERR", "REMOTE_OP_ERR", error)
        self._complete(qp, receive, packet, len(data), **details)

    def _access(self, qp: QueuePair, packet: Packet) -> bytes:
        if packet.operation == "RDMA_READ":
            self._admit(qp, Right.REMOTE_READ)
            return self._keys.read(qp.user, Right.REMOTE_READ, [packet.remote])
        if packet.operation.startswith("ATOMIC"):
            self._admit(qp, Right.ATOMIC)
            return self._atomic(qp, packet)
        self._admit(qp, Right.REMOTE_WRITE)
        self._keys.write(qp.user, Right.REMOTE_WRITE, [packet.remote], packet.payload)
        if packet.operation == "RDMA_WRITE_IMM":
            self._complete(qp, self._next_receive(qp), packet, len(packet.payload))
        return b""

    def _atomic(self, qp: QueuePair, packet: Packet) -> bytes:
        if packet.remote.address % ATOMIC_SIZE:
            self._refuse(qp, "REMOTE_INVAL_REQ_ERR", "WQ_INVAL_REQ_ERROR", "a misaligned atomic")
        before = self._keys.read(qp.user, Right.ATOMIC, [packet.remote])
        value = int.from_bytes(before, "little")
        if packet.operation == "ATOMIC_FA":
            value = (value + packet.swap_or_add) % (1 << 64)
        elif value == packet.compare:
            value = packet.swap_or_add
        self._keys.write(qp.user, Right.ATOMIC, [packet.remote],
                         value.to_bytes(ATOMIC_SIZE, "little"))
        return before

    def _admit(self, qp: QueuePair, right: Right) -> None:
        enabled, counter = ACCESSES[right]
        qp.count(counter)
        if not qp.context[enabled]:
            self._refuse(qp, "REMOTE_INVAL_REQ_ERR", "WQ_INVAL_REQ_ERROR",
                         f"it does not allow {right.name}")

    def _next_receive(self, qp: QueuePair) -> Receive:
        receive = qp.receives.pop()
        assert receive, "the packet was admitted for it"
        return receive

    def _complete(self, qp: QueuePair, receive: Receive, packet: Packet, length: int,
                  **details: int) -> None:
        qp.complete_receive(receive, RECEIVE_OPCODES[packet.operation], packet.solicited,
                            byte_cnt=length, immediate=packet.immediate, **details)

    def _refuse(self, qp: QueuePair, syndrome: str, event: str, reason: object) -> NoReturn:
        """No receive is involved, so only an event can tell the QP's owner."""
        if qp.service == "RC":
            qp.fail(syndrome, reason, event)
        raise WorkError(syndrome, f"QP {qp.number} refused it")

    def _spoil(self, qp: QueuePair, receive: Receive, here: str, there: str,
               reason: object) -> NoReturn:
        """Fails a receive with the syndrome `here`, and the peer's send with `there`."""
        qp.fail(here, reason)
        qp.fail_receive(receive, here)
        raise WorkError(there, f"QP {qp.number} could not receive it")
