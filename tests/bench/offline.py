# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The speed and memory of `analyze` and `dump` on this machine."""

import os
import shutil
import subprocess
from pathlib import Path

from common import FOLDER, PROGRAM, at_least, at_most, show
from rig import Guest, Machine, RigError

# Each ends with the objects that it began with, so that it can be repeated.
WORKLOADS = {
    "io": "--io -- bash -c 'lab connect && lab fio --size=16M && lab disconnect'",
    "resets": "-- bash -c 'lab connect && lab reset 5 && lab disconnect'",
}


def recordings() -> list[Path]:
    """They are made once, and kept in build/bench."""
    paths = [FOLDER / f"{name}.bin" for name in WORKLOADS]
    if not all(path.exists() for path in paths):
        with Guest.boot(Machine(), FOLDER / "guest") as guest:
            guest.run("lab up && modprobe nvme_rdma")
            for path in paths:
                guest.run(f"rdmatrace record -o {path.name} {WORKLOADS[path.stem]}", 900)
                shutil.copy(guest.out / path.name, path)
    return paths


def repeat(recording: Path, events: int) -> tuple[Path, int]:
    longer = FOLDER / f"{recording.stem}-{events // 10**6}M.bin"
    with open(recording, "rb") as source, open(longer, "wb") as sink:
        done = subprocess.run(["repeat_trace", str(events)],
                              stdin=source, stdout=sink, stderr=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise RigError(done.stderr)
    return longer, int(done.stderr)


def measure(*arguments: str | Path) -> tuple[float, float]:
    """The CPU seconds and peak MiB of a command that writes to a pipe."""
    with subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.PIPE) as process:
        subprocess.run(["cat"], stdin=process.stdout, stdout=subprocess.DEVNULL, check=True)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise RigError(f"rdmatrace {arguments[0]} exited with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def _analyze(*sizes: int) -> None:
    for recording in recordings():
        rates = []
        for millions in sizes:
            longer, events = repeat(recording, millions * 10**6)
            seconds, mib = measure("analyze", longer)
            rates.append(events / seconds / 1e6)
            name = f"{recording.stem}, {millions} million events"
            at_least(f"{name}: million a second", rates[-1], 5)
            at_most(f"{name}: MiB", mib, 200, ".0f")
            if millions > 10:
                longer.unlink()
                show(f"{recording.stem}: time for each event, long to short",
                     f"{rates[0] / rates[-1]:.2f}")


def analyze() -> None:
    _analyze(10)


def scale() -> None:
    _analyze(10, 100)


def dump() -> None:
    for recording in recordings():
        longer, events = repeat(recording, 10**7)
        for command in ("dump", "dump --json"):
            seconds, _ = measure(*command.split(), longer)
            show(f"{command} of {recording.stem}: million a second",
                 f"{events / seconds / 1e6:.1f}")
