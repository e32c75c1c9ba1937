# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What tracing costs the traced machine, in instructions."""

import json
import re
import shlex
from collections import Counter
from typing import Any

from common import at_least, at_most, events_of, judge, show
from rig import Guest

CALLS = 200_000
READS = 600
RECORD = "rdmatrace record -o /tmp/bench/trace.bin"

# The peers take the arguments and results that they can reach without the modules' types.
MAPPING_PROBES = """\
p:peer/map ib_map_mr_sg mr=$arg1 entries=$arg3:s32 page_size=$arg5:u32
r:peer/mapped ib_map_mr_sg result=$retval:s32
p:peer/page rxe_set_page mr=$arg1 address=$arg2"""
READ_PROBES = MAPPING_PROBES + "".join(
    f"\np:peer/{name} {name} a=$arg1 b=$arg2\nr:peer/{name}_return {name} result=$retval:s32"
    for name in ("rxe_post_send", "rxe_post_recv", "rxe_poll_cq"))
PRINTING = r"""
kprobe:ib_map_mr_sg { printf("map %llu %lx %d %u\n", nsecs, arg0, arg2, arg4); }
kretprobe:ib_map_mr_sg { printf("mapped %llu %d\n", nsecs, retval); }
kprobe:rxe_set_page { printf("page %llu %lx %lx\n", nsecs, arg0, arg1); }"""
EMPTY_ENTRY = "kprobe:ib_map_mr_sg {}"
EMPTY_PAIR = EMPTY_ENTRY + " kretprobe:ib_map_mr_sg {}"


def _run(guest: Guest, command: str) -> str:
    return guest.run(f"cd /tmp/bench && rm -f trace.bin && {command}", 1800).stdout


def _number(guest: Guest, command: str) -> int:
    return int(guest.run(f"cd /tmp/bench && {command}", 600).stdout)


def _took(guest: Guest, command: str) -> int:
    _run(guest, command)
    return _number(guest, "cat took")


def _events(guest: Guest, *kinds: str) -> list[dict[str, Any]]:
    guest.run("cp /tmp/bench/trace.bin /out")
    return events_of(guest.out / "trace.bin", *kinds)


def _lost(guest: Guest) -> int:
    return sum(max(loss["count"], 1) for loss in _events(guest, "loss"))


def _bpftrace(program: str, command: str) -> str:
    return f"bench bpftrace {shlex.quote(program)} {command}"


def _trace_cmd(probes: str, command: str) -> str:
    return f"bench trace-cmd {shlex.quote(probes)} {command}"


def _added_to_mapping(guest: Guest, command: str, calls: int = CALLS) -> float:
    untraced = _took(guest, f"bench map {calls}")
    return (_took(guest, command) - untraced) / calls


def mapping(guest: Guest) -> None:
    loop = f"bench map {CALLS}"
    show("untraced, twice", ", ".join(f"{_took(guest, loop) / CALLS:.0f}" for _ in range(2)))
    peer = _added_to_mapping(guest, _trace_cmd(MAPPING_PROBES, loop))
    peer_bytes = _number(guest, "bench trace-cmd-bytes")
    show("trace-cmd adds", f"{peer:.0f}")

    few = CALLS // 10
    floor = _added_to_mapping(
        guest, _bpftrace(EMPTY_PAIR + " kprobe:rxe_set_page {}", f"map {few}"), few)
    show("three empty probes add", f"{floor:.0f} ({floor / peer:.2f})")
    added = _added_to_mapping(guest, _bpftrace(PRINTING, f"map {few}"), few)
    kept = _number(guest, "grep -cE '^(map|mapped|page) ' bpftrace.txt") / (3 * few)
    show("bpftrace adds", f"{added:.0f} ({added / peer:.2f}), and keeps {kept:.0%}")

    for name, option, limit in (("default level", "", 0.40), ("--io", "--io", 0.75)):
        added = _added_to_mapping(guest, f"{RECORD} {option} -- {loop}")
        show(f"{name} adds", f"{added:.0f}")
        at_most(f"{name}, to trace-cmd", added / peer, limit)
        hits = {event["symbol"]: event["calls"] for event in _events(guest, "hits")}
        miscounted = sum(abs(hits[f] - CALLS) for f in ("ib_map_mr_sg", "rxe_set_page"))
        at_most(f"{name}: events lost or miscounted", _lost(guest) + miscounted, 0, "d")
    _compare_sizes(_number(guest, "stat -c %s trace.bin"), peer_bytes, CALLS, "call")


def _compare_sizes(ours: int, peer: int, count: int, unit: str) -> None:
    show(f"bytes on disk for each {unit}: ours, trace-cmd's",
         f"{ours / count:.1f}, {peer / count:.1f}")
    at_most("bytes on disk, to trace-cmd", ours / peer, 0.5)


def _program_times(guest: Guest) -> tuple[Counter[str], Counter[str]]:
    """Runs and nanoseconds by program, from `bench profile`."""
    runs: Counter[str] = Counter()
    time: Counter[str] = Counter()
    for file, sign in (("after", 1), ("before", -1)):
        for program in json.loads(guest.run(f"cat /tmp/bench/{file}.json").stdout):
            runs[program.get("name", "")] += sign * program.get("run_cnt", 0)
            time[program.get("name", "")] += sign * program.get("run_time_ns", 0)
    return runs, time


def read(guest: Guest) -> None:
    """Timing whole reads does not repeat, so this adds up what each hit costs."""
    few = CALLS // 10
    entry = _added_to_mapping(guest, _bpftrace(EMPTY_ENTRY, f"map {few}"), few)
    pair = _added_to_mapping(guest, _bpftrace(EMPTY_PAIR, f"map {few}"), few)
    _run(guest, _bpftrace(EMPTY_ENTRY, f"profile bench map {few}"))
    runs, time = _program_times(guest)
    empty = sum(time.values()) / sum(runs.values())
    show("an empty entry probe; with its return probe", f"{entry:.0f}; {pair:.0f}")
    untraced = [_took(guest, f"bench read {READS}") / READS for _ in range(2)]
    show("a read, untraced, twice", ", ".join(f"{took:.0f}" for took in untraced))

    _run(guest, f"{RECORD} -- bench profile bench read {READS}")
    runs, time = _program_times(guest)
    floor = total = 0.0
    for name, count in sorted(runs.items()):
        if not name.startswith("enter_") or count < READS / 100:
            continue
        other = name.replace("enter_", "leave_")
        probes = pair if runs[other] else entry
        programs = (time[name] + time[other] - empty * (count + runs[other])) / count
        hits = count / READS
        floor += hits * probes
        total += hits * (probes + programs)
        show(name.removeprefix("enter_"), f"{hits:.1f} x ({probes:.0f} + {programs:.0f})")
    show("the kernel's probes alone", f"{floor:.0f}")
    at_most("added to a 4K read", total, 10_000, ".0f")


def files(guest: Guest) -> None:
    work = f"bench read {5 * READS}"
    _run(guest, _trace_cmd(READ_PROBES, work))
    _run(guest, f"{RECORD} --io -- {work}")
    _compare_sizes(_number(guest, "stat -c %s trace.bin"),
                   _number(guest, "bench trace-cmd-bytes"), 5 * READS, "read")
    rates = []
    for command in ("rdmatrace dump trace.bin", "trace-cmd report"):
        took, lines = map(int, guest.run(f"bench piped {command}", 1800).stdout.split())
        show(f"{command}: instructions a line", f"{took / lines:.0f}")
        rates.append(lines / took)
    at_least("dump's speed, to trace-cmd report", rates[0] / rates[1], 10)


def _soak(guest: Guest, options: str, rounds: int, work: str) -> list[list[int]]:
    lines = _run(guest, f"{RECORD} {options} -- bench soak {rounds} {work}").splitlines()
    return [[int(word) for word in line.split()] for line in lines]


def steady(guest: Guest) -> None:
    first, *_, last = _soak(guest, "", 4, f"bench read {5 * READS}")
    at_most("bytes a second in steady I/O", (last[2] - first[2]) * 1e9 / (last[0] - first[0]),
            1024, ".0f")
    resident = [kib / 1024 for _, kib, _ in _soak(guest, "--io", 12, "bench churn")]
    show("recorder MiB, each third round of --io and resets",
         ", ".join(f"{mib:.1f}" for mib in resident[2::3]))
    at_most("recorder MiB", max(resident), 100, ".0f")


def arming(guest: Guest) -> None:
    """The guest's clock also runs while it waits, so these are instructions plus sleep."""
    ours = _run(guest, f"bench edges {RECORD} -- bench stamp").split()
    defined = re.findall(r"^([pr])\S+ (\S+)$", guest.run("cat /tmp/bench/probes").stdout, re.M)
    # bpftrace cannot wait for a module, so it gets only the probes whose module is loaded.
    loaded = {line.split()[0] for line in guest.run("cat /proc/modules").stdout.splitlines()}
    probes = [f"{'kretprobe' if kind == 'r' else 'kprobe'}:{place.split(':')[-1]}"
              for kind, place in defined if ":" not in place or place.split(":")[0] in loaded]
    show("probes: ours, bpftrace's", f"{len(defined)}, {len(probes)}")
    program = " ".join(f"{probe} {{ @ = count(); }}" for probe in probes)
    peer = _run(guest, f"ulimit -n 4096 && bench edges {_bpftrace(program, 'stamp')}").split()
    for edge, own, other in zip(("start until armed", "stop"), map(int, ours), map(int, peer)):
        judge(f"seconds to {edge}", f"{own / 1e9:.2f}", f"bpftrace's {other / 1e9:.2f}",
              own <= other)
