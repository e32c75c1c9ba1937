# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`rdmatrace doctor` says what `record` would find, and changes nothing."""

import json

from support import on, record

STATE = "cut -d' ' -f1 /proc/modules; cat /proc/mounts /sys/kernel/tracing/kprobe_events"


def doctor(guest, way="{}"):
    """The JSON, with `unmet` and `forecast` added. `way` wraps the command."""
    result = guest.run(way.format("rdmatrace doctor --json"), check=False)
    print(result.stdout, result.stderr)
    answer = json.loads(result.stdout)
    assert result.status == (1 if answer["verdict"] == "blocked" else 0)
    answer["unmet"] = {each["name"]: each["status"]
                       for each in answer["requirements"] if each["status"] != "ok"}
    answer["forecast"] = {check["kind"]: check["status"] for check in answer["checks"]}
    return answer


@on("6.12")
def test_doctor_with_and_without_root(guest):
    before = guest.run(STATE).stdout
    healthy = doctor(guest)
    assert guest.run(STATE).stdout == before
    assert (healthy["verdict"], healthy["unmet"]) == ("ready", {})
    assert healthy["level"]["name"] == "default"
    assert healthy["devices"] == healthy["known_faults"] == []
    assert set(healthy["forecast"].values()) == {"runs", "rxe_only"}

    guest.run("lab device-up")
    user = doctor(guest, "lab as-user {}")
    assert [name for name, status in user["unmet"].items() if status != "unknown"] == ["privileges"]
    assert user["verdict"] == "blocked" and user["forecast"] == healthy["forecast"]
    assert [(each["name"], each["driver"]) for each in user["devices"]] == [("rxe0", "rdma_rxe")]


@on(full=["6.12"], fresh=True)
def test_doctor_names_obstacles(guest):
    securityfs = "mount -t securityfs none /sys/kernel/security"
    unmounted = "unshare -m sh -c 'umount /sys/kernel/tracing && %s && {}'"
    assert doctor(guest, unmounted % securityfs)["verdict"] == "ready"
    assert doctor(guest, unmounted % "true")["unmet"] == {"lockdown": "unknown"}
    read_only = "unshare -m sh -c 'mount -o remount,bind,ro /sys/kernel/tracing && {}'"
    assert doctor(guest, read_only)["unmet"] == {"tracefs": "obstacle"}
    assert doctor(guest, "unshare -r {}")["unmet"]["privileges"] == "obstacle"

    guest.run(f"{securityfs} && echo confidentiality >/sys/kernel/security/lockdown")
    assert doctor(guest)["unmet"] == {"lockdown": "obstacle"}
    guest.run("umount /sys/kernel/security")
    assert doctor(guest)["unmet"] == {"lockdown": "obstacle"}
    assert "lockdown=integrity" in guest.run("rdmatrace doctor", check=False).stdout


@on(full=["6.12", "6.12/siw", "6.1", "newest", "5.10"])
def test_doctor_foresees_what_record_checks(guest, driver):
    guest.run("lab device-up")
    answer = doctor(guest)
    assert [each["driver"] for each in answer["devices"]] == [driver.replace("rxe", "rdma_rxe")]
    report = record(guest, "true")
    expected = {"runs": "clean", "cannot_run": "not_checked",
                "rxe_only": "clean" if driver == "rxe" else "not_checked"}
    for kind, status in answer["forecast"].items():
        assert status == "unsure" or report.check(kind) == expected[status], kind


@on(full=["arm64-offset-bug", "arm64-fixed", "ppc64el-offset-bug"])
def test_doctor_warns_of_rxe_before_it_is_loaded(guest, kernel):
    fault = "lost-page-offset" if kernel.endswith("offset-bug") else "mr-page-overrun"
    answer = doctor(guest, "lab as-user {}")
    assert [each["kind"] for each in answer["known_faults"]] == [fault]
    assert f"WARNING {fault}" in guest.run("rdmatrace doctor").stdout
    assert "rdma_rxe" not in guest.run("lsmod").stdout


@on(full=["6.12/mlx5", "6.1/mlx5", "newest/mlx5"])
def test_doctor_recommends_pinning_on_an_adapter(guest):
    guest.run("lab device-up")
    assert doctor(guest)["level"]["name"] == "--pin-modules"
