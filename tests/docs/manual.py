"""The manual, as the tests read it."""

import re
from functools import cache

from markdown_it import MarkdownIt

from tests.scratch import PROJECT

DOCS = PROJECT / "docs"
README = PROJECT / "README.md"
PAGES = [README, PROJECT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def inline(page):
    return [child for token in tokens(page) for child in token.children or []]


def blocks(page):
    return [token for token in tokens(page) if token.type in ("fence", "code_block")]


def spans(page):
    return [token.content for token in inline(page) if token.type == "code_inline"]


def links(page):
    targets = (token.attrGet("href") or token.attrGet("src") for token in inline(page))
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """As GitHub makes them."""
    titles = (
        title.content
        for opening, title in zip(tokens(page), tokens(page)[1:], strict=False)
        if opening.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
