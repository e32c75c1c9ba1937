# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Holds the number of guests on this machine to two."""

import fcntl
import time
from pathlib import Path
from typing import IO

from . import cache
from .host import say

SLOTS = 2


def try_lock(path: Path) -> IO[str] | None:
    file = open(path, "a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def take(count: int) -> list[IO[str]]:
    """Waits for `count` slots; each is held until its file is closed."""
    held: dict[int, IO[str]] = {}
    waiting = False
    # One taker at a time, or two pairs could each hold half of what they need.
    with cache.locked("slot-queue"):
        while True:
            for n in set(range(SLOTS)) - set(held):
                if slot := try_lock(cache.root() / "locks" / f"slot-{n}"):
                    held[n] = slot
                if len(held) == count:
                    return list(held.values())
            if not waiting:
                say("waiting for another guest to end")
                waiting = True
            time.sleep(0.2)
