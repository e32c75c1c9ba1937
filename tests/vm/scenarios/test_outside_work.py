# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Work that we did not write: it must draw the findings it deserves, and no others."""

import os

import pytest
from support import on, record
from support.adapter import SLOW

BLKTESTS = ["nvme/003", "nvme/005", "nvme/008", "nvme/031"]


@pytest.mark.skipif(not os.environ.get("BLKTESTS_DIR"),
                    reason="set BLKTESTS_DIR to a checkout of blktests to run its nvme tests")
@on("6.12", full=["6.12/siw", "6.12/mlx5"], fresh=True, kernel_args="")
def test_blktests(guest, driver):
    use_rxe = "USE_RXE=1" if driver == "rxe" else ""
    report = record(guest, f"{use_rxe} lab blktests {' '.join(BLKTESTS)}",
                    *(SLOW if driver == "mlx5" else ()), timeout=900)
    assert report.stdout.count("[passed]") == len(BLKTESTS)
    assert "rmmod" not in report.stdout and "in use" not in report.stdout
    assert report.findings == []
    assert len(report.resets) == 1
    assert ("mlx5_0" in report.prose.partition("Active:")[2]) == (driver == "mlx5")
    markers = [event["text"].split()[2] for event in report.dump()
               if event["event"] == "log" and event["text"].startswith("run blktests")]
    assert markers == BLKTESTS


@on("6.12", full=["6.12/siw", "6.1", "newest"])
def test_rping_and_perftest(guest):
    guest.run("lab device-up")
    report = record(guest, """
        set -e
        listening() { lab until sh -c 'rdma resource show cm_id | grep -q LISTEN'; }
        pair() { "$@" & listening; "$@" $peer; wait $!; }
        rping -s -a 10.0.0.1 -C 20 -V & listening; rping -c -a 10.0.0.1 -C 20 -V; wait $!
        peer=10.0.0.1
        for tool in ib_write_bw ib_read_bw ib_send_lat; do
            pair $tool -R -F -n 50 -s 4096
        done""")
    assert report.findings == []


# The tests whose mistake reaches the kernel. All the others must stay silent.
BAD_FLOWS = {
    "test_atomic_invalid_lkey": "completion-error",
    "test_atomic_invalid_qp_access": "completion-error",
    "test_atomic_invalid_mr_access": "remote-access-denied",
    "test_atomic_invalid_rkey": "remote-access-denied",
    "test_invalidate_mw_type1": "stale-rkey",
    "test_mw_type2_invalidate_dealloc": "stale-rkey",
    "test_mw_type2_invalidate_local": "stale-rkey",
    "test_mw_type2_invalidate_remote": "stale-rkey",
    "test_post_send_qp_state_bad_flow": "post-failed",
    "test_qp_ex_rc_bind_mw": "remote-access-denied",
}


def test_rdma_core_tests(guest):
    guest.run("lab device-up")
    report = record(guest, "rdma-core-tests", status=None, timeout=600)
    assert report.stdout.count("... ok") >= 80
    found = {test.rpartition(".")[2]: finding["kind"]
             for finding in report.findings for test in finding["tests"]
             if finding["kind"] != "unexplained-error"}
    # It races with its own sends; docs/contributing/testing.md has the outcomes.
    found.pop("test_resize_cq", None)
    assert found == BAD_FLOWS
    # Some tests ask for raw packet QPs, which rxe lacks, or for more than its limits.
    assert {(finding["facts"]["function"], finding["facts"]["errno"])
            for finding in report.findings if finding["kind"] == "unexplained-error"
            and not finding["tests"][0].endswith("test_resize_cq")} == {
        ("ib_create_qp_user", "EOPNOTSUPP"), ("ib_create_qp_user", "EINVAL")}


# docs/contributing/adapter-model.md lists what the model lacks.
BEYOND_THE_MODEL = "xrc|raw_qp|multicast|test_flow|test_rss"
# These too make a mistake on purpose, or ask for what the card refuses.
MORE_BAD_FLOWS = {"test_atomic_non_aligned_addr", "test_mr_rereg_access", "test_mr_rereg_addr",
                  "test_mr_rereg_pd", "test_rdmacm_async_reject_traffic",
                  "test_resize_cq", "test_mr_rereg_access_bad_flow"}


@on(full=["6.12/mlx5"])
def test_rdma_core_tests_on_an_adapter(guest):
    guest.run("lab device-up")
    report = record(guest, f"rdma-core-tests --without '{BEYOND_THE_MODEL}'", timeout=900)
    assert report.stdout.count("... ok") >= 80
    assert all(finding["tests"] for finding in report.findings)
    found = {test.rpartition(".")[2]: finding["kind"]
             for finding in report.findings for test in finding["tests"]
             # Several tests pick their QP's attributes at random, and the card may refuse those.
             if finding["facts"].get("function") != "ib_create_qp_user"}
    assert found["test_rdmacm_async_reject_traffic"] == "connect-failed"
    assert [test for test, kind in found.items() if kind == "stale-rkey"] == [
        "test_mr_rereg_access_bad_flow"]
    assert set(found) - set(BAD_FLOWS) - MORE_BAD_FLOWS == set()
