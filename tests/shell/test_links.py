# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The links of the docs, in the copy that is installed. BUILD is any configured build folder."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

REPO = Path(__file__).resolve().parents[2]


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def anchors(page):
    """As GitHub makes them of the headings."""
    tokens, seen = parse(page), Counter()
    for opening, heading in zip(tokens, tokens[1:]):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children if part.type != "html_inline")
            name = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1
    yield from re.findall(r'<a (?:id|name)="([^"]+)"', page.read_text())


def links(page):
    for token in parse(page):
        for part in token.children or [token]:
            if part.type in ("link_open", "image"):
                yield part.attrGet("href") or part.attrGet("src") or ""
            elif part.type in ("html_inline", "html_block"):
                yield from re.findall(r'\b(?:href|src)="([^"]*)"', part.content)


def broken_links(top):
    broken = []
    for page in sorted(top.rglob("*.md")):
        for link in links(page):
            url = urlsplit(link)
            if url.scheme or url.netloc:
                continue
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            found = target.is_relative_to(top) and target.exists()
            if found and url.fragment and target.suffix == ".md":
                found = unquote(url.fragment) in anchors(target)
            if not found:
                broken.append(f"{page.relative_to(top)}: {link}")
    return broken


def test_broken_links_are_told_from_good_ones(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("# The `--io` flag\n## Twice\n## Twice\n[up](../README.md)")
    (tmp_path / "README.md").write_text(
        "# Top\n[a](#top) [b](docs/a.md#the---io-flag) [c](docs/a.md#twice-1) [d](docs)\n"
        "[e](https://example.org/x) `[f](code)`\n\n"
        "[g](docs/a.md#twice-2) ![h](lost.png) [i](..) [j][far]\n\n[far]: gone.md\n")
    assert broken_links(tmp_path.resolve()) == [
        f"README.md: {link}" for link in ("docs/a.md#twice-2", "lost.png", "..", "gone.md")]


def test_every_link_of_the_installed_docs_resolves(tmp_path):
    subprocess.run(["cmake", "--install", os.environ.get("BUILD", REPO / "build/check"),
                    "--component", "docs"], env={**os.environ, "DESTDIR": str(tmp_path)},
                   check=True, stdout=subprocess.DEVNULL)
    [top] = tmp_path.resolve().rglob("doc/rdmatrace")
    assert (top / "README.md").exists()
    assert len(list((top / "docs").rglob("*.md"))) == len(list((REPO / "docs").rglob("*.md")))
    broken = broken_links(top)
    assert not broken, "\n".join(broken)
