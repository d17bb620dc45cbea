"""Every format that a run can be exported in. Each expects a run that `audited` has passed over."""

from collections.abc import Callable
from dataclasses import asdict

from runner.model.run import Run
from runner.model.text import to_json
from runner.reports.claims import Links
from runner.reports.github import annotations
from runner.reports.html import html
from runner.reports.junit import junit
from runner.reports.markdown import markdown
from runner.reports.pr import drafts
from runner.reports.sarif import sarif


def _json(run: Run, links: Links) -> str:
    return to_json(asdict(run) | ({"evidence_url": links.to("")} if links.base else {}))


FORMATS: dict[str, Callable[[Run, Links], str]] = {
    "html": html,
    "markdown": markdown,
    "json": _json,
    "junit": junit,
    "sarif": sarif,
    "github": annotations,
    "pr": drafts,
}
