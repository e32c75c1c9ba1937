# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The kernel's own reports of the fault module's bugs, each beside its healthy twin."""

import shutil

import pytest
from rig import REPO, drivers, kernels
from support import analyze, on, record, sample

NO_PANIC = "sysctl -qw kernel.panic_on_oops=0"
SCAN = "echo scan >/sys/kernel/debug/kmemleak"
# It is several times slower than Debian's kernels.
SLOW = ("--slow", "20s")
debug = on(full=["debug"], fresh=True)


def commit_bug(guest, bug, *options, status=0):
    """One recording of both, so that the healthy twin would show as a second finding."""
    guest.run("lab device-up && lab fault && dmesg --clear")
    report = record(guest, f"lab fault bug=no-{bug} && dmesg >healthy.dmesg && lab fault bug={bug}",
                    *options, status=status, timeout=600)
    assert "+0x" not in (guest.out / "healthy.dmesg").read_text()
    return report


@pytest.fixture
def logged(guest, pytestconfig):
    """logged(name) analyzes the kernel log alone, and keeps it under scripts/samples."""
    def analyze_log(name, command="dmesg | grep -v trace_kprobe"):
        guest.run(f"{command} >{name}")
        if pytestconfig.option.keep_samples:
            shutil.copyfile(guest.out / name, REPO / "logs/samples" / name)
        return analyze(guest.out / name)

    return analyze_log


@on("6.12", fresh=True)
@sample("kernel-oops.null-pointer")
def test_null_pointer_has_its_member_and_its_line(guest, kernel, logged):
    shutil.copy(f"{drivers.fault_module(kernels.get(kernel))}.debug", guest.out)
    guest.run(NO_PANIC)
    report = commit_bug(guest, "null-pointer", "--debuginfo", "rdma_fault.ko.debug", status=None)
    facts = report.only("kernel-oops")["facts"]
    assert (facts["fault"], facts["function"]) == ("NULL pointer dereference", "fault_note_port")
    assert facts["member"] == "id->port_num (struct rdma_cm_id)"
    assert [(frame["function"], frame["file"], frame["inlined"]) for frame in facts["frames"][:2]] \
        == [("fault_port_of", "bugs.c", True), ("fault_note_port", "bugs.c", False)]

    assert "member" not in logged("null-pointer.dmesg").only("kernel-oops")["facts"]
    placed = analyze(guest.out / "null-pointer.dmesg", options=["--debuginfo", guest.out])
    assert placed.only("kernel-oops")["facts"]["frames"][:3] == facts["frames"][:3]


@on(full=["6.12", "6.1"], fresh=True)
def test_refcount_without_a_debug_kernel(guest):
    finding = commit_bug(guest, "refcount-underflow").only("kernel-oops")
    assert finding["title"] == "refcount underflow in fault_put_session"


@debug
def test_recording_raises_no_splat(guest):
    for driver in "rxe", "siw":
        report = record(guest, f"""
            lab up {driver} && lab connect -i 1 -Q 16 -k 120 && lab fio --size=256k && lab reset &&
            lab clean""", *SLOW, timeout=900)
        assert report.findings == [] and report.check("kernel-oops") == "clean"
    # lockdep turns itself off at its first complaint, even one from before the recording.
    guest.run("grep -q 'debug_locks: *1' /proc/lockdep_stats && ! dmesg | grep 'Call Trace'")


@on(full=["debug", "debug/siw"], fresh=True)
@sample("kernel-oops.use-after-free")
def test_use_after_free_tells_the_life_of_its_object(guest, logged):
    report = commit_bug(guest, "use-after-free", *SLOW)
    finding = report.only("kernel-oops")
    assert finding["title"] == "use after free of a cm_id, in fault_read_port"
    life = finding["facts"]["object"]
    assert life["owner"].startswith("rdma_fault, to 10.0.0.1:") and not life["alive"]
    assert life["created"]["seconds"] < life["destroyed"]["seconds"] < life["used"]["seconds"]
    assert life["created"]["tid"] == life["destroyed"]["tid"] != life["used"]["tid"]
    alone = logged("use-after-free.dmesg").only("kernel-oops")
    assert alone["signature"] == finding["signature"]
    assert alone["facts"]["allocated_by"] == "__rdma_create_id"


@debug
@sample("kernel-oops.lock-inversion")
def test_lock_inversion(guest, logged):
    for report in commit_bug(guest, "lock-inversion", *SLOW), logged("lock-inversion.dmesg"):
        facts = report.only("kernel-oops")["facts"]
        assert (facts["wanted_lock"], facts["held_lock"]) == (
            "&session.state_lock", "&session.queue_lock")
        assert [one["by"] for one in facts["dependencies"]] == [
            "fault_change_state", "fault_flush_queue"]


@debug
@sample("kernel-oops.refcount")
def test_refcount_underflow(guest, logged):
    for report in commit_bug(guest, "refcount-underflow", *SLOW), logged("refcount.dmesg"):
        assert report.only("kernel-oops")["title"] == "refcount underflow in fault_put_session"


@debug
@sample()
def test_sleep_under_a_lock_and_leak(guest, logged):
    guest.run("lab device-up && lab fault bug=no-sleep-under-lock bug=no-leak")
    # kmemleak reports an object once it is 5 s old, and has been the same in two scans.
    scan = f"sleep 6; {SCAN}; {SCAN}"
    guest.run(f"{scan}; ! grep -q . /sys/kernel/debug/kmemleak && ! dmesg | grep BUG", timeout=600)
    guest.run("dmesg --clear && lab fault bug=sleep-under-lock")
    facts = logged("sleep.dmesg").only("kernel-oops")["facts"]
    assert (facts["function"], facts["held_lock"]) == (
        "fault_sleep_under_lock", "&session.list_lock")
    guest.run(f"lab fault bug=leak; {scan}", timeout=600)
    facts = logged("leak.kmemleak", "cat /sys/kernel/debug/kmemleak").only("resource-leak")["facts"]
    assert facts["function"] == "fault_forget_buffers" and facts["bytes"] == 192 * facts["objects"]


@on(full=["6.12"], fresh=True)
@sample()
def test_deadlock(guest, logged):
    guest.run("lab device-up && lab fault bug=no-deadlock && dmesg --clear && "
              "sysctl -qw kernel.hung_task_timeout_secs=2 kernel.hung_task_warnings=3")
    guest.start("lab fault bug=deadlock")
    guest.run("lab logged 'Future hung task reports'")
    finding = logged("deadlock.dmesg").only("stuck-call")
    # The core's own work item waits for the lock too, and has no part in it.
    assert len(finding["facts"]["deadlock"]) == 2
    assert "fault_query_link" in finding["causes"][0]["text"]
