# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The page in Firefox, opened as a file."""

import json

import firefox
import pytest


@pytest.fixture(scope="module")
def fox(tmp_path_factory):
    with firefox.running(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def open_in_fox(fox, make_page):
    def open_(*words):
        path, report = make_page(*words)
        fox.command("browsingContext.navigate", url=path.as_uri(), wait="complete")
        return json.loads(report)
    yield open_
    assert fox.complaints == []


@pytest.mark.parametrize("name", ["lost-page-offset", "resource-leak", "link-down.carrier",
                                  "healthy-latency.wire"])
def test_every_drawing_is_there(fox, open_in_fox, sample, name):
    report = open_in_fox(sample(name))
    assert fox.value("document.querySelector('#as-text').open") is False
    assert fox.value("document.querySelectorAll('.finding').length") == len(
        report["findings"] + report["recovered"])
    drawn = fox.value("""[...document.querySelectorAll('canvas')].filter(one => one.offsetParent)
        .map(one => one.getContext('2d').getImageData(0, 0, one.width, one.height))
        .map(image => image.data.some(Boolean))
        """)
    assert len(drawn) > 3 and all(drawn)


def test_tests_and_a_baseline(fox, open_in_fox, make_page, sample, tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_bytes(make_page(sample("mr-pool-failure.host"))[1])
    [test] = open_in_fox(sample("mr-pool-failure.host"), "--baseline", baseline)["tests"]
    assert fox.text("h1").startswith("No new findings")
    fox.click("#tests button")
    assert fox.text(".banner").startswith(test["test"])


def test_address_keys_search_and_copy(fox, open_in_fox, faults):
    titles = [finding["title"] for finding in open_in_fox(faults)["findings"]]
    fox.click("#finding-2 button")
    fox.press("w")
    view = fox.text(".range")
    fox.press("n")
    assert titles[2] in fox.text(".banner")
    fox.value("new Promise(done => { addEventListener('popstate', () => done()); "
              "history.back(); })")
    assert titles[1] in fox.text(".banner") and fox.text(".range") == view
    fox.command("browsingContext.reload", wait="complete")
    assert titles[1] in fox.text(".banner") and fox.text(".range") == view

    fox.press("/keep-alive")
    assert f"{faults.read_text().count('keep-alive')} of " in fox.text(".log h3")
    fox.click(".copy")
    assert fox.value("""new Promise(done => { const look = () =>
        document.querySelector('.copy').textContent === 'Copied' ? done(true) :
        document.querySelector('#as-text').open ? done(false) : setTimeout(look, 20); look(); })""")
