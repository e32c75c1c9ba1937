# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The program under test, and the recordings that it is run on."""

import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPO = HERE.parents[1]
PROGRAM = os.environ.get("RDMATRACE", REPO / "build/amd64/rdmatrace")
SAMPLES = sorted((REPO / "traces/samples").glob("*.bin"))
HOST = HERE / "recordings/host.bin"
TARGET = HERE / "recordings/target.bin"


def sample(name):
    return REPO / f"traces/samples/{name}.bin"


def run(*arguments, status=(0,), **options):
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run([PROGRAM, *map(str, arguments)], stderr=subprocess.PIPE, umask=0o022,
                          **options)
    assert done.returncode in status, done.stderr
    return done


def refusal(*arguments, **options):
    """What it says when it cannot do its job."""
    message = run(*arguments, status=(2,), **options).stderr.decode()
    assert "\n  Next: " in message
    return message


def analyze(*paths):
    return json.loads(run("analyze", "--json", *paths, status=(0, 1)).stdout)


def dump(*arguments):
    return [json.loads(line) for line in run("dump", "--json", *arguments).stdout.splitlines()]
