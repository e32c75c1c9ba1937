# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""rxe's two faults with MR pages that are smaller than system pages."""

from support import on, record, sample, verbs_facts

PAGE = 16384


def assert_lost_offset(report, owner, page=PAGE):
    # The bug overwrites other objects, so the kernel may well complain besides.
    assert [kind for kind in report.kinds if kind != "kernel-oops"] == ["lost-page-offset"]
    finding = report.finding("lost-page-offset")
    facts = finding["facts"]
    given, used = int(facts["address_given"], 16), int(facts["address_used"], 16)
    assert (facts["mr_page_size"], facts["system_page_size"]) == (4096, page)
    assert used == given - given % page
    assert facts["distance"] == given - used in range(4096, page, 4096)
    assert facts["owner"] == owner
    return finding


@on("arm64-offset-bug", full=["ppc64el-offset-bug"])
@sample("lost-page-offset")
def test_lost_page_offset(until_survived, kernel):
    def scenario(guest):
        guest.run("lab up && modprobe nvme_rdma")
        return record(guest, "lab connect", "--io", status=None, stream=True, timeout=90)

    report = until_survived(scenario)
    finding = assert_lost_offset(report, "nvme_rdma", 65536 if "ppc64el" in kernel else PAGE)
    # The address lies in what ib_map_mr_sg was asked to map, by a probe of its own.
    given = int(finding["facts"]["address_given"], 16)
    assert any(event["mr"] == finding["facts"]["mr"]
               and -4096 < given - int(event["iova"], 16) < event["length"]
               for event in report.dump() if event["event"] == "ib_map_mr_sg")
    if "Connect command failed" in report.dump_text() or "Connect Invalid" in report.dump_text():
        assert any("could not connect" in line for line in finding["consequences"])


@on(full=["arm64-offset-bug"])
def test_srp_loses_page_offsets_too(until_survived):
    def scenario(guest):
        guest.run("lab device-up && lab srp-up")
        return record(guest, "timeout 20 lab srp-login", status=None, stream=True, timeout=120)

    assert_lost_offset(until_survived(scenario), "ib_srp")


@on("arm64-fixed")
@sample("mr-page-overrun")
def test_mr_page_overrun(guest):
    guest.run("lab up && lab connect")
    report = record(guest, "overrun $(lab disk)", status=None)
    facts = report.only("mr-page-overrun")["facts"]
    assert facts["bytes"] == verbs_facts(report.stdout)["wrong_bytes"] == 512
    assert facts["confirmed"] and facts["direction"] == "write"
    assert int(facts["address_used"], 16) % PAGE == 4096
    assert int(facts["address_meant"], 16) % 4096 == 0

    twin = record(guest, "overrun $(lab disk) --healthy")
    assert twin.findings == [] and twin.check("mr-page-overrun") == "clean"
