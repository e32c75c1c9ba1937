# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What tracing costs the traced machine, in instructions."""

import re

from common import at_least, at_most, judge, show
from measuring import (CALLS, MAP_LOOP, READS, RECORD, added_to_mapping, bpftrace, events,
                       number, run_in, took, trace_cmd)
from rig import Guest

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
EMPTY_PROBES = "kprobe:ib_map_mr_sg {} kretprobe:ib_map_mr_sg {} kprobe:rxe_set_page {}"


def _lost(guest: Guest) -> int:
    return sum(max(loss["count"], 1) for loss in events(guest, "loss"))


def mapping(guest: Guest) -> None:
    show("untraced, twice",
         ", ".join(f"{took(guest, MAP_LOOP) / CALLS:.0f}" for _ in range(2)))
    peer = added_to_mapping(guest, trace_cmd(MAPPING_PROBES, MAP_LOOP))
    peer_bytes = number(guest, "bench trace-cmd-bytes")
    show("trace-cmd adds", f"{peer:.0f}")

    few = CALLS // 10
    floor = added_to_mapping(guest, bpftrace(EMPTY_PROBES, f"map {few}"), few)
    show("three empty probes add", f"{floor:.0f} ({floor / peer:.2f})")
    added = added_to_mapping(guest, bpftrace(PRINTING, f"map {few}"), few)
    kept = number(guest, "grep -cE '^(map|mapped|page) ' bpftrace.txt") / (3 * few)
    show("bpftrace adds", f"{added:.0f} ({added / peer:.2f}), and keeps {kept:.0%}")

    _judge_mapping(guest, "default level", "", peer, 0.40, "ib_map_mr_sg")
    _judge_mapping(guest, "--io", "--io", peer, 0.75, "ib_map_mr_sg")
    _compare_sizes(number(guest, "stat -c %s trace.bin"), peer_bytes, CALLS, "call")


def large_pages(guest: Guest) -> None:
    show("untraced", f"{took(guest, MAP_LOOP) / CALLS:.0f}")
    peer = added_to_mapping(guest, trace_cmd(MAPPING_PROBES, MAP_LOOP))
    show("trace-cmd adds", f"{peer:.0f}")
    _judge_mapping(guest, "default level", "", peer, 0.60, "ib_map_mr_sg", "rxe_set_page")


def _judge_mapping(guest: Guest, name: str, option: str, peer: float, limit: float,
                   *probed: str) -> None:
    added = added_to_mapping(guest, f"{RECORD} {option} -- {MAP_LOOP}")
    show(f"{name} adds", f"{added:.0f}")
    at_most(f"{name}, to trace-cmd", added / peer, limit)
    hits = {event["symbol"]: event["calls"] for event in events(guest, "hits")}
    miscounted = sum(abs(hits[function] - CALLS) for function in probed)
    at_most(f"{name}: events lost or miscounted", _lost(guest) + miscounted, 0, "d")


def _compare_sizes(ours: int, peer: int, count: int, unit: str) -> None:
    show(f"bytes on disk for each {unit}: ours, trace-cmd's",
         f"{ours / count:.1f}, {peer / count:.1f}")
    at_most("bytes on disk, to trace-cmd", ours / peer, 0.5)


def files(guest: Guest) -> None:
    work = f"bench read {5 * READS}"
    run_in(guest, trace_cmd(READ_PROBES, work))
    run_in(guest, f"{RECORD} --io -- {work}")
    _compare_sizes(number(guest, "stat -c %s trace.bin"),
                   number(guest, "bench trace-cmd-bytes"), 5 * READS, "read")
    rates = []
    for command in ("rdmatrace dump trace.bin", "trace-cmd report"):
        spent, lines = map(int, guest.run(f"bench piped {command}", 1800).stdout.split())
        show(f"{command}: instructions a line", f"{spent / lines:.0f}")
        rates.append(lines / spent)
    at_least("dump's speed, to trace-cmd report", rates[0] / rates[1], 10)


def _soak(guest: Guest, options: str, rounds: int, work: str) -> list[list[int]]:
    lines = run_in(guest, f"{RECORD} {options} -- bench soak {rounds} {work}").splitlines()
    return [[int(word) for word in line.split()] for line in lines]


def steady(guest: Guest) -> None:
    first, *_, last = _soak(guest, "", 4, f"bench read {5 * READS}")
    at_most("bytes a second in steady I/O", (last[2] - first[2]) * 1e9 / (last[0] - first[0]),
            1024, ".0f")


def soak(guest: Guest) -> None:
    rounds = 240
    samples = _soak(guest, "--io --max-size 2M", rounds, "bench churn")
    resident = [kib / 1024 for _, kib, _ in samples]
    sizes = [size for _, _, size in samples]
    show("rewrites of the file", str(sum(b < a for a, b in zip(sizes, sizes[1:]))))
    show("recorder MiB, the most in each eighth", ", ".join(
        f"{max(resident[at:at + rounds // 8]):.1f}" for at in range(0, rounds, rounds // 8)))
    at_most("recorder MiB", max(resident), 100, ".0f")
    at_most("file MiB", max(sizes) / 2**20, 2)


def _edges(guest: Guest) -> None:
    ours = run_in(guest, f"bench edges {RECORD} -- bench stamp").split()
    defined = re.findall(r"^([pr])\S+ (?:\S+:)?(\S+)$",
                         guest.run("cat /tmp/bench/probes").stdout, re.M)
    show("probes of each", str(len(defined)))
    program = " ".join(f"{'kretprobe' if kind == 'r' else 'kprobe'}:{function} {{ @ = count(); }}"
                       for kind, function in defined)
    peer = run_in(guest, f"ulimit -n 4096 && bench edges {bpftrace(program, 'stamp')}").split()
    for edge, own, other in zip(("start until armed", "stop"), map(int, ours), map(int, peer)):
        judge(f"seconds to {edge}", f"{own / 1e9:.2f}", f"bpftrace's {other / 1e9:.2f}",
              own <= other)


def arming(guest: Guest) -> None:
    """The guest's clock also runs while it waits, so these are instructions plus sleep."""
    # bpftrace cannot wait for a module.
    guest.run("modprobe -a siw ib_srp", 600)
    for expedited, kernel in ((0, "as shipped"), (1, "with rcu_expedited")):
        show("the kernel", kernel)
        guest.run(f"echo {expedited} >/sys/kernel/rcu_expedited")
        _edges(guest)
