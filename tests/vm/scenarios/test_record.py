# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The recorder as a command: its manners, and what it says when it cannot work."""

import pytest
from support import analyze, attach, on, record

PROBES = "cat /sys/kernel/tracing/kprobe_events"


def test_command_runs_as_it_would_untraced(guest):
    probe = "cat; grep -E 'Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; ulimit -n; exit 7"
    guest.run("echo 0 >/sys/kernel/rcu_expedited")
    untraced = guest.run(f'echo input | bash -c "{probe}"', check=False)
    traced = guest.run(f"""echo earlier >/tmp/t.bin; echo input |
        SUDO_UID=1000 SUDO_GID=1000 rdmatrace record -o /tmp/t.bin -- bash -c "{probe}"
        """, check=False)
    assert (traced.status, traced.stdout) == (untraced.status, untraced.stdout)
    assert guest.run("stat -c '%a %u' /tmp/t.bin").stdout == "600 1000\n"
    assert guest.run("cat /tmp/t.bin.old").stdout == "earlier\n"
    assert guest.run(PROBES).stdout == ""
    assert guest.run("cd /sys/kernel; cat rcu_expedited; echo 1 >rcu_expedited").stdout == "0\n"
    assert "ib_core" not in guest.run("lsmod").stdout
    guest.run("lab as-user rdmatrace analyze /tmp/t.bin")


def test_probes_need_more_files_than_the_soft_limit(guest):
    done = guest.run("ulimit -Sn 64 && rdmatrace record -o /tmp/t.bin -- bash -c 'ulimit -n'")
    assert done.stdout == "64\n" and "Too many open files" not in done.stderr


@pytest.mark.parametrize("command, status", [
    ("no-such-command", 127), ("/etc/passwd", 126), ("bash -c 'kill -SEGV $$'", 139)])
@on(full=["6.12"])
def test_exit_status_is_a_shell_s(guest, command, status):
    assert guest.run(f"rdmatrace record -o /tmp/t.bin -- {command}", check=False).status == status


def test_killed_recorder_leaves_a_trace_and_is_swept_up(guest):
    guest.run("lab up && lab connect")
    killed = attach(guest)
    guest.run("lab reset")
    killed.wait_for("reset of nvme0")
    guest.run("sleep 1; echo 'p:other/keep vfs_statfs' >>/sys/kernel/tracing/kprobe_events")
    killed.job.signal("KILL")
    killed.job.wait()
    assert "rdmatrace_" in guest.run(PROBES).stdout
    cut = analyze(killed.path)
    assert len(cut.resets) == 1 and not cut.json["traces"][0]["complete"] and "cut off" in cut.text

    attach(guest, "--duration", "500ms").wait()
    assert guest.run(f"{PROBES}; echo -:other/keep >>/sys/kernel/tracing/kprobe_events").stdout == (
        "p:other/keep vfs_statfs\n")


@on(full=["6.12"])
def test_rcu_is_set_back_after_a_kill_in_the_midst_of_stopping(guest):
    guest.run("""
        cd /sys/kernel && echo 0 >rcu_expedited
        setsid rdmatrace record -o /tmp/t.bin -- true &
        until read -r on <rcu_expedited && ((on)); do kill -0 $! || exit 1; done
        kill -KILL -- -$!
        lab until grep -qx 0 rcu_expedited""")
    assert "rdmatrace_" in guest.run(PROBES).stdout
    guest.run("echo 1 >/sys/kernel/rcu_expedited && rdmatrace record -o /tmp/t.bin -- true")


def assert_refusal(guest, command, *words):
    result = guest.run(command, check=False)
    message = [line for line in result.stderr.splitlines() if "recording to" not in line]
    assert result.status == 125 and len(message) == 2 and message[1].startswith("  Next: ")
    for word in words:
        assert word in result.stderr
    return result


@on("6.12", fresh=True)
def test_each_obstacle_has_its_message(guest):
    record_it = "rdmatrace record -o /tmp/t.bin -- true"
    assert_refusal(guest, f"lab as-user {record_it}", "needs root", "sudo")
    assert_refusal(guest, "rdmatrace record -o /no/such/t.bin -- true", "/no/such/t.bin", "-o")
    assert_refusal(guest, "rdmatrace record --slow soon -- true", "not a duration")
    assert_refusal(guest, f"unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf && {record_it}'",
                   "no BTF", "CONFIG_DEBUG_INFO_BTF")
    assert_refusal(guest, f"cd /sys/kernel/debug/kprobes; echo 0 >enabled; {record_it}; s=$?; "
                          "echo 1 >enabled; exit $s", "switched off", "echo 1")

    # The disk fills under the recorder. The command is left to finish.
    guest.run("lab up && mkdir /tmp/small && mount -t tmpfs -o size=16k none /tmp/small")
    full = assert_refusal(guest, "rdmatrace record -o /tmp/small/t.bin -- "
                                 "sh -c 'lab connect && lab disconnect && echo finished'",
                          "No space left", "free some space")
    assert "finished" in full.stdout

    guest.run("mount -t securityfs none /sys/kernel/security; "
              "echo confidentiality >/sys/kernel/security/lockdown")
    assert_refusal(guest, record_it, "locked down", "lockdown=")
    assert_refusal(guest, f"umount /sys/kernel/security; {record_it}", "locked down", "lockdown=")


def test_losses_never_read_as_clean(guest):
    """With the recorder stopped, a ring of one page overflows and the log wraps around."""
    guest.run("lab up")
    recorder = attach(guest, "--ring-size", "4K")
    recorder.job.signal("STOP")
    guest.run("lab connect; echo on >/proc/sys/kernel/printk_devkmsg; "
              "line=$(printf '<7>%0900d' 0); for n in {1..5000}; do echo $line; done >/dev/kmsg")
    recorder.job.signal("CONT")
    report = recorder.stop()
    losses = report.json["traces"][0]["losses"]
    assert losses["ring-full"] > 0 and "log-overrun" in losses
    for kind in ("mr-pool-failure", "resource-leak", "kernel-oops"):
        assert report.check(kind) == "not_checked" and "lost" in report.reason(kind)
    # Recorded plus lost is what happened: an entry and a return for each MR of three queues.
    events = report.dump()
    lost = sum(e["count"] for e in events if e["event"] == "loss" and e["probe"] == "alloc_mr")
    assert lost + sum(event["event"] == "ib_alloc_mr" for event in events) == 2 * (32 + 2 * 128)
    assert report.findings == []


@on("6.12", fresh=True)
def test_missing_symbol_costs_only_its_checks(guest):
    """Renames rxe_invalidate_mr in the module's symbol table, as if a compiler had inlined it."""
    guest.run("""
        ko=$(modinfo -n rdma_rxe)
        cp $ko /tmp/rxe.ko.xz && mount --bind /tmp/rxe.ko.xz $ko
        python3 - $ko <<'END'
import lzma, sys
image = lzma.open(sys.argv[1]).read()
image = image.replace(b"rxe_invalidate_mr\\0", b"rxe_invalidate_mX\\0")
signature = image.rindex(b"~Module signature appended~")
unsigned = image[:signature - 12 - int.from_bytes(image[signature - 4:signature], "big")]
open(sys.argv[1], "wb").write(lzma.compress(unsigned, check=lzma.CHECK_CRC32, preset=0))
END""")
    report = record(guest, "lab up && verbs no-rights")
    unchecked = {c["kind"]: c["reason"] for c in report.json["checks"]
                 if c["status"] == "not_checked"}
    assert unchecked == {"stale-rkey": "rdma_rxe has no symbol rxe_invalidate_mr"}
    report.only("remote-access-denied")


@on(full=["6.12"])
def test_module_that_was_not_on_disk_is_armed_when_it_comes(guest):
    guest.run("touch /tmp/empty && mount --bind /tmp/empty $(modinfo -n rdma_rxe)")
    report = record(guest, "umount $(modinfo -n rdma_rxe) && lab device-up && sleep 10 && "
                           "verbs no-rights")
    report.only("remote-access-denied")
    assert "untrusted-module" in report.reason("stale-rkey")
