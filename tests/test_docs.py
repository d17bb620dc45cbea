"""The manual's links lead somewhere, and the source files that it names exist."""

import re
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT

PACKAGE = ROOT / "runner/sealrun"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Other pages use names such as `tests/` and `config/` for a user's project, so only this one may shorten paths.
ARCHITECTURE = ROOT / "docs/architecture.md"
OWN_FOLDERS = ("runner", "images", "benchmarks", "integrations", "compose", "deploy", "scripts", "tests", "docs")
PATH = re.compile(r"(?<![\w./:$-])[a-z_]+/[\w./-]*")
# Paths in a user's project that start like one of sealrun's.
EXAMPLES = {"scripts/verify.sh", "tests/test_cart.py"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def spans(page):
    return [span for block in blocks(page) for span in block.children or ()]


def anchors(page):
    """As GitHub derives them from the headings."""
    seen, found = Counter(), set()
    for opening, heading in zip(blocks(page), blocks(page)[1:], strict=False):
        if opening.type == "heading_open":
            text = "".join(span.content for span in heading.children)
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            found.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    return found


def links(page):
    """Each relative link, with the file and the anchor that it leads to."""
    for span in spans(page):
        if (link := span.attrs.get("href") or span.attrs.get("src")) and not (parts := urlsplit(link)).scheme:
            yield link, (page.parent / unquote(parts.path)).resolve() if parts.path else page, parts.fragment


def broken_links(page):
    return [link for link, file, anchor in links(page) if not file.exists() or (anchor and anchor not in anchors(file))]


def missing_paths(page, short_paths=False):
    packages = {each.name for each in PACKAGE.iterdir()} if short_paths else ()
    named = [path for span in spans(page) if span.type == "code_inline" for path in PATH.findall(span.content)]
    homes = dict.fromkeys(packages, PACKAGE) | dict.fromkeys(OWN_FOLDERS, ROOT)
    return [
        path
        for path in named
        if (home := homes.get(path.partition("/")[0])) and path not in EXAMPLES and "NAME" not in path
        if not (home / path).exists()
    ]


@each_page
def test_links_and_anchors_resolve(page):
    assert broken_links(page) == []


@each_page
def test_source_paths_exist(page):
    assert missing_paths(page, short_paths=page == ARCHITECTURE) == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) - {file for _, file, _ in links(readme)} == set()


def test_a_broken_link_or_path_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The run's `id`\n\n[a](#the-runs-id) [b](page.md#gone) ![c](gone.png) [d](https://example.org/gone)\n\n"
        "| Files |\n|---|\n| `scripts/test --fast tests/gone.py`, `cli/run.py`, `cli/gone.py`, [e](gone.md) |\n"
    )
    assert broken_links(page) == ["page.md#gone", "gone.png", "gone.md"]
    assert missing_paths(page) == ["tests/gone.py"]
    assert missing_paths(page, short_paths=True) == ["tests/gone.py", "cli/gone.py"]
