# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Builds the modules that Debian lacks: siw and the fault module."""

import os
import shutil
from pathlib import Path

from . import apt, cache
from .host import VM, pipeline, run
from .kernels import Kernel


def module_tree(kernel: Kernel) -> Path:
    """The guest's /lib/modules: the kernel's own, and those built here."""
    extra = []
    if kernel.series:
        extra.append(_siw(kernel))
    if kernel.headers:
        extra.append(_fault(kernel))

    def make(into: Path) -> None:
        tree = into / "lib/modules" / kernel.release
        shutil.copytree(kernel.modules, tree, copy_function=os.link)
        (tree / "updates").mkdir(exist_ok=True)
        for file in extra:
            os.link(file, tree / "updates" / file.name)
        shutil.copy(kernel.folder / "config", tree)
        run("depmod", "-b", into, kernel.release)

    return cache.entry(f"modules-{kernel.name}", (kernel.folder, extra),
                       make) / "lib/modules"


def _build(kernel: Kernel, folder: Path, *settings: str) -> None:
    # Warnings name their source file, and end up in kept recordings.
    flags = f"-fmacro-prefix-map={cache.root()}/= -fmacro-prefix-map={folder}/="
    run("make", "-C", str(kernel.headers), f"-j{os.cpu_count()}",
        f"M={folder}", f"KCFLAGS={flags}", *settings, "modules")
    for module in folder.glob("*.ko"):
        run("strip", "--strip-debug", module)


def _siw(kernel: Kernel) -> Path:
    def make(into: Path) -> None:
        package = f"linux-source-{kernel.series}"
        with apt.Archive(kernel.arch).download([package]) as debs:
            pipeline('dpkg-deb --fsys-tarfile "$1" | '
                     'tar -xO "./usr/src/$2.tar.xz" | xz -dc -T0 | '
                     'tar -x -C "$3" --strip-components=5 '
                     '"$2/drivers/infiniband/sw/siw"', debs[0], package, into)
        _build(kernel, into, "CONFIG_RDMA_SIW=m")

    return cache.entry(f"siw-{kernel.name}", kernel.folder, make) / "siw.ko"


def _fault(kernel: Kernel) -> Path:
    sources = sorted((VM / "fault").glob("[!.]*"))

    def make(into: Path) -> None:
        for source in sources:
            shutil.copy(source, into)
        _build(kernel, into)

    recipe = (kernel.folder, cache.digest(sources))
    return cache.entry(f"fault-{kernel.name}", recipe, make) / "rdma_fault.ko"
