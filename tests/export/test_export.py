# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where export writes, and what it leaves alone."""

import os
import pty
import resource
import shutil
import signal

import pytest
import trace_file
from program import HOST, REPO, TARGET, analyze, dump, refusal, run, sample

SMALL = sample("stale-rkey")


@pytest.fixture
def trace(tmp_path):
    return shutil.copy(SMALL, tmp_path / "trace.bin")


def test_a_copy_has_the_same_events_and_is_private(tmp_path):
    out = tmp_path / "out.bin"
    out.write_text("an older export, readable by all")
    run("export", SMALL, "-o", out)
    assert dump(out) == dump(SMALL)
    assert out.stat().st_mode & 0o777 == 0o600
    assert run("export", "-", "-o", "-", input=SMALL.read_bytes()).stdout == out.read_bytes()


@pytest.mark.parametrize("flags, mode", [("--scrub", 0o644), ("--perfetto", 0o600),
                                         ("--scrub --perfetto", 0o644)])
def test_only_what_is_scrubbed_is_public(tmp_path, flags, mode):
    run("export", SMALL, *flags.split(), "-o", tmp_path / "out")
    assert (tmp_path / "out").stat().st_mode & 0o777 == mode


def test_an_input_is_never_the_output(tmp_path, trace):
    (tmp_path / "soft").symlink_to(trace)
    (tmp_path / "hard").hardlink_to(trace)
    for out in trace, tmp_path / "soft", tmp_path / "hard", tmp_path:
        assert "is also an input" in refusal("export", trace, "-o", out)
    with open(trace, "rb") as source:
        assert "is also an input" in refusal("export", "-", "-o", trace, stdin=source)
    with open(trace, "ab") as sink:
        assert "is also an input" in refusal("export", trace, "-o", "-", stdout=sink)
    assert trace.read_bytes() == SMALL.read_bytes()


def test_a_failure_leaves_everything_as_it_was(tmp_path, trace):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    junk = tmp_path / "junk"
    junk.write_bytes(bytes(range(256)))
    assert "cannot write" in refusal("export", HOST, "-o", trace, preexec_fn=small_disk)
    assert "no run of nvme/001" in refusal("export", HOST, "--test", "nvme/001", "-o", trace)
    assert "junk" in refusal("export", HOST, junk, "-o", tmp_path / "both")
    assert "No such file" in refusal("export", HOST, "-o", tmp_path / "nowhere/out.bin")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["junk", "trace.bin"]
    assert trace.read_bytes() == SMALL.read_bytes()


def test_a_link_is_followed_and_a_terminal_refused(tmp_path, trace):
    (tmp_path / "link").symlink_to(trace)
    run("export", HOST, "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and dump(trace) == dump(HOST)
    ends = pty.openpty()
    assert "is a terminal" in refusal("export", SMALL, "-o", "-", stdout=ends[1])
    for end in ends:
        os.close(end)


def test_several_traces_go_into_a_folder(tmp_path, trace):
    run("export", HOST, TARGET, "-o", tmp_path / "both")
    report = analyze(tmp_path / "both/host.bin", tmp_path / "both/target.bin")
    assert [finding["kind"] for finding in report["findings"]] == ["mr-pool-failure"]
    for out in "-", trace:
        assert "need a folder" in refusal("export", HOST, TARGET, "-o", out)
    assert "two inputs are called" in refusal("export", HOST, HOST, "-o", tmp_path / "twice")


def test_a_console_joins_its_trace(tmp_path):
    files = [REPO / "logs/samples" / name for name in ("panic.bin", "panic.console")]
    run("export", *files, "-o", tmp_path / "one.bin")
    assert [finding["kind"] for finding in analyze(tmp_path / "one.bin")["findings"]] == [
        "connect-failed", "stuck-call", "kernel-oops"]


def test_a_time_is_on_the_first_clock(tmp_path):
    def calls(events):
        return [event["call"] for event in events if event.get("phase") == "entry"]

    both = dump(HOST, TARGET)
    since = next(event["time_ns"] for event in both if event["event"] == "rdma_reject") - 1000
    run("export", HOST, TARGET, "--since", f"{since / 1e9:.9f}", "-o", tmp_path)
    for path in HOST, TARGET:
        own = [event for event in both if event["file"] == str(path)]
        wanted = calls(event for event in own if event["time_ns"] >= since)
        assert 0 < len(wanted) < len(calls(own))
        assert calls(dump(tmp_path / path.name)) == wanted


def test_the_target_gives_the_time_of_the_hosts_test(tmp_path):
    host = trace_file.Trace(HOST)
    events = [event for _, event in host.events]
    # The recording has no marker, so the line that tells of the reject is made into one.
    at, = (n for n, (kind, event) in enumerate(host.events)
           if kind == host.ids["log"] and b"Connect rejected" in event)
    events[at] = host.with_text(events[at], "text", b"run blktests nvme/999 at noon")
    marked = tmp_path / "marked.bin"
    trace_file.write(marked, HOST, events)
    run("export", marked, TARGET, "--test", "nvme/999", "-o", tmp_path / "parts")
    names = {event["event"] for event in dump(tmp_path / "parts/target.bin")}
    assert "ib_destroy_qp_user" in names and "rdma_accept" not in names
