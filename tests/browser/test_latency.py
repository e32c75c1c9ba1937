# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The latency of each queue over time."""


def test_plots_the_slowest_queue_and_leads_to_its_requests(open_page, sample):
    page = open_page(sample("healthy-latency.wire"))
    canvas = page.one("#latency canvas")
    page.reveal(canvas)
    assert page.text("#latency .spent") == "The time is spent on the wire."
    assert page.columns(canvas, "command") and page.columns(canvas, "disconnect")
    assert "command to reply" in page.tooltip(page.point_at_share(canvas, 0.5))
    page.click("#latency .long button")
    assert page.marked()[0] == page.about(page.report["latency"]["slowest"][0]["start_seconds"])


def test_trace_without_io_has_no_such_part(open_page, sample):
    assert not open_page(sample("healthy-nvme")).all("#latency")
