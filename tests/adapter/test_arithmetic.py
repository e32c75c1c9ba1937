# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Pages, numbers, times and checksums."""

import struct

import pytest
from adapter.connectx.objects import Refusal, Table
from adapter.connectx.packets import Envelope
from adapter.connectx.port import Gid
from adapter.connectx.requester import ack_timeout, rnr_delay
from adapter.memory import DmaError, Pages


def test_spans_follow_the_page_list():
    pages = Pages([0x5000, 0x1000], 0x1000, start=0xf00)
    assert list(pages.spans(0x80, 0x100)) == [(0x5f80, 0x80), (0x1000, 0x80)]
    with pytest.raises(DmaError):
        list(pages.spans(0x1000, 0x101))


def test_numbers_come_in_turn_until_none_is_left():
    table = Table("PD", range(5, 8))
    table.remove(table.add(str))
    assert [table.add(str) for _ in range(3)] == [6, 7, 5]
    with pytest.raises(Refusal) as refusal:
        table.add(str)
    assert refusal.value.status == "LIM_ERR"


def test_timers_are_those_of_the_specification():
    assert ack_timeout(14) == pytest.approx(0.0671, abs=1e-4)
    assert [rnr_delay(code) * 1000 for code in (1, 2, 3, 4, 5, 12, 31, 0)] == pytest.approx(
        [0.01, 0.02, 0.03, 0.04, 0.06, 0.64, 491.52, 655.36])


def test_ipv4_header_of_a_datagram():
    def gid(last):
        return bytes(10) + b"\xff\xff\x0a\0\0" + bytes([last])

    header = Envelope(Gid(gid(1), "IPV4"), 1, gid(2), 64).routing_header(256)
    assert (len(header), header[-8:]) == (40, bytes([10, 0, 0, 1, 10, 0, 0, 2]))
    words = struct.unpack(">10H", header[20:])
    assert (words[1], sum(words) % 0xffff) == (308, 0)
