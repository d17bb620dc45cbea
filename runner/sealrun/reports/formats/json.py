"""The run as report.json has it, with its sections and next steps."""

from collections.abc import Sequence
from dataclasses import asdict

from sealrun.model.run import Run
from sealrun.model.text import to_json
from sealrun.reports.formats import Format
from sealrun.reports.links import Links
from sealrun.reports.next_steps import next_steps
from sealrun.reports.sections import Section, with_content


def _json(run: Run, sections: Sequence[Section], links: Links) -> str:
    added = {
        "evidence_url": links.base and links.to(""),
        "sections": [asdict(each) for each in with_content(sections)],
        "next_steps": next_steps(run, sections),
    }
    return to_json(asdict(run) | {name: value for name, value in added.items() if value})


FORMAT = Format(_json, is_json=True)
