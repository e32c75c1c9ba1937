# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""On the mlx5 drivers: a healthy run is clean, and the firmware's faults go by their commands."""

import json
import re

from support import attach, on, record, sample
from support.adapter import CONNECT, SLOW, causes
from support.report import rdmatrace

OLD_AND_NEW = ["6.1/mlx5", "newest/mlx5"]


@on("6.12/mlx5", "6.1/mlx5", full=["newest/mlx5"])
@sample("healthy-mlx5")
def test_from_load_to_unload(guest):
    guest.run("dmesg --clear")
    report = record(guest, """
        lab up && lab connect -i 1 && lab fio --size=1M && lab reset && lab disconnect &&
        lab target-down && lab device-down && lab unload""", *SLOW)
    assert report.findings == report.recovered == []
    assert report.not_clean == {"lost-page-offset", "mr-page-overrun"}
    assert "mlx5_0 (mlx5_ib" in report.text
    assert report.active["sends"] > 0 and report.active["receives"] > 0
    # The kernel logs each probe that is set for a module to come. That is over before the command.
    ours = re.compile(r"probe|\btrace|bpf", re.IGNORECASE)
    assert all("after target module is loaded" in line
               for line in guest.run("dmesg").stdout.splitlines() if ours.search(line))
    assert not any(ours.search(event["text"]) for event in report.dump() if event["type"] == "log")

    # Each command lies within the call that sent it, and the Ethernet side's are left out.
    open_calls, sent_in = {}, set()
    for event in report.dump():
        calls = open_calls.setdefault(event["tid"], [])
        if event["type"] == "firmware_command" and not event["held_ns"]:
            sent_in.add((calls[-1], event["command"]))
        if event.get("phase") == "entry":
            calls.append(event["event"])
        elif event.get("phase") == "return" and calls:
            calls.pop()
    assert sent_in >= {("ib_alloc_mr", "CREATE_MKEY"), ("mlx5_ib_dereg_mr", "DESTROY_MKEY"),
                       ("mlx5_ib_modify_qp", "2ERR_QP"), ("mlx5_ib_destroy_qp", "2RST_QP")}


@on("6.12/mlx5", full=OLD_AND_NEW)
def test_attached_under_io(guest):
    guest.run("modprobe nvmet_rdma use_srq=1 srq_size=256 && lab up && lab connect")
    recorder = attach(guest, *SLOW)
    guest.run("lab fio && lab reset && lab fio --size=1M")
    report = recorder.stop()
    assert report.findings == report.recovered == []
    assert report.not_clean == {"lost-page-offset", "mr-page-overrun"}


@on(full=["6.12/mlx5"])
def test_idle_card_does_not_count_as_used(guest):
    guest.run("lab device-up")
    report = record(guest, "sleep 1")
    assert report.findings == [] and report.active["devices"] == []


@on(full=["6.12/mlx5"])
def test_srp(guest):
    guest.run("lab device-up && lab srp-up")
    report = record(guest, "LAB_DISK=$(lab srp-login) lab fio --size=1M && lab srp-logout", *SLOW)
    assert report.findings == []
    assert report.not_clean == {"lost-page-offset", "mr-page-overrun"}


@on("6.12/mlx5", full=OLD_AND_NEW)
@sample("slow-teardown.firmware")
def test_slow_command_outlasts_the_keep_alive(guest):
    guest.run("modprobe nvme_core admin_timeout=4 && lab up && lab connect -i 2 -W 2 -P 2 -Q 16 "
              "-k 2 && lab fault command=2RST_QP,ms=1000")
    report = record(guest, "lab reset")
    finding = report.only("slow-teardown")
    facts = finding["facts"]
    costliest = facts["firmware"]["commands"][0]
    assert facts["slowest_command"] == costliest["command"] == "2RST_QP"
    assert costliest["calls"] == facts["queues"] + 1 == 7
    assert costliest["seconds"] >= 7 > costliest["waiting_seconds"] > 0
    assert facts["keep_alive"]["confirmed"]
    assert any("Property Set timed out" in line for line in finding["consequences"])
    assert causes(report).index("2RST_QP") < causes(report).index("keep-alive")


@on(full=["6.12/mlx5"])
def test_compare_names_the_command_that_changed(guest):
    guest.run(f"{CONNECT} --queue-size=16")
    good = record(guest, "lab reset", *SLOW)
    guest.run("lab fault command=2RST_QP,ms=400")
    bad = record(guest, "lab reset", *SLOW)
    changes = json.loads(rdmatrace("compare", "--json", good.path, bad.path).stdout)["commands"]
    assert ("2RST_QP", "slower") in [(one["command"], one["change"]) for one in changes]


@on("6.12/mlx5", full=OLD_AND_NEW)
@sample("mr-pool-failure.firmware", "bad-qp-transition.firmware", "adapter-failure.refused")
def test_refusals(guest):
    guest.run("lab up")

    def refused(fault, kind):
        guest.run(f"lab fault clear=1 command={fault},syndrome=0x12ab")
        report = record(guest, "! lab connect -i 1", *SLOW)
        assert report.seen_under("connect-failed") == [kind]
        command = report.only(kind)["facts"]["firmware_command"]
        assert (command["command"], command["syndrome"]) == (fault.split(",")[0], "0x12ab")
        return report

    pool = refused("CREATE_MKEY,after=40,status=8", "mr-pool-failure")
    assert pool.findings[0]["facts"]["cause"] == "limit"
    assert "refused CREATE_MKEY: limits exceeded, status 0x8, syndrome 0x12ab" in causes(pool)
    modify = refused("RTR2RTS_QP,times=1,status=3", "bad-qp-transition")
    assert "refused RTR2RTS_QP: bad parameter" in causes(modify)
    refused("CREATE_QP,times=1,status=15", "adapter-failure")


@on("6.12/mlx5", full=OLD_AND_NEW, fresh=True)
@sample("adapter-failure.unanswered")
def test_command_that_never_answers(guest):
    guest.run("lab fault command_timeout_ms=5000 && lab up && lab fault command=CREATE_QP,hang=1")
    report = record(guest, "! lab connect -i 1", *SLOW, "--fail-on", "connect-failed", status=1)
    facts = report.only("adapter-failure")["facts"]
    assert (facts["failure"], facts["firmware_command"]["command"]) == ("unanswered", "CREATE_QP")
    assert report.seen_under("connect-failed") == ["adapter-failure"]


@on(full=["6.12/mlx5"])
def test_command_is_still_unanswered_at_the_stop(guest):
    guest.run(f"{CONNECT} --queue-size=16 --keep-alive-tmo=120")
    recorder = attach(guest)
    guest.run("lab fault command=DESTROY_QP,hang=1")
    reset = guest.start("lab reset")
    recorder.wait_for("ERROR adapter-failure")
    report = recorder.stop()
    guest.run("lab fault clear=1")
    reset.wait()
    assert "has not answered DESTROY_QP" in report.only("adapter-failure")["title"]
    assert report.seen_under("stuck-call") == ["adapter-failure"]
