# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Kernel logs with no trace, and a console beside the trace of a machine that died."""

import shutil

import pytest
from rig import REPO, GuestDied
from support import analyze, attach, on, sample

FORMS = {
    "dmesg": "dmesg",
    "ctime": "dmesg -T",
    "human": "dmesg -H --nopager --color=always",
    "decoded": "dmesg -x",
    "raw": "dmesg -r",
    "iso": "dmesg --time-format iso",
    "untimed": "dmesg -t",
    "delta": "dmesg -d",
    # It has no end, and it ignores `dmesg --clear`.
    "kmsg": "{ dd if=/dev/kmsg iflag=nonblock bs=8k 2>/dev/null; true; } | sed -n '/;begin$/,$p'",
}
BEGIN = "dmesg --clear && echo begin >/dev/kmsg"
LIVE = "until grep -q live /sys/class/nvme/nvme0/state; do sleep 0.2; done"
READ = "dd if=$(lab disk) of=/dev/null bs=8k count=1 iflag=direct"


@pytest.fixture
def keep(pytestconfig):
    """keep(path, name) makes a file a sample, under scripts/samples."""
    def copy(path, name):
        if pytestconfig.option.keep_samples:
            shutil.copyfile(path, REPO / "logs/samples" / name)

    return copy


def saved(guest, name, form="dmesg"):
    guest.run(f"{FORMS[form]} >{name}.{form}")
    return guest.out / f"{name}.{form}"


@on(full=["6.12", "6.1"], fresh=True)
@sample()
def test_faults_in_every_form_of_dmesg(guest, kernel, keep):
    guest.run(f"modprobe nvme_core admin_timeout=4 io_timeout=3 && lab up && lab fault && {BEGIN}")
    guest.run("lab fault mr_limit=200; ! lab connect && lab fault clear=1")
    guest.run("! nvme connect -t rdma -a 10.0.0.1 -s 4421 -n nobody")
    guest.run("! nvme connect -t rdma -a 10.0.0.1 -s 4420 -n nobody")
    guest.run("verbs reset-to-rts && verbs short-receive && verbs cq-overflow")
    guest.run("lab connect --reconnect-delay 1 && lab fault swallow_commands=1 && "
              f"{READ} && {LIVE}")
    # `dmesg -H` cannot time a reset across the start of a minute.
    guest.run("until (( $(date +%-S) >= 2 && $(date +%-S) < 25 )); do sleep 1; done", timeout=120)
    # The target gives up 10 s after a last keep-alive, which may leave 2.5 s into the teardown.
    guest.run("lab fault only=nvme_rdma destroy_qp_ms=7000 && nvme reset /dev/nvme0 && "
              "lab fault destroy_qp_ms=0")
    guest.run("lab fault warn_in_destroy_qp=1 && lab disconnect")
    paths = {form: saved(guest, "faults", form) for form in FORMS}
    for form in ("dmesg", "ctime", "human", "kmsg"):
        keep(paths[form], paths[form].name)

    # The rxe of 6.1 logs neither failed completions nor full CQs.
    of_rxe = ["completion-error", "cq-overflow"] if kernel != "6.1" else []
    for form, path in paths.items():
        report = analyze(path)
        assert report.kinds == ["mr-pool-failure", "connect-failed", "connect-failed",
                                *(["bad-qp-transition"] if of_rxe else []), *of_rxe,
                                "command-timeout", "slow-teardown", "kernel-oops"], form
        assert all(finding["facts"]["log_only"] for finding in report.findings)
        assert "clean" not in {check["status"] for check in report.json["checks"]}
        assert report.findings[0]["facts"]["demand"]["mrs"] == 256
    assert analyze(paths["dmesg"]).finding("slow-teardown")["facts"]["seconds"] >= 3 * 7 + 4


@on(full=["6.12", "5.10", "6.1", "newest", "6.12/siw"])
@sample()
def test_healthy_log_then_a_refused_connect(guest, keep):
    guest.run(f"{BEGIN} && lab up && lab connect -k 60 && lab fio && nvme reset /dev/nvme0 && "
              "nvme reset /dev/nvme0 && lab disconnect")
    path = saved(guest, "healthy")
    keep(path, path.name)
    # However slow the guest is, it is not that slow.
    report = analyze(path, options=["--slow", "20s"])
    assert report.findings == [] and report.recovered == []
    assert [reset["queues"] for reset in report.resets] == [2, 2]

    guest.run("! nvme connect -t rdma -a 10.0.0.1 -s 4421 -n nobody")
    report = analyze(saved(guest, "refused"), options=["--slow", "20s"])
    assert report.only("connect-failed")["facts"]["stage"] == "rejected"


@on(full=["6.12"], fresh=True)
@sample()
def test_hung_task(guest, keep):
    guest.run("lab up && lab connect -k 60 && lab fault block_drain=1 && "
              f"echo 2 >/proc/sys/kernel/hung_task_timeout_secs && {BEGIN}")
    guest.start("nvme reset /dev/nvme0")
    guest.run("until dmesg | grep -A30 ib_drain_qp | grep -q /TASK; do sleep 0.5; done")
    path = saved(guest, "hung")
    keep(path, path.name)
    assert analyze(path).only("stuck-call")["facts"]["function"] == "ib_drain_qp"


@on(full=["6.12"], fresh=True)
@sample()
def test_last_words_on_the_console(guest, keep):
    guest.run("lab up && lab connect -k 60")
    recorder = attach(guest, stream=True)
    guest.run("! nvme connect -t rdma -a 10.0.0.1 -s 4421 -n nobody")
    guest.start("lab fault only=nvme_rdma block_destroy_qp=1 && nvme reset /dev/nvme0")
    recorder.wait_for("ERROR stuck-call")
    with pytest.raises(GuestDied):
        guest.run("echo c >/proc/sysrq-trigger")
    console = guest.folder / "console.log"
    keep(recorder.path, "panic.bin")
    keep(console, "panic.console")

    report = analyze(recorder.path, console)
    assert len(report.json["traces"]) == 1
    assert report.finding("connect-failed")["count"] == 1
    oops = report.finding("kernel-oops")
    assert "sysrq triggered crash" in oops["title"]
    assert "ib_destroy_qp_user" in [call["function"] for call in oops["facts"]["open_calls"]]
    assert report.dump_text().count("Connect rejected") == 1
