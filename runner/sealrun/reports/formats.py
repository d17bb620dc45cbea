"""Every format that a run can be exported in. Pass the run through `with_verified_logs` first."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from sealrun.model.run import Run
from sealrun.model.text import to_json
from sealrun.reports.github import annotations
from sealrun.reports.html import html
from sealrun.reports.junit import junit
from sealrun.reports.links import Links
from sealrun.reports.markdown import markdown
from sealrun.reports.next_steps import next_steps
from sealrun.reports.pr import drafts
from sealrun.reports.sarif import sarif
from sealrun.reports.sections import Section, with_content


def _json(run: Run, sections: Sequence[Section], links: Links) -> str:
    added = {
        "evidence_url": links.base and links.to(""),
        "sections": [asdict(each) for each in with_content(sections)],
        "next_steps": next_steps(run, sections),
    }
    return to_json(asdict(run) | {name: value for name, value in added.items() if value})


FORMATS: dict[str, Callable[[Run, Sequence[Section], Links], str]] = {
    "html": html,
    "markdown": markdown,
    "json": _json,
    "junit": junit,
    "sarif": sarif,
    "github": annotations,
    "pr": drafts,
}
