# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Faults that an adapter tells of only by an event. What follows goes under them."""

from support import attach, on, record, sample, verbs_facts
from support.adapter import CONNECT, READ_ONE_BLOCK, SLOW, causes, connected_qps

everywhere = on("6.12/mlx5", full=["6.1/mlx5", "newest/mlx5"])
RECONNECTED = "lab logged 'Successfully reconnected'"


@everywhere
@sample("async-error")
def test_fatal_event_of_a_target_qp(guest):
    guest.run(f"{CONNECT} --queue-size=16 && dmesg --clear")
    target = connected_qps(guest)[-1]["lqpn"]
    report = record(guest, f"lab fault qp_fatal={target} && {READ_ONE_BLOCK} && {RECONNECTED}",
                    *SLOW)
    facts = report.only("async-error")["facts"]
    assert (facts["event"], facts["qp_num"], facts["owner"]) == ("QP_FATAL", target, "nvmet_rdma")
    assert report.seen_under("completion-error") == ["async-error"]


@everywhere
@sample("completion-error.retries")
def test_exhausted_retries(guest):
    guest.run(f"{CONNECT} --queue-size=16 && dmesg --clear")
    host, target = (qp["lqpn"] for qp in connected_qps(guest)[-2:])
    report = record(guest, f"lab fault only_qp={host} lose_packets=100 && {READ_ONE_BLOCK}", *SLOW)
    facts = report.only("completion-error")["facts"]
    assert (facts["status"], facts["opcode"], facts["qp_num"]) == ("RETRY_EXC_ERR", "SEND", host)
    assert (facts["length"], facts["syndrome"], facts["vendor_err"]) == (64, "0x15", "0x81")
    assert f"the peer's QP {target} never answered" in causes(report)


@everywhere
@sample("link-down")
def test_port_goes_down(guest):
    guest.run(f"{CONNECT} --queue-size=16 --keep-alive-tmo=120 && dmesg --clear")
    state = "/sys/class/infiniband/mlx5_0/ports/1/state"
    down = f"lab fault port_down=1 && lab until grep -q DOWN {state}"
    up = f"lab fault port_down=0 && lab until grep -q ACTIVE {state}"
    report = record(guest, f"""
        {down} && {{ {READ_ONE_BLOCK} & }} && lab logged 'starting error recovery' &&
        {up} && wait""", *SLOW)
    facts = report.only("link-down")["facts"]
    assert (facts["device"], facts["port"], facts["came_back"]) == ("mlx5_0", 1, True)
    assert report.findings[0]["consequences"]

    unfelt = record(guest, f"{down} && {up} && {READ_ONE_BLOCK}", *SLOW)
    assert unfelt.findings == [] and [one["kind"] for one in unfelt.recovered] == ["link-down"]


@on("6.12/mlx5", full=["6.1/mlx5", "newest/mlx5"], fresh=True)
@sample("adapter-failure.died")
def test_card_dies(guest):
    guest.run(f"{CONNECT} --queue-size=16")
    recorder = attach(guest, *SLOW)
    guest.run("lab fault dead=1 && lab logged 'starting health recovery flow'")
    report = recorder.stop()
    facts = report.only("adapter-failure")["facts"]
    assert (facts["failure"], facts["device"], facts["came_back"]) == ("died", "mlx5_0", False)
    assert "firmware internal error" in report.prose and "assert_var" not in report.text
    assert report.check("resource-leak") == "clean"


@on(full=["6.12/mlx5"], fresh=True)
def test_card_dies_while_the_recorder_stops(guest):
    guest.run(CONNECT)
    recorder = attach(guest, *SLOW)
    guest.run("lab fault command=QUERY_Q_COUNTER,hang=1")
    assert recorder.stop().findings == []


@on("6.12/mlx5", full=["6.1/mlx5"])
@sample("stale-rkey.adapter", "remote-access-denied.adapter")
def test_key_of_a_kernel_consumer(guest):
    guest.run(f"{CONNECT} --queue-size=16 && lab fault && {READ_ONE_BLOCK}")

    def refused(fault, kind):
        host, target = (qp["lqpn"] for qp in connected_qps(guest)[-2:])
        report = record(guest, f"""
            dmesg --clear && {READ_ONE_BLOCK} && lab fault {fault}=1 && {READ_ONE_BLOCK} &&
            {RECONNECTED}""", *SLOW)
        facts = report.only(kind)["facts"]
        assert (facts["qp_num"], facts["requester_qp_num"]) == (host, target)
        assert (facts["operation"], facts["length"]) == ("RDMA WRITE", 4096)
        assert report.seen_under("completion-error") == [kind]
        return facts

    stale = refused("stale_rkey", "stale-rkey")
    assert stale["reason"] == "reregistered"
    assert int(stale["current_rkey"], 16) - int(stale["rkey"], 16) in (1, -255)
    assert refused("long_write", "remote-access-denied")["excess_bytes"] == 512


@everywhere
def test_mistakes_of_a_process(guest):
    guest.run("lab device-up")
    cases = ["no-rights", "rereg-rights", "cq-overflow"]
    twins = record(guest, " && ".join(f"verbs {case} --healthy" for case in cases), *SLOW)
    assert twins.findings == []
    assert twins.check("async-error") == twins.check("cq-overflow") == "clean"
    assert twins.check("completion-error") == twins.check("post-failed") == "not_checked"

    report = record(guest, " && ".join(f"verbs {case}" for case in cases), *SLOW)
    assert report.kinds == ["async-error", "stale-rkey", "cq-overflow"]
    rights, rereg, _overflow = (verbs_facts(line) for line in report.stdout.splitlines())
    assert report.findings[0]["facts"]["qp_num"] == rights["responder_qp"]
    suspects = report.findings[1]["facts"]["suspects"]
    assert hex(rereg["used_rkey"]) in [one["rkey"] for one in suspects]


@on(full=["6.12/mlx5"])
def test_refused_post_on_an_srq(guest):
    guest.run("modprobe nvmet_rdma use_srq=1 srq_size=256 && lab device-up && lab fault && "
              "lab target-up && lab connect -i 1")
    report = record(guest, f"lab fault refuse_srq_posts=1 && {READ_ONE_BLOCK}", *SLOW)
    facts = report.only("post-failed")["facts"]
    assert (facts["owner"], facts["errno"]) == ("nvmet_rdma", "ENOMEM") and "srq" in facts
