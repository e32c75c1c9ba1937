# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The kernel skips a probe that is hit inside another. An error in there is never clean."""

from support import on, record, sample

everywhere = on("6.12", full=["6.12/siw", "6.1", "6.1/siw"])
# The QPs are either taken down in the recording, or are still there when it stops.
ENDINGS = ("clear=1", "")


def record_unseen(guest, case):
    guest.run("lab device-up && lab fault")
    reports = [record(guest, f"lab fault unseen={case} {ending}") for ending in ENDINGS]
    assert all(report.losses["recursion"] > 0 for report in reports)
    return reports


@everywhere
@sample("healthy-skipped-poll")
def test_good_completion_in_a_skip(guest, kernel, driver):
    """Only a probe of its own clears a QP of siw, and that needs the BTF which 6.1's siw lacks."""
    blind = (kernel, driver) == ("6.1", "siw")
    for report in record_unseen(guest, "good-send"):
        assert report.findings == []
        assert report.check("completion-error") == ("not_checked" if blind else "clean")
        assert report.seen_under("completion-error") == []


@everywhere
def test_error_completion_in_a_skip(guest, driver):
    """On siw only the QP's state tells of a bad invalidation; a bad send is also logged."""
    for report in record_unseen(guest, "bad-send" if driver == "rxe" else "bad-invalidation"):
        assert report.check("completion-error") in ("found", "not_checked")


@everywhere
def test_refused_post_in_a_skip(guest):
    """A refusal leaves the QP as it was, so how the QP ends proves nothing."""
    guest.run("lab device-up && lab fault")
    report = record(guest, "lab fault unseen=refused-post clear=1")
    assert report.losses["recursion"] > 0
    assert report.check("post-failed") in ("found", "not_checked")
