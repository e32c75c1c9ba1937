# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Servers that cannot listen."""

import pytest
from support import on, record, sample


def rping_server(port):
    return f"rping -s -a 10.0.0.1 -p {port}"


def await_listener(port):
    return f"lab until sh -c 'rdma resource show cm_id | grep -q LISTEN.*:{port}'"


def assert_listen_failed(report, errno):
    facts = report.only("connect-failed")["facts"]
    assert (facts["stage"], facts["errno"]) == ("listen", errno)


@pytest.mark.parametrize("server, port", [
    pytest.param("lab target-up", 4420, id="nvmet", marks=sample("connect-failed.listen")),
    pytest.param("lab iser-up", 3260, id="isert"),
    pytest.param(rping_server(7174), 7174, id="process"),
])
@on("6.12", full=["6.1"])
def test_port_is_taken(guest, server, port):
    guest.run("lab device-up")
    guest.start(rping_server(port))
    guest.run(await_listener(port))
    assert_listen_failed(record(guest, f"! {server}"), "EADDRINUSE")


@on(full=["6.12", "6.12/siw", "6.1"])
def test_no_device_has_the_address(guest):
    guest.run("lab device-up && ip link add d1 up type dummy && ip address add 10.0.2.1/24 dev d1")
    report = record(guest, "! LAB_TARGET=10.0.2.1 lab target-up && ip link delete d1")
    assert_listen_failed(report, "ENODEV")


@on(full=["6.12", "6.12/siw", "6.1"])
def test_servers_on_free_ports(guest, driver):
    # On iWARP, iSER's listener collides with the TCP portal that it belongs to.
    iser = "" if driver == "siw" else "lab iser-up"
    guest.run("lab device-up")
    report = record(guest, f"""
        set -e; lab target-up; {iser}
        {rping_server(7174)} &
        {await_listener(7174)}; kill $!""")
    assert report.findings == report.recovered == []
    assert "connect-failed" not in report.not_clean
