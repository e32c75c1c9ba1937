# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The rows of ports, counters, firmware commands and a splat's object."""


def test_outage_of_a_port(open_page, sample):
    page = open_page(sample("link-down.carrier"))
    page.click(".finding button")
    end = page.marked()[1]
    page.press("0")
    down = page.painted(page.row("port 1"), "error")
    assert down[-1] == page.about(end)
    assert "was down for" in page.tooltip(page.point(page.row("port 1"), down[len(down) // 2]))
    assert not open_page(sample("healthy-nvme")).all(".track")


def test_rises_of_a_counter(open_page, sample):
    page = open_page(sample("network-loss.large-packets"))
    row = page.row("completer_retry_err")
    rose = page.painted(row, "warning")
    assert "rose by" in page.tooltip(page.point(row, rose[len(rose) // 2]))


def test_firmware_commands_lie_under_their_calls(open_page, sample):
    page = open_page(sample("slow-teardown.firmware"))
    page.click(".finding button")
    row = page.row("queue 1")
    commands, calls = (page.painted(row, paint) for paint in ("firmware", "destroy"))
    middle = commands[len(commands) // 2]
    assert min(abs(time - middle) for time in calls) == 0 and calls[0] < middle < calls[-1]
    assert len(commands) > 10
    told = page.tooltip(page.point(row, middle))
    assert "2RST_QP" in told and "ib_destroy_qp_user" in told


def test_life_of_a_splats_object(open_page, sample):
    page = open_page(sample("kernel-oops.use-after-free"))
    life = page.report["findings"][0]["facts"]["object"]
    page.click(".finding button")
    row = page.one(".named canvas")
    lived = page.painted(row, "life")
    assert (lived[0], lived[-1]) == page.about(
        (life["created"]["seconds"], life["destroyed"]["seconds"]))
    assert page.painted(row, "error")[0] == page.about(life["used"]["seconds"])
