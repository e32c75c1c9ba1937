# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs commands in the guest that counts instructions."""

import shlex
from typing import Any

from common import events_of
from rig import Guest

CALLS = 200_000
READS = 600
MAP_LOOP = f"bench map {CALLS}"
RECORD = "rdmatrace record -o /tmp/bench/trace.bin"


def run_in(guest: Guest, command: str) -> str:
    return guest.run(f"cd /tmp/bench && rm -f trace.bin && {command}", 1800).stdout


def number(guest: Guest, command: str) -> int:
    return int(guest.run(f"cd /tmp/bench && {command}", 600).stdout)


def took(guest: Guest, command: str) -> int:
    run_in(guest, command)
    return number(guest, "cat took")


def events(guest: Guest, *kinds: str) -> list[dict[str, Any]]:
    guest.run("cp /tmp/bench/trace.bin /out")
    return events_of(guest.out / "trace.bin", *kinds)


def bpftrace(program: str, command: str) -> str:
    return f"bench bpftrace {shlex.quote(program)} {command}"


def trace_cmd(probes: str, command: str) -> str:
    return f"bench trace-cmd {shlex.quote(probes)} {command}"


def added_to_mapping(guest: Guest, command: str, calls: int = CALLS) -> float:
    untraced = took(guest, f"bench map {calls}")
    return (took(guest, command) - untraced) / calls
