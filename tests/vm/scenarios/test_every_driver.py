# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Every RDMA driver that Debian builds can be probed, though few have a device in the rig."""

import re

from rig import REPO, kernels, modules, ops_tables
from support import on, record

HOOKS = re.findall(r"H\(\d+, (\w+), (\w+),", (REPO / "bpf/hooks.h").read_text())
OPS = {name.removeprefix("op_") for name, module in HOOKS if module == "driver"}
OPS.remove("rw_ctx_init")  # the core's own, which is only armed like an op
HOOKED_MODULES = {module for _, module in HOOKS} - {"driver", "vmlinux"}

# Some of our hooks in these are for functions that only some kernels have.
CHANGING = {"ib_core", "nvme_core", "rdma_rxe"}
# These are notrace stubs, so the recorder probes the functions that they jump to.
STAND_INS = {"mlx5_ib:mlx5_ib_post_send_nodrain": "mlx5_ib:mlx5_ib_post_send",
             "mlx5_ib:mlx5_ib_post_recv_nodrain": "mlx5_ib:mlx5_ib_post_recv"}


def is_as_it_should_be(probe, kernel):
    if probe["state"] in ("armed", "unneeded"):
        return True
    if kernel == "5.10":  # It has no module BTF, and is older than many hooked functions.
        return re.search("has no (BTF|symbol)", probe["reason"])
    return probe["module"] in CHANGING and "has no symbol" in probe["reason"]


def ops_of(guest, drivers):
    """MODULE:FUNCTION for each op that a hook takes."""
    guest.run("cat /sys/kernel/btf/vmlinux >vmlinux.btf")
    layout = ops_tables.layout(guest.out / "vmlinux.btf")
    assert OPS <= set(layout.members.values())
    functions = set()
    for driver, file in drivers.items():
        found = ops_tables.functions(file, layout)
        assert found, f"{driver} has no ops table"
        functions |= {f"{driver}:{name}" for op in OPS for name in found.get(op, ())}
    return functions


def arm(guest, functions):
    """Puts an entry and a return probe on each, as the recorder does; returns those that took."""
    guest.run(f"""
        cd /sys/kernel/tracing
        for function in {" ".join(functions)}; do
            n=$((n + 1))
            echo "p:ops/enter$n $function" >>kprobe_events
            echo "r:ops/leave$n $function" >>kprobe_events
        done
        echo 1 >events/ops/enable""", timeout=300)
    listed = guest.run("cat /sys/kernel/debug/kprobes/list").stdout
    live = re.findall(r"^\w+ +([kr]) +(\S+)\+0x\w+ +(\w+) +(?:\[FTRACE\]|\[OPTIMIZED\])?$", listed,
                      re.MULTILINE)
    return {f"{module}:{name}" for _, name, module in live
            if ("k", name, module) in live and ("r", name, module) in live}


@on("6.12", full=["6.1", "newest", "5.10", "arm64-fixed", "arm64-offset-bug", "ppc64el-offset-bug"],
    fresh=True)
def test_hooks_and_ops_of_every_driver_can_be_armed(guest, kernel):
    tree = kernels.get(kernel).modules
    drivers = modules.rdma_drivers(tree)
    assert {"mlx4_ib", "mlx5_ib", "iw_cxgb4"} <= set(drivers)
    if kernel == "5.10":
        del drivers["usnic_verbs"]  # There it does not load without an IOMMU.
    # A probe on a module that is not loaded is accepted unseen.
    loaded = {*drivers, *(HOOKED_MODULES & set(modules.index(tree)))}
    guest.run(f"modprobe -a {' '.join(sorted(loaded))}", timeout=300)

    report = record(guest, "true")
    probes = {event["probe"]: event for event in report.dump() if event["type"] == "probe"}
    assert set(probes) == {name for name, module in HOOKS if module != "driver"}
    assert {name: probe["reason"] for name, probe in probes.items()
            if probe["module"] in loaded and not is_as_it_should_be(probe, kernel)} == {}
    assert "notrace" not in guest.run("dmesg").stdout

    ops = {STAND_INS.get(function, function) for function in ops_of(guest, drivers)}
    print(f"{len(ops)} ops of {', '.join(sorted(drivers))}")
    assert set(STAND_INS.values()) <= ops
    # The stubs are tried too: they show that a function that cannot be probed would be noticed.
    assert arm(guest, sorted({*ops, *STAND_INS})) == ops
