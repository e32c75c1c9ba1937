# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The initramfs: busybox, the boot modules and inside/init."""

import stat
from pathlib import Path

from . import cache, modules, userland
from .host import VM
from .kernels import Kernel


def get(kernel: Kernel) -> Path:
    busybox = userland.get(kernel.arch) / "busybox"
    init = VM / "inside/init"

    def make(into: Path) -> None:
        files = {"busybox": busybox.read_bytes(), "init": init.read_bytes()}
        for n, file in enumerate(modules.closure(kernel.modules,
                                                 modules.BOOT)):
            # Unpacking here is far quicker than under emulation.
            files[f"{n:02}-{file.name.split('.')[0]}.ko"] = modules.read(file)
        files["TRAILER!!!"] = b""
        (into / "initramfs").write_bytes(b"".join(
            _cpio_member(name, data) for name, data in files.items()))

    recipe = (kernel.folder, busybox, modules.BOOT, cache.digest([init]))
    return cache.entry(f"initramfs-{kernel.name}", recipe, make) / "initramfs"


def _cpio_member(name: str, data: bytes) -> bytes:
    """An executable file of root's, in the "newc" format."""
    fields = (0, stat.S_IFREG | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0,
              len(name) + 1, 0)
    header = "070701" + "".join(f"{field:08x}" for field in fields)
    return b"".join(part + bytes(-len(part) % 4)
                    for part in (f"{header}{name}\0".encode(), data))
