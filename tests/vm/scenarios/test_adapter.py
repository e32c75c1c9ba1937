# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The modelled ConnectX acts as a card does, by what the mlx5 drivers and programs make of it."""

import re

from support import on, verbs_facts
from support.adapter import CONNECT, READ_ONE_BLOCK, connected_qps

everywhere = on(full=["6.12/mlx5", "6.1/mlx5", "newest/mlx5"])
on_one_kernel = on(full=["6.12/mlx5"])

PORT = "/sys/class/infiniband/mlx5_0/ports/1"


def counters(guest):
    lines = guest.run(f"cd {PORT}/hw_counters && grep . *").stdout.split()
    return {name: int(value) for name, value in (line.split(":") for line in lines)}


def complaints(guest):
    return guest.run("dmesg --level=emerg,alert,crit,err,warn").stdout


def ipv4_gid(guest):
    """The index of the port's RoCE v2 GID."""
    found = guest.run(f"cd {PORT}/gids && grep -l ffff:0a00:0001 *").stdout.split()
    return next(n for n in found if "v2" in guest.run(f"cat {PORT}/gid_attrs/types/{n}").stdout)


def serve_and_call(guest, command, port=18515):
    """Runs a program as a server and as its client, and returns what the client printed."""
    server = guest.start(command)
    guest.run(f"lab until sh -c 'ss -ltn | grep -q :{port}'")
    client = guest.run(f"{command} 127.0.0.1")
    server.wait().check()
    return client.stdout


@everywhere
def test_nvme_from_load_to_unload(guest):
    guest.run("dmesg --clear && lab up && lab connect && lab fio && lab reset && lab fio")
    # The driver learns these from QUERY_QP.
    qps = connected_qps(guest)
    assert [qp["state"] for qp in qps] == ["RTS"] * 6
    for host, target in zip(qps[::2], qps[1::2]):
        assert (host["rqpn"], target["rqpn"]) == (target["lqpn"], host["lqpn"])
    counted = counters(guest)
    assert counted["rx_read_requests"] > 0 and counted["rx_write_requests"] > 0
    assert counted["local_ack_timeout_err"] == counted["resp_remote_access_errors"] == 0
    assert not re.search("mlx5_|ib_core", guest.run("lab clean && lsmod").stdout)
    assert not re.search("mlx5|nvme|infiniband", complaints(guest))


@everywhere
def test_nvme_target_with_an_srq(guest):
    guest.run("modprobe nvmet_rdma use_srq=1 srq_size=256 && lab up && lab connect")
    assert "srqn" in guest.run("rdma resource show srq").stdout
    # More commands than the SRQ has entries, so its list is relinked.
    guest.run("lab fio --bsrange=4k-4k && lab reset && lab disconnect")
    guest.run("lab until sh -c '! rdma resource show qp | grep -q RC'")


@on_one_kernel
def test_srp_which_uses_indirect_keys(guest):
    guest.run("lab device-up && lab srp-up && LAB_DISK=$(lab srp-login) lab fio")
    assert counters(guest)["rx_read_requests"] > 0


@on_one_kernel
def test_slow_command(guest):
    guest.run(f"{CONNECT} && lab fault command=2RST_QP,ms=700,times=2")
    # The model answers no sooner than it was told to, however fast the machine.
    assert float(guest.run("lab reset").stdout) > 0.7
    assert guest.run("lab fault command=2RST_QP,slept_ms,ms").stdout.split() == ["1400", "0"]


@everywhere
def test_refused_command(guest):
    guest.run("lab up && lab fault command=CREATE_MKEY,after=40,status=8,syndrome=0x12ab")
    assert guest.run("lab connect", check=False).status != 0
    assert re.search(r"CREATE_MKEY.*limits exceeded\(0x8\), syndrome \(0x12ab\)", complaints(guest))
    guest.run("lab fault clear=1 && lab connect && lab fio")


@on_one_kernel
def test_refused_modify(guest):
    guest.run("lab up && lab fault command=RTR2RTS_QP,status=3,times=1")
    assert guest.run("lab connect", check=False).status != 0
    assert re.search("RTR2RTS_QP.*bad parameter", complaints(guest))
    guest.run("lab connect")


@on(full=["6.12/mlx5", "6.1/mlx5", "newest/mlx5"], fresh=True)
def test_command_that_never_answers(guest):
    guest.run("lab fault command_timeout_ms=5000 && lab up && lab fault command=CREATE_QP,hang=1")
    assert guest.run("lab connect", check=False).status != 0
    assert re.search(r"CREATE_QP\(0x500\) timeout", complaints(guest))


@on_one_kernel
def test_hung_command_is_answered_when_the_fault_ends(guest):
    guest.run("lab up && lab fault command=CREATE_QP,hang=1")
    before = guest.run("lab fault command=CREATE_QP,calls").stdout.strip()
    connect = guest.start("lab connect")
    guest.run(f"lab until sh -c '[ $(lab fault command=CREATE_QP,calls) -gt {before} ]'")
    assert connect.running
    guest.run("lab fault command=CREATE_QP,hang=0")
    connect.wait().check()


@everywhere
def test_fatal_event_of_a_qp(guest):
    guest.run(CONNECT)
    target = connected_qps(guest)[-1]["lqpn"]
    guest.run(f"lab fault qp_fatal={target} && lab logged 'received IB QP event: QP fatal error'")
    assert connected_qps(guest)[-1]["state"] == "ERR"
    assert counters(guest)["resp_cqe_flush_error"] > 0


@everywhere
def test_port_goes_down_and_up(guest):
    guest.run(CONNECT)
    watch = guest.start("ibv_asyncwatch")
    watch.wait_for("async event FD")
    guest.run("lab fault port_down=1")
    watch.wait_for("IBV_EVENT_PORT_ERR")
    assert "DOWN" in guest.run(f"cat {PORT}/state").stdout
    read = guest.start(READ_ONE_BLOCK)
    guest.run(f"lab until grep -qvx 0 {PORT}/hw_counters/local_ack_timeout_err")
    guest.run("lab fault port_down=0")
    watch.wait_for("IBV_EVENT_PORT_ACTIVE")
    read.wait().check()


@on_one_kernel
def test_lost_packets_are_sent_again(guest):
    guest.run(f"{CONNECT} && lab fault lose_packets=2 && lab fio")
    counted = counters(guest)
    assert (counted["local_ack_timeout_err"], counted["req_cqe_error"]) == (2, 0)


@on_one_kernel
def test_exhausted_retries(guest):
    guest.run(CONNECT)
    host = connected_qps(guest)[-2]["lqpn"]
    guest.run(f"lab fault only_qp={host} lose_packets=100 && {READ_ONE_BLOCK}")
    assert "transport retry counter exceeded (12)" in guest.run("dmesg").stdout
    counted = counters(guest)
    # nvme asks for seven retries.
    assert (counted["local_ack_timeout_err"], counted["req_transport_retries_exceeded"]) == (8, 1)


@everywhere
def test_death_and_recovery(guest):
    guest.run(CONNECT)
    watch = guest.start("ibv_asyncwatch")
    watch.wait_for("async event FD")
    guest.run("lab fault dead=1")
    watch.wait_for("IBV_EVENT_DEVICE_FATAL")
    guest.run("lab logged 'starting health recovery flow'")
    assert "firmware internal error" in complaints(guest)
    assert guest.run("ls /sys/class/infiniband").stdout == ""
    guest.run("lab fault dead=0 && lab logged 'health recovery succeeded'")
    guest.run("lab disconnect && lab target-down && lab up && lab connect && lab fio")


@on_one_kernel
def test_lab_cleans_up_after_a_death(guest):
    guest.run(f"{CONNECT} && lab fault dead=1 && lab logged 'Fatal error'")
    guest.run("lab clean && lab up && lab connect")
    assert len(connected_qps(guest)) == 6


@on_one_kernel
def test_bad_faults_are_explained(guest):
    for setting, explanation in (("command=2RST,ms=1", "no fault named 2RST.ms"),
                                 ("command=2RST_QP", "name a command and a fault"),
                                 ("port_down=yes", "not a number"),
                                 ("qp_fatal=5", "no QP 5")):
        result = guest.run(f"lab fault {setting}", check=False)
        assert result.status == 1 and explanation in result.stderr


@everywhere
def test_rping(guest):
    guest.run("lab device-up")
    server = guest.start("rping -s -a 10.0.0.1 -C 20 -V")
    guest.run("lab until sh -c 'rdma resource show cm_id | grep -q LISTEN'")
    assert guest.run("rping -c -a 10.0.0.1 -C 20 -Vv").stdout.count("ping data") == 20
    server.wait()


@on_one_kernel
def test_perftest(guest):
    guest.run("lab device-up")
    before = counters(guest)
    for program, counter in (("ib_write_bw", "rx_write_requests"),
                             ("ib_read_bw", "rx_read_requests"),
                             ("ib_atomic_bw", "rx_atomic_requests")):
        serve_and_call(guest, f"{program} -F -n 200")
        assert counters(guest)[counter] - before[counter] == 200


@on_one_kernel
def test_each_service_with_checked_data_and_cq_events(guest):
    guest.run("lab device-up")
    options = f"--gid-idx={ipv4_gid(guest)} --iters=600 --size=1000 --chk --events"
    for service in ("rc", "uc", "ud", "srq"):
        printed = serve_and_call(guest, f"ibv_{service}_pingpong {options}")
        assert "600 iters" in printed and "invalid data" not in printed


@everywhere
def test_keys_are_checked(guest):
    guest.run("lab device-up")
    cases = [f"{case} {option}" for option in ("", "--read") for case in (
        "zero-key", "unknown-key", "no-rights", "out-of-bounds", "wrong-pd", "rereg-rights",
        "rereg-pd")]
    for case in cases:
        assert verbs_facts(guest.run(f"verbs {case} --healthy").stdout)["status"] == "success"
        assert verbs_facts(guest.run(f"verbs {case}").stdout)["status"] == "remote access error"
    counted = counters(guest)
    assert counted["req_remote_access_errors"] == counted["resp_remote_access_errors"] == len(cases)


@on_one_kernel
def test_responder_learns_of_a_refused_key_by_an_event(guest):
    facts = verbs_facts(guest.run("lab device-up && verbs no-rights").stdout)
    guest.run(f"lab logged 'QP {facts['responder_qp']} error'")


@everywhere
def test_sends_fail_as_on_a_card(guest):
    guest.run("lab device-up")
    for case, expected in (
            ("rnr", {"status": "RNR retry counter exceeded"}),
            ("peer-gone", {"status": "transport retry counter exceeded"}),
            ("short-receive", {"status": "remote invalid request error",
                               "receive_status": "local length error"})):
        guest.run(f"verbs {case} --healthy")
        assert expected.items() <= verbs_facts(guest.run(f"verbs {case}").stdout).items()
    # Both limits are three retries.
    assert {"rnr_nak_retry_err": 4, "out_of_buffer": 4, "local_ack_timeout_err": 4,
            "resp_local_length_error": 1}.items() <= counters(guest).items()


@everywhere
def test_cq_overrun(guest):
    guest.run("lab device-up && verbs cq-overflow --healthy")
    assert "CQ error" not in complaints(guest)
    facts = verbs_facts(guest.run("verbs cq-overflow").stdout)
    assert facts["received"] == facts["cq_size"] == facts["sent"] - 1
    assert re.search("CQ error on CQN 0x[0-9a-f]+, syndrome 0x1", complaints(guest))


@on_one_kernel
def test_windows_atomics_and_resizing_by_rdma_cores_own_tests(guest):
    names = ["test_mr.MWTest", "test_cq.CQTest.test_resize_cq",
             "test_device.DeviceTest.test_query_device",
             *(f"test_atomic.AtomicTest.test_atomic_{name}" for name in (
                 "cmp_and_swap", "fetch_and_add", "invalid_mr_access", "non_aligned_addr"))]
    result = guest.run("lab device-up && python3 /opt/rdma-core/tests/run_tests.py --dev mlx5_0 "
                       + " ".join(f"tests.{name}" for name in names))
    # Anything skipped would be named after the OK.
    assert result.stderr.endswith("\nOK\n"), result.stderr


@on_one_kernel
def test_nvme_recovers_from_a_wrong_key(guest):
    guest.run(CONNECT)
    host = connected_qps(guest)[-2]["lqpn"]
    guest.run(f"lab fault bad_reg_key=1 && {READ_ONE_BLOCK} && lab logged 'QP {host} error'")
    counted = counters(guest)
    assert counted["req_remote_access_errors"] == counted["resp_remote_access_errors"] == 1
