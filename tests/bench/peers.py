# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The guest in which instructions are counted, with the peers and the mapping loop in it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import FOLDER
from rig import Guest, Machine, apt, cache, kernels
from rig.host import pipeline, run

LOOP = Path(__file__).parent / "map_loop"
# What the tests' disks do without. bpftrace brings LLVM along.
MISSING_PEER = {"amd64": "bpftrace", "arm64": "trace-cmd"}


def _peer(arch: str) -> Path:
    name = MISSING_PEER[arch]

    def make(into: Path) -> None:
        root = into / "root"
        root.mkdir()
        with apt.Archive(arch).download([name], dependencies=True) as debs:
            for deb in debs:
                apt.unpack(deb, root, "--exclude=./usr/share")
        pipeline('cd "$1" && tar -cf ../peer.tar "usr/bin/$2" {usr/,}lib/*-gnu/*.so*', root, name)
        shutil.rmtree(root)

    return cache.entry(f"peer-{arch}", name, make) / "peer.tar"


def _loop_module(kernel: kernels.Kernel) -> Path:
    sources = sorted(LOOP.iterdir())

    def make(into: Path) -> None:
        for source in sources:
            shutil.copy(source, into)
        if kernel.headers:
            run("make", "-C", kernel.headers, f"M={into}", "modules")
            return
        (into / "headers").mkdir()
        headers = kernels.fetch_headers(kernels.RECIPES[kernel.name], kernel.release,
                                        into / "headers")
        run("make", "-C", headers, f"M={into}", "CROSS_COMPILE=aarch64-linux-gnu-", "modules")
        shutil.rmtree(into / "headers")

    return cache.entry("map-loop", (kernel.folder, cache.digest(sources)), make) / "map_loop.ko"


@contextmanager
def counting_guest(name: str, adapter: str = "") -> Iterator[Guest]:
    """One CPU on which a nanosecond is one instruction, with an nvme disk."""
    kernel = kernels.get(name)
    files = [_peer(kernel.arch), _loop_module(kernel), Path(__file__).parent / "inside"]
    machine = Machine(name, cpus=1, icount=True, memory_mib=3072, adapter=adapter)
    with Guest.boot(machine, FOLDER / f"guest-{kernel.arch}{adapter}") as guest:
        for file in files:
            shutil.copy(file, guest.out)
        guest.run("tar -xf peer.tar -C / --skip-old-files --keep-directory-symlink && "
                  "rm peer.tar && install inside /usr/local/bin/bench && "
                  "mkdir /tmp/bench && mount -t tmpfs none /tmp/bench && "
                  "lab up && lab connect -k 600 && insmod map_loop.ko", 900)
        yield guest
