# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Running programs on the host."""

import os
import subprocess
import sys
from pathlib import Path

VM = Path(__file__).resolve().parents[1]
REPO = VM.parents[1]


class RigError(Exception):
    """The rig could not do what was asked; the text says why."""


def say(message: str) -> None:
    print(f"rig: {message}", file=sys.stderr, flush=True)


def run(*argv: str | Path, cwd: Path | None = None) -> str:
    """Returns a program's stdout, or raises with all that it printed."""
    words = [str(word) for word in argv]
    # An ordinary user's PATH lacks depmod and mke2fs.
    path = f"/usr/bin:/usr/sbin:/bin:/sbin:{os.environ.get('PATH', '')}"
    try:
        done = subprocess.run(
            words, cwd=cwd, env={**os.environ, "PATH": path, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL, capture_output=True, text=True,
            errors="replace")
    except FileNotFoundError:
        raise RigError(f"{words[0]} is missing: run "
                       "scripts/install-packages guest") from None
    if done.returncode != 0:
        raise RigError(f"{' '.join(words)} exited with {done.returncode}\n"
                       f"{done.stdout}{done.stderr}")
    return done.stdout


def pipeline(script: str, *args: str | Path) -> None:
    """Runs a bash pipeline whose arguments are $1, $2 and so on."""
    run("bash", "-o", "pipefail", "-c", script, "pipeline", *args)
