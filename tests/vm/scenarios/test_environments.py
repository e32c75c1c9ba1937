# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where the recorder runs: namespaces, kprobes that are switched off, and a stalled stderr."""

import json
import shlex

from support import analyze, attach, on, record

CONNECT = "lab up && lab connect -k 60"
HANG = "lab fault only=nvme_rdma block_destroy_qp=1"
FTRACE = "/proc/sys/kernel/ftrace_enabled"
KPROBES = "/sys/kernel/debug/kprobes/enabled"
# What `--pid=host --network=host --userns=host` leaves of a privileged container, which has a
# /proc and a /sys of its own, and neither tracefs nor debugfs.
CONTAINER = "unshare --mount --uts --ipc --cgroup --time --monotonic {} --fork sh -c {}"
FRESH_MOUNTS = "umount -l /sys && mount -t sysfs none /sys && mount -t proc none /proc && exec "


def in_container(command, clock_offset):
    return CONTAINER.format(clock_offset, shlex.quote(FRESH_MOUNTS + command))


def switch(path, value):
    """Leaves debugfs unmounted, where it was."""
    mount = "mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug"
    return f"unshare -m sh -c '{mount}; echo {value} >{path}'"


def refusal(guest, way):
    """The obstacle that `doctor` names, which must be the very one with which `record` fails."""
    doctor = guest.run(way.format("rdmatrace doctor --json"), check=False)
    [obstacle] = [each for each in json.loads(doctor.stdout)["requirements"]
                  if each["status"] == "obstacle"]
    recorder = guest.run(way.format("rdmatrace record -o refused.bin -- true"), check=False)
    assert (doctor.status, recorder.status) == (1, 125)
    assert recorder.stderr == f"rdmatrace: {obstacle['detail']}\n  Next: {obstacle['fix']}\n"
    assert not (guest.out / "refused.bin").exists()
    return obstacle


def test_pid_namespace_is_refused(guest):
    for way in ["unshare --pid --fork --mount-proc {}", "unshare --pid --fork {}"]:
        obstacle = refusal(guest, way)
        assert obstacle["name"] == "namespaces" and "--pid=host" in obstacle["fix"]
    assert refusal(guest, "unshare --pid {}")["name"] == "namespaces"


@on(full=["6.12"])
def test_container_with_a_time_namespace_sees_a_hang(guest):
    guest.run(CONNECT)
    guest.run(in_container("rdmatrace doctor", 86400))
    for name, offset in [("ahead", 86400), ("behind", -10)]:
        guest.run(in_container(f"rdmatrace record -o {name}.bin -- lab reset", offset))
        healthy = analyze(guest.out / f"{name}.bin")
        assert (healthy.kinds, len(healthy.resets)) == ([], 1)
        assert healthy.check("stuck-call") == "clean"

    guest.run(HANG)
    recorder = guest.start(in_container("rdmatrace record -o hang.bin", 86400))
    recorder.wait_for("rdmatrace: recording")
    guest.start("lab reset")
    recorder.wait_for("ERROR stuck-call")
    recorder.signal("INT")
    recorder.wait()
    facts = analyze(guest.out / "hang.bin").only("stuck-call")["facts"]
    assert any(frame.startswith("fault_destroy_qp") for frame in facts["stack"])


def test_switched_off_kprobes_are_refused(guest):
    unmounted = "unshare -m sh -c 'umount -q /sys/kernel/debug; {}'"
    for path in [KPROBES, FTRACE]:
        guest.run(switch(path, 0))
        try:
            obstacle = refusal(guest, unmounted)
            assert obstacle["name"] == "kprobes"
            guest.run(unmounted.format(obstacle["fix"].removeprefix("run: ")))
            guest.run(unmounted.format("rdmatrace doctor"))
        finally:
            guest.run(switch(path, 1))


@on(full=["6.12"])
def test_kprobes_switched_off_for_a_moment(guest):
    guest.run(CONNECT)
    assert record(guest, "lab reset").check("slow-teardown") == "clean"
    for path in [KPROBES, FTRACE]:
        command = shlex.quote(f"{switch(path, 0)}; {switch(path, 1)}")
        guest.run(f"rdmatrace record -o moment.bin -- sh -c {command}")
        report = analyze(guest.out / "moment.bin")
        assert "probes-off" in report.json["traces"][0]["losses"]
        assert report.check("slow-teardown") == report.check("stuck-call") == "not_checked"


@on(full=["6.12"])
def test_every_qp_is_inspected_behind_the_last_loss(guest):
    guest.run(CONNECT)
    recorder = attach(guest)
    guest.run("lab reset && dd if=$(lab disk) of=/dev/null bs=4k count=200 iflag=direct")
    events = recorder.stop().dump()
    gone = {(e["object"], e["time_ns"]) for e in events if e["type"] == "gone"}
    live = {e["qp"] for e in events if e["type"] == "qp"
            and not any(qp == e["qp"] and time > e["time_ns"] for qp, time in gone)}
    settled = max(place for place, e in enumerate(events) if e["type"] in ("loss", "hits"))
    assert len(live) >= 4
    for kind in ["qp_counts", "rxe_queues"]:
        assert {e["qp"] for e in events[settled:]
                if e["type"] == kind and e["occasion"] == "end"} == live


def stalled_recorder(guest, name, options=""):
    """Its stderr is a full pipe, which it holds open itself. Returns once it records."""
    job = guest.start(f"""
        mkfifo /tmp/{name} && exec 3<>/tmp/{name} && rm /tmp/{name}
        dd if=/dev/zero of=/dev/fd/3 bs=4k oflag=nonblock 2>/dev/null
        exec rdmatrace record -o {name}.bin {options} 2>&3""")
    guest.run(f"until rdmatrace dump {name}.bin >/dev/null 2>&1; do sleep 0.2; done")
    return job


def test_stalled_stderr_stops_nothing(guest):
    guest.run(CONNECT)
    recorder = stalled_recorder(guest, "signal")
    guest.run("lab reset 3")
    recorder.signal("TERM")
    assert recorder.wait().status == 0
    report = analyze(guest.out / "signal.bin")
    assert (report.kinds, len(report.resets)) == ([], 3)
    assert report.dump()[-1]["reason"] == "signal"

    assert stalled_recorder(guest, "duration", "--duration 2s").wait().status == 0
    assert analyze(guest.out / "duration.bin").dump()[-1]["reason"] == "duration"


@on(full=["6.12"])
def test_waiting_for_the_reader_of_a_trace_can_be_interrupted(guest):
    guest.run("rm -f /tmp/pipe && mkfifo /tmp/pipe")
    recorder = guest.start("exec rdmatrace record -o /tmp/pipe -- true")
    guest.run(f"until grep -q fifo_open /proc/{recorder.pid}/stack; do sleep 0.1; done")
    recorder.signal("TERM")
    assert recorder.wait().status == 143
    guest.run("cat /tmp/pipe >piped.bin & rdmatrace record -o /tmp/pipe -- true && wait")
    assert analyze(guest.out / "piped.bin").dump()[-1]["reason"] == "command-ended"
