# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""--repeat, --stop-on and --fail-on."""

from support import on, record

# Leaves the number of this run in $n.
COUNT = "echo >>/tmp/runs; n=$(wc -l </tmp/runs)"


def test_silent_fault_in_a_later_run_stops_and_fails(guest):
    guest.run("lab device-up; rm -f /tmp/runs")
    report = record(guest, f"{COUNT}; verbs stale-key $( ((n == 3)) || echo --healthy) && "
                           "echo passed $n",
                    "--repeat", 9, "--stop-on", "any", "--grace", "1h", "--fail-on", "stale-rkey",
                    "--require", "stale-rkey", status=1)
    assert report.only("stale-rkey")["count"] == 1
    assert "passed 3" in report.stdout and "run 4 of 9" not in report.live
    assert "failing on stale-rkey" in report.live
    assert report.json["traces"][0]["ended_by"] == "finding"
    assert [event["value"] for event in report.dump() if event.get("key") == "run"] == list("123")


@on(full=["6.12"])
def test_repeat_ends_at_the_first_failure(guest):
    guest.run("rm -f /tmp/runs")
    report = record(guest, f"{COUNT}; ((n < 2)) || exit 7", "--repeat", 5, "--fail-on", "any",
                    status=7)
    assert "run 2 of 5 failed with status 7" in report.live and "run 3" not in report.live


@on(full=["6.12"])
def test_other_findings_neither_stop_nor_fail(guest):
    guest.run("lab device-up")
    report = record(guest, "verbs no-rights", "--repeat", 3, "--stop-on", "stale-rkey",
                    "--fail-on", "stale-rkey")
    assert report.only("remote-access-denied")["count"] == 3
    assert "3 of 3 runs" in report.live


@on(full=["6.12"])
def test_required_check_that_cannot_run_skips_the_commit(guest):
    guest.run("lab device-up siw")
    result = guest.run("rdmatrace record -o /tmp/t.bin --fail-on stale-rkey "
                       "--require leftover-completions -- verbs stale-key", check=False)
    assert result.status == 125
    assert "required check leftover-completions could not run" in result.stderr


@on(full=["6.12"])
def test_run_that_never_ends_is_bounded(guest):
    guest.run("lab device-up")
    report = record(guest, "verbs stale-key && exec sleep 1d", "--stop-on", "stale-rkey",
                    "--grace", "2s", status=1)
    report.only("stale-rkey")
    assert "SIGTERM" in report.live
    assert guest.run("pgrep -f '^sleep 1d'", check=False).status == 1


@on(full=["arm64-fixed"])
def test_corruption_that_the_command_does_not_notice(guest):
    guest.run("lab up && lab connect")
    options = ("--fail-on", "mr-page-overrun", "--require", "mr-page-overrun")
    record(guest, "overrun $(lab disk); true", *options, status=1).only("mr-page-overrun")
    assert record(guest, "overrun $(lab disk) --healthy", *options).findings == []
