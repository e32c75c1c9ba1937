# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Which kernel modules a guest gets, and trees that modprobe can use."""

import lzma
import os
from collections.abc import Iterable
from pathlib import Path

from .host import run

# The initramfs loads these to reach the root disk and the host.
BOOT = ("virtio_pci virtio_blk virtio_console crc32c_generic ext4 "
        "9pnet_virtio 9p").split()

# Names that a kernel lacks, or has built in, are passed over.
WANTED = BOOT + """
    configfs virtio_net dummy veth sch_netem sch_tbf sch_prio cls_u32 crc32_generic libcrc32c
    rdma_rxe siw rdma_ucm ib_uverbs ib_umad ib_ipoib ib_iser ib_isert rpcrdma
    nvme nvme_rdma nvmet_rdma nvme_loop null_blk loop brd xfs
    dm_mod dm_delay dm_multipath dm_queue_length dm_service_time
    dm_round_robin ib_srp ib_srpt target_core_iblock target_core_file
    target_core_pscsi sd_mod sg scsi_debug scsi_dh_alua scsi_dh_emc
    scsi_dh_rdac crct10dif_generic crc64_rocksoft_generic
    nfs nfsv4 nfsd rds_rdma smc mlx5_core mlx5_ib
""".split()
# Guests also get every RDMA driver that the kernel has, which is whatever lies in these folders.
DRIVER_FOLDERS = ("kernel/drivers/infiniband/hw", "kernel/drivers/infiniband/sw")


def index(tree: Path) -> dict[str, Path]:
    return {file.name.split(".")[0].replace("-", "_"): file
            for file in tree.rglob("*.ko*")}


def rdma_drivers(tree: Path) -> dict[str, Path]:
    return {name: file for folder in DRIVER_FOLDERS for name, file in index(tree / folder).items()}


def read(file: Path) -> bytes:
    """A module's ELF image."""
    data = file.read_bytes()
    return lzma.decompress(data) if file.suffix == ".xz" else data


def closure(tree: Path, names: Iterable[str]) -> list[Path]:
    """The modules' files, each after those that it depends on."""
    files = index(tree)
    ordered: list[Path] = []

    def visit(name: str) -> None:
        file = files.pop(name.replace("-", "_"), None)
        if file is not None:
            for other in run("modinfo", "-F", "depends", file).split(","):
                visit(other.strip())
            ordered.append(file)

    for name in names:
        visit(name)
    return ordered


def link_wanted(source: Path, target: Path) -> None:
    """Hard-links the modules that guests use, and depmod's inputs."""
    lists = [*source.glob("modules.builtin*"), source / "modules.order"]
    for file in closure(source, [*WANTED, *rdma_drivers(source)]) + lists:
        link = target / file.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        os.link(file, link)
