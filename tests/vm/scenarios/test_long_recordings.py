# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""--max-size, and a disk that stalls."""

import json

from support import analyze, attach, on

MIB = 1 << 20
# Fills a trace far sooner than an emulated adapter can: 100 log lines that do not compress.
NOISE = ("head -c 67500 /dev/urandom | base64 -w 900 | "
         "while read -r line; do echo \"<7>$line\"; done >/dev/kmsg")


def was_thinned(guest, recorder, action, rounds):
    """Repeats the action until the file has shrunk that often."""
    size = 0
    for _ in range(500):
        guest.run(action)
        before, size = size, recorder.path.stat().st_size
        assert size <= MIB
        rounds -= size < before
        if rounds == 0:
            return True
    return False


def test_old_finding_and_live_objects_outlast_the_data(guest):
    guest.run("lab up")
    recorder = attach(guest, "--max-size", "1M", "--stop-on", "bad-qp-transition",
                      "--fail-on", "stale-rkey", "--skip", "slow-teardown")
    refused = guest.run(f"rdmatrace record -o {recorder.path.name} -- true", check=False)
    assert refused.status == 125 and "another recorder" in refused.stderr
    guest.run("verbs stale-key && lab connect")
    recorder.wait_for("stale-rkey")
    assert was_thinned(guest, recorder, NOISE, rounds=2)
    guest.run("lab reset && verbs missing-attribute")

    report = recorder.wait(status=1)
    assert report.kinds == ["stale-rkey", "bad-qp-transition"]
    assert report.finding("stale-rkey")["facts"]["reason"] == "deregistered"
    assert [(reset["controller"], reset["queues"]) for reset in report.resets] == [("nvme0", 2)]
    assert [event["reason"] for event in report.dump() if event["event"] == "cut"] == ["size"]
    assert report.json["traces"][0]["complete"] and recorder.path.stat().st_size <= MIB
    assert not list(guest.out.glob("*.rewriting"))


@on(full=["6.12"])
def test_reset_loop_stays_healthy_and_survives_a_kill(guest):
    guest.run("lab up && lab connect")
    recorder = attach(guest, "--max-size", "1M", "--io")
    assert was_thinned(guest, recorder, "lab reset 2 && lab fio --size=256k", rounds=3)
    recorder.job.signal("KILL")
    recorder.job.wait()
    report = analyze(recorder.path)
    assert report.findings == [] and report.resets
    assert not any(reset["failed"] for reset in report.resets)
    assert "damaged-file" not in report.json["traces"][0]["losses"]


@on(full=["6.12"])
def test_call_stays_stuck_while_the_data_moves_on(guest):
    guest.run("lab up && lab connect && lab fault only=nvme_rdma block_destroy_qp=1")
    recorder = attach(guest, "--max-size", "1M")
    guest.start("lab reset")
    recorder.wait_for("stuck-call")
    assert was_thinned(guest, recorder, NOISE, rounds=2)
    facts = recorder.stop().finding("stuck-call")["facts"]
    assert (facts["driver_function"], facts["operation"]) == ("fault_destroy_qp", "reset")


@on(full=["6.12"], disk_mib=64, fresh=True)
def test_stalled_disk_costs_events_and_never_the_workload(guest):
    lines = 48000
    guest.run("lab up && mkfs.ext4 -qF /dev/vdb && mkdir /tmp/disk && mount /dev/vdb /tmp/disk")
    recorder = guest.start("rdmatrace record -o /tmp/disk/stalled.bin")
    recorder.wait_for("rdmatrace: recording")
    # With pauses, so that it is our queue that overflows and not the kernel's log.
    guest.run(f"""fsfreeze -f /tmp/disk; pad=$(printf %0900d 0)
        for n in {{1..{lines}}}; do echo "<7>flood $pad"; ((n % 500)) || sleep 0.3; done >/dev/kmsg
        lab connect && lab reset && fsfreeze -u /tmp/disk""", timeout=600)
    recorder.signal("INT")
    result = recorder.wait()
    assert result.status == 125 and "no check could run" in result.stderr
    prose = " ".join(result.stderr.split())
    assert "Clean:" not in prose and "events were lost: output-stalled" in prose

    events = guest.run("rdmatrace dump --json /tmp/disk/stalled.bin >/tmp/events; "
                       "grep -c 'flood 0' /tmp/events; grep '\"event\":\"loss\"' /tmp/events",
                       timeout=600).stdout.splitlines()
    lost = sum(json.loads(loss)["count"] for loss in events[1:])
    assert int(events[0]) < lines <= int(events[0]) + lost
