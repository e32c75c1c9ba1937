# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the page says: findings, checks, tests, and the pictures of the page faults."""

import re

import pytest


def test_findings_come_first_and_say_all_that_the_json_does(open_page, sample):
    page = open_page(sample("lost-page-offset"))
    [finding] = page.report["findings"]
    assert page.all("main > section")[0].get_attribute("id") == "findings"
    assert page.text("h1").startswith("1 finding ")
    shown = page.text(".finding")
    for text in [finding["title"], finding["kind"], finding["advice"], finding["causes"][0]["text"],
                 *finding["consequences"], *finding["evidence"]]:
        assert text in shown


def test_a_check_that_could_not_run_is_never_among_the_clean(open_page, sample):
    page = open_page(sample("lost-page-offset"))
    for status in "found", "clean", "not_checked":
        assert sorted(page.texts(f".chip.{status}")) == sorted(
            check["kind"] for check in page.report["checks"]
            if ("found" if check["seen_under"] else check["status"]) == status)
    assert "connect-failed" in page.texts(".chip.found")
    assert "Seen as a consequence" in page.text("#checks")
    [reason] = [c["reason"] for c in page.report["checks"] if c["status"] == "not_checked"]
    assert reason in page.text("#checks") and "1 not checked" in page.text("h1")


def test_healthy_trace_has_a_timeline_and_nothing_red(open_page, sample):
    page = open_page(sample("healthy-nvme"))
    assert page.text("h1").startswith("No findings") and not page.all(".finding")
    assert page.columns(page.row("nvme0"), "connect")
    assert not page.columns(page.row("nvme0"), "error")


def test_known_findings_do_not_count_and_tests_lead_to_their_time(open_page, make_page, sample,
                                                                  tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_bytes(make_page(sample("mr-pool-failure.host"))[1])
    page = open_page(sample("mr-pool-failure.host"), "--baseline", baseline)
    assert page.text("h1").startswith("No new findings")
    assert page.report["known"][0]["title"] in page.text(".finding.known")

    [test] = page.report["tests"]
    assert "mr-pool-failure (known)" in page.text("#tests tbody")
    page.click("#tests button")
    assert page.marked()[0] == page.about(test["start_seconds"])


def test_cut_off_trace_says_so(open_page, sample, tmp_path):
    cut = tmp_path / "cut.bin"
    cut.write_bytes(sample("mr-pool-failure.host").read_bytes()[:-1])
    assert "cut.bin is cut off" in open_page(cut).text(".top .notice")


@pytest.mark.parametrize("name, meant, size", [
    ("lost-page-offset", "address_given", "mr_page_size"),
    ("mr-page-overrun", "address_meant", "bytes")])
def test_picture_puts_the_bytes_at_their_addresses(open_page, sample, name, meant, size):
    page = open_page(sample(name))
    facts = page.report["findings"][0]["facts"]
    system_page = facts["system_page_size"]
    starts = [int(text.rpartition(" ")[2], 16) for text in page.texts(".pages text")
              if "system page" in text]

    def boxes(selector):
        """In the picture's own units, which no font or window changes."""
        return page.run("return arguments[0].map(shape => shape.getBBox())"
                        ".map(({x, width}) => ({x, width}))", page.all(selector))

    def drawn(look):
        box = boxes(f".pages rect.{look}")[0]
        [(start, frame)] = [pair for pair in zip(starts, boxes(".pages .bracket"))
                            if 0 < box["x"] + box["width"] / 2 - pair[1]["x"] < pair[1]["width"]]
        per_unit = system_page / frame["width"]
        return start + round((box["x"] - frame["x"]) * per_unit), box["width"] * per_unit

    for look, key in ("meant", meant), ("wrong", "address_used"):
        address, length = drawn(look)
        assert abs(address - int(facts[key], 16)) < 64
        assert length == pytest.approx(facts[size], abs=64)
        assert page.text(f".pages text.code.{look}").endswith(facts[key])


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_stands_out_from_its_ground(open_page, sample, theme):
    page = open_page(sample("lost-page-offset"), theme=theme)

    def luminance(name):
        code = page.run("return getComputedStyle(document.body).getPropertyValue(arguments[0])",
                        "--" + name)
        parts = [int(pair, 16) / 255 for pair in re.findall(r"\w\w", code)]
        linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
        return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear))

    assert (luminance("panel") < 0.1) == (theme == "dark")
    pairs = [(ink, "panel") for ink in ("text", "dim", "accent", "error", "warning", "good")]
    pairs += [("on-paint", paint) for paint in page.run("return PAINTS.map(one => one.name)")]
    for pair in pairs:
        dark, light = sorted(map(luminance, pair))
        assert (light + 0.05) / (dark + 0.05) >= 4.5, f"{pair} miss WCAG's level AA"


def test_drawings_follow_a_change_of_theme(open_page, sample):
    page = open_page(sample("lost-page-offset"))
    page.emulate("dark")
    page.settle()
    assert page.columns(page.row("findings"), "error")


def test_kernel_log_is_shown_as_no_more_than_it_is(open_page, faults, tmp_path):
    page = open_page(faults)
    assert len(page.all(".finding header .unchecked")) >= len(page.report["findings"]) > 0
    assert not page.all(".chip.clean") and "a kernel log" in page.text(".top")
    slow = next(i for i, finding in enumerate(page.report["findings"])
                if finding["kind"] == "slow-teardown")
    assert page.report["findings"][slow]["facts"]["record"] in page.text(f"#finding-{slow + 1}")
    page.click(f"#finding-{slow + 1} button")
    assert page.columns(page.row("nvme0"), "teardown") and page.all(".log-lines .quoted")

    untimed = tmp_path / "untimed.txt"
    untimed.write_text(re.sub(r"(?m)^\[[ \d.]+\] ", "", faults.read_text()))
    page = open_page(untimed)
    assert page.all(".finding") and not page.all("#timeline, .finding button")
