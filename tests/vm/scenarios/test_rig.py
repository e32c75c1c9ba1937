# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The rig keeps the promises that the other scenarios rest on."""

import pytest
from rig import GuestDied, Timeout
from support import on


def test_command_gives_status_and_both_streams(guest):
    result = guest.run("echo out; echo err >&2; exit 3", check=False)
    assert (result.status, result.stdout, result.stderr) == (3, "out\n", "err\n")


def test_background_command_gets_ctrl_c(guest):
    job = guest.start("echo started; sleep 100")
    job.wait_for("started")
    with pytest.raises(Timeout):
        job.wait(timeout=0.5)
    job.signal("INT")
    assert job.wait().status == 130


@on("6.12", "6.12/siw", full=["6.1", "6.1/siw", "newest", "5.10", "arm64-fixed"])
def test_lab_leaves_no_rdma_module(guest, driver):
    assert "ib_core" not in guest.run("lsmod").stdout
    guest.run("lab up && lab connect && lab fio && lab reset")
    assert f"{driver}0" in guest.run("rdma link").stdout
    assert "ib_core" not in guest.run("lab clean && lsmod").stdout


@on("6.12", fresh=True)
def test_crash_is_noticed_and_output_survives(guest, tmp_path):
    job = guest.start("echo last words; echo c >/proc/sysrq-trigger", stdout=tmp_path / "out")
    with pytest.raises(GuestDied, match="Kernel panic"):
        job.wait()
    assert (tmp_path / "out").read_text() == "last words\n"


@on(full=["6.12"])
def test_two_guests_connect(two_guests):
    host, target = two_guests
    target.run("lab device-up rxe eth0 && lab target-up")
    host.run("lab device-up rxe eth0 && LAB_TARGET=10.0.1.2 lab connect && lab fio")
    assert target.run("rdma resource show qp").stdout.count("type RC state RTS") == 3
