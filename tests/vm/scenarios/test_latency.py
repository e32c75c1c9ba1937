# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Why is my I/O slow? Each planted delay is put down to its place."""

import json

import pytest
from support import analyze, attach, on, rdmatrace, record, sample

READS = 12
READ = f"dd if=$(lab disk) of=/dev/null bs=4k iflag=direct count={READS}"
CONNECT = "lab connect -w 10.0.1.1 -i 1"


def queue_of(report, name="nvme0 queue 1"):
    (queue,) = [one for one in report.json["latency"]["queues"] if one["queue"] == name]
    return queue


def assert_planted(report, stage):
    """The kernel's timers never fire early, and a bucket is an eighth wide.

    A delayed packet comes in an interrupt, whose probes the kernel skips if another is running.
    """
    queue = queue_of(report)
    assert READS - report.losses.get("recursion", 0) <= queue["stages"][stage]["requests"] <= READS
    for part in (stage, "command"):
        figures = queue["stages"][part]
        assert 0.2 * 15 / 16 <= figures["median_seconds"] <= figures["p99_seconds"]
        assert figures["p99_seconds"] <= figures["max_seconds"]


def assert_slowest(report, place):
    """A request with a skipped probe is put down to no place, and never to a wrong one."""
    places = [request["time_spent"] for request in report.json["latency"]["slowest"]]
    assert set(places) <= {place, "unknown"}
    assert places.count(place) >= max(1, len(places) - report.losses.get("recursion", 0))


@on("6.12", full=["6.1", "newest"])
@sample("healthy-latency", "healthy-latency.wire")
def test_network_delay(guest):
    guest.run(f"lab routed-up && lab target-up && {CONNECT}")
    fast = record(guest, READ, "--io")
    guest.run("lab net delay=200")
    slow = record(guest, READ, "--io")
    queue = queue_of(slow)
    assert_planted(slow, "wire")
    assert (queue["time_spent"], queue["bytes"]) == ("wire", queue["requests"] * 4096)
    assert queue_of(fast)["requests"] >= READS - fast.losses.get("recursion", 0)
    assert_slowest(slow, "wire")
    assert "nvme0 queue 1: the time is spent on the wire" in slow.text and slow.findings == []
    changes = json.loads(rdmatrace("compare", "--json", fast.path, slow.path).stdout)["latency"]
    assert (changes[0]["stage"], changes[0]["change"]) == ("command", "slower")


@on("6.12", full=["6.12/siw", "6.12/mlx5", "6.1", "newest"])
@sample("healthy-latency.backing-device")
def test_slow_backing_device(guest):
    guest.run("lab slow 200 && lab up && lab connect -i 1")
    report = record(guest, READ, "--io")
    assert_planted(report, "backing_device")
    assert queue_of(report)["time_spent"] == "backing-device"
    assert_slowest(report, "backing-device")


@on(full=["6.12/siw"])
def test_iwarp_does_not_blame_the_target_for_the_wire(guest):
    guest.run(f"lab routed-up && lab target-up && {CONNECT} && lab net delay=200")
    report = record(guest, READ, "--io")
    assert_planted(report, "command")
    queue = queue_of(report)
    assert (queue["time_spent"], queue["stages"]["wire"]) == ("unknown", None)


@on(full=["6.12"])
def test_slow_target_on_another_machine(two_guests):
    host, target = two_guests
    host.run("lab device-up rxe eth0")
    target.run("lab device-up rxe eth0 && lab slow 200 && lab target-up")
    host.run("LAB_TARGET=10.0.1.2 lab connect -i 1")
    recorder = attach(target, "--io", name="target")
    alone = record(host, READ, "--io", name="host")
    assert queue_of(alone)["time_spent"] == "target"
    assert queue_of(analyze(alone, recorder.stop()))["time_spent"] == "backing-device"


def test_slowest_request_tells_what_else_happened(guest):
    guest.run("lab up rxe dm && lab connect -i 1 && lab suspend")
    report = record(guest, f"""{READ} &
        lab until grep -qv '^ *0 *0$' /sys/block/nvme0*c*n1/inflight
        verbs stale-key; sleep 1; lab resume; wait""", "--io")
    slowest = report.json["latency"]["slowest"][0]
    assert slowest["seconds"] > 1 and slowest["time_spent"] == "backing-device"
    assert any(line.startswith("stale-rkey: ") for line in slowest["meanwhile"])


@pytest.mark.parametrize("setup_command, path", [
    ("lab slow 200 && lab device-up && lab srp-up && lab srp-login", "/dev/sda"),
    ("lab routed-up && lab iser-up && lab iser-login && lab net delay=200", "/dev/sda"),
    ("lab routed-up && lab nfs-up && lab nfs-mount && truncate -s 1M /run/nfs-export/file && "
     "lab net delay=200", "/run/nfs-mount/file"),
], ids=["srp", "iser", "nfs"])
@on(full=["6.12", "6.1", "newest"])
def test_other_protocols_time_their_commands(guest, setup_command, path):
    guest.run(setup_command)
    report = record(guest, f"dd if={path} of=/dev/null bs=4k iflag=direct count={READS}", "--io")
    commands = [queue["stages"]["command"] for queue in report.json["latency"]["queues"]
                if queue["stages"]["command"]]
    timed = sum(figures["requests"] for figures in commands)
    assert timed >= READS - report.losses.get("recursion", 0)
    assert commands[0]["median_seconds"] >= 0.2 * 15 / 16
