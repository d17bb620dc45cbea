"""One self-contained page. Its policy lets only its own script and style sheet work, and nothing load."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from sealrun.model.limits import format_size
from sealrun.model.run import Run, Status
from sealrun.model.text import printable
from sealrun.reports import ci, for_review, summary, wording
from sealrun.reports.formats import Format
from sealrun.reports.html_logs import PageLog, page_logs
from sealrun.reports.links import Links
from sealrun.reports.next_steps import next_steps
from sealrun.reports.packages import downloads_summary
from sealrun.reports.sections import Section, with_content

_ICONS = {"pass": "✓", "passed": "✓", "fail": "✕", "failed": "✕", "incomplete": "!", "error": "!", "blocked": "!"}
_JSON_ESCAPES = {"<": r"\u003c", "##": r"\u0023\u0023", "::": r"\u003a\u003a"}
_TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)
_MOST_TICKS = 6
_MOST_REVIEWED = 1000


def html(run: Run, sections: Sequence[Section], links: Links) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, finalize=_as_text, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(duration=_duration, size=format_size)
    script, style, logs = _asset("viewer.js"), _asset("style.css"), page_logs(run)
    policy = (
        f"default-src 'none'; script-src {_hash_source(script)}; style-src {_hash_source(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    span = max(0.1, run.seconds, *((each.started or 0) + each.seconds for each in run.checks))
    troubled = summary.troubled_checks(run)
    page = environment.from_string(_asset("report.html")).render(
        run=run,
        links=links,
        logs=logs,
        troubled=troubled,
        step_labels=ci.step_labels(run.ci),
        remarkable=[each for each in run.checks if each not in troubled and (each.flaky or each.attempts)],
        steps=sorted(
            (each for each in summary.whole_checks(run) if each.status is not Status.NOT_APPLICABLE),
            key=lambda each: (each.started is None, each.started or 0),
        ),
        absent=[each for each in run.checks if each.status is Status.NOT_APPLICABLE],
        images={each.image: each for each in run.checks if each.image},
        downloads=run.record and downloads_summary(run),
        hosts=sorted({f"{host.host} ({host.outcome})" for each in run.checks for host in each.hosts}),
        sections=with_content(sections),
        next_steps=next_steps(run, sections),
        span=span,
        ticks=_ticks(span),
        icons=_ICONS,
        review_groups=for_review.groups(run, _MOST_REVIEWED, _MOST_REVIEWED),
        config_changes=for_review.other_config_changes(run),
        for_review=for_review,
        wording=wording,
        summary=summary,
        log_data=_log_data,
        policy=Markup(policy),
        script=Markup(script),
        style=Markup(style),
    )
    return page + "\n"


def _asset(name: str) -> str:
    return (files("sealrun.reports") / "page" / name).read_text(encoding="utf-8")


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _as_text(value: object) -> Markup:
    """Every value that the template prints passes through here."""
    if isinstance(value, Markup):
        return value
    return Markup(wording.inert_markup(str(Markup.escape(printable(str(value))))))


def _log_data(log: PageLog) -> Markup:
    text = json.dumps({"head": log.head, "leftOut": log.left_out, "tail": log.tail}, separators=(",", ":"))
    for plain, escaped in _JSON_ESCAPES.items():
        text = text.replace(plain, escaped)
    return Markup(text)


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else "{} min {} s".format(*divmod(round(seconds), 60))


def _ticks(span: float) -> list[tuple[float, str]]:
    """Round times along the timeline, each with its share of the width. None crowds the right edge."""
    step = next((each for each in _TICK_STEPS if span / each <= _MOST_TICKS), span / _MOST_TICKS)
    unit, name = (60, "min") if step >= 60 else (1, "s")
    times = [step * count for count in range(_MOST_TICKS) if step * count < 0.92 * span]
    return [(round(100 * time / span, 2), f"{time / unit:.3g} {name}") for time in times]


FORMAT = Format(html)
