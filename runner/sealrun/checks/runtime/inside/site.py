"""Loads a static site's pages, and the files of its own that they name."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

from .record import Record
from .web import Address

_MOST_PAGES = 200
_NEEDED_LINKS = {"stylesheet", "modulepreload"}


class _References(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.base = ""
        # Each address, and whether the page is broken without it.
        self.found: dict[str, bool] = {}
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        target = given.get("href" if tag in ("a", "link", "base") else "src", "").strip()
        if tag == "base":
            self.base = target
        elif (
            target and not target.startswith(("#", "//")) and ":" not in target.partition("/")[0] and "{" not in target
        ):
            needed = tag == "script" or (tag == "link" and not _NEEDED_LINKS.isdisjoint(given.get("rel", "").split()))
            self.found[target] = needed or self.found.get(target, False)


def pages_of(root: Path, vendored: Sequence[str]) -> list[Path]:
    def walk() -> Iterator[Path]:
        for folder, folders, files in os.walk(root):
            folders[:] = [each for each in folders if each not in vendored and not each.startswith((".", "_"))]
            yield from (Path(folder, each) for each in files if each.endswith((".html", ".htm")))

    return sorted(walk(), key=lambda each: (len(each.parts), each.name != "index.html", each))


def mount_prefix(root: Path, vendored: Sequence[str]) -> None:
    """A site that is built to live under /project/ is served there as well."""
    for page in pages_of(root, vendored)[:1]:
        found = _References(page.read_text(errors="replace")).found
        needed = [
            unquote(urlsplit(each).path).split("/")[1:] for each, must in found.items() if must and each[0] == "/"
        ]
        prefixes = {parts[0] for parts in needed}
        moved = all(parts[1:] and root.joinpath(*parts[1:]).is_file() for parts in needed)
        if len(prefixes) == 1 and moved and not os.path.lexists(link := root / min(prefixes)):
            link.symlink_to(".")


def load(address: Address, root: Path, vendored: Sequence[str], record: Record) -> None:
    pages = pages_of(root, vendored)
    statuses: dict[str, int | None] = {}
    for page in pages[:_MOST_PAGES]:
        path = "/" + quote(os.fsencode(page.relative_to(root)))
        reply = address.ask(path)
        references = _References(reply.text if reply.status == 200 else "")
        faults = [] if reply.status == 200 else [f"{path} does not load"]
        for target, needed in references.found.items():
            wanted = quote(urlsplit(urljoin(urljoin(path, references.base), target)).path, safe="/%")
            if "://" in references.base or wanted.endswith("/favicon.ico"):
                continue
            if wanted not in statuses:
                # Most hosts serve /about from about.html.
                tried = (address.ask(each, "HEAD").status for each in (wanted, f"{wanted}.html"))
                statuses[wanted] = next((each for each in tried if each == 200), None)
            if not statuses[wanted] and needed:
                faults.append(f"{path} needs {wanted}, which the site does not have")
            elif not statuses[wanted]:
                record.problem("link", f"{path} names {wanted}, which the site does not have", "P2", str(page))
        record.answer(f"GET {path}", "wrong" if faults else "ok", reply.status, reply.seconds, "; ".join(faults[:3]))
        for fault in faults:
            record.problem("page", fault, file=str(page))
    if len(pages) > _MOST_PAGES:
        record.facts["note"] = f"Of the site's {len(pages)} pages, the {_MOST_PAGES} nearest its root were loaded."
