# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A host and a target in two guests, each with its own recorder and its own clock."""

import re

import pytest
from support import analyze, attach, on, record, sample, start_verbs, verbs_facts

CONNECT = "LAB_TARGET=10.0.1.2 lab connect"


@on("6.12")
@sample("connect-failed.linked-host", "mr-pool-failure.linked-target")
def test_target_pool_failure_and_keep_alive(two_guests):
    host, target = two_guests
    target.run("date -s '+7 minutes' && modprobe ib_core force_mr=1 && lab device-up rxe eth0 && "
               "lab target-up && lab fault mr_limit=100")
    host.run("modprobe nvme_core admin_timeout=3 && lab device-up rxe eth0")

    recorder = attach(target, name="target")
    at_host = record(host, CONNECT, status=1, name="host")
    at_target = recorder.stop()
    assert at_host.only("connect-failed")["facts"]["nvme_status"] == 6
    both = analyze(at_host, at_target)
    finding = both.only("mr-pool-failure")
    assert finding["file"].endswith("target.bin") and finding["facts"]["side"] == "target"
    assert any("host.bin" in line and "status 28" in line for line in finding["consequences"])
    assert {line.partition(": ")[0].rpartition("/")[2] for line in finding["evidence"]} == {
        "host.bin", "target.bin"}

    # On the aligned clock each request leaves the host before it reaches the target.
    clock = both.json["traces"][1]["clock"]
    assert clock["connections"] == 2 and 0 < clock["uncertainty_seconds"] < 0.5
    steps = [event["event"] for event in both.dump() if event.get("phase") == "entry"
             and (event["event"] in ("rdma_connect_locked", "rdma_reject")
                  or event.get("cm_event") in ("CONNECT_REQUEST", "REJECTED"))]
    assert steps[-4:] == ["rdma_connect_locked", "cma_cm_event_handler", "rdma_reject",
                          "cma_cm_event_handler"]
    walls = [next(event["wall_time_us"] for event in one.dump() if event["event"] == "clock")
             for one in (at_host, at_target)]
    assert (walls[1] - walls[0]) / 60e6 == pytest.approx(7, abs=1)

    # The host alone can only suspect that the target dropped it; both together know.
    target.run("lab fault clear=1")
    # It gives up 4 s after a last keep-alive, which may leave 1 s into the teardown.
    host.run(f"{CONNECT} -k 2 && lab fault destroy_qp_ms=3000")
    recorder = attach(target, name="target-2")
    slow_host = record(host, "lab reset", name="host-2")
    slow_target = recorder.stop()
    alone = slow_host.only("slow-teardown")
    assert not alone["facts"]["keep_alive"]["confirmed"] and "Likely cause" in slow_host.text
    assert analyze(slow_host, slow_target).only("slow-teardown")["facts"]["keep_alive"]["confirmed"]

    unrelated = analyze(at_host, slow_target)
    assert unrelated.kinds == ["connect-failed", "command-timeout"]  # the expired keep-alive
    assert "clock" not in unrelated.json["traces"][1]


@on("6.12")
def test_qp_is_not_taken_for_its_peer_of_the_same_number(two_guests):
    near, far = two_guests
    for guest in two_guests:
        guest.run("lab device-up rxe eth0")

    def send(healthy):
        listener = start_verbs(far, "namesake --peer 10.0.1.1 --pause")
        if not healthy:
            far.end_jobs()
        report = record(near, "verbs namesake --peer 10.0.1.2" + " --healthy" * healthy)
        own, other = (verbs_facts(one.stdout) for one in (report, listener))
        assert own["requester_qp"] == other["requester_qp"]
        return report

    lost, answered = send(healthy=False), send(healthy=True)
    assert answered.findings == []
    assert lost.only("completion-error")["facts"]["meaning"] == "retries-exceeded"
    assert not re.search(r"peer's QP \d+ was in", lost.prose)
