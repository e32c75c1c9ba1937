# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs `rdmatrace record` in a guest and holds its report against analyze's."""

import os
import re
import shlex
from itertools import count

from .report import Report

CHECK_OPTIONS = {"--slow", "--only", "--skip", "--require", "--baseline"}

# The running scenario's recordings, in order.
made = []
# What --level adds to each.
level = []


def record(guest, command, *options, status=0, timeout=180, name=None, stream=False):
    """Records a bash command, which must exit with `status` (None: with any)."""
    recorder = Recorder(guest, [*options, "--", "bash", "-c", command], name, stream)
    return recorder.wait(status, timeout)


def attach(guest, *options, name=None, stream=False):
    """Starts a recorder with no command, and returns once its probes are armed."""
    recorder = Recorder(guest, options, name, stream)
    recorder.job.wait_for("rdmatrace: recording")
    return recorder


class Recorder:
    """With `stream`, the trace leaves the guest through stdout."""

    def __init__(self, guest, arguments, name, stream):
        self.path = guest.out / f"{name or _unused_name(guest)}.bin"
        self._stream = stream
        self._arguments = [str(argument) for argument in (*level, *arguments)]
        argv = ["rdmatrace", "record", "-o", "-" if stream else self.path.name, *self._arguments]
        self.job = guest.start(shlex.join(argv), stdout=self.path if stream else None)

    def wait_for(self, text, timeout=120):
        """Waits for a live line."""
        self.job.wait_for(text, timeout)

    def stop(self, status=0, timeout=60):
        """Presses Ctrl-C."""
        self.job.signal("INT")
        return self.wait(status, timeout)

    def wait(self, status=0, timeout=180):
        result = self.job.wait(timeout)
        assert status in (None, result.status), f"status {result.status}\n{result.stderr}"
        assert result.status != 125, result.stderr
        recording = Recording(self.path, self._check_options(), self._stream, result)
        assert result.stderr[-len(recording.text):] == recording.text, \
            "record's final report differs from analyze's"
        made.append(recording)
        return recording

    def _check_options(self):
        options = []
        words = iter(self._arguments)
        for word in words:
            if word == "--":
                break
            if word in CHECK_OPTIONS:
                options += [word, next(words)]
            elif word.partition("=")[0] in CHECK_OPTIONS:
                options.append(word)
        return options


class Recording(Report):
    """A report, and how the recorder ended. `live` is its stderr before the report."""

    def __init__(self, path, options, stream, result):
        # The report's first line names the file as it was given.
        super().__init__([path], ["-" if stream else path.name, *options], cwd=path.parent,
                         stdin=path)
        self.path = path
        self.status = result.status
        self.stdout = "" if stream else result.stdout
        self.stderr = result.stderr
        self.live = result.stderr.removesuffix(self.text)
        print(f"Before that report, record printed:\n{self.live}")


def _unused_name(guest):
    scenario = os.environ["PYTEST_CURRENT_TEST"].split("::")[-1].removeprefix("test_")
    # Short enough for the report's first line to stay within 72 columns.
    stem = re.match(r"\w+", scenario)[0][:30]
    return next(f"{stem}-{n}" for n in count(1) if not (guest.out / f"{stem}-{n}.bin").exists())
