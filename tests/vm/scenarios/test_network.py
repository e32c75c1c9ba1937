# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Trouble between a host and its target. Each fault is named, and takes what follows from it."""

import pytest
from support import analyze, attach, on, rdmatrace, record, sample

HOST, TARGET = "10.0.1.1", "10.0.2.1"
CONNECT = f"lab connect -w {HOST} -k 5 -c 1"
WRITE = "dd if=/dev/zero of=/dev/nvme0n1 bs=64k oflag=direct status=none count="


def routed(guest, connect=True):
    guest.run("lab routed-up && lab target-up && modprobe nvme_rdma")
    if connect:
        guest.run(CONNECT)


def under_io(fault, seconds):
    """A fault that begins before a write, and ends after that time."""
    return f"lab net {fault}; {WRITE}20 & sleep {seconds}; lab net {fault} off; wait $!"


def assert_stall_fits_the_resends(report, facts):
    """It is no shorter than one timeout, and lies between the first wait and the last resend."""
    assert ("stalled_seconds" in facts) == (facts["timeouts"] > 0)
    if facts["timeouts"]:
        waits = [(event["time_ns"] - event["waited_ns"], event["time_ns"])
                 for event in report.dump() if event["event"] == "resend" and event["waited_ns"]]
        shortest = min(end - begin for begin, end in waits)
        span = max(end for _, end in waits) - min(begin for begin, _ in waits)
        assert round(shortest / 1e9, 6) <= facts["stalled_seconds"] <= round(span / 1e9, 6)


@on("6.12", full=["6.12/siw", "6.1", "newest"])
@sample("healthy-routed")
def test_healthy_route(guest):
    routed(guest, connect=False)
    report = record(guest, f"{CONNECT} && lab fio && lab reset && lab disconnect")
    assert report.findings == []
    assert report.check("network-loss") == report.check("link-down") == "clean"
    paths = [event for event in report.dump() if event["event"] == "qp_path"]
    assert {(path["source"], path["destination"]) for path in paths} == {
        (HOST, TARGET), (TARGET, HOST)}


@on(full=["6.12", "6.12/siw", "6.1", "newest"])
@sample("network-loss")
def test_loss(guest):
    routed(guest)
    # The loss ends by the clock, since fio cannot end while each reconnect stalls anew.
    report = record(guest, "lab net loss=10; lab fio --time_based --runtime=10 & sleep 12; "
                    "lab net loss off; wait $!", status=None)
    finding = report.finding("network-loss")
    for other in report.findings:
        # Linux 6.1's rxe can repeat a key's registration when it resends, and then stops for good.
        assert other is finding or (other["kind"] == "command-timeout"
                                    and other["facts"]["stalled_seconds"] >= 10), report.text
    facts = finding["facts"]
    assert (facts["sort"], facts["from"], facts["to"]) == ("loss", HOST, TARGET)
    assert facts["seen_by"] == "probes"
    # Chance decides how many timeouts there are: a lost packet of a reconnect can fill the 12 s.
    assert_stall_fits_the_resends(report, facts)


@on(full=["6.12", "6.12/siw", "6.1", "newest"])
def test_black_hole(guest):
    routed(guest)
    report = record(guest, under_io("firewall", 9))
    facts = report.only("network-loss")["facts"]
    assert (facts["sort"], facts["from"]) == ("black-hole", HOST)
    assert report.seen_under("command-timeout") == ["network-loss"]
    assert facts["stalled_seconds"] >= 1
    assert_stall_fits_the_resends(report, facts)


@on("6.12", full=["6.12/siw", "6.1", "newest"])
@sample("network-loss.large-packets")
def test_black_hole_for_large_packets(guest):
    routed(guest)
    report = record(guest, under_io("jumbo", 9))
    finding = report.only("network-loss")
    assert (finding["facts"]["sort"], finding["facts"]["from"]) == ("large-packets", HOST)
    assert f"-I {HOST} {TARGET}" in finding["advice"]


@on("6.12", full=["6.12/siw", "6.1", "newest"])
def test_mtu_mismatch(guest, driver):
    routed(guest, connect=False)
    guest.run("lab net mtu && echo 3 >/sys/module/nvme_core/parameters/admin_timeout")
    if driver == "siw":
        # TCP agrees on the smaller size.
        assert record(guest, f"{CONNECT} && lab fio").findings == []
        return
    facts = record(guest, f"! {CONNECT}").only("network-loss")["facts"]
    assert (facts["sort"], facts["path_mtu"], facts["interface_mtu"]) == (
        "mtu-mismatch", 4096, 1500)


@on(full=["6.12"])
def test_process_that_only_resends(guest):
    guest.run("lab routed-up")
    program = "timeout 8 ib_write_bw -x 1 -n 5 -s 8192 -d"
    work = (f"{program} rxe1 & lab until grep -q :4853 /proc/net/tcp /proc/net/tcp6; "
            f"{program} rxe0 127.0.0.1; wait")
    healthy = record(guest, work)
    guest.run("lab net jumbo")
    report = record(guest, work)
    assert healthy.findings == []
    facts = report.only("network-loss")["facts"]
    assert (facts["sort"], facts["owner"], facts["payload"]) == ("black-hole", "ib_write_bw", 4096)
    assert "completer_retry_err" in rdmatrace("compare", healthy.path, report.path).stdout


@pytest.mark.parametrize("fault, sort", [
    pytest.param("carrier", "carrier-lost", marks=sample("link-down.carrier")),
    ("address", "address-removed")])
@on("6.12", full=["6.12/siw", "6.1", "newest"])
def test_link_goes_under_io(guest, fault, sort):
    routed(guest)
    report = record(guest, under_io(fault, 9))
    facts = report.finding("link-down")["facts"]
    assert (facts["sort"], facts["came_back"]) == (sort, True)
    assert report.kinds == ["link-down"]


@on(full=["6.12", "6.12/siw", "6.1", "newest"], fresh=True)
def test_interface_is_taken_down(guest):
    """Nothing waits for the write: some rxe kill their management QP too, and never reconnect."""
    routed(guest)
    recorder = attach(guest)
    guest.start(f"lab net down; {WRITE}20")
    guest.run("lab logged 'Failed reconnect' && lab net down off")
    assert recorder.stop().only("link-down")["facts"]["sort"] == "interface-down"


@on(full=["6.12", "6.12/siw"])
def test_link_that_a_test_takes_down_is_recovered(guest):
    routed(guest)
    report = record(guest, "echo run blktests nvme/900 at 2026-01-01 00:00:00 >/dev/kmsg; "
                    + under_io("address", 9))
    assert report.findings == []
    assert "link-down" in [one["kind"] for one in report.recovered]


@on(full=["6.12", "6.12/siw"])
def test_device_is_removed(guest, driver):
    routed(guest)
    remove = f"rdma link delete {driver}0"
    idle = record(guest, remove)
    assert idle.findings == [] and "link-down" in [one["kind"] for one in idle.recovered]
    guest.run(f"rdma link add {driver}0 type {driver} netdev h0 && {CONNECT}")
    busy = record(guest, f"lab fio --time_based --runtime=60 & "
                         f"lab until grep -qv '^ *0 *0$' /sys/block/nvme0*c*n1/inflight; "
                         f"{remove}; ! wait $!")
    assert busy.only("link-down")["facts"]["sort"] == "device-removed"


@on(full=["6.12", "6.12/siw"])
def test_no_route_and_no_neighbour(guest):
    routed(guest, connect=False)
    report = record(guest, "! LAB_TARGET=10.0.1.77 lab connect; ! LAB_TARGET=10.9.9.9 lab connect")
    assert [(one["kind"], one["facts"]["reason"]) for one in report.findings] == [
        ("connect-failed", "no-neighbour"), ("connect-failed", "no-route")]


@on(full=["6.12", "6.12/siw"])
def test_both_ends_tell_the_direction(two_guests, driver):
    host, target = two_guests
    host.run(f"lab device-up {driver} eth0")
    target.run(f"lab device-up {driver} eth0 && lab target-up && modprobe sch_netem")
    recorder = attach(target, name="target")
    host_recorder = attach(host, name="host")
    host.run("LAB_TARGET=10.0.1.2 lab connect")
    target.run("tc qdisc add dev eth0 root netem loss 10%")
    host.run("lab fio --rw=randread --verify=0 --time_based --runtime=10")
    target.run("tc qdisc delete dev eth0 root")
    facts = analyze(host_recorder.stop(), recorder.stop()).only("network-loss")["facts"]
    assert (facts["from"], facts["to"]) == ("10.0.1.2", "10.0.1.1")
    assert len(facts["ends"]) == 2


@on(full=["6.12/siw"], fresh=True)
def test_target_waits_for_reads_that_siw_never_flushes(guest):
    routed(guest)
    recorder = attach(guest)
    guest.start(f"lab net jumbo; {WRITE}1 & sleep 2; lab net carrier")
    recorder.wait_for("ERROR stuck-call")
    report = recorder.stop()
    assert report.finding("stuck-call")["facts"]["unfinished_sends"] == 1
    assert "link-down" in report.kinds
