# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A program's mistakes with keys and queues. Each gives one finding, and its twin none."""

import json
import re
import subprocess

import pytest
from rig import drivers, kernels
from support import attach, on, record, sample, start_verbs, verbs_facts


def refused(kind, reason):
    def check(finding, own):
        facts = finding["facts"]
        assert (finding["kind"], facts["reason"]) == (kind, reason)
        assert (facts["rkey"], facts["address"]) == (hex(own["used_rkey"]), own["address"])
        assert (facts["qp_num"], facts["length"]) == (own["responder_qp"], own["length"])
        assert facts["requester_qp_num"] == own["requester_qp"]
        if facts["device"] == "rxe0":
            assert any("REM_ACCESS_ERR" in line for line in finding["consequences"])
        if kind == "stale-rkey":
            assert facts["current_rkey"] == hex(own["current_rkey"])
        if kind == "stale-rkey" and reason != "zero":
            assert facts["registered_by"] == {"owner": "verbs", "pid": own["pid"]}
            assert (facts["registered_seconds"] or 0) < facts["stale_since_seconds"]
        if reason == "bounds":
            assert facts["excess_bytes"] == own["excess"]
    return check


def has(kind, **expected):
    def check(finding, own):
        assert finding["kind"] == kind
        assert {key: finding["facts"][key] for key in expected} == expected
    return check


def local_key(reason):
    def check(finding, own):
        has("completion-error", reason=reason, lkey=hex(own["used_lkey"]))(finding, own)
    return check


CASES = {
    "stale-key": refused("stale-rkey", "deregistered"),
    "zero-key": refused("stale-rkey", "zero"),
    "rereg-rights": refused("stale-rkey", "rights-changed"),
    "rereg-pd": refused("stale-rkey", "pd-changed"),
    "no-rights": refused("remote-access-denied", "rights"),
    "no-rights --read": refused("remote-access-denied", "rights"),
    "out-of-bounds": refused("remote-access-denied", "bounds"),
    "wrong-pd": refused("remote-access-denied", "pd"),
    "unknown-key": refused("remote-access-denied", "unknown-key"),
    "stale-lkey": local_key("deregistered"),
    "stale-lkey --read": local_key("deregistered"),
    "short-lkey": local_key("bounds"),
    "leftover": has("leftover-completions", flushes=5, flushed_by="modify"),
    "rnr": has("completion-error", meaning="receiver-not-ready", opcode="SEND", length=256),
    "peer-gone": has("completion-error", meaning="retries-exceeded", length=256),
    "short-receive": has("completion-error", meaning="receive-too-short", opcode="RECV", length=64,
                         message_length=256),
    "cq-overflow": has("cq-overflow", capacity=3),
    "reset-to-rts": has("bad-qp-transition", to="RTS", missing=[], **{"from": "RESET"}),
    "missing-attribute": has("bad-qp-transition", to="RTR", missing=["DEST_QPN"], forbidden=[]),
    "early-send": has("post-failed", side="send", errno="EINVAL", state="RTR"),
}


def cases_of(kernel):
    return [case for case in CASES if kernel != "6.1" or not case.startswith("rereg")]


@on("6.12", "6.1", full=["newest"])
def test_each_mistake_gives_its_one_finding(guest, kernel):
    guest.run("lab device-up")
    cases = cases_of(kernel)
    report = record(guest, " && ".join(f"verbs {case}" for case in cases))
    printed = [json.loads(line) for line in report.stdout.splitlines()]
    assert [one["facts"]["pid"] for one in report.findings] == [own["pid"] for own in printed]
    for case, finding, own in zip(cases, report.findings, printed):
        CASES[case](finding, own)


@on("6.12", full=["6.1", "newest"])
@sample("healthy-verbs")
def test_the_twins_give_none(guest, kernel):
    guest.run("lab device-up")
    report = record(guest, " && ".join(f"verbs {case} --healthy" for case in cases_of(kernel)))
    assert report.findings == report.recovered == []
    assert {check["status"] for check in report.json["checks"]} == {"clean"}


@pytest.mark.parametrize("case", [pytest.param(case, marks=sample(name)) for case, name in [
    ("out-of-bounds", "remote-access-denied"), ("leftover", "leftover-completions"),
    ("short-receive", "completion-error"), ("cq-overflow", "cq-overflow"),
    ("missing-attribute", "bad-qp-transition")]])
@on(full=["6.12"])
def test_one_mistake_alone(guest, case):
    guest.run("lab device-up")
    report = record(guest, f"verbs {case}")
    (finding,) = report.findings
    CASES[case](finding, verbs_facts(report.stdout))


@on(full=["6.12"])
@sample("stale-rkey")
def test_dump_tells_the_life_of_a_key_and_a_qp(guest):
    guest.run("lab device-up")
    report = record(guest, "verbs stale-key")
    own = verbs_facts(report.stdout)

    def story(*options):
        return [event["event"] for event in report.dump(*options) if event.get("phase") != "return"]

    assert story("--rkey", hex(own["used_rkey"])) == [
        "rxe_reg_user_mr", "mr", "ib_dereg_mr_user", "gone", "rxe_dereg_mr", "prepare_ack_packet"]
    qp = story("--qp", own["responder_qp"])
    assert qp[:2] == ["ib_create_qp_user", "qp"] and qp[-1] == "gone"
    assert (qp.count("_ib_modify_qp"), qp.count("prepare_ack_packet")) == (3, 1)
    assert "state=RTR" in report.dump_text("--qp", own["responder_qp"])


@on(full=["6.12"])
def test_rereg_returns_a_new_key(guest):
    guest.run("lab device-up && lab fault rereg_new_mr=1")
    report = record(guest, "verbs rereg-key --healthy && verbs rereg-key")
    refused("stale-rkey", "replaced")(report.only("stale-rkey"), verbs_facts(report.stdout))


@on(full=["6.12"])
def test_two_mistakes_are_two_findings(guest):
    guest.run("lab device-up")
    report = record(guest, "verbs leftover-after-error")
    assert report.kinds == ["remote-access-denied", "leftover-completions"]


@on("6.12", full=["6.1", "newest"])
def test_mr_is_older_than_the_recording(guest):
    guest.run("lab device-up")
    cases = ["no-rights", "out-of-bounds", "stale-key"]
    jobs = [start_verbs(guest, f"{case} --pause") for case in cases]
    recorder = attach(guest)
    printed = []
    for job in jobs:
        job.signal("USR1")
        printed.append(verbs_facts(job.wait().stdout))
    report = recorder.stop()
    assert len(report.findings) == len(cases)
    for case, finding, own in zip(cases, report.findings, printed):
        CASES[case](finding, own)


SIW_CASES = {
    **{case: check for case, check in CASES.items()
       if "key" in case or case.startswith(("no-rights", "out-of", "wrong"))},
    "stale-key --read": CASES["stale-key"],
    "short-receive": has("completion-error", meaning="receive-too-short", length=64,
                         message_length=256),
    "cq-overflow": has("cq-overflow"),
}


@on("6.12/siw", full=["6.1/siw"])
def test_mistakes_on_siw(guest, kernel):
    guest.run("lab device-up")
    mistakes = " && ".join(f"verbs {case}" for case in SIW_CASES)
    types = []
    if kernel == "6.1":  # Its headers give a module no BTF.
        blind = record(guest, mistakes)
        assert "siw has no BTF" in blind.reason("remote-access-denied")
        for finding in blind.findings:
            named = re.findall(r"\(pid (\d+)\)", " ".join(finding["consequences"]))
            assert set(named) <= {str(finding["facts"]["pid"])}
        (guest.out / "types").mkdir()
        subprocess.run(["pahole", f"--btf_encode_detached={guest.out}/types/siw",
                        f"{drivers.siw(kernels.get(kernel))}.debug"], check=True)
        types = ["--btf", "types"]
    report = record(guest, mistakes, *types)
    printed = [json.loads(line) for line in report.stdout.splitlines()]
    for (case, check), own in zip(SIW_CASES.items(), printed, strict=True):
        mine = [one for one in report.findings if one["facts"]["pid"] == own["pid"]]
        assert len(mine) == 1, case
        check(mine[0], own)
    assert len(report.findings) == len(SIW_CASES)

    twins = record(guest, " && ".join(f"verbs {case} --healthy" for case in SIW_CASES), *types)
    assert twins.findings == []
    assert twins.not_clean == {"lost-page-offset", "mr-page-overrun", "completion-error",
                               "leftover-completions"}


@on("6.12", full=["6.12/siw", "6.1"])
@sample("unexplained-error.memlock")
def test_registration_beyond_the_locked_memory_limit(guest):
    guest.run("lab device-up")
    program = "lab as-user verbs no-rights --healthy"
    refused = record(guest, f"ulimit -l 4; ! {program}")
    allowed = record(guest, f"ulimit -l 1024; {program}")
    assert refused.only("unexplained-error")["facts"]["errno"] == "ENOMEM"
    assert allowed.findings == [] and allowed.check("unexplained-error") == "clean"
