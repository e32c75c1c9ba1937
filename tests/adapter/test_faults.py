# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Faults, as the guest sets them."""

import pytest
from adapter.connectx.faults import Faults
from adapter.control import answer


@pytest.fixture
def faults():
    return Faults(frozenset({"NOP"}), {}, lambda name: None)


def test_a_fault_spares_some_calls_and_strikes_some(faults):
    for setting in ("NOP.after=2", "NOP.times=3", "NOP.status=0x8", "NOP.ms=5"):
        assert answer(faults, setting) == "ok"
    assert [faults.commands["NOP"].next_call().status for _ in range(7)] == [0, 0, 8, 8, 8, 0, 0]
    assert (answer(faults, "NOP.calls"), answer(faults, "NOP.slept_ms")) == ("ok 7", "ok 15")


def test_losses_can_be_limited_to_one_qp(faults):
    answer(faults, "lose_packets=2")
    answer(faults, "only_qp=9")
    assert [faults.card.loses_packet(qpn) for qpn in (8, 9, 9, 9)] == [False, True, True, False]


def test_clear_ends_all(faults):
    for setting in ("dead=1", "NOP.hang=1", "clear=1"):
        answer(faults, setting)
    assert (answer(faults, "dead"), answer(faults, "NOP.hang")) == ("ok 0", "ok 0")


@pytest.mark.parametrize("setting, reply", [
    ("NOPE.ms=1", "unknown"), ("NOP.next_call", "unknown"), ("", "unknown"),
    ("NOP.ms=-1", "not a number"), ("dead=", "not a number"), ("NOP.status=256", "at most 0xff"),
    ("NOP.calls=0", "only be read"), ("clear", "only be set")])
def test_bad_settings(faults, setting, reply):
    assert reply in answer(faults, setting)
