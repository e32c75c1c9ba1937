# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Measures the figures of docs/reference/performance.md. Run it through scripts/bench."""

import argparse
import sys
from collections.abc import Callable

import counted
import levels
import offline
from common import FOLDER
from day import day
from peers import counting_guest
from rig import Guest, RigError

# By kernel and adapter, in the order in which they run.
BY_GUEST = {
    ("6.12", ""): {part.__name__: part for part in (
        counted.mapping, levels.read, counted.files, counted.steady, counted.soak, counted.arming,
        levels.polling)},
    ("6.12", "connectx"): {"read_mlx5": levels.read, "polling_mlx5": levels.polling},
    ("arm64-fixed", ""): {"large_pages": counted.large_pages},
}
IN_GUEST = [name for parts in BY_GUEST.values() for name in parts]
ON_HOST = {part.__name__: part for part in (offline.analyze, offline.scale, offline.dump)}


def run_part(title: str, part: Callable[..., None], *arguments: Guest) -> bool:
    print(title, flush=True)
    try:
        part(*arguments)
    except RigError as error:
        print(f"bench: {error}", file=sys.stderr, flush=True)
        return False
    return True


def main() -> int:
    names = [*IN_GUEST, "day", *ON_HOST]
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(names))
    parts = parser.parse_args().parts or [name for name in names if name != "analyze"]
    if unknown := set(parts) - set(names):
        parser.error(f"no part is named {unknown.pop()}; there are {', '.join(names)}")
    FOLDER.mkdir(parents=True, exist_ok=True)
    done = []
    for machine, own in BY_GUEST.items():
        if counting := [part for part in own if part in parts]:
            with counting_guest(*machine) as guest:
                done += [run_part(f"{part} (instructions of an emulated CPU)", own[part], guest)
                         for part in counting]
    if "day" in parts:
        done.append(run_part("day", day))
    done += [run_part(f"{part} (CPU time of this machine)", ON_HOST[part])
             for part in parts if part in ON_HOST]
    return 0 if all(done) else 2


if __name__ == "__main__":
    sys.exit(main())
