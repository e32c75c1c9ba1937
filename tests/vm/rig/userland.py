# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The guests' root disk: Debian 12 packages, unpacked but not configured."""

import gzip
import shutil
import sys
from pathlib import Path

from . import apt, cache
from .host import run

COMMON = """
    bash busybox-static coreutils dash diffutils dmsetup findutils fio gawk
    grep ibverbs-providers ibverbs-utils iproute2 kmod libc-bin mount nvme-cli
    procps rdma-core rdmacm-utils sed util-linux
""".split()
BLKTESTS = """
    bc bsdextrautils e2fsprogs gzip multipath-tools ncurses-base ncurses-bin
    psmisc sg3-utils sysvinit-utils udev xfsprogs
""".split()
PACKAGES = {
    "amd64": COMMON + BLKTESTS + """
        bpftool ksmbd-tools netbase nfs-kernel-server open-iscsi perftest
        python3-pyverbs strace trace-cmd""".split(),
    "arm64": COMMON,
    "ppc64el": COMMON,
}

# What the packages' maintainer scripts would have made.
FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/bash\n"
                  "user:x:1000:1000::/tmp:/bin/bash\n",
    "etc/group": "root:x:0:\ndisk:x:6:\nuser:x:1000:\n",
    "etc/hosts": "127.0.0.1 localhost guest\n",
    "etc/nvme/hostid": "0d1e5a3c-7b1f-4c58-9d52-6a0c3f1e8b21\n",
    "etc/nvme/hostnqn": "nqn.2014-08.org.nvmexpress:uuid:"
                        "0d1e5a3c-7b1f-4c58-9d52-6a0c3f1e8b21\n",
}
LINKS = {"usr/bin/awk": "gawk", "etc/mtab": "/proc/self/mounts",
         "var/run": "/run"}
FOLDERS = "boot dev etc/nvme out proc rig root run sys tmp usr/lib/modules var"


def get(arch: str) -> Path:
    """A folder with root.img and the static busybox for the initramfs."""
    return cache.entry(f"userland-{arch}", (PACKAGES[arch], FILES, LINKS),
                       lambda into: _make(arch, into))


def _make(arch: str, into: Path) -> None:
    root = into / "root"
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    with apt.Archive(arch).download(PACKAGES[arch], dependencies=True) as debs:
        for deb in debs:
            apt.unpack(deb, root, "--exclude=./usr/share/locale",
                       "--exclude=./usr/share/man", "--exclude=./var/run")
    _configure(root)
    if "python3-pyverbs" in PACKAGES[arch]:
        _prepare_python(root)
    shutil.rmtree(root / "usr/share/doc")
    shutil.copy(root / "bin/busybox", into)
    run("mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-b", "4096",
        "-d", root, into / "root.img", "2G")
    shutil.rmtree(root)


def _configure(root: Path) -> None:
    for name in FOLDERS.split():
        (root / name).mkdir(parents=True, exist_ok=True)
    for name, text in FILES.items():
        (root / name).write_text(text)
    for name, target in LINKS.items():
        (root / name).symlink_to(target)
    # These would rename devices and load modules behind a scenario's back.
    for rule in root.glob("usr/lib/udev/rules.d/*rdma*"):
        rule.unlink()


def _prepare_python(root: Path) -> None:
    tests = root / "opt/rdma-core/tests"
    shutil.copytree(root / "usr/share/doc/rdma-core/tests", tests)
    for packed in tests.glob("*.gz"):
        packed.with_suffix("").write_bytes(
            gzip.decompress(packed.read_bytes()))
        packed.unlink()
    # Compiling on first import takes an emulated guest many seconds.
    run(sys.executable, "-m", "compileall", "-q", "-s", root, "-p", "/",
        root / "usr/lib/python3.11", tests)
