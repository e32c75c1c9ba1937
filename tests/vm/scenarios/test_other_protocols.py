# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""NFS, iSER and SRP: their sessions, timeouts and MR failures."""

from support import attach, on, rdmatrace, record, sample

NFS_WORK = "folder=$(lab nfs-mount) && LAB_DISK=$folder/file lab fio --size=1M && lab nfs-umount"
ISER_WORK = "disk=$(lab iser-login) && LAB_DISK=$disk lab fio --size=1M && lab iser-logout"
# SCSI counts a timeout, and then may give the command more time.
SCSI_TIMEOUT = """
    set -e; echo 1 >/sys/block/sda/device/timeout; lab suspend
    dd if=/dev/sda of=/dev/null bs=8k count=1 iflag=direct &
    lab logged ABORT_TASK; lab resume; wait"""


def assert_healthy(report, consumer, session):
    assert report.findings == []
    assert consumer in report.consumers
    assert report.check("mr-pool-failure") == report.check("command-timeout") == "clean"
    assert any(name.startswith(session) for name in report.active["sessions"])
    assert {"disconnect", "target_release"} <= {one["operation"]
                                                for one in report.json["teardowns"]}


@on("6.12", full=["6.12/siw", "6.12/mlx5", "6.1", "newest"])
def test_healthy_nfs(guest):
    guest.run("lab device-up && lab nfs-up")
    assert_healthy(record(guest, NFS_WORK), "rpcrdma", "nfs:10.0.")


@on("6.12", full=["6.12/siw", "6.12/mlx5", "6.1"])
def test_nfs_gets_no_mr(guest, driver):
    """The client keeps trying, and logs nothing. Most of its failures are only counted."""
    # One MR lets it connect. On the adapter, the PD of each end takes a key too, and on iWARP the
    # server fills a pool first.
    fault = {"mlx5": "command=CREATE_MKEY,after=3,status=8", "siw": "mr_fail_after=193",
             "rxe": "mr_fail_after=1"}[driver]
    guest.run(f"lab device-up && lab nfs-up && lab fault {fault}")
    recorder = attach(guest)
    guest.start("lab nfs-mount")
    recorder.wait_for("ERROR mr-pool-failure")
    guest.run("sleep 4")
    report = recorder.stop()
    finding = report.only("mr-pool-failure")
    facts = finding["facts"]
    assert facts["owner"] == "rpcrdma"
    assert facts["cause"] == ("limit" if driver == "mlx5" else "memory")
    seconds = report.json["traces"][0]["seconds"]
    recorded = sum(event["event"] == "ib_alloc_mr" and event.get("result", 0) != 0
                   for event in report.dump())
    assert recorded <= 2 * 17 * (seconds + 1)  # for two CPUs
    if driver != "mlx5":
        assert 2 * recorded < finding["count"]
        assert finding["count"] / (seconds + 1) <= facts["per_second"] < finding["count"]


@on(full=["6.12/siw"])
def test_nfs_server_gets_no_mr(guest):
    guest.run("lab device-up && lab nfs-up && lab fault mr_fail_after=1")
    recorder = attach(guest)
    guest.start("lab nfs-mount")
    recorder.wait_for("ERROR mr-pool-failure")
    guest.run("sleep 2")
    report = recorder.stop()
    assert report.only("mr-pool-failure")["consequence_kinds"] == ["connect-failed"]


@on("6.12", full=["6.12/siw", "6.12/mlx5", "6.1", "newest"])
@sample("command-timeout.nfs")
def test_nfs_timeout(guest):
    guest.run("lab device-up && lab nfs-up dm && lab nfs-mount timeo=20 && "
              "touch /run/nfs-mount/file")
    report = record(guest, """
        lab suspend; dd if=/dev/zero of=/run/nfs-mount/file bs=8k count=1 oflag=direct,sync &
        sleep 4; lab resume; wait $!""")
    facts = report.only("command-timeout")["facts"]
    assert (facts["verdict"], facts["mounts"]) == ("sent-no-reply", "/run/nfs-mount")
    assert facts["controller"] == "nfs:" + facts["server"]


@on(full=["6.12"])
def test_nfs_server_waits_for_its_send_queue(guest):
    """On 6.1 the kernel's own counter stays at 0 under this fault."""
    guest.run("lab device-up && lab fault && modprobe rpcrdma && "
              "sysctl sunrpc.svc_rdma.max_requests=4 && lab nfs-up && lab nfs-mount && "
              "truncate -s 4M /run/nfs-export/file")
    read = "dd if=/run/nfs-mount/file of=/dev/null iflag=direct bs=8k"
    counter = "/proc/sys/sunrpc/svc_rdma/rdma_stat_sq_starve"
    assert record(guest, read).recovered == []
    report = record(guest, f"""
        lab fault withhold_nfsd_sends=1; {read} &
        lab until sh -c '! grep -qsx 0 {counter}' &&
        lab fault withhold_nfsd_sends=0 && wait $!""")
    (waits,) = report.recovered
    assert report.findings == [] and waits["kind"] == "post-failed"
    # The kernel cannot print a higher one.
    counted = guest.run(f"cat {counter} || echo 1000000").stdout
    assert waits["facts"]["waits"] == int(counted) > 0


@on(full=["6.12"])
def test_nfs_reconnects_again_and_again(guest):
    """A connection can use up two of the faults before it ends, and a storm is five reconnects."""
    guest.run("lab device-up && lab nfs-up && lab nfs-mount && lab fault bad_reg_index=15")
    report = record(guest, "dd if=/dev/zero of=/run/nfs-mount/file bs=64k count=1 oflag=direct")
    finding = report.only("completion-error")
    assert any(" reconnected " in line for line in finding["consequences"])


@on("6.12", full=["6.12/mlx5", "6.1", "newest"])
def test_healthy_iser(guest):
    guest.run("lab device-up && lab iser-up")
    report = record(guest, ISER_WORK)
    assert_healthy(report, "ib_iser", "session")
    assert "connect" in rdmatrace("compare", "--json", report.path, report.path).stdout


@on("6.12", full=["6.1", "newest"])
def test_iser_login_is_refused(guest):
    guest.run("lab device-up && lab iser-up")
    finding = record(guest, "! LAB_IQN=iqn.2026-01.test.rdmatrace:nobody lab iser-login").only(
        "connect-failed")
    assert (finding["facts"]["stage"], finding["facts"]["owner"]) == ("above-rdma", "ib_iser")


@on(full=["6.12", "6.1"])
@sample("mr-pool-failure.iser")
def test_iser_gets_too_few_mrs(guest):
    guest.run("lab device-up && lab iser-up && lab fault mr_fail_after=5")
    report = record(guest, "! lab iser-login")
    facts = report.only("mr-pool-failure")["facts"]
    assert (facts["owner"], facts["errno"]) == ("ib_iser", "ENOMEM")


@on("6.12", full=["6.12/mlx5", "6.1", "newest"])
@sample("command-timeout.iser")
def test_iser_timeout(guest):
    guest.run("lab device-up && lab iser-up dm && lab iser-login")
    facts = record(guest, SCSI_TIMEOUT).only("command-timeout")["facts"]
    assert (facts["command"], facts["verdict"]) == ("READ(10)", "sent-no-reply")
    assert facts["target"].startswith("iqn.")


@on(full=["6.12"])
def test_iser_ping_timeout_is_the_networks(guest):
    guest.run("lab routed-up && lab iser-up && lab iser-login")
    report = record(guest, "lab net firewall; lab logged 'ping timeout'; lab net firewall off")
    assert report.only("network-loss")["facts"]["sort"] == "black-hole"
    assert report.seen_under("command-timeout") == ["network-loss"]


@on(full=["6.12", "6.12/siw", "6.1"])
def test_srp_timeout(guest):
    guest.run("lab device-up && lab srp-up dm && lab srp-login")
    facts = record(guest, SCSI_TIMEOUT).only("command-timeout")["facts"]
    assert (facts["command"], facts["verdict"]) == ("READ(10)", "sent-no-reply")
