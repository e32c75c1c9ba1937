# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What each level adds to a read and to an empty poll, beside the peers on the same hooks."""

import json
from collections import Counter

from common import at_most, show
from measuring import CALLS, READS, RECORD, added_to_mapping, bpftrace, number, run_in, trace_cmd
from rig import Guest

LEVELS = {"--light": "--light", "default": "", "--pin-modules": "--pin-modules"}
LIMITS = {"rxe": {"default": 14_000, "--pin-modules": 6_500}, "mlx5": {"--pin-modules": 6_500}}
# The functions that a read passes and the default level probes. Of the first only the entry.
ENTRIES: dict[str, list[str]] = {"rxe": ["prepare_ack_packet"], "mlx5": []}
PAIRS = {
    "rxe": "rxe_post_send rxe_post_recv rxe_cq_post rxe_invalidate_mr ib_map_mr_sg ib_mr_pool_get",
    "mlx5": "mlx5_ib_post_send mlx5_ib_post_recv mlx5_ib_poll_cq ib_map_mr_sg ib_mr_pool_get",
}
POLLED_READS = 40


def _driver(guest: Guest) -> str:
    return "mlx5" if "mlx5" in guest.run("ls /sys/class/infiniband").stdout else "rxe"


def _peers(entries: list[str], pairs: list[str], work: str) -> dict[str, str]:
    """trace-cmd records each hit. bpftrace only counts them, which is the least that it can do."""
    recorded = [f"p:peer/{name} {name} a=$arg1 b=$arg2" for name in entries + pairs]
    recorded += [f"r:peer/{name}_return {name} result=$retval:s32" for name in pairs]

    def counting(entry: str, leave: str) -> str:
        probes = [f"{entry}:{name}" for name in entries + pairs]
        probes += [f"{leave}:{name}" for name in pairs]
        return " ".join(f"{probe} {{ @hits{n} = count(); }}" for n, probe in enumerate(probes))

    return {"trace-cmd": trace_cmd("\n".join(recorded), f"bench {work}"),
            "bpftrace, kprobes": bpftrace(counting("kprobe", "kretprobe"), work),
            "bpftrace, fentry": bpftrace(counting("kfunc", "kretfunc"), work)}


def _tracers(driver: str, work: str) -> dict[str, str]:
    return {"untraced": f"bench {work}",
            **{name: f"{RECORD} {flag} -- bench {work}" for name, flag in LEVELS.items()},
            **_peers(ENTRIES[driver], PAIRS[driver].split(), work)}


def _program_times(guest: Guest) -> tuple[Counter[str], Counter[str]]:
    """Runs and nanoseconds by program, from `bench profile`."""
    runs: Counter[str] = Counter()
    time: Counter[str] = Counter()
    for file, sign in (("after", 1), ("before", -1)):
        for program in json.loads(guest.run(f"cat /tmp/bench/{file}.json").stdout):
            runs[program.get("name", "")] += sign * program.get("run_cnt", 0)
            time[program.get("name", "")] += sign * program.get("run_time_ns", 0)
    return runs, time


class EmptyProbes:
    """What a hit of one kind of probe takes, with programs at its entry, its return, or both."""

    def __init__(self, guest: Guest, entry: str, leave: str) -> None:
        few = CALLS // 10
        self.costs = {}
        for kinds in ((entry, ""), ("", leave), (entry, leave)):
            program = " ".join(f"{kind}:ib_map_mr_sg {{}}" for kind in kinds if kind)
            self.costs[bool(kinds[0]), bool(kinds[1])] = added_to_mapping(
                guest, bpftrace(program, f"calibrate {few}"), few)
        runs, time = _program_times(guest)
        # The statistics count some of their own work.
        self.in_program = sum(time.values()) / sum(runs.values())
        show(f"empty {entry}, {leave}, and both",
             ", ".join(f"{cost:.0f}" for cost in self.costs.values()))


def _by_hits(guest: Guest, probes: EmptyProbes) -> tuple[dict[bool, float], float]:
    """A read's hits, by whether they have a return probe, and what they cost."""
    runs, time = _program_times(guest)
    hits = {False: 0.0, True: 0.0}
    total = 0.0
    for hook in sorted({name[6:] for name in runs if name.startswith(("enter_", "leave_"))}):
        names = [f"enter_{hook}", f"leave_{hook}"]
        count = max(runs[name] for name in names)
        if count < READS / 20:
            continue
        kernel = probes.costs[runs[names[0]] > 0, runs[names[1]] > 0]
        own = sum(time[name] - probes.in_program * runs[name] for name in names) / count
        show(f"  {hook}", f"{count / READS:.1f} x ({kernel:.0f} + {own:.0f})")
        hits[runs[names[1]] > 0] += count / READS
        total += count / READS * (kernel + own)
    return hits, total


def read(guest: Guest) -> None:
    """Whole reads vary by more than a level adds, so this goes by what each hit costs."""
    driver = _driver(guest)
    kprobes = EmptyProbes(guest, "kprobe", "kretprobe")
    fentry = EmptyProbes(guest, "kfunc", "kretfunc")
    hits = {}
    for name, flag in LEVELS.items():
        run_in(guest, f"{RECORD} {flag} -- bench profile bench_read {READS}")
        hits[name], total = _by_hits(guest, fentry if name == "--pin-modules" else kprobes)
        if name == "--light":
            at_most(f"{driver}, --light: probes hit by a read", sum(hits[name].values()), 0)
        elif name in LIMITS[driver]:
            at_most(f"{driver}, {name}: added to a read", total, LIMITS[driver][name], ".0f")
        else:
            show(f"{driver}, {name}: added to a read", f"{total:.0f}")
    few = CALLS // 10
    peers = {False: _peers(["ib_map_mr_sg"], [], f"map {few}"),
             True: _peers([], ["ib_map_mr_sg"], f"map {few}")}
    for name in peers[True]:
        total = sum(count * added_to_mapping(guest, peers[returns][name], few)
                    for returns, count in hits["default"].items() if count)
        show(f"{driver}, {name}: added to a read", f"{total:.0f}")


def polling(guest: Guest) -> None:
    """The disk takes 5 ms, so a dearer poll means fewer of them. It must be the last part."""
    driver = _driver(guest)
    run_in(guest, "bench polled")
    costs = {}
    for name, command in _tracers(driver, f"poll {POLLED_READS}").items():
        run_in(guest, command)
        reads = json.loads(guest.run("cat /tmp/bench/poll.json").stdout)["jobs"][0]["read"]
        polls = number(guest, "cat polls") / reads["total_ios"]
        costs[name] = reads["clat_ns"]["mean"] / polls
        show(f"{driver}, {name}: polls a read; added to each",
             f"{polls:.0f}; {costs[name] - costs['untraced']:.0f}")
