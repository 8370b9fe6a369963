"""Does every relative link in the manual lead to a file, and to a heading if it names one?"""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
from manual import PAGES, inline_parts, parse


def anchors(page):
    """As GitHub names them."""
    tokens = parse(page.read_text())
    headings = (text for opening, text in pairwise(tokens) if opening.type == "heading_open")
    titles = ("".join(part.content for part in heading.children) for heading in headings)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    parts = inline_parts(page)
    for link in filter(None, (part.attrGet("href") or part.attrGet("src") for part in parts)):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        names_a_heading = url.fragment and target.suffix == ".md"
        if not target.exists() or (names_a_heading and url.fragment not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    assert list(broken_links(page)) == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `--set` flag\n[a](page.md#the---set-flag) [b](#gone) ![c](gone.png)")
    assert list(broken_links(page)) == ["#gone", "gone.png"]
