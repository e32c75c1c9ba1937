# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Holds the arrows between the folders. Reads the project's file names, one a line, from stdin."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

Sources = dict[str, str]  # the text of each file, by its path

BPF_LISTS = ("bpf/events.h", "bpf/hooks.h")
ANALYSIS = ("base/", "rdma/", "traces/", "logs/", "analyzers/")
PLUG_IN = (*ANALYSIS, "bpf/", "loader/")
# What a folder may include besides itself. The longest match counts.
ARROWS = {
    "base/": (),
    "rdma/": ("base/",),
    "bpf/": (),
    "traces/": ("base/", "rdma/", *BPF_LISTS),
    "logs/": ("base/", "rdma/", "traces/"),
    "loader/": ("base/", "rdma/", "traces/", "bpf/"),
    "analyzers/": ANALYSIS,
    "analyzers/model/": ("base/", "rdma/", "traces/", "logs/"),
    "protocols/": PLUG_IN,
    "drivers/": PLUG_IN,
    "reports/": ANALYSIS,
    "cli/": (*PLUG_IN, "reports/", "protocols/", "drivers/"),
}
MAX_FILES_IN_FOLDER = 40
# How many files may know of one protocol or driver, outside the folders that are for them.
MAX_FILES_NAMING = {"nvme": 15, "rxe": 10, "srp": 5}
FREE_TO_NAME = ("protocols/", "drivers/", "bpf/", "tests/")

SUFFIXES = (".c", ".cpp", ".h", ".hpp", ".js")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"]+)', re.MULTILINE)


def includes_of(path: str, sources: Sources) -> Iterator[tuple[int, str]]:
    """Each with its line, and from the top of the repository if it is ours."""
    text = sources[path]
    for match in INCLUDE.finditer(text):
        beside = os.path.normpath(os.path.join(os.path.dirname(path), match[2]))
        target = beside if match[1] == '"' and beside in sources else os.path.normpath(match[2])
        # The kernel's and rdma-core's <rdma/...> are not ours.
        if match[1] == '"' or target in sources or not target.startswith(tuple(ARROWS)):
            yield text.count("\n", 0, match.start()) + 1, target


def home_of(path: str) -> str | None:
    """protocols/NAME/ or drivers/NAME/."""
    match = re.match(r"(protocols|drivers)/[^/]+/", path)
    return match[0] if match else None


def wrong_arrow(path: str, target: str) -> str | None:
    if path.startswith("tests/") or not target.startswith((*ARROWS, "tests/")):
        return None
    folder = max((folder for folder in ARROWS if path.startswith(folder)), key=len, default=None)
    if folder is None:
        return f"{os.path.dirname(path)}/ has no row in scripts/lib/includes.py"
    if home := home_of(path):
        # The files directly in protocols/ and drivers/ are common to all.
        if not home_of(target) and target.startswith(folder):
            return None
        allowed = (home, *ARROWS[folder])
    else:
        allowed = (folder, *ARROWS[folder])
    if target.startswith(allowed):
        return None
    return f"{allowed[0]} may include only {', '.join(dict.fromkeys(allowed))}"


def wrong_library(path: str, target: str) -> str | None:
    if target == "nlohmann/json.hpp" and path != "base/json.h":
        return "include base/json.h"
    if target == "base/json.h" and path.endswith((".h", ".hpp")):
        return "it is slow to compile; a header takes base/value.h or nlohmann/json_fwd.hpp"
    if target.startswith("CLI/") and not path.startswith("cli/flags/"):
        return "only cli/flags/ may use CLI11"
    return None


def complaints(sources: Sources) -> Iterator[str]:
    for path in sources:
        for line, target in includes_of(path, sources):
            if reason := wrong_library(path, target) or wrong_arrow(path, target):
                yield f"{path}:{line}: includes {target}: {reason}"
        # A precompiled header or a neighbour in the same unit hides this, until a file is added.
        if "fmt::" in sources[path] and "<fmt/" not in sources[path]:
            yield f"{path}: uses fmt, and does not include it"

    for folder, count in Counter(os.path.dirname(path) for path in sources).items():
        if count > MAX_FILES_IN_FOLDER:
            yield (f"{folder}/ has {count} source files, and may have {MAX_FILES_IN_FOLDER}: "
                   "split it by job")

    for name, most in MAX_FILES_NAMING.items():
        naming = [path for path, text in sources.items()
                  if not path.startswith(FREE_TO_NAME) and name in text.lower()]
        if len(naming) > most:
            yield (f"{len(naming)} files name {name}, and {most} may: move what is particular to "
                   "it into its own folder" + "".join(f"\n  {path}" for path in naming))


def main() -> int:
    paths = sorted(path for path in sys.stdin.read().splitlines() if path.endswith(SUFFIXES))
    found = list(complaints({path: Path(path).read_text(errors="replace") for path in paths}))
    if not paths:
        found.append("no source file was given; run scripts/lint includes in a git checkout")
    for complaint in found:
        print(complaint, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
