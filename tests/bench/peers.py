# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The guest in which instructions are counted, with bpftrace and the mapping loop in it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import FOLDER
from rig import Guest, Machine, apt, cache, kernels
from rig.host import pipeline, run

LOOP = Path(__file__).parent / "map_loop"


def _bpftrace() -> Path:
    """The tests' disk does without it, since it brings LLVM along."""
    def make(into: Path) -> None:
        root = into / "root"
        root.mkdir()
        with apt.Archive("amd64").download(["bpftrace"], dependencies=True) as debs:
            for deb in debs:
                apt.unpack(deb, root, "--exclude=./usr/share")
        pipeline('cd "$1" && tar -cf ../bpftrace.tar usr/bin/bpftrace {usr/,}lib/*-gnu/*.so*', root)
        shutil.rmtree(root)

    return cache.entry("bpftrace-amd64", "bpftrace", make) / "bpftrace.tar"


def _loop_module() -> Path:
    kernel = kernels.get(Machine.kernel)
    sources = sorted(LOOP.iterdir())

    def make(into: Path) -> None:
        for source in sources:
            shutil.copy(source, into)
        run("make", "-C", str(kernel.headers), f"M={into}", "modules")

    return cache.entry("map-loop", (kernel.folder, cache.digest(sources)), make) / "map_loop.ko"


@contextmanager
def counting_guest() -> Iterator[Guest]:
    """One CPU on which a nanosecond is one instruction, with an nvme disk over rxe."""
    files = [_bpftrace(), _loop_module(), Path(__file__).parent / "inside"]
    with Guest.boot(Machine(cpus=1, icount=True, memory_mib=3072), FOLDER / "guest") as guest:
        for file in files:
            shutil.copy(file, guest.out)
        guest.run("tar -xf bpftrace.tar -C / --skip-old-files --keep-directory-symlink && "
                  "rm bpftrace.tar && install inside /usr/local/bin/bench && "
                  "mkdir /tmp/bench && mount -t tmpfs none /tmp/bench && "
                  "lab up && lab connect && insmod map_loop.ko", 900)
        yield guest
