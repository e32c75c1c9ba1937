# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""compare, on real recordings."""

import json

import jsonschema
import pytest
from program import HERE, REPO, refusal, run, sample

HEALTHY = sample("healthy-nvme")
SCHEMA = json.loads((REPO / "docs/compare.schema.json").read_text())


def compare(good, bad, *options):
    done = run("compare", good, bad, "--json", *options, status=(0, 1))
    result = json.loads(done.stdout)
    jsonschema.validate(result, SCHEMA)
    assert done.returncode == result["worse"]
    result["text"] = run("compare", good, bad, *options, status=(done.returncode,)).stdout.decode()
    assert result["text"].isascii() and max(map(len, result["text"].splitlines())) <= 72
    assert result["text"].startswith("BAD has no new finding") != result["worse"]
    return result


def changes(result):
    return [(finding["change"], finding["kind"]) for finding in result["findings"]]


def environment(result):
    return {(row["scope"], row["key"]): (row["good"], row["bad"]) for row in result["environment"]}


def test_a_run_against_itself():
    result = compare(*[sample("mr-pool-failure.host")] * 2)
    assert changes(result) == [("stayed", "mr-pool-failure")]
    assert (result["worse"], result["calls"], result["environment"]) == (False, [], [])


def test_a_smaller_device():
    result = compare(HEALTHY, sample("mr-pool-failure.host"))
    assert changes(result) == [("came", "mr-pool-failure")]
    assert result["text"].startswith("BAD is worse: its command failed; 1 finding came.")
    assert (result["good"]["exit_status"], result["bad"]["exit_status"]) == (0, 1)
    assert environment(result)["device rxe0", "max_mr"] == (["524287"], ["200"])
    call, = result["calls"]
    assert (call["function"], call["result"], call["number"]) == ("ib_alloc_mr", "ENOMEM", 201)
    assert (call["callers"][0], call["subject"]) == ("ib_mr_pool_init", "nvme0 queue 2")
    assert [row["result"] for row in call["good"]] == ["0"]


def test_a_finding_that_went_is_not_worse():
    result = compare(sample("mr-pool-failure.host"), HEALTHY)
    assert (changes(result), result["worse"]) == ([("went", "mr-pool-failure")], False)
    call, = result["calls"]
    assert (call["function"], call["result"], call["number"]) == ("ib_alloc_mr", "0", 201)


def test_two_healthy_kernels_differ_only_in_their_environment():
    result = compare(HERE / "recordings/healthy-nvme-6.1.bin", HEALTHY)
    assert (result["worse"], result["findings"], result["calls"]) == (False, [], [])
    (old,), (new,) = environment(result)["system", "kernel"]
    assert old.startswith("6.1.") and new.startswith("6.12.")
    assert not [key for _, key in environment(result) if "gid" in key or "guid" in key]
    assert {"connect", "reset", "disconnect"} <= {row["operation"] for row in result["times"]}


def test_one_kernel_trades_a_fault_for_another():
    result = compare(sample("lost-page-offset"), sample("mr-page-overrun"))
    assert changes(result) == [("only_bad", "mr-page-overrun"), ("went", "lost-page-offset")]
    assert result["text"].startswith("BAD may be worse: 1 finding may have come; 1 finding went.")


def test_the_phase_that_got_slower():
    result = compare(HEALTHY, sample("slow-teardown.destroy"))
    reset, = (row for row in result["times"] if row["operation"] == "reset")
    assert (reset["good"], reset["bad"]) == ({"count": 2, "queues": 2}, {"count": 1, "queues": 2})
    assert [row["phase"] for row in reset["phases"] if row["change"] == "slower"] == [
        "total", "qp_destroy"]
    assert result["calls"] == []


def test_times_of_more_queues_are_not_judged():
    result = compare(HEALTHY, sample("slow-teardown.keep-alive"))
    reset, = (row for row in result["times"] if row["operation"] == "reset")
    assert {row["change"] for row in reset["phases"]} == {"not_comparable"}
    assert [(call["function"], call["result"]) for call in result["calls"]] == [
        ("nvmf_reg_write32", "881")]


def test_nothing_went_where_the_check_could_not_run():
    on_siw = sample("mr-pool-failure.target")
    result = compare(sample("stale-rkey"), on_siw)
    assert changes(result) == [("came", "mr-pool-failure"), ("only_good", "stale-rkey")]
    assert "siw_terminate" in result["findings"][1]["doubt"] and "Went" not in result["text"]
    assert environment(result)["devices", "only here"] == (["rxe0"], ["siw0"])
    assert ("only_bad", "stale-rkey") in changes(compare(on_siw, sample("stale-rkey")))
    assert "could not run on BAD" in refusal("compare", sample("stale-rkey"), on_siw,
                                             "--require", "stale-rkey")


def test_nothing_went_from_a_trace_that_is_cut_off(tmp_path):
    (tmp_path / "cut.bin").write_bytes(sample("healthy-verbs").read_bytes()[:-1])
    result = compare(sample("mr-pool-failure.host"), tmp_path / "cut.bin")
    assert changes(result) == [("only_good", "mr-pool-failure")]
    assert result["bad"]["calls_doubt"] == "is cut off"


@pytest.mark.parametrize("good, bad, message", [("-", "-", "stdin"),
                                                ("missing.bin", HEALTHY, "cannot read")])
def test_bad_arguments(good, bad, message):
    assert message in refusal("compare", good, bad)


def test_latency_is_compared_stage_by_stage():
    fast, slow = sample("healthy-latency"), sample("healthy-latency.backing-device")
    result = compare(fast, slow)
    paces = {row["stage"]: row["change"] for row in result["latency"]}
    assert paces["command"] == paces["backing_device"] == "slower"
    assert "command to reply, median" in result["text"] and not result["worse"]
    assert {row["change"] for row in compare(slow, slow)["latency"]} == {"same"}
    assert compare(HEALTHY, slow)["latency"] == []
