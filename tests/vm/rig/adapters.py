# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What a guest with a modelled adapter needs: the model, its headers, and a QEMU to plug it in."""

import sys
from pathlib import Path

from . import apt, cache
from .host import VM, RigError
from .kernels import RECIPES, Kernel

# Each model's driver, as scenarios and `lab` call it.
DRIVERS = {"connectx": "mlx5"}

# Debian 12's QEMU has no vfio-user client.
QEMU_ARCHIVE = apt.Archive("amd64", ("forky",))
QEMU_PACKAGES = ("qemu-system-x86", "seabios")


def launcher(name: str, kernel: Kernel, memory_mib: int) -> list[str]:
    """Stands for QEMU's name in a command line. The model starts QEMU, and ends with it."""
    if name not in DRIVERS:
        raise RigError(f"no adapter named {name}: there is {', '.join(DRIVERS)}")
    if kernel.arch != "amd64":
        raise RigError(f"only amd64 guests can have an adapter, and {kernel.name} is {kernel.arch}")
    return ["env", f"PYTHONPATH={VM}", sys.executable, "-m", "adapter", str(headers()),
            *_emulator(),
            # The model reaches the guest's memory by mapping it.
            "-object", f"memory-backend-memfd,id=ram,size={memory_mib}M,share=on",
            "-machine", "memory-backend=ram"]


def _emulator() -> list[str]:
    """Runs the newer QEMU with its own libraries."""
    def make(into: Path) -> None:
        with QEMU_ARCHIVE.download(QEMU_PACKAGES, dependencies=True) as debs:
            for deb in debs:
                apt.unpack(deb, into, "--exclude=./usr/share/doc", "--exclude=./usr/share/locale",
                           "--exclude=./usr/share/man")

    usr = cache.entry("qemu-vfio-user", (QEMU_ARCHIVE, QEMU_PACKAGES), make) / "usr"
    libraries = usr / "lib/x86_64-linux-gnu"
    return ["env", f"QEMU_MODULE_DIR={libraries}/qemu", f"{libraries}/ld-linux-x86-64.so.2",
            "--library-path", str(libraries), f"{usr}/bin/qemu-system-x86_64",
            "-L", f"{usr}/share/qemu", "-L", f"{usr}/share/seabios"]


def headers() -> Path:
    """The kernel's include/linux/mlx5.

    They describe the firmware's interface, which is the same whatever kernel drives the card.
    """
    recipe = RECIPES["6.12"]

    def make(into: Path) -> None:
        package = recipe.archive.newest(r"linux-headers-6\.12\.\d+\+deb12-common")
        if not package:
            raise RigError("the archive has no headers of Linux 6.12: update rig/adapters.py")
        with recipe.archive.download([package]) as debs:
            apt.unpack(debs[0], into, "--strip-components=7", "--wildcards",
                       "*/include/linux/mlx5/*.h")

    return cache.entry("mlx5-headers", recipe, make)
