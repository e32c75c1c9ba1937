# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Folders that are made once from a recipe and shared between runs."""

import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .host import say


def root() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = Path(os.environ.get("RDMATRACE_CACHE") or base / "rdmatrace")
    (path / "locks").mkdir(parents=True, exist_ok=True)
    return path.resolve()


@contextmanager
def locked(name: str) -> Iterator[None]:
    with open(root() / "locks" / name, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def digest(files: Iterable[str | Path]) -> str:
    """Stands for the files' contents in a recipe."""
    contents = b"\0".join(Path(file).read_bytes() for file in files)
    return hashlib.sha256(contents).hexdigest()


def entry(name: str, recipe: object, make: Callable[[Path], None]) -> Path:
    """Returns the folder for `recipe`, which `make` fills the first time."""
    key = hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]
    path = root() / f"{name}-{key}"
    with locked(path.name):
        if not path.is_dir():
            started = time.monotonic()
            partial = root() / f"{path.name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            say(f"making {name}")
            make(partial)
            partial.rename(path)
            say(f"made {name} in {time.monotonic() - started:.0f} s")
    return path
