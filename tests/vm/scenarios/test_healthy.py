# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A healthy stack draws no finding, and nothing it does is missed."""

from collections import Counter

from support import assert_phases_add_up, attach, on, record, sample

WORK = "lab up && lab connect && lab fio && lab reset 2 && lab disconnect"
# siw does not let us see these.
RXE_ONLY = {"lost-page-offset", "mr-page-overrun", "stale-rkey", "remote-access-denied",
            "leftover-completions"}


def assert_all_clean(report, driver, consumers, but=frozenset()):
    """Interrupts make the kernel skip some probes under I/O, which must not matter."""
    assert report.findings == report.recovered == []
    assert report.not_clean - but <= (set() if driver == "rxe" else RXE_ONLY)
    assert report.active["devices"] == [f"{driver}0"]
    assert report.consumers >= consumers
    assert report.active["sends"] > 0 and report.active["receives"] > 0


def test_idle_machine_says_that_nothing_was_active(guest):
    report = record(guest, "true")
    assert report.findings == []
    assert report.active == {"known": True, "devices": [], "consumers": [], "sessions": [],
                             "qps": 0, "sends": 0, "receives": 0}
    assert any(line.startswith("Active: nothing.") for line in report.text.splitlines()[:4])


@on("6.12", "6.12/siw", "6.1", "newest", "arm64-fixed", full=["6.1/siw"])
@sample("healthy-nvme")
def test_connect_io_reset_disconnect(guest, kernel, driver):
    report = record(guest, WORK)
    assert_all_clean(report, driver, {"nvme_rdma", "nvmet_rdma"})
    assert "nvme0" in report.active["sessions"]
    assert report.check("lost-page-offset") == ("clean" if driver == "rxe" else "not_checked")
    # 6.1's headers give a module no BTF.
    has_types = (kernel, driver) != ("6.1", "siw")
    untyped = set() if has_types else {"stale-rkey", "remote-access-denied"}
    assert {check["kind"] for check in report.json["checks"] if "BTF" in check["reason"]} == untyped
    assert [(reset["controller"], reset["queues"]) for reset in report.resets] == [("nvme0", 2)] * 2
    assert report.live.count("rdmatrace: reset of nvme0 took") == 2
    disconnects = [one for one in report.json["teardowns"] if one["operation"] == "disconnect"]
    assert len(disconnects) == 1
    assert_phases_add_up(report.resets + disconnects)
    assert report.json["traces"][0]["complete"]

    # Every object that was made has been seen to go, but for the device's own.
    events = Counter(event.get("kind", event["event"]) if event["event"] == "gone" else
                     event["event"] + "+" for event in report.dump())
    assert events["mr+"] == events["mr"] > 0
    assert events["qp+"] - events["qp"] == (1 if driver == "rxe" else 0)


@on("6.12", full=["6.12/siw", "6.1", "6.1/siw", "newest"])
def test_nvme_connection_outlives_the_recording(guest, driver):
    guest.run("lab up && lab connect")
    recorder = attach(guest)
    guest.run("lab fio && lab reset && lab fio")
    report = recorder.stop()
    assert_all_clean(report, driver, {"nvme_rdma", "nvmet_rdma"})
    assert "nvme0" in report.active["sessions"]


@on("6.12", cpus=8)
def test_24_queues(guest):
    guest.run("lab up && lab connect -i 8 -W 8 -P 8")
    report = record(guest, "lab reset 2 && lab disconnect")
    assert report.findings == []
    assert [reset["queues"] for reset in report.resets] == [24, 24]
    assert_phases_add_up(report.resets)


@on("6.12", full=["6.12/siw", "6.1", "newest"])
@sample("healthy-srp")
def test_srp(guest, driver):
    guest.run("lab device-up && lab srp-up")
    report = record(guest, """
        disk=$(lab srp-login) && LAB_DISK=$disk lab fio --size=1M &&
        lab srp-reset && lab srp-logout""")
    assert_all_clean(report, driver, {"ib_srp", "ib_srpt"})
    timings = {one["operation"]: one for one in report.json["teardowns"]}
    assert_phases_add_up([timings["srp_removal"]])
    assert_phases_add_up([timings["srp_reconnect"]])
    assert {"ib_srp", "ib_srpt"} <= {e["owner"] for e in report.dump() if e["event"] == "qp"}


@on(full=["6.12", "6.1", "newest"])
def test_srp_login_outlives_the_recording(guest, driver):
    disk = guest.run("lab device-up && lab srp-up && lab srp-login").stdout.strip()
    recorder = attach(guest)
    guest.run(f"export LAB_DISK={disk} && lab fio --size=1M && lab srp-reset && lab fio --size=1M")
    report = recorder.stop()
    # rxe has rounded the target's queues up to more than their CQ, and what was asked for is gone.
    # So nothing clears a skipped probe.
    skipped = "events were lost" in report.reason("cq-overflow")
    assert_all_clean(report, driver, {"ib_srp", "ib_srpt"}, {"cq-overflow"} if skipped else set())


@on("6.12", full=["6.1", "newest"])
def test_three_load_cycles_miss_no_call(guest):
    """ftrace's function tracer takes the count that we must match."""
    functions = ["rxe_invalidate_mr", "ib_map_mr_sg", "ib_destroy_qp_user", "ib_alloc_mr"]
    report = record(guest, f"""
        set -e; cd /sys/kernel/tracing
        for cycle in 1 2 3; do
            lab up; modprobe nvme_rdma
            echo {" ".join(functions)} >set_ftrace_filter
            echo >trace; echo function >current_tracer
            lab connect; lab disconnect >/dev/null; lab target-down; lab device-down
            cat trace
            echo nop >current_tracer; echo >set_ftrace_filter
            lab unload
            if lsmod | grep -E 'ib_core|nvme_[cr]'; then exit 1; fi
        done""")
    counted = {name: report.stdout.count(f": {name} <-") for name in functions}
    events = report.dump()
    hits = {event["symbol"]: event["calls"] for event in events if event["event"] == "hits"}
    assert min(counted.values()) > 0
    assert hits["rxe_invalidate_mr"] == counted["rxe_invalidate_mr"]
    assert hits["ib_map_mr_sg"] == counted["ib_map_mr_sg"]
    returns = Counter(event["event"] for event in events if event.get("phase") == "return")
    assert returns["ib_alloc_mr"] == counted["ib_alloc_mr"]
    assert returns["ib_destroy_qp_user"] == counted["ib_destroy_qp_user"]
    changes = [e["change"] for e in events if e["event"] == "module" and e["name"] == "rdma_rxe"]
    assert changes == ["loaded", "unloaded"] * 3
    assert report.findings == []


def test_io_level_records_each_request(guest):
    guest.run("lab up && lab connect")
    report = record(guest, "dd if=$(lab disk) of=/dev/null bs=8k count=50 iflag=direct", "--io")
    events = report.dump()
    mappings = [event for event in events if event["event"] == "ib_map_mr_sg"]
    assert [mapping["length"] for mapping in mappings] == [8192] * 50
    assert {event["opcode"] for event in events if event["event"] == "rxe_post_send"} >= {
        "REG_MR", "SEND", "RDMA_WRITE", "SEND_WITH_INV"}
    assert {event["status"] for event in events if event["event"] == "rxe_poll_cq"} == {"SUCCESS"}
    times = [event["time_ns"] for event in events if not event.get("late_event")]
    assert times == sorted(times)
