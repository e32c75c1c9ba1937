# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Builds the modules that Debian lacks: siw and the fault module."""

import os
import shutil
from pathlib import Path

from . import apt, cache
from .host import VM, run
from .kernels import Kernel

ADDED = "kernel/added"


def module_tree(kernel: Kernel) -> Path:
    """The guest's /lib/modules: the kernel's own, and those built here."""
    extra = []
    if kernel.series:
        extra.append(siw(kernel))
    if kernel.headers:
        extra.append(fault_module(kernel))

    def make(into: Path) -> None:
        tree = into / "lib/modules" / kernel.release
        shutil.copytree(kernel.modules, tree, copy_function=os.link)
        # blktests looks for a module only below "kernel".
        (tree / ADDED).mkdir()
        for file in extra:
            os.link(file, tree / ADDED / file.name)
        shutil.copy(kernel.folder / "config", tree)
        run("depmod", "-b", into, kernel.release)

    return cache.entry(f"modules-{kernel.name}", (kernel.folder, extra, ADDED),
                       make) / "lib/modules"


def _build(kernel: Kernel, folder: Path, *settings: str) -> None:
    # Warnings name their source file, and end up in kept recordings.
    flags = f"-fmacro-prefix-map={cache.root()}/= -fmacro-prefix-map={folder}/="
    run("make", "-C", str(kernel.headers), f"-j{os.cpu_count()}",
        f"M={folder}", f"KCFLAGS={flags}", *settings, "modules")
    for module in folder.glob("*.ko"):
        shutil.copy(module, f"{module}.debug")
        run("strip", "--strip-debug", module)


def siw(kernel: Kernel) -> Path:
    def make(into: Path) -> None:
        apt.unpack_kernel_source(str(kernel.series), into, "drivers/infiniband/sw/siw")
        _build(kernel, into, "CONFIG_RDMA_SIW=m")

    return cache.entry(f"siw-{kernel.name}", kernel.folder, make) / "siw.ko"


def fault_module(kernel: Kernel) -> Path:
    """Its debug information is beside it, in rdma_fault.ko.debug."""
    sources = sorted((VM / "fault").glob("[!.]*"))

    def make(into: Path) -> None:
        for source in sources:
            shutil.copy(source, into)
        _build(kernel, into)

    recipe = (kernel.folder, cache.digest(sources))
    return cache.entry(f"fault-{kernel.name}", recipe, make) / "rdma_fault.ko"
