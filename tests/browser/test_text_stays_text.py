# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Markup and escape codes, planted in every string of a real recording and in its name."""

import json
import subprocess

import pytest

PLANTED = (b"<img src=x onerror=window.hit=1></script></pre><!--<script>window.hit=1</script>"
           b"&lt;\"'@DATA@@SCRIPT@\x1b]0;title\x07\x1b[2J\r\xc2\x9b\xe2\x80\xae\xff")
SHOWN = "".join(chr(byte) if 32 <= byte < 127 else f"\\x{byte:02x}" for byte in PLANTED)


@pytest.fixture(scope="module")
def planted(build, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "<b>\x1b[31m.bin"
    path.write_bytes(subprocess.run([build / "tests/browser/plant_text", PLANTED], check=True,
                                    input=sample("mr-pool-failure.host").read_bytes(),
                                    stdout=subprocess.PIPE).stdout)
    return path


def test_in_the_page(open_page, planted):
    page = open_page(planted)
    page.click(".finding button")
    for selector in ".finding", ".log-lines", ".top", "#traces", "#as-text":
        assert SHOWN in page.text(selector), selector
    assert page.browser.title.startswith("<b>\\x1b[31m.bin")
    line = page.painted(page.row("kernel log"), "error")[0]
    assert SHOWN in page.tooltip(page.point(page.row("kernel log"), line))
    assert page.run("return [window.hit, document.images.length, document.scripts.length]") == \
        [None, 0, 2]


def test_in_json(make_page, planted):
    _, report = make_page(planted)
    assert all(32 <= byte < 127 or byte == 10 for byte in report)
    [line] = json.loads(report)["findings"][0]["evidence"]
    assert line.endswith(PLANTED.decode(errors="replace"))


def test_on_a_terminal(analyze, planted):
    text = analyze(planted).stdout
    assert all(32 <= byte < 127 or byte == 10 for byte in text) and SHOWN.encode() in text


def test_page_loads_nothing_and_reads_without_scripts(open_page, browser, analyze, sample):
    page = open_page(sample("lost-page-offset"))
    assert page.run("return performance.getEntriesByType('resource').length") == 0
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        browser.refresh()
        shown = page.one("#as-text pre").text
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    assert shown == analyze(sample("lost-page-offset")).stdout.decode().strip()
