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
    """Under I/O, so that requests are flushed and posts refused."""
    guest.run("lab up && lab connect --reconnect-delay 1 && dmesg --clear")
    report = record(guest, """
        dd if=$(lab disk) of=/dev/null bs=64k iflag=direct 2>/dev/null &
        sleep 1; lab target-down; lab logged 'Failed reconnect'; lab target-up
        lab logged 'Successfully reconnected'; kill $!""", status=None)
    assert report.findings == []
    assert "connect-failed" in {finding["kind"] for finding in report.recovered}


@on(full=["6.12"])
def test_target_that_comes_back_and_refuses_is_a_finding(guest):
    guest.run("lab up && lab connect --reconnect-delay 1 && dmesg --clear")
    report = record(guest, """
        cd /sys/kernel/config/nvmet; subsystem=$(echo $PWD/subsystems/*:lab)
        rm ports/1/subsystems/*; lab logged 'Failed reconnect'
        echo 0 >$subsystem/attr_allow_any_host; ln -s $subsystem ports/1/subsystems/
        lab logged 'Removing ctrl'
        # A new controller that is let in does not bring the old one back.
        echo 1 >$subsystem/attr_allow_any_host; lab connect
        """)
    finding = report.only("connect-failed")
    assert (finding["facts"]["stage"], finding["facts"]["status"]) == ("above-rdma", 0x4184)
    assert "nvme0 was removed, since the target said not to retry" in finding["consequences"]


SUBSYSTEM = "/sys/kernel/config/nvmet/subsystems/*:lab"
DEMAND_A_KEY = f"""
    host=/sys/kernel/config/nvmet/hosts/$(</etc/nvme/hostnqn); mkdir $host
    nvme gen-dhchap-key | tee /tmp/key >$host/dhchap_key
    nvme gen-dhchap-key >$host/dhchap_ctrl_key
    echo 0 | tee {SUBSYSTEM}/attr_allow_any_host; ln -s $host {SUBSYSTEM}/allowed_hosts/"""


@on("6.12", full=["6.12/siw"])
def test_host_that_is_let_in_with_its_key_has_recovered(guest):
    guest.run(f"lab up && {DEMAND_A_KEY}")
    report = record(guest, "lab connect; lab connect -S $(</tmp/key)")
    assert report.findings == []
    assert [one["facts"]["errno"] for one in report.recovered
            if one["kind"] == "connect-failed"] == ["ENOKEY"]


@on(full=["6.12"])
def test_command_outlives_its_connection(guest):
    """The target drops a host that distrusts it, and mostly does so before its last reply."""
    guest.run(f"modprobe nvme_core admin_timeout=3 && lab up && {DEMAND_A_KEY}")
    report = record(guest, """
        dmesg --clear
        for attempt in {1..10}; do
            lab connect -S $(</tmp/key) -C $(nvme gen-dhchap-key)
            if dmesg | grep -q 'QID 0 timeout'; then break; fi
        done""", timeout=400)
    finding = report.finding("command-timeout")
    assert finding["facts"]["verdict"] == "connection-closed"
    assert any("could not connect" in line for line in finding["consequences"])
