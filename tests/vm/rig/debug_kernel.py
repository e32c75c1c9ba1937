# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Builds a small kernel with KASAN, lockdep and kmemleak, from Debian's source package."""

import os
from pathlib import Path

from . import apt, cache
from .host import VM, RigError, run

CONFIG = VM / "rig/debug.config"


def tree() -> Path:
    """The built tree. It keeps its debug information."""
    wanted = [line for line in CONFIG.read_text().splitlines() if line.startswith("CONFIG_")]

    def make(into: Path) -> None:
        apt.unpack_kernel_source("6.12", into)
        run("make", "-C", into, f"KCONFIG_ALLCONFIG={CONFIG}", "allnoconfig")
        if lost := set(wanted) - set((into / ".config").read_text().splitlines()):
            raise RigError(f"{CONFIG} lacks what these depend on: {', '.join(sorted(lost))}")
        # The folder's name would end up in kept recordings.
        run("make", "-C", into, f"-j{os.cpu_count()}", "KBUILD_BUILD_USER=rig",
            "KBUILD_BUILD_HOST=rig", f"KCFLAGS=-fdebug-prefix-map={into}=.", "bzImage", "modules")

    return cache.entry("tree-debug", wanted, make)
