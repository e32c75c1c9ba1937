# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Objects that are left behind, and the kernel's own complaints."""

from support import on, record, sample


@on("6.12", full=["6.12/siw", "6.1"])
@sample("resource-leak")
def test_leak_grows_from_loop_to_loop(guest):
    guest.run("lab up && lab connect && lab fault leak_per_connect=1")
    report = record(guest, "lab reset 6")
    facts = report.only("resource-leak")["facts"]
    assert (facts["how"], facts["owner"]) == ("growth", "rdma_fault")
    # What the last two loops left is not judged yet.
    assert (facts["qps"], facts["cqs"], facts["mrs"]) == (4, 4, 16)
    assert "qps" in {growth["what"] for growth in report.json["reset_loops"][0]["growth"]}
    assert "of rdma_fault, QP " in report.prose.partition("New since the first reset: QP ")[2]


@on("6.12", full=["6.12/siw", "6.1"])
def test_many_loops_without_a_leak(guest):
    guest.run("lab up")
    report = record(guest, "for n in 1 2 3; do lab connect; lab reset 2; lab disconnect; done; "
                           "lab connect; lab reset 2; lab clean")
    assert report.findings == [] and report.check("resource-leak") == "clean"


@on("6.12", fresh=True)
def test_objects_outlive_their_module(guest):
    guest.run("lab up && lab fault clear=1")
    report = record(guest, "lab fault leak_for_good=1 leak=2 && rmmod rdma_fault")
    facts = report.only("resource-leak")["facts"]
    assert (facts["how"], facts["owner"]) == ("module-unloaded", "rdma_fault")
    assert (facts["qps"], facts["cqs"], facts["mrs"]) == (2, 2, 8)


@on("6.12", full=["6.12/siw", "6.1"], fresh=True)
@sample("kernel-oops")
def test_warning_inside_a_driver_call(guest):
    guest.run("lab up && lab connect && lab fault only=nvme_rdma warn_in_destroy_qp=1")
    finding = record(guest, "lab reset").only("kernel-oops")
    assert finding["title"].startswith("WARNING in fault_destroy_qp: rdma_fault: QP ")
    # A return probe hides the second, and the open calls give it back.
    assert [frame["function"] for frame in finding["facts"]["frames"]][:2] == [
        "fault_destroy_qp", "ib_destroy_qp_user"]
    assert [call["function"] for call in finding["facts"]["open_calls"]][:3] == [
        "nvme_rdma_reset_ctrl_work", "ib_destroy_qp_user", "fault_destroy_qp"]
    assert len(finding["facts"]["last_events"]) == 8
