# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Recordings that end badly. test_record.py has the recorder that is killed."""

import re
import shutil
import subprocess

import pytest
from rig import GuestDied
from support import analyze, attach, on, rdmatrace, record

PROBES = "cat /sys/kernel/tracing/kprobe_events"


def rescue(guest, name):
    """Takes a file off the guest's disk as the next boot would find it."""
    image, path = guest.folder / "rescued.img", guest.out / name
    shutil.copyfile(guest.folder / "disk.img", image)
    path.unlink(missing_ok=True)
    for command in (["/sbin/e2fsck", "-y", "-E", "journal_only"],
                    ["/sbin/debugfs", "-R", f"dump /{name} {path}"]):
        subprocess.run([*command, image], capture_output=True, check=False)
    return path


def has_stale_key(path):
    return "ERROR stale-rkey" in rdmatrace("analyze", path).stdout


@on("6.12", disk_mib=32, fresh=True)
def test_panic_under_two_recorders(guest):
    guest.run("lab device-up && mkfs.ext4 -qF /dev/vdb && mkdir /tmp/disk && "
              "mount -o commit=3600 /dev/vdb /tmp/disk && "
              "echo 0 >/proc/sys/vm/dirty_writeback_centisecs")
    on_disk = guest.start("rdmatrace record -o /tmp/disk/on-disk.bin")
    streamed = attach(guest, stream=True, name="streamed")
    on_disk.wait_for("rdmatrace: recording")
    assert "warning" not in on_disk.stderr
    guest.run("verbs stale-key")
    # With writeback off, only the recorder's own syncs get anything to the disk.
    guest.wait_until(lambda: has_stale_key(streamed.path)
                     and has_stale_key(rescue(guest, "on-disk.bin")), 120, "both traces")
    with pytest.raises(GuestDied):
        guest.run("for n in {1..40}; do echo '<7>beat' >/dev/kmsg; sleep 0.05; done; "
                  "echo c >/proc/sysrq-trigger")
    panic = float(re.search(r"([\d.]+)\] Kernel panic", guest.console)[1])

    for path in (rescue(guest, "on-disk.bin"), streamed.path):
        report = analyze(path)
        assert report.finding("stale-rkey")["facts"]["reason"] == "deregistered"
        assert report.json["traces"][0]["ended_by"] == "cut-off" and "cut off" in report.text
        assert "damaged-file" not in report.json["traces"][0]["losses"]
        last = max(event.get("log_time_ns", 0) for event in report.dump())
        print(f"{path.name} ends {panic - last / 1e9:.2f} s before the panic")


def assert_next_record_works(guest):
    assert guest.run(PROBES).stdout == ""
    record(guest, "verbs no-rights").only("remote-access-denied")


@on(full=["6.12"], disk_mib=8, fresh=True)
def test_full_disk_is_said_in_the_trace(guest):
    guest.run("lab up && mkfs.ext4 -qF /dev/vdb && mkdir /tmp/disk && mount /dev/vdb /tmp/disk")
    recorder = guest.start("rdmatrace record -o /tmp/disk/full.bin")
    recorder.wait_for("rdmatrace: recording")
    guest.run("verbs stale-key")
    guest.wait_until(lambda: has_stale_key(rescue(guest, "full.bin")), 120, "the finding")
    guest.run("for n in 1 2; do dd if=/dev/zero of=/tmp/disk/filler$n bs=1k; sync; done; "
              "lab connect && lab reset")
    result = recorder.wait()
    assert result.status == 125 and "No space left" in result.stderr

    report = analyze(rescue(guest, "full.bin"))
    report.only("stale-rkey")
    trace = report.json["traces"][0]
    assert (trace["ended_by"], trace["complete"]) == ("disk-full", False)
    assert "disk was full" in report.text
    assert_next_record_works(guest)


@on(full=["6.12"])
def test_closed_pipe_ends_the_recording_and_not_the_command(guest):
    guest.run("lab device-up; rm -f /tmp/pipe /tmp/go; mkfifo /tmp/pipe /tmp/go")
    reader = guest.start("cat /tmp/pipe", stdout=guest.out / "piped.bin")
    recorder = guest.start("rdmatrace record -o - -- "
                           "sh -c 'verbs stale-key; cat /tmp/go; echo finished' >/tmp/pipe")
    guest.wait_until(lambda: has_stale_key(guest.out / "piped.bin"), 180, "the finding")
    reader.signal("KILL")
    recorder.wait_for("its reader has gone")
    guest.run("echo >/tmp/go")
    result = recorder.wait()
    assert result.status == 125 and "finished" in result.stderr

    report = analyze(guest.out / "piped.bin")
    report.only("stale-rkey")
    assert report.json["traces"][0]["ended_by"] == "cut-off"
    assert_next_record_works(guest)


@on(full=["6.12"])
def test_recorder_outlives_another(guest):
    guest.run("lab device-up")
    first, second = attach(guest, name="first"), attach(guest, name="second")
    guest.run("verbs stale-key")
    first.wait_for("stale-rkey")
    first.stop().only("stale-rkey")
    guest.run("verbs no-rights")
    second.wait_for("remote-access-denied")
    assert second.stop().kinds == ["stale-rkey", "remote-access-denied"]
    assert guest.run(PROBES).stdout == ""


@on(full=["6.12"], fresh=True)
def test_output_on_the_device_under_test_draws_a_warning(guest):
    guest.run("lab up && lab connect && mkfs.ext4 -qF $(lab disk) && mkdir /tmp/disk && "
              "mount $(lab disk) /tmp/disk")
    warned = guest.run("rdmatrace record -o /tmp/disk/t.bin -- true").stderr
    assert "lies on nvme0n1, which is reached by NVMe over RDMA" in warned
    warned = guest.run("umount /tmp/disk && rdmatrace record -o /dev/nullb0 -- true").stderr
    assert "lies on nullb0, which the nvme target exports" in warned
