# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What goes over the wire. A whole message travels as one packet."""

import struct
from dataclasses import dataclass

from .keys import Segment
from .port import Gid

GRH_SIZE = 40
IB_NEXT_HEADER, UDP = 0x1b, 17
# The transport headers of a datagram, and its CRC.
BTH_DETH_ICRC = 12 + 8 + 4
UDP_HEADER = 8


@dataclass(frozen=True)
class Packet:
    """`operation` is a MLX5_OPCODE_ name."""

    operation: str
    payload: bytes = b""
    # The immediate data, or the key to invalidate.
    immediate: int = 0
    solicited: bool = False
    remote: Segment = Segment(0, 0, 0)
    swap_or_add: int = 0
    compare: int = 0


@dataclass(frozen=True)
class Envelope:
    """A datagram's addresses."""

    source: Gid
    source_qpn: int
    destination: bytes
    hop_limit: int

    def routing_header(self, payload: int) -> bytes:
        """The 40 bytes that a receive gets before a payload of that length."""
        length = BTH_DETH_ICRC + payload + -payload % 4
        if self.source.header == "IPV4":
            return self._ipv4_header(UDP_HEADER + length).rjust(GRH_SIZE, b"\0")
        length, protocol = ((length, IB_NEXT_HEADER) if self.source.header == "GRH"
                            else (UDP_HEADER + length, UDP))
        return struct.pack(">IHBB16s16s", 6 << 28, length, protocol, self.hop_limit,
                           self.source.address, self.destination)

    def _ipv4_header(self, length: int) -> bytes:
        def header(checksum: int) -> bytes:
            return struct.pack(">BxH4xBBH4s4s", 0x45, 20 + length, self.hop_limit, UDP, checksum,
                               self.source.address[-4:], self.destination[-4:])

        return header(-int.from_bytes(header(0), "big") % 0xffff)
