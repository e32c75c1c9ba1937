# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""NFS and iSER, of which rdmatrace sees only what the RDMA core and the log show."""

from support import attach, on, record, sample

NFS_WORK = "folder=$(lab nfs-mount) && LAB_DISK=$folder/file lab fio --size=1M && lab nfs-umount"
ISER_WORK = "disk=$(lab iser-login) && LAB_DISK=$disk lab fio --size=1M && lab iser-logout"


def assert_healthy(report, consumer):
    assert report.findings == []
    assert consumer in report.consumers
    assert report.check("mr-pool-failure") == "clean"
    assert report.check("command-timeout") == "not_checked"


@on("6.12", full=["6.12/siw", "6.1", "newest"])
def test_healthy_nfs(guest):
    guest.run("lab device-up && lab nfs-up")
    assert_healthy(record(guest, NFS_WORK), "rpcrdma")


@on("6.12", full=["6.12/siw", "6.1"])
def test_nfs_gets_no_mr(guest):
    """The client keeps trying, and logs nothing."""
    guest.run("lab device-up && lab nfs-up && lab fault mr_fail_after=0")
    recorder = attach(guest)
    guest.start("lab nfs-mount")
    recorder.wait_for("ERROR mr-pool-failure")
    facts = recorder.stop().only("mr-pool-failure")["facts"]
    assert (facts["owner"], facts["errno"]) == ("rpcrdma", "ENOMEM")


@on("6.12", full=["6.1", "newest"])
def test_healthy_iser(guest):
    guest.run("lab device-up && lab iser-up")
    assert_healthy(record(guest, ISER_WORK), "ib_iser")


@on("6.12", full=["6.1"])
@sample("mr-pool-failure.iser")
def test_iser_gets_too_few_mrs(guest):
    guest.run("lab device-up && lab iser-up && lab fault mr_fail_after=5")
    report = record(guest, "! lab iser-login")
    facts = report.only("mr-pool-failure")["facts"]
    assert (facts["owner"], facts["errno"]) == ("ib_iser", "ENOMEM")


def test_iser_timeout_is_not_clean(guest):
    guest.run("lab device-up && lab iser-up dm && lab iser-login")
    report = record(guest, """
        set -e; device=/sys/block/sda/device
        echo 1 >$device/timeout; lab suspend
        dd if=/dev/sda of=/dev/null bs=8k count=1 iflag=direct &
        lab until grep -qvx 0x0 $device/iotmo_cnt; lab resume; wait""")
    assert "command-timeout" in report.not_clean
