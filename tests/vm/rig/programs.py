# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The programs that a guest finds on its PATH besides Debian's."""

from pathlib import Path

from . import cache
from .host import REPO, VM, run

COMPILERS = {"amd64": "x86_64-linux-gnu-gcc", "arm64": "aarch64-linux-gnu-gcc"}


def for_guest(arch: str) -> list[Path]:
    programs = [VM / "inside/lab", VM / "inside/rdma-core-tests",
                *(VM / "inside/lab.d").glob("*.sh")]
    if arch in COMPILERS:
        programs.append(_compile("overrun", arch, "-static"))
    if arch == "amd64":
        programs.append(_compile("verbs", arch, "-libverbs", "-lrdmacm"))
    tracer = REPO / "build" / arch / "rdmatrace"
    return programs + [tracer] if tracer.exists() else programs


def place(program: Path) -> str:
    """Where a program, or a part of one, goes below the guest's bin."""
    folder = program.parent
    return f"{folder.name}/{program.name}" if folder.suffix == ".d" else program.name


def _compile(name: str, arch: str, *link_options: str) -> Path:
    def make(into: Path) -> None:
        run(COMPILERS[arch], "-O1", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror",
            "-o", into / name, *(VM / name).glob("*.c"), *link_options)

    recipe = (link_options, cache.digest(sorted((VM / name).glob("*.[ch]"))))
    return cache.entry(f"{name}-{arch}", recipe, make) / name
