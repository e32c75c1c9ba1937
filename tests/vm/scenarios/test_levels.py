# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""--light and --pin-modules: what they cost, and that they find the same faults."""

import json
import re

import pytest
import test_verbs
from rig import REPO
from support import analyze, attach, on, record, sample
from support.adapter import CONNECT, SLOW, connected_qps

READS = 300
READ = "dd if=$(lab disk) of=/dev/null bs=8k iflag=direct count="
BLIND_WHEN_LIGHT = {"mr-pool-empty", "post-failed", "unexplained-error"}
RXE_ONLY = {"lost-page-offset", "mr-page-overrun"}
LEVELS = ["--light", "--pin-modules"]


def hits(report):
    return {e["symbol"]: e["calls"] for e in report.dump() if e["event"] == "hits"}


def kprobes(guest):
    return set(re.findall(r":(\w+)$", guest.run("cat /sys/kernel/tracing/kprobe_events").stdout,
                          re.MULTILINE))


@on("6.12", "6.12/mlx5", full=["6.12/siw", "6.1", "newest"])
@sample("healthy-light")
def test_light_has_no_probe_on_the_io_path(guest, driver):
    guest.run(CONNECT)
    recorder = attach(guest, "--light", *SLOW)
    total = "awk '{ sum += $2 } END { print sum }' /sys/kernel/tracing/kprobe_profile"
    before, after = map(int, guest.run(f"{total}; {READ}{READS}; {total}").stdout.split())
    # The driver asks its firmware for statistics now and then.
    assert after - before <= (READS / 5 if driver == "mlx5" else 0)
    guest.run("lab reset && lab fio --size=256k")
    report = recorder.stop()
    assert report.findings == [] and len(report.resets) == 1
    assert report.not_clean == BLIND_WHEN_LIGHT | {
        "rxe": set(), "mlx5": RXE_ONLY, "siw": RXE_ONLY | {"leftover-completions"}}[driver]
    assert not re.search("post_|poll|map_mr|pool_get|ack_packet", " ".join(hits(report)))


@on("6.12", "6.12/mlx5", "6.1", full=["6.12/siw", "newest", "arm64-fixed"])
def test_pinned_modules(guest, driver):
    module = {"rxe": "rdma_rxe", "mlx5": "mlx5_ib", "siw": "siw"}[driver]
    guest.run(CONNECT)
    users = f"cat /sys/module/{module}/refcnt"
    unpinned = guest.run(users).stdout
    recorder = attach(guest, "--pin-modules", *SLOW)
    assert f"{module} is pinned" in recorder.job.stderr
    assert int(guest.run(users).stdout) > int(unpinned)
    assert not [name for name in kprobes(guest) if name.startswith((f"{driver}_", "ib_"))
                and re.search("post_|_post|poll_cq|map_mr_sg|pool_get", name)]
    guest.run(f"{READ}{READS}")
    report = recorder.stop()
    guest.run(f"lab until grep -qx {unpinned.strip()} /sys/module/{module}/refcnt")
    assert report.json["traces"][0]["pinned"] == {"ib_core": "yes", module: "yes"}
    assert report.findings == [] and report.check("completion-error") == "clean"
    assert hits(report)["ib_map_mr_sg"] >= READS and report.active["receives"] >= READS


@on(full=["6.12"])
def test_module_that_comes_later_stays_on_kprobes(guest):
    report = record(guest, "lab device-up && verbs stale-key && lab device-down && lab unload",
                    "--pin-modules")
    report.only("stale-rkey")
    assert "rdma_rxe is not pinned, and stays on kprobes: it was not loaded" in report.live


@on("5.10")
def test_old_kernel_falls_back_to_kprobes(guest):
    guest.run("lab device-up")
    report = record(guest, "true", "--pin-modules")
    assert "stays on kprobes: found no BTF for" in report.prose
    assert "yes" not in report.json["traces"][0]["pinned"].values()


@pytest.mark.parametrize("level", LEVELS)
@on("6.12", full=["6.1", "newest"])
def test_mistakes_of_a_program(guest, kernel, level):
    guest.run("lab device-up")
    cases = {case: test_verbs.CASES[case] for case in test_verbs.cases_of(kernel)}
    if level == "--light":
        del cases["early-send"]
        cases["cq-overflow"] = test_verbs.has("cq-overflow")
    report = record(guest, " && ".join(f"verbs {case}" for case in cases), level)
    printed = [json.loads(line) for line in report.stdout.splitlines()]
    assert [one["facts"]["pid"] for one in report.findings] == [own["pid"] for own in printed]
    for check, finding, own in zip(cases.values(), report.findings, printed):
        check(finding, own)
    twins = record(guest, " && ".join(f"verbs {case} --healthy" for case in cases), level)
    assert twins.findings == []
    assert twins.not_clean == (BLIND_WHEN_LIGHT if level == "--light" else set())


@pytest.mark.parametrize("level", LEVELS)
@on("6.12", full=["6.1"])
def test_faults_of_nvme(guest, level):
    guest.run("modprobe nvme_core io_timeout=3 && lab up && lab fault clear=1 && "
              "lab connect -i 1 --reconnect-delay 1")
    faults = {"bad_reg_key": ("stale-rkey", "reason", "reregistered"),
              "bad_remote_inv": ("stale-rkey", "reason", "invalidation-failed"),
              "bad_reg_index": ("completion-error", "meaning", "registration-failed"),
              "swallow_commands": ("command-timeout", "verdict", "never-sent"),
              "refuse_commands": ("post-failed", "controller", "nvme0")}
    for fault, (kind, fact, value) in faults.items():
        report = record(guest, f"{READ}2; lab fault {fault}=1; {READ}1", level)
        assert report.only(kind)["facts"][fact] == value, fault


@pytest.mark.parametrize("level", LEVELS)
@on("6.12/mlx5", full=["6.1/mlx5"])
def test_failed_request_on_an_adapter(guest, level):
    guest.run(CONNECT)
    host = connected_qps(guest)[-2]["lqpn"]
    report = record(guest, f"lab fault only_qp={host} lose_packets=100 && {READ}1", level, *SLOW)
    facts = report.only("completion-error")["facts"]
    assert (facts["status"], facts["qp_num"]) == ("RETRY_EXC_ERR", host)
    assert (facts["opcode"], facts["length"]) == ("SEND", 64) and "syndrome" in facts


@on(full=["6.12/mlx5"])
def test_light_reads_an_adapters_rings_at_a_timeout(guest):
    guest.run("modprobe nvme_core io_timeout=3 && lab up mlx5 dm && lab connect -i 1 -c 1")
    report = record(guest, f"lab suspend; {READ}1 & lab logged 'starting error recovery'; "
                           "lab resume; wait", "--light", *SLOW)
    assert report.only("command-timeout")["facts"]["outstanding"] == {"sends": 0, "receives": 128}


def test_systemd_unit(guest):
    """The guests have no systemd, so this does what the unit asks of it."""
    unit = dict(line.split("=", 1) for line in
                (REPO / "packaging/rdmatrace.service").read_text().splitlines()
                if re.match(r"\w+=", line))
    guest.run(f"lab up && lab connect && mkdir -p /var/lib/{unit['StateDirectory']}")
    service = guest.start(f"export {unit['Environment']}; exec {unit['ExecStart']}")
    service.wait_for("rdmatrace: recording")
    guest.run(f"verbs stale-key && MAINPID={service.pid} && {unit['ExecReload']}")
    service.wait_for("Latest findings:")
    assert re.search(r"^nvme0 LIVE on rxe0.*\n  admin +RTS", service.stderr, re.MULTILINE)
    service.signal("TERM", group=False)
    service.wait().check()
    guest.run(f"cp {unit['ExecStart'].split()[-1]} unit.bin")
    report = analyze(guest.out / "unit.bin")
    report.only("stale-rkey")
    assert report.json["traces"][0]["light"] and report.json["traces"][0]["complete"]
