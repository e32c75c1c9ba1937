# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""MR pools that cannot be filled, or run empty."""

from support import on, record, sample, start_verbs


def holders(facts):
    return {holder["owner"]: holder["mrs"] for holder in facts["holders"]}


@on("6.12", full=["6.1"])
@sample("mr-pool-failure.host")
def test_host_pool_hits_the_limit(guest):
    guest.run("lab up && lab fault mr_limit=200")
    report = record(guest, "echo run blktests nvme/999 at noon >/dev/kmsg; lab connect", status=1)
    finding = report.only("mr-pool-failure")
    facts = finding["facts"]
    # 32 for the admin queue and 128 for the first I/O queue leave 40.
    assert (facts["side"], facts["queue"]) == ("host", 2)
    assert (facts["failed_at"], facts["pool_size"], facts["errno"]) == (41, 128, "ENOMEM")
    assert (facts["live_mrs"], facts["max_mr"], facts["cause"]) == (200, 200, "limit")
    assert holders(facts) == {"nvme_rdma": 200}
    assert facts["demand"] == {"queues": 2, "depth": 128, "sides": 1, "mrs": 256}
    assert facts["queues_that_fit"] == 1
    assert any("failed to initialize MR pool" in line for line in finding["evidence"])
    assert any("could not connect" in line for line in finding["consequences"])
    assert report.seen_under("connect-failed") == ["mr-pool-failure"]
    assert finding["tests"] == ["nvme/999"]
    guest.run("lab connect -i 1")


def assert_target_pool_failure(report):
    finding = report.only("mr-pool-failure")
    facts = finding["facts"]
    assert (facts["function"], facts["side"], facts["queue"]) == ("rdma_rw_init_mrs", "target", 1)
    assert (facts["live_mrs"], facts["cause"], facts["queues_that_fit"]) == (230, "limit", 0)
    assert holders(facts)["nvme_rdma"] == 160
    assert facts["demand"]["sides"] == 2
    return " ".join(finding["consequences"])


@on("6.12/siw", full=["6.1/siw"])
@sample("mr-pool-failure.target")
def test_target_pool_on_iwarp(guest):
    guest.run("lab up && lab fault mr_limit=230")
    assert "-104" in assert_target_pool_failure(record(guest, "lab connect", status=1))


@on(full=["6.12", "6.1"])
def test_target_pool_with_force_mr(guest):
    guest.run("modprobe ib_core force_mr=1 && lab up && lab fault mr_limit=230")
    consequences = assert_target_pool_failure(record(guest, "lab connect", status=1))
    assert "status 28" in consequences and "nvme status 6" in consequences


def assert_names_the_hog(guest, arguments):
    hog = start_verbs(guest, f"hog {arguments}")
    facts = record(guest, "lab connect", status=1).only("mr-pool-failure")["facts"]
    assert (facts["holders"][0]["owner"], facts["holders"][0]["pid"]) == ("verbs", hog.pid)
    assert (facts["cause"], facts["queue"], facts["live_mrs_exact"]) == ("limit", 1, True)
    return facts


@on(full=["6.12"])
def test_a_process_took_the_mrs_earlier(guest):
    """More of them than the inventory lists one by one."""
    guest.run("lab up && lab fault mr_limit=17100")
    facts = assert_names_the_hog(guest, "--count 17000")
    assert holders(facts) == {"verbs": 17000, "nvme_rdma": 100}


@on(full=["6.12"], memory_mib=2048)
def test_rxe_itself_is_exhausted(guest):
    guest.run("lab up")
    facts = assert_names_the_hog(guest, "--spare 130")
    assert facts["errno"] == "EINVAL" and holders(facts)["verbs"] > 524000


def test_memory_and_parameter_are_told_from_a_limit(guest):
    guest.run("lab up")
    report = record(guest, """
        lab fault mr_fail_after=50; lab connect
        lab fault clear=1 advertise=0 max_num_sg=16; lab connect""", status=1)
    assert report.kinds == ["mr-pool-failure"] * 2
    assert [(f["facts"]["cause"], f["facts"]["errno"], f["facts"]["failed_at"])
            for f in report.findings] == [("memory", "ENOMEM", 19), ("parameter", "EINVAL", 1)]


@on("6.12", full=["6.12/siw", "6.1"], fresh=True)
@sample("mr-pool-empty")
def test_pool_runs_empty(guest):
    guest.run("lab up && lab fault clear=1 && lab connect")
    report = record(guest, """
        lab fault empty_mr_pool=1
        dd if=$(lab disk) of=/dev/null bs=8k count=1 iflag=direct &
        lab logged 'end trace'; lab fault empty_mr_pool=0; wait""")
    # nvme has a WARNING for this, which is never folded away.
    assert sorted(report.kinds) == ["kernel-oops", "mr-pool-empty"]
    facts = report.finding("mr-pool-empty")["facts"]
    assert (facts["controller"], facts["owner"]) == ("nvme0", "nvme_rdma") and facts["queue"] > 0
