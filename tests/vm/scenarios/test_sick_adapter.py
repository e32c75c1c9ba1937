# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The recorder never waits on an adapter that does not answer."""

from support import analyze, on, record


def settings(report, scope):
    return [(event["key"], event["value"]) for event in report.dump()
            if event["type"] == "setting" and event["scope"] == scope]


@on("6.12/mlx5", full=["6.1/mlx5", "newest/mlx5"])
def test_recorder_ends_while_a_counter_never_answers(guest):
    # The driver would give up after a minute, and so free a recorder that does wait.
    guest.run("lab fault command_timeout_ms=1000000 && lab device-up && "
              "lab fault command=QUERY_Q_COUNTER,hang=1")
    output = guest.run("set -o pipefail; rdmatrace record -o sick.bin -- true 2>&1 | cat").stdout

    report = analyze(guest.out / "sick.bin")
    assert "Clean:" in output
    assert report.json["traces"][0]["ended_by"] == "command-ended"
    assert ("answers", "no") in settings(report, "device/mlx5_0")
    assert "gid0" in dict(settings(report, "device/mlx5_0/1"))
    # The reader of the start is still there, so the end has started none.
    (reader,) = [value for key, value in settings(report, "recorder") if key == "reader"]
    assert "mlx5_cmd_" in guest.run(f"cat /proc/{reader}/stack").stdout
    held = guest.run(f"readlink /proc/{reader}/fd/*").stdout.split()
    assert [name for name in held if not name.startswith(("socket:", "/sys/devices/"))] == []
    assert guest.run("cat /sys/kernel/tracing/kprobe_events").stdout == ""

    guest.run("lab fault command=QUERY_Q_COUNTER,hang=0")
    guest.run(f"lab until test ! -e /proc/{reader}/fd/0")
    healthy = record(guest, "true")
    assert "answers" not in dict(settings(healthy, "device/mlx5_0"))
    assert "out_of_buffer" in dict(settings(healthy, "device/mlx5_0/1/counters"))
