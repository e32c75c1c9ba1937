# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The JSON keys, signatures and baselines of e2a32ee."""

import json
from collections import defaultdict

import pytest
from release import HERE, REPO, declared_keys, facts_of, keys_of, keys_of_runs, report, table

PINS = HERE / "e2a32ee"
CORRECTED = {(files, kind) for files, kind, _why in table(PINS / "corrections.tsv")[1:]}


def grouped(rows):
    groups = defaultdict(list)
    for first, *rest in rows:
        groups[first].append(rest)
    return groups


FACTS = grouped(table(PINS / "facts.tsv"))
SIGNATURES = grouped(table(PINS / "signatures.tsv"))
BASELINES = dict(table(PINS / "baselines.tsv"))


def broken(rows, present):
    """The pinned keys that are gone, or have a type that they did not have."""
    pinned = grouped((f"{parent}.{member}".rsplit(":", 1)) for parent, members in rows
                     for member in members.split(" "))
    now = grouped(present)
    # A key that was null in every sample has shown no type.
    return [f"{path} was {sum(kinds, [])}, and is {sum(now[path], []) or 'gone'}"
            for path, kinds in pinned.items()
            if not now[path] or kinds != [["null"]] and any(k not in kinds for k in now[path])]


def test_only_a_lost_or_retyped_key_is_a_break():
    rows = [["a", "n:integer list:array list[]:string"]]
    assert not broken(rows, keys_of({"n": 1, "list": ["x"], "new": 1}, "a"))
    assert len(broken(rows, keys_of({"list": ["x"]}, "a"))) == 1
    assert len(broken(rows, keys_of({"n": 1.5, "list": ["x", {}]}, "a"))) == 2


def test_keys_of_analyze_compare_and_dump():
    assert broken(table(PINS / "keys.tsv"), keys_of_runs(table(PINS / "runs.tsv"))) == []


def test_keys_that_the_schemas_promise():
    assert broken(table(PINS / "schemas.tsv"), declared_keys(REPO)) == []


def test_keys_of_doctor(as_user):
    answer = json.loads(as_user("doctor", "--json").stdout)
    assert broken(table(PINS / "doctor.tsv"), set(keys_of(answer, "doctor"))) == []


@pytest.mark.parametrize("files", FACTS)
def test_facts(files):
    rows = [row for row in FACTS[files] if (files, row[0].split(".")[0]) not in CORRECTED]
    assert broken(rows, facts_of(files)) == []


@pytest.mark.parametrize("files", SIGNATURES)
def test_signatures(files):
    findings = report("analyze", *files.split("+"))["findings"]
    for kind, signature in SIGNATURES[files]:
        # A splat's has lost its offsets and numbers. The old one still matches, as below.
        if (files, kind) not in CORRECTED and kind != "kernel-oops":
            assert json.loads(signature) in [f["signature"] for f in findings if f["kind"] == kind]


@pytest.mark.parametrize("files", BASELINES)
def test_baseline_still_matches(files, tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_text(BASELINES[files])
    answer = report("analyze", "--baseline", str(baseline), *files.split("+"))
    assert answer["known"]
    assert [(finding["kind"], finding["signature"]) for finding in answer["findings"]
            if (files, finding["kind"]) not in CORRECTED] == []


def test_each_correction_is_one():
    for files, kind in CORRECTED:
        then = any(row[0].split(".")[0] == kind for row in FACTS.get(files, []))
        now = any(path.startswith(f"{kind}.") for path, _ in facts_of(files))
        assert then != now, f"{kind} in {files} is as it was"
