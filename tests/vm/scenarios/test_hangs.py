# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Calls that do not return, and I/O that stops with no call open."""

import pytest
from support import assert_phases_add_up, attach, on, record, sample
from support.recorder import Recorder

READ = "dd if=$(lab disk) of=/dev/null bs=8k count=1 iflag=direct"
IMPATIENT = "modprobe nvme_core io_timeout=3"

each_cause_of_recovery = pytest.mark.parametrize("fault, kind", [
    ("swallow_commands=1", "command-timeout"),
    ("fail_completions=1", "completion-error"),
])


@on("6.12", full=["6.12/siw", "6.1"])
@sample("stuck-call.driver")
def test_blocked_driver_call_and_ctrl_c(guest, driver):
    guest.run("lab up && lab connect -k 60 && lab fault only=nvme_rdma block_destroy_qp=1")
    recorder = Recorder(guest, ["--", "lab", "reset"], None, False)
    recorder.wait_for("ERROR stuck-call")
    recorder.job.signal("INT", group=False)
    # The command cannot end while the fault stands, so the recorder has not waited for it.
    report = recorder.wait(status=130)
    assert "stuck in the kernel" in report.stderr
    facts = report.only("stuck-call")["facts"]
    assert facts["function"] == "ib_destroy_qp_user"
    assert facts["driver_function"] == "fault_destroy_qp"
    assert (facts["controller"], facts["queue"], facts["operation"]) == ("nvme0", 1, "reset")
    assert any(frame.startswith("fault_destroy_qp") for frame in facts["stack"])
    if driver == "rxe":
        assert facts["outstanding"]["sends"] == facts["outstanding"]["unpolled"] == 0
        assert "nothing is outstanding in RDMA" in report.prose


@sample("stuck-call.drain")
def test_drain_waits_for_the_cq_worker(guest):
    """A second I/O queue would share its CQ with the admin queue, which would stall too."""
    guest.run("lab up && lab connect -i 1 && lab fault block_cq_worker=1")
    facts = record(guest, "lab disconnect").only("stuck-call")["facts"]
    assert (facts["function"], facts["owner"]) == ("ib_drain_qp", "nvmet_rdma")
    assert facts["outstanding"]["unpolled"] > 0
    assert any(frame.startswith("fault_poll_cq") for frame in facts["cq_workers"][0]["stack"])


def test_missed_return_is_not_stuck(guest):
    """The target's three queues are destroyed at once, with room for one return."""
    guest.run("lab up && lab connect && lab fault only=nvmet_rdma destroy_qp_ms=400")
    report = record(guest, "lab disconnect; sleep 7", "--max-active", "1")
    assert report.losses["missed-return"] > 0
    events = [e["phase"] for e in report.dump() if e["event"] == "ib_destroy_qp_user"]
    assert events.count("entry") > events.count("return")
    assert report.findings == []
    assert report.check("slow-teardown") == "not_checked"


@on("6.12", full=["6.12/siw", "6.1"])
@sample("command-timeout.backing-device")
def test_suspended_backing_device(guest, driver):
    guest.run(f"{IMPATIENT} && lab up {driver} dm && lab connect --reconnect-delay 1")
    report = record(guest, f"""
        dmesg --clear; lab suspend; {READ} &
        lab logged 'starting error recovery'; sleep 3; lab resume; wait""")
    finding = report.only("command-timeout")
    assert (finding["facts"]["verdict"], finding["facts"]["command"]) == ("sent-no-reply", "Read")
    assert "sent, no reply" in finding["title"]
    assert finding["facts"]["backing_device"] == "/dev/dm-0"
    assert any("backing device /dev/dm-0 (suspended)" in line for line in finding["consequences"])
    operations = {one["operation"] for one in report.json["teardowns"]}
    assert operations == {"error_recovery", "target_release", "reconnect"}
    for operation in operations:
        assert_phases_add_up([t for t in report.json["teardowns"] if t["operation"] == operation])
    assert max(one["phases"].get("backing_device", 0) for one in report.json["teardowns"]) > 1


@on(full=["6.12", "6.12/siw", "6.1"])
def test_target_is_still_blocked_at_the_end(guest, driver):
    guest.run(f"{IMPATIENT} && lab up {driver} dm && lab connect --reconnect-delay 60")
    report = record(guest, f"""
        dmesg --clear; lab suspend; {READ} &>/dev/null &
        lab logged 'starting error recovery'; sleep 8""")
    assert "stuck-call" in report.kinds or report.seen_under("stuck-call")
    phases = [event["phase"] for event in report.dump() if event["event"] == "nvmet_sq_destroy"]
    assert phases.count("entry") > phases.count("return")
    assert "backing device /dev/dm-0 (suspended)" in report.prose


@on(full=["6.12", "6.1", "newest"])
@sample("command-timeout.srp")
def test_srp_command_times_out(guest):
    guest.run("lab device-up && lab srp-up dm && lab srp-login && dmesg --clear")
    report = record(guest, """
        set -e; echo 1 >/sys/block/sda/device/timeout; lab suspend
        dd if=/dev/sda of=/dev/null bs=8k count=1 iflag=direct &
        lab logged 'SRP abort called'; lab resume; wait""")
    assert any("SRP abort called" in line for line in report.only("command-timeout")["evidence"])


@pytest.mark.parametrize("fault, verdict", [
    ("swallow_commands=1", "never-sent"),
    ("withhold_completions=1", "completed-not-reaped"),
])
@on("6.12", full=["6.1"])
def test_timeout_says_how_far_the_command_got(guest, fault, verdict):
    guest.run(f"{IMPATIENT} && lab up && lab connect --reconnect-delay 1 && lab fault {fault}")
    assert record(guest, READ).only("command-timeout")["facts"]["verdict"] == verdict


@on(full=["6.12"])
def test_timeout_on_a_flushed_qp_does_not_blame_the_driver(guest):
    """A stale key fails the admin QP, and recovery hangs before it gets to that QP's commands."""
    guest.run("modprobe nvme_core admin_timeout=6 && lab up && lab connect -i 1 -k 60 && "
              "lab fault swallow_property_gets=1 block_drain=1")
    report = record(guest, """
        dmesg --clear; nvme get-property /dev/nvme0 -o 0x1c &>/dev/null &
        lab until grep -qx 0 /sys/module/rdma_fault/parameters/swallow_property_gets
        lab fault stale_rkey=1; nvme id-ctrl /dev/nvme0 &>/dev/null &
        lab logged 'QID 0 timeout'; lab fault block_drain=0; wait""")
    assert "Property Get timed out on nvme0 admin queue: its QP had failed" in report.prose
    assert report.seen_under("completion-error") == ["remote-access-denied"]


@each_cause_of_recovery
@on("6.12")
def test_slow_recovery_is_not_the_cause_of_what_set_it_off(guest, fault, kind):
    guest.run(f"{IMPATIENT} && lab up && lab connect -k 60 --reconnect-delay 1 && "
              f"lab fault only=nvme_rdma destroy_qp_ms=2000 {fault}")
    report = record(guest, f"dmesg --clear; {READ}; lab logged 'Successfully reconnected'")
    assert report.kinds == [kind, "slow-teardown"]


@each_cause_of_recovery
@on(full=["6.12"])
def test_stuck_recovery_is_not_the_cause_of_what_set_it_off(guest, fault, kind):
    guest.run(f"{IMPATIENT} && lab up && lab connect -k 60 && "
              f"lab fault only=nvme_rdma block_drain=1 {fault}")
    report = record(guest, f"""
        dmesg --clear; {READ} &>/dev/null &
        lab logged 'starting error recovery'; sleep 8""")
    assert report.kinds == [kind, "stuck-call"]


@on("6.12", full=["6.1"])
def test_teardown_waits_for_a_property_get(guest):
    guest.run("modprobe nvme_core admin_timeout=6 && lab up && lab connect -k 60 && "
              "lab fault swallow_property_gets=1")
    report = record(guest, "lab disconnect")
    facts = report.only("command-timeout")["facts"]
    assert (facts["command"], facts["verdict"]) == ("Property Get", "never-sent")
    assert report.seen_under("slow-teardown") == ["command-timeout"]


@on(full=["6.12"])
def test_snapshots_on_signal_hung_task_and_exit(guest):
    guest.run("lab up rxe dm && lab connect && lab suspend")
    reader = guest.start(READ)
    recorder = attach(guest)
    recorder.job.signal("USR1")
    guest.run("sleep 2; dmesg --clear; echo 1 >/proc/sys/kernel/hung_task_timeout_secs; "
              "lab logged 'blocked for more'; echo 120 >/proc/sys/kernel/hung_task_timeout_secs; "
              "sleep 1")
    report = recorder.stop()
    guest.run("lab resume")
    reader.wait()
    events = report.dump()
    for occasion in ("signal", "hung-task", "end"):
        then = [event for event in events if event.get("occasion") == occasion]
        # Three queues at each end, and the management QP.
        assert len({event["qp"] for event in then if event["event"] == "rxe_queues"}) == 7
        assert "dd" in {event["task"] for event in then if event["event"] == "stack"}


def test_attach_to_a_call_that_is_already_stuck(guest):
    guest.run("lab up && lab connect -k 60 && lab fault only=nvme_rdma block_destroy_qp=1")
    guest.start("lab reset")
    recorder = attach(guest)
    recorder.wait_for("ERROR stuck-call")
    facts = recorder.stop().only("stuck-call")["facts"]
    assert facts["function"] == "ib_destroy_qp_user"
    assert any(frame.startswith("fault_destroy_qp") for frame in facts["stack"])
