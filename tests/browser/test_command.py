# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where the page goes, and what a terminal shows meanwhile. These need no browser."""

import contextlib
import fcntl
import os
import pty
import re
import resource
import signal
import subprocess
import time

import pytest


@pytest.fixture
def trace(sample, tmp_path):
    path = tmp_path / "trace.bin"
    path.write_bytes(sample("stale-rkey").read_bytes())
    return path


def test_page_comes_on_top_of_the_report_and_replaces_an_older_one(analyze, trace):
    page = trace.with_name("report.html")
    page.write_text("<!doctype html>older")
    result = analyze(trace, "--html", page)
    assert (result.returncode, result.stdout) == (1, analyze(trace).stdout)
    assert page.stat().st_mode & 0o777 == 0o600
    for stdout in "-", "/dev/stdout":
        assert analyze(trace, "--html", stdout).stdout == page.read_bytes()


def test_no_input_is_overwritten_by_any_name(analyze, trace):
    before = trace.read_bytes()
    link, other_name = trace.with_name("link"), trace.with_name("other")
    link.symlink_to(trace)
    other_name.hardlink_to(trace)
    with trace.open("rb") as stdin, trace.open("ab") as stdout:
        results = [analyze(trace, "--html", name) for name in (trace, link, other_name)]
        results += [analyze("-", "--html", trace, stdin=stdin),
                    analyze(trace, "--html", "-", stdout=stdout)]
    for result in results:
        assert result.returncode == 2 and b"is also an input" in result.stderr
    assert trace.read_bytes() == before


def test_bad_places_are_refused(analyze, sample, trace):
    for words, complaint in [([trace], "is not HTML"), ([trace.parent], "is a folder"),
                             ([trace.parent / "no/report.html"], "No such file"),
                             (["/dev/full"], "No space"), (["-", "--json"], "cannot both")]:
        result = analyze("--html", *words, sample("stale-rkey"))
        assert result.returncode == 2 and re.search(f"{complaint}.*\n  Next: ",
                                                    result.stderr.decode())
    assert trace.read_bytes() == sample("stale-rkey").read_bytes()


def test_failure_leaves_the_older_page(analyze, trace):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    page = trace.with_name("report.html")
    page.write_text("<!doctype html>older")
    assert analyze(trace.with_name("missing.bin"), "--html", page).returncode == 2
    assert b"cannot write" in analyze(trace, "--html", page, preexec_fn=limit_file_size).stderr
    assert page.read_text() == "<!doctype html>older"
    assert sorted(trace.parent.iterdir()) == [page, trace]


def test_long_analysis_shows_progress_on_a_terminal_only(build, sample):
    ours, theirs = pty.openpty()
    runs = [subprocess.Popen([build / "rdmatrace", "analyze", "-"], stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, stderr=stderr, bufsize=0)
            for stderr in (theirs, subprocess.PIPE)]
    os.close(theirs)
    recording = sample("healthy-nvme").read_bytes()
    half = len(recording) // 2
    for run in runs:
        # Through so small a pipe the write ends only once the reading is under way.
        fcntl.fcntl(run.stdin, fcntl.F_SETPIPE_SZ, 4096)
        run.stdin.write(recording[:half])
    time.sleep(1.1)  # The analysis is to last longer than the delay.
    (report, _), (same_report, piped) = (run.communicate(recording[half:]) for run in runs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while more := terminal.read(4096):
            shown += more
    lines = re.fullmatch(rb"(?:\r(Reading: [\d,]+ events of stdin *))+\r( +)\r", shown)
    assert lines and len(lines[1]) == len(lines[2]), shown
    assert report == same_report and piped == b""
