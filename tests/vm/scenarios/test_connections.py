# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Connections that fail, at each layer."""

from support import on, record, sample


@on("6.12", "6.12/siw", full=["6.1", "newest"])
def test_three_ways_to_fail(guest, driver):
    guest.run("lab up && modprobe nvme_rdma && ip link add d1 up type dummy && "
              "ip address add 10.0.2.1/24 dev d1")
    report = record(guest, """
        nvme connect -t rdma -a 10.0.0.1 -s 4421 -n nobody
        nvme connect -t rdma -a 10.0.2.1 -s 4420 -n nobody
        nvme connect -t rdma -a 10.0.0.1 -s 4420 -n nobody
        ip link delete d1""")
    assert report.kinds == ["connect-failed"] * 3
    no_listener, no_device, above = (finding["facts"] for finding in report.findings)
    assert (no_listener["stage"], no_listener["remote"]) == ("rejected", "10.0.0.1:4421")
    assert no_listener.get("status", no_listener.get("errno")) == (
        8 if driver == "rxe" else "ECONNREFUSED")
    assert (no_device["stage"], no_device["errno"]) == ("address", "ENODEV")
    assert (above["stage"], above["status"] & 0x7ff) == ("above-rdma", 0x182)


@sample("connect-failed.srp")
def test_srp_login_is_rejected(guest):
    guest.run("lab device-up && lab srp-up && "
              "echo 0 | tee /sys/kernel/config/target/srpt/*/*/enable")
    facts = record(guest, "lab srp-login", status=1).only("connect-failed")["facts"]
    assert (facts["owner"], facts["status"], facts["srp_status"]) == ("ib_srp", 28, 0x10001)


@on("6.12", full=["6.1"])
@sample("post-failed.target")
def test_target_posts_on_a_qp_that_is_not_ready(guest):
    guest.run("lab up && lab fault target_qp_in_reset=1")
    finding = record(guest, "lab connect", status=1).only("post-failed")
    facts = finding["facts"]
    assert (facts["side"], facts["errno"], facts["state"]) == ("recv", "EINVAL", "RESET")
    assert (facts["owner"], facts["queue_used"]) == ("nvmet_rdma", 0)
    chain = " ".join(finding["consequences"])
    for step in ("RESET to ERR", "status 28", "nvme status 6", "-104"):
        assert step in chain


@on("6.12", full=["6.12/siw"])
def test_port_removed_and_restored_is_recovered(guest):
    guest.run("lab up && lab connect --reconnect-delay 1")
    report = record(guest, "lab target-down; sleep 3; lab target-up; "
                           "until grep -q live /sys/class/nvme/nvme0/state; do sleep 0.2; done")
    assert report.findings == []
    assert "connect-failed" in {finding["kind"] for finding in report.recovered}
