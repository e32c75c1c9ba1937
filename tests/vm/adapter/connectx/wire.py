# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The loop from the port back to itself: finds a packet's QP, or loses the packet."""

from contextlib import suppress

from ..records import Record
from .board import MASK_24
from .errors import PacketLost, ReceiverNotReady, WorkError
from .faults import Faults
from .objects import Table
from .packets import Envelope, Packet
from .port import Port
from .queue_pair import QueuePair
from .responder import Responder

RECEIVING_STATES = ("RTR", "RTS", "SQER")
GSI_QPN = 1
# A request with this bit in its Q_Key asks for the QP's own.
OWN_QKEY = 1 << 31


def path_mtu(qp: QueuePair) -> int:
    return 128 << qp.context["mtu"]


class Wire:
    def __init__(self, port: Port, qps: Table[QueuePair], responder: Responder,
                 faults: Faults) -> None:
        self._port = port
        self._qps = qps
        self._responder = responder
        self._faults = faults

    def send_reliably(self, qp: QueuePair, packet: Packet) -> bytes:
        peer = self._peer(qp)
        psn = qp.context["next_send_psn"]
        if psn != peer.context["next_rcv_psn"]:
            peer.count("out_of_sequence")
            qp.count("packet_seq_err")
            raise PacketLost(f"QP {peer.number} expects another PSN")
        fetched = self._responder.accept(peer, packet)
        psn += self._count(qp, len(packet.payload) + len(fetched))
        qp.context["next_send_psn"] = peer.context["next_rcv_psn"] = psn
        return fetched

    def send_unreliably(self, qp: QueuePair, packet: Packet) -> None:
        with suppress(PacketLost, ReceiverNotReady, WorkError):
            self._responder.accept(self._peer(qp), packet)
            self._count(qp, len(packet.payload))

    def send_datagram(self, qp: QueuePair, packet: Packet, address: Record) -> None:
        source = self._port.gids.get(address["grh_gid_fl"] >> 20 & 0xff)
        number, qkey = address["dqp_dct"] & MASK_24, address["key.qkey.qkey"]
        if number == GSI_QPN:
            number = next((n for n, gsi in self._qps.live.items() if gsi.service == "QP1"), 0)
        if qkey & OWN_QKEY:
            qkey = qp.context["q_key"]
        with suppress(PacketLost, ReceiverNotReady, WorkError):
            peer = self._find(address.raw("rgid"), number)
            if source and peer.service in ("UD", "QP1") and qkey == peer.context["q_key"]:
                self._responder.accept_datagram(peer, packet, Envelope(
                    source, GSI_QPN if qp.service == "QP1" else qp.number, address.raw("rgid"),
                    address["hop_limit"]))
                self._count(qp, len(packet.payload))

    def _count(self, qp: QueuePair, length: int) -> int:
        """Returns how many packets a card would have made of a message."""
        packets = max(1, -(-length // path_mtu(qp)))
        self._port.count(packets, length)
        return packets

    def _peer(self, qp: QueuePair) -> QueuePair:
        if self._faults.card.loses_packet(qp.number):
            raise PacketLost("its packets are lost, as asked")
        peer = self._find(qp.context.raw("primary_address_path.rgid_rip"), qp.context["remote_qpn"])
        if peer.service != qp.service or peer.context["remote_qpn"] != qp.number:
            raise PacketLost(f"QP {peer.number} is not connected to it")
        return peer

    def _find(self, gid: bytes, number: int) -> QueuePair:
        if not self._port.reaches(gid):
            raise PacketLost("the port is down, or the destination is not on it")
        peer = self._qps.live.get(number)
        if not peer or peer.state not in RECEIVING_STATES:
            raise PacketLost(f"QP {number} is gone, or takes no packets")
        return peer
