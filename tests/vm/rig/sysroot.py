# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Prints the path of the libraries that rdmatrace is linked with for an architecture."""

import sys
from functools import partial
from pathlib import Path

from . import apt, cache
from .host import RigError

# libc and libstdc++ come with the cross compiler. fmt's CMake package
# insists on its shared library, though only the headers are used.
PACKAGES = """
    libarchive-dev libbpf-dev libbz2-dev libcli11-dev libdw-dev libelf-dev libetpan-dev libfmt-dev
    libfmt9 libgumbo-dev liblzma-dev libncurses-dev libprotozero-dev libutfcpp-dev libzstd-dev
    nettle-dev nlohmann-json3-dev zlib1g-dev
""".split()


def _make(arch: str, into: Path) -> None:
    with apt.Archive(arch).download(PACKAGES) as debs:
        for deb in debs:
            apt.unpack(deb, into)
    # Links to libraries that are not here, or are the host's.
    for link in into.rglob("*.so"):
        if link.name != "libfmt.so":
            link.unlink()


if __name__ == "__main__":
    try:
        print(cache.entry(f"sysroot-{sys.argv[1]}", PACKAGES, partial(_make, sys.argv[1])))
    except RigError as error:
        sys.exit(str(error))
