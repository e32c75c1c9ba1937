# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Slow resets are traced to the call and the driver function that take the time."""

import pytest
from support import attach, on, record, sample


@on("6.12", cpus=8)
@sample("slow-teardown.loop")
def test_attach_in_the_middle_of_a_reset_loop(guest):
    guest.run("lab up && lab connect -i 8 -W 8 -P 8 && lab fault destroy_qp_ms=200")
    loop = guest.start("until [[ -e /tmp/enough ]]; do lab reset; done; rm /tmp/enough")
    recorder = attach(guest)
    recorder.wait_for("ERROR slow-teardown")
    guest.run("touch /tmp/enough")
    own_times = [float(line) for line in loop.wait().stdout.split()]
    report = recorder.stop()

    finding = report.only("slow-teardown")
    facts = finding["facts"]
    assert finding["count"] == len(report.resets) == report.live.count("rdmatrace: reset of")
    times = [reset["seconds"] for reset in report.resets]
    assert times == pytest.approx(own_times[-len(times):], rel=0.05)
    assert facts["queues"] == 24 and facts["seconds_per_queue"] >= 0.2
    assert facts["phases"]["qp_destroy"] >= 25 * 0.2
    assert {"disconnect", "drain", "mr_pool", "reconnect"} <= facts["phases"].keys()
    assert facts["slowest"]["driver_function"] == "fault_destroy_qp"
    assert any(frame.startswith("fault_destroy_qp") for frame in facts["stack"])


@pytest.mark.parametrize("op, milliseconds, function", [
    pytest.param("destroy_qp", 1000, "ib_destroy_qp_user", marks=sample("slow-teardown.destroy")),
    ("modify_qp", 500, "_ib_modify_qp"),
    ("dereg_mr", 15, "ib_dereg_mr_user"),
])
@on("6.12", full=["6.12/siw", "6.1"])
def test_planted_time_is_attributed(guest, op, milliseconds, function):
    guest.run(f"lab up && lab connect -k 60 && lab fault only=nvme_rdma {op}_ms={milliseconds}")
    if op == "modify_qp" and "siw" in guest.run("rdma link").stdout:
        guest.run("lab fault modify_qp_ms=1000")  # iWARP modifies only to drain.
    report = record(guest, "lab reset")
    slept = int(guest.run(f"lab fault {op}_slept_us").stdout) / 1e6
    slowest = report.only("slow-teardown")["facts"]["slowest"]
    assert (slowest["function"], slowest["driver_function"]) == (function, f"fault_{op}")
    assert slowest["driver_module"] == "rdma_fault"
    assert slowest["driver_seconds"] == pytest.approx(slept, rel=0.1)
    assert slowest["core_seconds"] < 0.1 * slept


@on("6.12", cpus=8)
@sample("slow-teardown.keep-alive")
def test_teardown_outlasts_the_keep_alive(guest):
    guest.run("modprobe nvme_core admin_timeout=4 && lab up && lab connect -i 8 -W 8 -P 8 && "
              "lab fault only=nvme_rdma destroy_qp_ms=500")
    finding = record(guest, "lab reset").only("slow-teardown")
    keep_alive = finding["facts"]["keep_alive"]
    assert keep_alive["confirmed"] and keep_alive["seconds"] == 5
    assert keep_alive["silent_seconds"] >= 24 * 0.5
    assert finding["facts"]["phases"]["property_set"] >= 4
    assert any("keep-alive timer (5 seconds) expired" in line for line in finding["evidence"])
    assert any("Property Set timed out" in line for line in finding["consequences"])

    for advice in (f"-i {keep_alive['safe_queues']}",
                   f"-i 8 -W 8 -P 8 -k {keep_alive['safe_seconds']}"):
        guest.run("lab fault destroy_qp_ms=0 && lab disconnect && dmesg --clear && "
                  f"lab connect {advice} && lab fault destroy_qp_ms=500 && lab reset")
        log = guest.run("dmesg").stdout
        assert "keep-alive" not in log and "Property Set" not in log


@on("6.12", cpus=14)
def test_40_concurrent_target_teardowns_lose_no_return(guest):
    guest.run("lab up && lab connect -i 14 -W 13 -P 13 -Q 16 && "
              "lab fault only=nvmet_rdma block_destroy_qp=1")
    report = record(guest, "lab disconnect; sleep 3; lab fault block_destroy_qp=0")
    releases = [one for one in report.json["teardowns"] if one["operation"] == "target_release"]
    assert len(releases) == 41
    at_once = max(sum(other["start_seconds"] <= one["start_seconds"]
                      < other["start_seconds"] + other["seconds"] for other in releases)
                  for one in releases)
    assert at_once >= 40
    assert report.only("slow-teardown")["count"] == 41
    assert not [event for event in report.dump() if event["event"] == "unreturned"]


def test_reset_loop_shows_its_outlier(guest):
    guest.run("lab up && lab connect && lab fault only=nvme_rdma")
    report = record(guest, """
        lab reset 3; lab fault destroy_qp_ms=1500; lab reset; lab fault destroy_qp_ms=0
        lab reset 3""")
    (loop,) = report.json["reset_loops"]
    times = sorted(reset["seconds"] for reset in report.resets)
    assert loop["phases"]["total"] == {"min": times[0], "median": times[3], "max": times[6]}
    assert sum(bucket["resets"] for bucket in loop["histogram"]) == 7
    assert [one["phase"] for one in loop["outliers"] if one["reset"] == 4] == ["qp_destroy"]
    assert "Outlier: reset 4" in report.text and "|#" in report.text
    assert report.only("slow-teardown")["count"] == 1
