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
from runner.reports.next_steps import next_steps
from runner.reports.pr import drafts
from runner.reports.sarif import sarif
from runner.reports.sections import shown_sections


def _json(run: Run, links: Links) -> str:
    added = {
        "evidence_url": links.base and links.to(""),
        "sections": [asdict(each) for each in shown_sections(run)],
        "next_steps": next_steps(run),
    }
    return to_json(asdict(run) | {name: value for name, value in added.items() if value})


FORMATS: dict[str, Callable[[Run, Links], str]] = {
    "html": html,
    "markdown": markdown,
    "json": _json,
    "junit": junit,
    "sarif": sarif,
    "github": annotations,
    "pr": drafts,
}
