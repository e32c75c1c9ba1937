# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Findings are told apart by the run of a test that they belong to."""

import os

import pytest
from rig import REPO
from support import analyze, on, record
from support.report import rdmatrace

NIGHT = """
    verbs stale-key
    lab as-test lab/001 device 'lab connect; lab reset; lab disconnect'
    lab as-test lab/001 file 'verbs stale-key; sleep 1'
    lab as-test lab/002 device 'lab connect -k 60'
    lab as-test lab/003 device 'lab fault only=nvme_rdma destroy_qp_ms=1000; lab disconnect; false'
"""


def rows(report):
    return [(row["test"], row["variant"], row["status"], row["findings"])
            for row in report.json["tests"]]


def test_each_run_has_its_row_and_its_excerpt(guest):
    earlier = guest.out / "earlier.json"
    sample = REPO / "traces/samples/stale-rkey.bin"
    earlier.write_text(rdmatrace("analyze", "--json", sample).stdout)
    guest.run("lab up && lab fault clear=1")
    night = record(guest, NIGHT, "--baseline", earlier.name)
    # The slow disconnect took place in lab/003, of a controller that lab/002 had left.
    assert rows(night) == [("lab/003", "device", "fail", {}),
                           ("lab/001", "file", "pass", {"stale-rkey": 1}),
                           ("lab/002", "device", "pass", {"slow-teardown": 1}),
                           ("lab/001", "device", "pass", {})]
    # The baseline had the stale key outside any test, so in lab/001 it is new.
    assert [(one["kind"], one["tests"]) for one in night.json["known"]] == [("stale-rkey", [])]

    tonight = guest.out / "tonight.json"
    tonight.write_text(rdmatrace("analyze", "--json", night.path).stdout)
    assert analyze(night, options=["--baseline", tonight]).findings == []

    for test, kinds, resets in [("lab/001", ["stale-rkey"], 1), ("lab/001:device", [], 1),
                                ("lab/001:2", ["stale-rkey"], 0),
                                ("lab/002", ["slow-teardown"], 0), ("lab/003", [], 0)]:
        selected = analyze(night, options=["--test", test])
        assert (selected.kinds, len(selected.resets)) == (kinds, resets)
        part = guest.out / "part.bin"
        assert rdmatrace("export", night.path, "--test", test, "-o", part).returncode == 0
        assert part.stat().st_size < night.path.stat().st_size
        alone = analyze(part)
        assert [one["title"] for one in alone.findings] == [
            one["title"] for one in selected.findings]
        assert (rows(alone), len(alone.resets)) == (rows(selected), resets)
        assert alone.json["checks"] == selected.json["checks"]
        assert alone.json["traces"][0]["complete"] and alone.json["traces"][0]["excerpt"]

    def deletions(test):
        return [event["event"] for event in night.dump("--test", test)].count("nvme_do_delete_ctrl")

    assert [deletions(test) for test in ("lab/001:1", "lab/001:2", "lab/002", "lab/003")] == [
        2, 0, 2, 0]


@pytest.mark.skipif(not os.environ.get("BLKTESTS_DIR"),
                    reason="set BLKTESTS_DIR to a checkout of blktests to run its variants")
@on("6.12", fresh=True, kernel_args="")
def test_real_variants_do_not_merge(guest):
    report = record(guest, "USE_RXE=1 NVMET_BLKDEV_TYPES='device file' lab blktests nvme/008")
    assert rows(report) == [("nvme/008", "nodev_tr_rdma_bd_device", "pass", {}),
                            ("nvme/008", "nodev_tr_rdma_bd_file", "pass", {})]
