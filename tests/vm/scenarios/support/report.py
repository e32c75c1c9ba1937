# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs the host's rdmatrace on traces and answers questions about the report."""

import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
from rig import REPO


def rdmatrace(*arguments, cwd=None, stdin=os.devnull):
    """Runs the host's binary; returns the CompletedProcess, whatever its status."""
    with open(stdin, "rb") as source:
        return subprocess.run([REPO / "build/amd64/rdmatrace", *map(str, arguments)], cwd=cwd,
                              stdin=source, capture_output=True, text=True, timeout=120)


def analyze(*traces, options=()):
    """One report on some recordings or paths."""
    paths = [getattr(trace, "path", trace) for trace in traces]
    return Report(paths, [*paths, *options])


class Report:
    """`text` and `json` are what analyze printed; the rest is read from `json`."""

    def __init__(self, paths, arguments, **where):
        self.paths = [Path(path) for path in paths]
        text = rdmatrace("analyze", *arguments, **where)
        print(text.stdout)  # pytest shows it when the scenario fails.
        assert text.returncode in (0, 1), text.stderr
        as_json = rdmatrace("analyze", "--json", *arguments, **where)
        assert as_json.returncode == text.returncode, as_json.stderr
        self.text = text.stdout
        self.json = json.loads(as_json.stdout)
        jsonschema.validate(self.json, json.loads((REPO / "docs/report.schema.json").read_text()))
        self.findings = self.json["findings"]
        self.recovered = self.json["recovered"]
        self.resets = self.json["resets"]
        self.kinds = [finding["kind"] for finding in self.findings]
        assert text.returncode == (1 if self.findings else 0)
        listed = re.search(r"^Clean: (.*(\n  .*)*)", self.text, re.MULTILINE)
        for kind in re.findall(r"[\w-]+", listed[1] if listed else ""):
            assert kind not in self.not_clean, f"the text calls {kind} clean"

    def only(self, kind):
        """The report's one finding, which must be of this kind."""
        assert self.kinds == [kind]
        return self.findings[0]

    def finding(self, kind):
        """The one finding of this kind, whatever else was found."""
        assert self.kinds.count(kind) == 1
        return self.findings[self.kinds.index(kind)]

    def check(self, kind):
        """Returns "found", "clean" or "not_checked"."""
        return self._check(kind)["status"]

    def reason(self, kind):
        return self._check(kind)["reason"]

    def seen_under(self, kind):
        """The kinds of the findings that have this kind as a consequence."""
        return self._check(kind).get("seen_under", [])

    @property
    def not_clean(self):
        """The kinds that were found, were a consequence, or were not checked."""
        return {check["kind"] for check in self.json["checks"]
                if check["status"] != "clean" or check.get("seen_under")}

    @property
    def prose(self):
        """The text without its line breaks."""
        return " ".join(self.text.split())

    @property
    def active(self):
        return self._trace["active"]

    @property
    def consumers(self):
        return {consumer["name"] for consumer in self.active["consumers"]}

    @property
    def losses(self):
        return self._trace["losses"]

    def dump(self, *options):
        """The events, as `dump --json` gives them."""
        return [json.loads(line) for line in self.dump_text("--json", *options).splitlines()]

    def dump_text(self, *options):
        done = rdmatrace("dump", *self.paths, *options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    @property
    def _trace(self):
        (trace,) = self.json["traces"]
        return trace

    def _check(self, kind):
        return {check["kind"]: check for check in self.json["checks"]}[kind]


def assert_phases_add_up(timings):
    """A preemption between two steps belongs to no phase, and an emulated CPU makes it long.

    So the 95% is held to the letter only on the samples, by the unit tests.
    """
    assert timings
    for timing in timings:
        assert abs(sum(timing["phases"].values()) - timing["seconds"]) < 1e-4
    preemption = 0.25
    unassigned = sum(timing["phases"]["unassigned"] for timing in timings)
    assert unassigned <= 0.05 * sum(timing["seconds"] for timing in timings) + preemption
