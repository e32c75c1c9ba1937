# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The programs that a guest finds on its PATH besides Debian's."""

from pathlib import Path

from .host import REPO, VM


def for_guest(arch: str) -> list[Path]:
    programs = [VM / "inside/lab"]
    tracer = REPO / "build" / arch / "rdmatrace"
    return programs + [tracer] if tracer.exists() else programs
