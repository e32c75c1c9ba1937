# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the parts of the benchmark share."""

import json
from pathlib import Path
from typing import Any

from rig import REPO, RigError
from rig.host import run

FOLDER = REPO / "build/bench"
PROGRAM = REPO / "build/amd64/rdmatrace"


def show(what: str, figure: str) -> None:
    print(f"  {what:<52} {figure}", flush=True)


def judge(what: str, figure: str, target: str, met: bool) -> None:
    show(what, f"{figure:<12} {'meets' if met else 'MISSES'} {target}")


def at_most(what: str, value: float, limit: float, form: str = ".2f") -> None:
    judge(what, f"{value:{form}}", f"at most {limit:{form}}", value <= limit)


def at_least(what: str, value: float, limit: float, form: str = ".1f") -> None:
    judge(what, f"{value:{form}}", f"at least {limit:{form}}", value >= limit)


def events_of(trace: Path, *kinds: str) -> list[dict[str, Any]]:
    """Picks with grep, since a trace may have millions."""
    lines = run("bash", "-o", "pipefail", "-c", '"$0" dump --json "$1" | grep -E "$2"',
                PROGRAM, trace, f'"type":"({"|".join(("end", *kinds))})"')
    events = [json.loads(line) for line in lines.splitlines()]
    if events[-1]["type"] != "end":
        raise RigError(f"{trace} is cut off")
    return [event for event in events if event["type"] in kinds]
