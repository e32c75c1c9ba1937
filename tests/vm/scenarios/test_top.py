# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`rdmatrace top`, for scripts and on a terminal."""

import json
import re

import pyte
from support import on

READER = "while dd if=$(lab disk) of=/dev/null bs=8k iflag=direct count=100000; do :; done"


def view(guest, *options):
    return json.loads(guest.run(f"rdmatrace top --once --json {' '.join(options)}").stdout)


def queue_in(status, session, name):
    (found,) = [one for one in status["sessions"] if one["name"].startswith(session)]
    return {queue["name"]: queue for queue in found["queues"]}[name]


@on("6.12", full=["6.12/siw", "6.12/mlx5", "6.1", "newest"])
def test_busy_queue_for_scripts(guest, driver):
    guest.run("lab up && lab connect -i 1")
    guest.start(READER)
    status = view(guest)
    (device,) = status["devices"]
    assert device["ports"] == [{"port": 1, "state": "ACTIVE"}]
    assert 128 + 32 <= device["mrs"] < device["max_mrs"]
    assert status["sessions"][0]["state"] == "LIVE"
    for queue in (queue_in(status, end, "queue 1") for end in ("nvme0", "nvmet_rdma")):
        assert round(queue["bytes_per_second"] / queue["requests_per_second"], -3) == 8000
        assert queue["open"] <= 1
    assert queue_in(status, "nvme0", "queue 1")["stages"]["command"]["requests"] > 0


@on(full=["6.12"])
def test_rising_counters_and_a_port_that_goes_down(guest):
    guest.run("lab routed-up && lab target-up && lab connect -w 10.0.1.1 -i 1")
    watching = guest.start("rdmatrace top --light")
    watching.wait_for("requests are not timed")
    guest.run("lab net firewall")
    guest.start(READER)
    watching.wait_for("rising: completer_retry_err +")
    guest.run("lab net firewall off && lab net carrier")
    watching.wait_for("rxe0: port 1 DOWN")


class Screen(pyte.Screen):
    """pyte lacks xterm's ways to scroll by several lines."""

    def _at_top_margin(self, change, count):
        self.save_cursor()
        self.cursor.y = self.margins.top if self.margins else 0
        change(count)
        self.restore_cursor()

    def scroll_up(self, count=1):
        self._at_top_margin(self.delete_lines, count)

    def scroll_down(self, count=1):
        self._at_top_margin(self.insert_lines, count)


class Stream(pyte.ByteStream):
    csi = {**pyte.ByteStream.csi, "S": "scroll_up", "T": "scroll_down"}
    events = pyte.ByteStream.events | {"scroll_up", "scroll_down"}


class Terminal:
    def __init__(self, guest, command):
        self._guest = guest
        for name in ("keys", "screen"):
            (guest.out / name).write_bytes(b"")
        self.job = guest.start(f"python3 /src/tests/vm/inside/terminal.py {command}")

    def press(self, keys):
        with open(self._guest.out / "keys", "a") as file:
            file.write(keys)

    @property
    def written(self):
        return (self._guest.out / "screen").read_bytes()

    def text(self):
        screen = Screen(80, 24)
        # It also lacks the way to repeat a character.
        repeated = re.sub(rb"(.)\x1b\[(\d+)b", lambda m: m[1] * (int(m[2]) + 1), self.written)
        Stream(screen).feed(repeated)
        return "\n".join(screen.display)

    def wait_for(self, pattern):
        try:
            self._guest.wait_until(lambda: re.search(pattern, self.text(), re.M), 60, pattern)
        finally:
            print(self.text())

    def assert_restored(self):
        assert self.job.wait().check().stdout == "restored\n"
        assert self.written.rindex(b"\x1b[?1049l") > self.written.rindex(b"\x1b[?1049h")


def test_on_a_terminal(guest):
    guest.run("lab up rxe dm && lab connect")
    terminal = Terminal(guest, "rdmatrace top")
    terminal.wait_for(r"^nvme0 LIVE on rxe0.*\n  admin .*\n  queue 1 .*\n  queue 2 ")

    guest.run("verbs stale-key && lab suspend")
    reader = guest.start("taskset 2 dd if=$(lab disk) of=/dev/null bs=8k iflag=direct count=1")
    terminal.wait_for(r"^  queue 2 +RTS +0 +0 +1 +[\d.]+s ")
    terminal.wait_for("ago  stale-rkey: rkey")
    terminal.press("sss")
    terminal.wait_for(r"^nvme0 .*\n  queue 2 (.*\n)*s sort \(by open\)")
    terminal.press("/nvmet\n")
    terminal.wait_for(r"max *\nnvmet_rdma \(NVMe target\)(.*\n)*.*filter \(nvmet\)")
    assert "nvme0" not in terminal.text()
    guest.run("lab resume")
    reader.wait().check()

    terminal.press("\x1b")
    guest.start("lab fault only=nvme_rdma block_destroy_qp=1 && lab reset")
    terminal.wait_for(r"^nvme0 RESETTING(.*\n)*.*s  \w+_destroy_qp\w* \(tid \d+\), reset of nvme0")
    guest.run("lab fault clear=1")
    terminal.press("q")
    terminal.assert_restored()
    assert guest.run("cat /sys/kernel/tracing/kprobe_events").stdout == ""


@on(full=["6.12"])
def test_ctrl_c_and_an_unknown_terminal(guest):
    terminal = Terminal(guest, "rdmatrace top")
    terminal.wait_for("No RDMA device")
    terminal.press("\x03")
    terminal.assert_restored()
    unknown = Terminal(guest, "env TERM=unheard-of rdmatrace top")
    assert unknown.job.wait().status == 2 and b"use --once" in unknown.written
