# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A page that is sent on: its address, its text for a mail, and finding one's way in it."""

import re

import pytest
from selenium.webdriver import Keys


def banner(page):
    return page.text(".banner")


def test_address_keeps_the_view_and_the_finding(open_page, faults):
    page = open_page(faults)
    titles = [finding["title"] for finding in page.report["findings"]]
    whole = page.view()
    page.click("#finding-2 button")
    page.press("w")
    second, address = page.view(), page.address()
    page.click('[aria-label="Next finding"]')
    assert titles[2] in banner(page) and "finding-3" in page.address()

    page.browser.back()
    page.settle()
    assert titles[1] in banner(page) and page.view() == second
    page.browser.back()
    page.settle()
    assert banner(page) == "" and page.view() == whole

    for arrive in lambda: page.browser.get(address), page.browser.refresh:
        arrive()
        page.settle()
        assert titles[1] in banner(page) and page.view() == second
        assert page.in_view(page.row("findings"))


def test_address_names_no_other_finding_than_the_banner(open_page, faults):
    page = open_page(faults)
    page.click('.index a[href="#finding-7"]')
    assert page.in_view(page.one("#finding-7 h3"))
    assert set(re.findall(r"finding-\d+", page.address())) == {"finding-7"}
    page.click("#finding-1 button")
    page.press("p")
    assert set(re.findall(r"finding-\d+", page.address())) == {"finding-9"}
    assert page.report["findings"][8]["title"] in banner(page)


def test_address_that_makes_no_sense_gives_the_whole_page(open_page, faults):
    page = open_page(faults)
    whole = page.view()
    for rest in "x&show=finding-99&view=a-b", "%&view=1-2&axis=9", "__proto__&show=constructor":
        page.browser.get(f"{page.browser.current_url.partition('#')[0]}#{rest}")
        page.settle()
        assert page.view() == whole and banner(page) == ""


def test_copy_button_gives_the_text_report(open_page, analyze, faults):
    page = open_page(faults)
    assert page.in_view(page.one(".copy"))
    page.run("document.body.append(document.createElement('textarea'))")
    page.click(".copy")
    page.click("textarea")
    page.perform(page.act().key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL))
    assert page.one("textarea").get_property("value") == analyze(faults).stdout.decode()


def test_each_flag_can_be_seen_and_clicked(open_page, faults):
    page = open_page(faults)
    row = page.reveal(page.row("findings"))
    # A flag is the only thing in its row that is as high.
    high = sorted(x for tone in ("error", "warning") for x, count in page.columns(row, tone).items()
                  if count >= 17)
    width = row.get_property("width")
    edges = [x for x in high if not any(0 < x - other < 1.5 / width for other in high)]
    chosen = set()
    for x in edges:
        page.click(".toolbar button:last-child")
        page.perform(page.point_at_share(row, x + 1 / width).click())
        chosen.add(page.text(".banner .flag"))
    assert chosen >= {str(i + 1) for i in range(len(page.report["findings"]))}


def test_only_the_very_lines_of_a_finding_are_marked(open_page, faults):
    page = open_page(faults)
    for i, finding in enumerate(page.report["findings"]):
        page.click(f"#finding-{i + 1} button")
        page.press("0")
        assert sorted(page.texts(".log-lines .quoted .text")) == sorted(finding["evidence"])


def test_banner_and_tooltip_go_with_what_they_name(open_page, faults):
    page = open_page(faults)
    page.click("#finding-1 button")
    assert page.tooltip(page.point(page.row("findings"), page.marked()[0]).move_by_offset(5, 0))
    page.press("d" * 8)
    assert banner(page) == "" and not page.one("#tooltip").is_displayed()
    assert not page.all(".named") and "show=" not in page.address()
    page.click("#finding-1 button")
    page.click(".log-lines button")
    assert banner(page) == "A line of the kernel log"


def test_search_finds_lines_of_a_long_log_that_are_not_in_view(open_page, tmp_path):
    log = tmp_path / "long.log"
    log.write_text("".join(f"[{10 + i}.000000] usb 1-1: device number {i}\n" for i in range(15000))
                   + "[20000.000000] BUG: made up\n")
    page = open_page(log)
    page.click("#finding-1 button")
    page.press("/", "NUMBER 12345")
    assert page.texts(".log-lines .text") == ["[12355.000000] usb 1-1: device number 12345"]
    assert "1 of 15,001 lines found" in page.text(".log h3")
    page.click(".log-lines button")
    assert page.marked()[0] == page.about(12345)


def test_keys_and_fingers_reach_bars_and_resets(open_page, sample):
    page = open_page(sample("resource-leak"))
    resets = page.report["resets"]
    chart = page.reveal(page.one(".resets canvas"))
    chart.send_keys(Keys.END, Keys.LEFT)
    assert page.one("#tooltip").text.startswith(f"Reset {len(resets) - 1} ")
    page.press(Keys.ENTER)
    assert page.marked()[0] == page.about(resets[-2]["start_seconds"])

    for _ in page.all(".row"):
        page.press(Keys.DOWN)
        if page.texts(".current .title") == ["queue 1"]:
            break
    told = set()
    for _ in range(12):
        page.press(Keys.RIGHT)
        told.add(page.one("#tooltip").text)
    assert len(told) > 4 and any("ib_drain_qp" in text for text in told)
    page.press(Keys.ESCAPE)

    page.tap(page.point(page.row("nvme0"), sum(page.marked()) / 2, -1 / 4))
    assert "reset" in page.one("#tooltip").text
    place = page.bars(page.reveal(chart), "connect")[0][0]
    page.tap(page.point_at_share(chart, place))
    assert page.marked()[0] == page.about(resets[0]["start_seconds"])


@pytest.fixture
def narrow(browser):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": 480, "height": 900, "deviceScaleFactor": 1, "mobile": False})
    yield
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.parametrize("name", ["lost-page-offset", "mr-page-overrun"])
def test_480_pixels_are_enough(open_page, sample, narrow, name):
    page = open_page(sample(name))
    assert page.run("return document.documentElement.scrollWidth") <= 480
    frame, *labels = page.run("return [...document.querySelectorAll('.pages svg, .pages text')]"
                              ".map(node => node.getBoundingClientRect().toJSON())")
    for i, label in enumerate(labels):
        assert label["height"] >= 12
        assert frame["left"] - 1 <= label["left"] and label["right"] <= frame["right"] + 1
        assert not any(label["left"] < other["right"] and other["left"] < label["right"]
                       and abs(label["top"] - other["top"]) < 10 for other in labels[:i])
    lines = page.all(".log-lines .text")
    assert lines or name == "mr-page-overrun"
    assert all(line.size["width"] > 380 for line in lines)


def test_machines_go_by_their_hosts(open_page, tmp_path):
    log = tmp_path / "messages"
    log.write_text("".join(f"Dec 25 16:00:0{second} {host} kernel: BUG: made up {second}\n"
                           for second in (1, 2) for host in ("alpha", "beta")))
    page = open_page(log)
    assert page.texts(".top p b") == ["alpha", "beta"]
    assert "in beta" in page.texts(".finding header p")[-1]
