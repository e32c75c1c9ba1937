# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The timeline and the chart of resets, by what is on the screen."""

import math

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin


def test_clicking_a_finding_shows_its_reset_queue_by_queue(open_page, sample, pytestconfig):
    page = open_page(sample("slow-teardown.keep-alive"))
    [reset] = page.report["resets"]
    begin, total, phases = reset["start_seconds"], reset["seconds"], reset["phases"]
    page.reveal(page.one(".finding h3"))
    assert not page.in_view(page.row("queue 12"))
    page.click(".finding h3")
    assert page.marked() == page.about((begin, begin + total))
    assert all(page.in_view(page.row(title)) for title in ("seconds", "nvme0", "queue 12"))
    if pytestconfig.option.picture:
        page.one(".frame").screenshot(str(pytestconfig.option.picture))

    lanes = page.texts(".group:has(.title[title=nvme0]) .lane .title")
    assert lanes == ["admin"] + [f"queue {qid}" for qid in range(1, reset["queues"] + 1)]
    second, last = (page.painted(page.row(f"queue {qid}"), "destroy") for qid in (2, 24))
    assert second[-1] - second[0] == page.about(0.5)
    assert last[0] - second[0] == pytest.approx(22 / 25 * phases["qp_destroy"], rel=0.05)
    waiting = page.painted(page.row("nvme0"), "command")
    assert waiting[-1] - waiting[0] == page.about(phases["property_set"])

    tooltip = page.tooltip(page.point(page.row("queue 2"), second[0] + 0.25))
    assert "ib_destroy_qp_user" in tooltip and "in fault_destroy_qp" in tooltip
    expiry = page.painted(page.row("kernel log"), "error")[0]
    assert "keep-alive timer" in page.tooltip(page.point(page.row("kernel log"), expiry))
    assert len(page.all(".log-lines .quoted")) == len(page.report["findings"][0]["evidence"])


def test_zooming_and_panning(open_page, sample):
    page = open_page(sample("healthy-nvme"))
    whole = page.view()
    assert whole == pytest.approx((0, page.report["traces"][0]["seconds"]), abs=1e-5)

    second_quarter = page.about((whole[1] / 4, whole[1] / 2))
    page.drag(page.row("seconds"), whole[1] / 4, whole[1] / 4)
    begin, end = page.view()
    assert (begin, end) == second_quarter

    moved = (end - begin) / 10
    page.drag(page.row("nvme0"), (begin + end) / 2, -moved)
    assert page.view() == page.about((begin + moved, end + moved))

    def length_after(actions):
        page.perform(actions)
        return page.view()[1] - page.view()[0]

    assert length_after(page.act().send_keys("w")) == pytest.approx((end - begin) / 2, abs=1e-5)
    over_a_row = ScrollOrigin.from_element(page.row("nvme0"))
    assert length_after(page.act().key_down(Keys.CONTROL).scroll_from_origin(over_a_row, 0, -120)
                        .key_up(Keys.CONTROL)) < (end - begin) / 2.5
    page.perform(page.act().send_keys("0s"))
    assert page.view() == whole

    reset = page.report["resets"][0]
    middle = reset["start_seconds"] + reset["seconds"] / 2
    page.double_click(page.point(page.row("nvme0"), middle, -1 / 4))
    assert page.view()[1] - page.view()[0] == pytest.approx(reset["seconds"], rel=0.2)


def test_mrs_meet_the_limit_at_the_finding(open_page, sample):
    page = open_page(sample("mr-pool-failure.host"))
    facts = page.report["findings"][0]["facts"]
    assert page.text(".mrs small") == f"peak {facts['live_mrs']} of {facts['max_mr']}"
    page.click(".finding button")
    assert page.texts(".named .title") == [f"queue {facts['queue']}"]
    assert page.columns(page.row("MRs on rxe0"), "error")
    page.perform(page.act().send_keys("w" * 10))
    assert page.tooltip(page.point(page.row("MRs on rxe0"), page.marked()[0])).startswith(
        f"Live MRs: {facts['live_mrs']} of {facts['max_mr']}")


def test_two_machines_share_an_axis_only_if_they_share_a_connection(open_page, sample):
    host, target = sample("connect-failed.linked-host"), sample("mr-pool-failure.linked-target")
    page = open_page(host, target)
    assert len(page.all(".timeline")) == 1 and "aligned to within" in page.texts(".trace h3")[1]
    page.click(".finding button")
    # The target's pool fails while the host waits for its queue.
    uncertainty = page.report["traces"][1]["clock"]["uncertainty_seconds"]
    waiting = page.painted(page.row("queue 1", 0), "connect")
    assert waiting[0] - uncertainty < page.marked()[0] < waiting[-1] + uncertainty

    apart = open_page(host, sample("mr-pool-failure.host"))
    assert len(apart.all(".timeline")) == 2 and "on its own clock" in apart.text("#timeline")


def test_arrows_step_through_the_repeats_of_a_finding(open_page, sample):
    page = open_page(sample("resource-leak"), "--slow", "1ms", "--only", "slow-teardown")
    starts = [reset["start_seconds"] for reset in page.report["resets"]]
    number = next(i + 1 for i, finding in enumerate(page.report["findings"])
                  if finding["count"] > 1 and finding["title"].startswith("reset of nvme0"))
    page.click(f"#finding-{number} button")
    first = page.marked()[0]
    page.click('[aria-label="Next repeat"]')
    shown = [min(starts, key=lambda start: abs(start - time)) for time in (first, page.marked()[0])]
    assert shown[0] != shown[1]
    assert [first, page.marked()[0]] == page.about(shown)


def test_chart_leads_to_each_reset(open_page, sample):
    page = open_page(sample("resource-leak"))
    resets = page.report["resets"]
    assert page.text(".resets h3").startswith(f"{len(resets)} resets of nvme0")
    assert "live MRs went from" in page.text(".remarks")
    slowest = max(resets, key=lambda reset: reset["seconds"])
    assert f"Slowest: reset {resets.index(slowest) + 1} took" in page.text(".remarks")
    chart = page.reveal(page.one(".resets canvas"))
    places, heights = zip(*page.bars(chart, "connect"))
    seconds = [reset["phases"]["reconnect"] for reset in resets]
    assert [height / max(heights) for height in heights] == pytest.approx(
        [one / max(seconds) for one in seconds], abs=0.05)

    page.perform(page.point_at_share(chart, places[3]).click())
    begin = resets[3]["start_seconds"]
    assert page.marked() == page.about((begin, begin + resets[3]["seconds"]))


def repeat_to_size(data, count, queues, slow):
    """Plays a recorded loop again and again, with copies of its queues, and slows one reset."""
    timeline, resets = data["traces"][0]["timeline"], data["resets"]
    period, rounds = timeline["length"], math.ceil(count / len(resets))
    lanes = timeline["lanes"]
    for lane in lanes:
        numbers = list(map(int, filter(None, lane["spans"].split(","))))
        if numbers:
            again = [period - sum(numbers[5::5]), *numbers[1:]]
            lane["spans"] += ("," + ",".join(map(str, again))) * (rounds - 1)
    first = [lane for lane in lanes if lane["name"] == "queue 1"]
    lanes += [{**lane, "name": f"queue {qid}", "queue": qid}
              for lane in first for qid in range(resets[0]["queues"] + 1, queues + 1)]
    timeline["length"] *= rounds
    timeline["log"]["lines"] = [[line[0] + i * period, *line[1:]]
                                for i in range(rounds) for line in timeline["log"]["lines"]]
    data["resets"] = [{**reset, "start_seconds": reset["start_seconds"] + i * period / 1e6}
                      for i in range(rounds) for reset in resets][:count]
    slowed = data["resets"][slow]
    slowed.update(seconds=slowed["seconds"] + 1, phases={**slowed["phases"], "backing_device": 1})


def test_work_of_drawing_does_not_grow_with_1000_resets_of_40_queues(open_page, sample):
    page = open_page(sample("resource-leak"),
                     edit=lambda data: repeat_to_size(data, 1000, 40, slow=776))
    assert len(page.all(".group:has(.title[title=nvme0]) .lane")) == 41
    assert page.run("return document.querySelectorAll('*').length") < 3000
    page.run("""
        const {prototype} = CanvasRenderingContext2D;
        const fillRect = prototype.fillRect;
        window.rectangles = 0;
        prototype.fillRect = function(...box) { rectangles++; fillRect.apply(this, box); };""")
    page.click(".toolbar button:last-child")
    lane = page.row("queue 40")
    assert 0 < page.run("return rectangles") < len(page.all(".row")) * lane.size["width"]

    # The one slow reset still shows among more resets than pixels, and leads to its time.
    chart = page.reveal(page.one(".resets canvas"))
    [(place, _)] = page.bars(chart, "backing")
    assert page.tooltip(page.point_at_share(chart, place)).startswith("Reset 777 ")
    page.perform(page.act().click())
    round_, index = divmod(776, len(page.report["resets"]))
    begin = page.report["resets"][index]["start_seconds"]
    assert page.marked()[0] == page.about(begin + round_ * page.report["traces"][0]["seconds"])
    assert page.columns(lane, "connect")
