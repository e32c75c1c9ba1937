# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A guest's hardware, and the QEMU command line for it."""

import os
from dataclasses import dataclass
from pathlib import Path

from . import adapters, drivers, initramfs, userland
from .host import REPO, RigError
from .kernels import Kernel

BOARDS = {
    "amd64": ("qemu-system-x86_64 -M q35 -cpu max", "ttyS0"),
    "arm64": ("qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on",
              "ttyAMA0"),
    # The emulator has none of the Spectre workarounds that pseries asks for by default.
    "ppc64el": ("qemu-system-ppc64 -cpu power9 -M pseries,cap-cfpc=broken,cap-sbbc=broken,"
                "cap-ibs=broken,cap-ccf-assist=off", "hvc0"),
}
# A panic ends QEMU, which is how the rig learns of it at once.
KERNEL_ARGS = ("panic=-1 sysctl.kernel.panic_on_oops=1 loglevel=5 "
               "log_buf_len=4M mitigations=off cryptomgr.notests "
               # A probed module waits for a grace period for each probe when it is loaded.
               "rcupdate.rcu_expedited=1 "
               "no_timer_check net.ifnames=0")


@dataclass(frozen=True)
class Machine:
    """`kernel` is a name in kernels.RECIPES or the path of a built tree."""

    kernel: str = "6.12"
    cpus: int = 2
    memory_mib: int = 2048
    kernel_args: str = ""
    # The size of an empty /dev/vdb; 0 for none.
    disk_mib: int = 0
    # One instruction is one nanosecond of guest time.
    icount: bool = False
    # The size of an empty PCI nvme disk; 0 for none.
    nvme_mib: int = 0
    # A key of adapters.DRIVERS; empty for none.
    adapter: str = ""


@dataclass(frozen=True)
class Link:
    """One end of a cable between two guests."""

    socket: Path
    listens: bool


def command(machine: Machine, kernel: Kernel, folder: Path,
            link: Link | None) -> list[str]:
    board, console = BOARDS[kernel.arch]
    root = userland.get(kernel.arch) / "root.img"
    argv = board.split()
    if machine.adapter:
        if link:
            raise RigError("a guest with an adapter cannot be linked: its port loops back")
        argv[:1] = adapters.launcher(machine.adapter, kernel, machine.memory_mib)
    argv += [
        # Multi-threaded TCG can crash a guest that patches its own text,
        # which kprobes do all the time.
        "-accel", "tcg,thread=single",
        "-smp", str(machine.cpus), "-m", str(machine.memory_mib),
        "-nodefaults", "-display", "none", "-no-reboot",
        "-kernel", str(kernel.folder / "vmlinuz"),
        "-initrd", str(initramfs.get(kernel)),
        "-append", f"console={console} {KERNEL_ARGS} {machine.kernel_args}",
        "-serial", f"file:{folder}/console.log",
        "-drive", f"file={root},format=raw,if=virtio,snapshot=on",
        "-chardev", f"pipe,id=control,path={folder}/control",
        "-device", "virtio-serial-pci",
        "-device", "virtserialport,chardev=control"]
    argv += _share("rig", folder / "rig", writable=True)
    argv += _share("out", folder / "out", writable=True)
    argv += _share("modules", drivers.module_tree(kernel))
    argv += _share("src", REPO)
    if blktests := os.environ.get("BLKTESTS_DIR"):
        argv += _share("blktests", Path(blktests).resolve())
    if machine.disk_mib:
        with open(folder / "disk.img", "wb") as disk:
            disk.truncate(machine.disk_mib << 20)
        argv += ["-drive", f"file={disk.name},format=raw,if=virtio"]
    if machine.nvme_mib:
        with open(folder / "nvme.img", "wb") as disk:
            disk.truncate(machine.nvme_mib << 20)
        argv += ["-drive", f"file={disk.name},format=raw,if=none,id=nvme,cache=unsafe",
                 "-device", "nvme,serial=lab,drive=nvme"]
    if machine.icount:
        # An adapter's model takes real time to answer, which an idle guest must not skip.
        argv += ["-icount", f"shift=0,sleep={'on' if machine.adapter else 'off'}"]
    return argv + _network(link)


def _share(tag: str, path: Path, writable: bool = False) -> list[str]:
    options = "security_model=none,multidevs=remap"
    if not writable:
        options += ",readonly=on"
    return ["-virtfs", f"local,path={path},mount_tag={tag},{options}"]


def _network(link: Link | None) -> list[str]:
    if link is None:
        return ["-nic", "none"]
    server, mac = ("on", 1) if link.listens else ("off", 2)
    return ["-netdev", f"stream,id=link,server={server},addr.type=unix,"
                       f"addr.path={link.socket}",
            "-device", "virtio-net-pci,netdev=link,romfile=,"
                       f"mac=52:54:00:00:00:0{mac}"]
