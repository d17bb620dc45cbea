"""`sealrun report`."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from sealrun.cli.output import emit_json, json_option, warn
from sealrun.model.errors import UsageError
from sealrun.model.text import listing, one_line
from sealrun.reports.formats import format_names, load_format

if TYPE_CHECKING:
    from sealrun.model.run import Run

_LONGEST_URL = 1000


@click.command("report")
@click.argument("name", metavar="[RUN]", required=False)
@click.option("--format", "form", type=click.Choice(format_names()), help="The default is markdown.")
@click.option("-o", "--out", metavar="PATH", type=click.Path(path_type=Path), help="Write the report to this file.")
@click.option("--evidence-url", metavar="URL", help="Where the run's folder is published; links lead there.")
@json_option
def command(name: str | None, form: str | None, out: Path | None, evidence_url: str | None, as_json: bool) -> None:
    """Export a past run as a report. Nothing is posted.

    RUN is an id, a folder or a bundle, and defaults to the latest. It exits 0 whatever the verdict.
    """
    from sealrun import api
    from sealrun.checks.sections import report_sections
    from sealrun.reports.formats.github import job_summary
    from sealrun.reports.links import Links
    from sealrun.reports.log_integrity import with_verified_logs

    form = form or ("json" if as_json else "markdown")
    out = None if out == Path("-") else out
    links = Links(None if evidence_url is None else _checked_url(evidence_url))
    recorded = api.load(name)
    run = with_verified_logs(recorded)
    if lost := [now.id for now, then in zip(run.checks, recorded.checks, strict=True) if now != then]:
        warn(f"sealrun: reported as errors, since their logs are missing or altered: {one_line(listing(lost))}")
    text = api.report(run, form, links.base)
    if out:
        _write(run, out, text, "w", "Pass --out")
    if form == "github" and (summary_file := os.environ.get("GITHUB_STEP_SUMMARY")):
        _write(
            run, Path(summary_file), job_summary(run, report_sections(run), links), "a", "Set GITHUB_STEP_SUMMARY to"
        )
    if as_json and (out or not load_format(form).is_json):
        result = {"out": str(out.resolve())} if out else {"content": text}
        emit_json({"run_id": run.run_id, "verdict": run.verdict, "format": form, **result})
    elif not out:
        # Each format escapes for itself, and is UTF-8 whatever the locale.
        with suppress(BrokenPipeError):
            sys.stdout.buffer.write(text.encode())
            sys.stdout.buffer.flush()


def _checked_url(url: str) -> str:
    """The address is not repeated in the error, since it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = url.isprintable() and len(url) <= _LONGEST_URL and not set(url) & set(" ?#")
        if plain and parts.scheme in ("http", "https") and parts.hostname and not set(parts.netloc) & set("@["):
            return url
    raise UsageError(
        "--evidence-url is not the web address of a folder",
        "Pass one such as https://ci.example.com/runs/42, with no password, query or fragment.",
    )


def _write(run: "Run", path: Path, text: str, mode: str, remedy: str) -> None:
    for folder in Path(os.path.realpath(path)).parents:
        if folder == Path(run.run_dir).resolve() or _is_run_folder(folder):
            raise UsageError(
                f"{path} is in a run's folder, where a new file breaks the seal", f"{remedy} another path."
            )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(f"{mode}b") as file:
            file.write(text.encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}", f"{remedy} a writable file.") from None


def _is_run_folder(folder: Path) -> bool:
    return all((folder / name).exists() for name in ("report.json", "report.md", "logs"))
