# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Prints the table of docs/reference/blktests.md from the folders that scripts/blktests leaves.

Exits 1 if a test's verdict under the recorder differs from its untraced one.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]


def folders(top: Path, driver: str, mode: str) -> list[Path]:
    """Oldest first, so that a test that was run again counts with its last run."""
    return sorted(top.glob(f"*-{driver}-{mode}*/out"), key=lambda path: path.stat().st_mtime)


def verdicts(outs: list[Path]) -> dict[str, str]:
    found = {}
    for out in outs:
        for result in out.glob("blktests/*/*/[0-9][0-9][0-9]"):
            values = dict(line.split("\t", 1) for line in result.read_text().splitlines())
            found[f"{result.parent.name}/{result.name}"] = values["status"]
    return found


def outcomes(outs: list[Path]) -> dict[str, tuple[str, str]]:
    """The kinds of each test's findings, and of what it recovered from."""
    found = {}
    for out in outs:
        report = subprocess.run([REPO / "build/amd64/rdmatrace", "analyze", "--json",
                                 out / "trace.bin"], stdout=subprocess.PIPE, check=False)
        for row in json.loads(report.stdout)["tests"]:
            found[row["test"]] = (kinds(row["findings"]), kinds(row["recovered"]))
    return found


def kinds(counts: dict[str, int]) -> str:
    return ", ".join(f"`{kind}`" for kind in counts)


def names(tests: list[str]) -> str:
    return re.sub(r", \w+/", ", ", ", ".join(tests))


def main(top: Path) -> int:
    drivers: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    differences = 0
    for driver in ("rxe", "siw"):
        traced = folders(top, driver, "traced")
        without, under = verdicts(folders(top, driver, "plain")), verdicts(traced)
        found = outcomes(traced)
        for test in without.keys() | under.keys():
            verdict = under.get(test, "missing")
            if verdict != without.get(test):
                verdict = f"**{verdict}, but {without.get(test, 'missing')} untraced**"
                differences += 1
            drivers[test, (verdict, *found.get(test, ("", "")))].append(driver)

    rows: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (test, outcome), same in sorted(drivers.items()):
        rows[(test.partition("/")[0], ", ".join(same), *outcome)].append(test)
    print("| test | driver | verdict | findings | recovered |\n|---|---|---|---|---|")
    for (_, *cells), tests in rows.items():
        print(f"| {' | '.join([names(tests), *cells])} |")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
