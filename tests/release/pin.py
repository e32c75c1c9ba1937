# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Pins a release: RDMATRACE=ITS_PROGRAM python3 pin.py NAME ITS_CHECKOUT. See README.md."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from release import HERE, REPO, Key, declared_keys, facts_of, flags_of, keys_of_runs, output, report

TRACES = "traces/samples/"
RECORDINGS = "tests/export/recordings/"
PAIRS = [f"{TRACES}connect-failed.linked-host.bin+{TRACES}mr-pool-failure.linked-target.bin",
         f"{RECORDINGS}host.bin+{RECORDINGS}target.bin",
         "logs/samples/panic.bin+logs/samples/panic.console"]


def write(path: Path, rows: Iterable[Iterable[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


def by_parent(keys: set[Key]) -> Iterable[tuple[str, str]]:
    """One row for each object, with its members as KEY:TYPE."""
    members = defaultdict(list)
    for path, kind in sorted(keys):
        if "." in path:
            parent, _, key = path.rpartition(".")
            members[parent].append(f"{key}:{kind}")
    return [(parent, " ".join(row)) for parent, row in members.items()]


def baseline_of(files: str) -> str:
    """The release's report, less all that the release did not read of a baseline."""
    whole = report("analyze", *files.split("+"))
    findings = [{key: finding[key] for key in ("kind", "signature", "runs")}
                for finding in whole["findings"]]
    return json.dumps({"version": whole["version"], "findings": findings, "known": whole["known"]})


def main(folder: Path, checkout: Path) -> None:
    samples = sorted(str(path.relative_to(REPO)) for top in ("traces", "logs")
                     for path in (REPO / top / "samples").iterdir() if path.suffix != ".md")
    inputs = samples + PAIRS
    commands = re.findall(r"(?m)^  (\w+)", output("--help").partition("Subcommands:")[2])
    write(folder / "flags.tsv", ((command, *flag) for command in commands
                                 for flag in flags_of(command)))
    healthy = f"{TRACES}healthy-nvme.bin"
    write(folder / "kinds.tsv", ([check["kind"]] for check in report("analyze", healthy)["checks"]))
    write(folder / "schemas.tsv", by_parent(declared_keys(checkout)))
    write(folder / "facts.tsv", ((files, *row) for files in inputs
                                 for row in by_parent(facts_of(files))))
    write(folder / "signatures.tsv", (
        (files, finding["kind"], json.dumps(finding["signature"]))
        for files in inputs for finding in report("analyze", *files.split("+"))["findings"]))
    write(folder / "baselines.tsv", ((files, baseline_of(files)) for files in inputs
                                     if report("analyze", *files.split("+"))["findings"]))

    # A run is kept only if it shows a key that the earlier ones do not.
    traces = [name for name in samples if name.endswith(".bin")]
    runs = [["analyze", *files.split("+")] for files in inputs]
    runs += [["compare", *pair] for name in traces for pair in ((healthy, name), (name, name))]
    runs += [["compare", f"{RECORDINGS}healthy-nvme-6.1.bin", healthy],
             ["compare", f"{TRACES}mr-pool-failure.host.bin", healthy]]
    runs += [["dump", *files.split("+")] for files in traces + PAIRS]
    keys: set[Key] = set()
    kept = []
    for words in runs:
        if new := keys_of_runs([words]) - keys:
            keys |= new
            kept.append(words)
    write(folder / "runs.tsv", kept)
    write(folder / "keys.tsv", by_parent(keys))


if __name__ == "__main__":
    main(HERE / sys.argv[1], Path(sys.argv[2]))
