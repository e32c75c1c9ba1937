# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Works through a QP's send queue, with the retries of a reliable connection."""

import logging
from dataclasses import replace

from .board import Board
from .errors import KeyViolation, PacketLost, ReceiverNotReady, WorkError
from .keys import OCTOWORD, Keys, Right, Segment
from .packets import Packet
from .queue_pair import QueuePair
from .responder import ATOMIC_SIZE
from .send_queues import Wqe
from .wire import Wire, path_mtu

SENDS = {"NOP", "SEND", "SEND_IMM"}
WRITES = {"RDMA_WRITE", "RDMA_WRITE_IMM"}
ATOMICS = {"ATOMIC_CS", "ATOMIC_FA"}
FETCHES = {"RDMA_READ"} | ATOMICS
OPERATIONS = {"RC": SENDS | WRITES | FETCHES | {"SEND_INVAL", "UMR"},
              "UC": SENDS | WRITES | {"UMR"}, "UD": SENDS, "QP1": SENDS, "REG_UMR": {"NOP", "UMR"}}
RETRY_FOR_EVER = 7


def ack_timeout(code: int) -> float:
    """In seconds. Code 0 means for ever, for which the longest, of hours, stands in."""
    return 4.096e-6 * (1 << (code or 31))


def rnr_delay(code: int) -> float:
    """In seconds. The steps go 1, 2, 3, 4, 6, 8, 12 times 10 us, and code 0 is the last."""
    half, odd = divmod(code or 32, 2)
    return 1e-5 * (1 if code == 1 else (2 + odd) << half - 1)


class Requester:
    def __init__(self, board: Board, keys: Keys, wire: Wire) -> None:
        self._mlx5 = board.mlx5
        self._keys = keys
        self._wire = wire
        self._operations = board.mlx5.names("OPCODE_")

    def run(self, qp: QueuePair) -> None:
        while qp.state == "RTS" and not qp.is_waiting and (wqe := qp.sends.peek()):
            try:
                qp.complete_send(wqe, self._execute(qp, wqe))
            except WorkError as error:
                self._fail(qp, wqe, error)
            except KeyViolation as error:
                self._fail(qp, wqe, WorkError("LOCAL_PROT_ERR", error))
            except PacketLost as loss:
                self._await_ack(qp, wqe, str(loss))
            except ReceiverNotReady as nak:
                self._back_off(qp, wqe, nak)
        if qp.state in ("ERR", "SQER"):
            qp.flush()

    def _execute(self, qp: QueuePair, wqe: Wqe) -> int:
        """Returns the number of bytes moved."""
        operation = self._operations.get(wqe.opcode, "")
        if operation not in OPERATIONS[qp.service]:
            raise WorkError("LOCAL_QP_OP_ERR", f"opcode {wqe.opcode:#x} on a {qp.service} QP")
        if operation == "NOP":
            return 0
        if operation == "UMR":
            self._modify_key(qp, wqe)
            return 0
        packet = Packet(operation, immediate=wqe.immediate, solicited=wqe.solicited)
        if operation in FETCHES:
            return self._fetch(qp, wqe, packet)
        if qp.service in ("UD", "QP1"):
            return self._send_datagram(qp, wqe, packet)
        return self._send(qp, wqe, packet)

    def _send(self, qp: QueuePair, wqe: Wqe, packet: Packet) -> int:
        target = wqe.take("wqe_raddr_seg") if packet.operation in WRITES else None
        packet = replace(packet, payload=self._gather(qp, wqe))
        if target:
            packet = replace(packet,
                             remote=Segment(target["rkey"], target["raddr"], len(packet.payload)))
        if qp.service == "RC":
            self._wire.send_reliably(qp, packet)
        else:
            self._wire.send_unreliably(qp, packet)
        return len(packet.payload)

    def _send_datagram(self, qp: QueuePair, wqe: Wqe, packet: Packet) -> int:
        address, payload = wqe.take("av"), self._gather(qp, wqe)
        if len(payload) > path_mtu(qp):
            raise WorkError("LOCAL_LENGTH_ERR", f"a datagram of {len(payload)} bytes")
        self._wire.send_datagram(qp, replace(packet, payload=payload), address)
        return len(payload)

    def _fetch(self, qp: QueuePair, wqe: Wqe, packet: Packet) -> int:
        target = wqe.take("wqe_raddr_seg")
        if packet.operation in ATOMICS:
            operands = wqe.take("wqe_atomic_seg")
            packet = replace(packet, swap_or_add=operands["swap_add"], compare=operands["compare"])
        buffers = [part for part in wqe.take_data() if isinstance(part, Segment)]
        length = sum(buffer.length for buffer in buffers)
        if packet.operation in ATOMICS and length != ATOMIC_SIZE:
            raise WorkError("LOCAL_LENGTH_ERR", f"an atomic operation on {length} bytes")
        packet = replace(packet, remote=Segment(target["rkey"], target["raddr"], length))
        self._keys.write(qp.user, Right.LOCAL_WRITE, buffers, self._wire.send_reliably(qp, packet))
        return length

    def _modify_key(self, qp: QueuePair, wqe: Wqe) -> None:
        control, context = wqe.take("wqe_umr_ctrl_seg"), wqe.take("mkc")
        table = wqe.rest if control["flags"] & self._mlx5["UMR_INLINE"] else self._gather(qp, wqe)
        try:
            self._keys.modify(None if qp.service == "REG_UMR" else qp.user.pd, wqe.immediate,
                              control, context, table[:control["xlt_octowords"] * OCTOWORD])
        except KeyViolation as error:
            raise WorkError("MW_BIND_ERR", error) from None

    def _gather(self, qp: QueuePair, wqe: Wqe) -> bytes:
        return b"".join(self._keys.read(qp.user, Right.LOCAL_READ, [part])
                        if isinstance(part, Segment) else part for part in wqe.take_data())

    def _await_ack(self, qp: QueuePair, wqe: Wqe, reason: str) -> None:
        def time_out() -> None:
            qp.count("local_ack_timeout_err")
            qp.timeouts += 1
            if qp.timeouts > qp.context["retry_count"]:
                self._fail(qp, wqe, WorkError("TRANSPORT_RETRY_EXC_ERR", reason))
            self.run(qp)

        qp.wait(ack_timeout(qp.context["primary_address_path.ack_timeout"]), time_out)

    def _back_off(self, qp: QueuePair, wqe: Wqe, nak: ReceiverNotReady) -> None:
        qp.count("rnr_nak_retry_err")
        qp.rnr_naks += 1
        if RETRY_FOR_EVER != qp.context["rnr_retry"] < qp.rnr_naks:
            self._fail(qp, wqe, WorkError("RNR_RETRY_EXC_ERR", nak))
        else:
            # A shorter wait would keep the model from reading the guest's next message.
            qp.wait(max(rnr_delay(nak.timer), 0.001), lambda: self.run(qp))

    def _fail(self, qp: QueuePair, wqe: Wqe, error: WorkError) -> None:
        if qp.service in ("RC", "REG_UMR"):
            qp.fail(error.syndrome, error)
        else:
            logging.info("QP %d stops sending with %s: %s", qp.number, error.syndrome, error)
            qp.state = "SQER"
        qp.fail_send(wqe, error.syndrome)
