"""`sealrun show`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sealrun.cli.output import emit_json, json_option, say
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.step_id import StepId
from sealrun.model.text import listing

if TYPE_CHECKING:
    from sealrun.model.run import Result, Run


@click.command("show")
@click.argument("name", metavar="[RUN]", required=False)
@click.argument("check", metavar="[CHECK]", required=False)
@click.option("--diff", is_flag=True, help="Take two runs, and show what changed between them.")
@json_option
def command(name: str | None, check: str | None, diff: bool, as_json: bool) -> None:
    """Show a past run, or the log of one of its checks.

    RUN is an id, a folder or a bundle, and defaults to the latest. CHECK is an id or a kind.
    """
    from sealrun import api
    from sealrun.cli.progress import show_run

    if diff:
        return _show_difference(name, check, as_json)
    if name and not check and _could_be_check(name) and not Path(name, "report.json").exists():
        name, check = None, name
    run = api.load(name)
    if check:
        return _show_check(run, _find_check(run, check), as_json)
    show_run(run, as_json)
    return None


def _show_difference(before: str | None, after: str | None, as_json: bool) -> None:
    from sealrun import api
    from sealrun.reports.difference import difference_lines

    if not before or not after:
        raise UsageError("--diff takes two runs", "Name both; `latest` is the latest.")
    found = api.difference(api.load(before), api.load(after))
    return emit_json(asdict(found)) if as_json else say("\n".join(difference_lines(found)))


def _could_be_check(name: str) -> bool:
    from sealrun.model.plan import Kind  # `--help` would pay about 70 ms for it

    return StepId.is_id(name) or name.lower() in (*Kind, "test")


def _find_check(run: "Run", name: str) -> "Result":
    kind = "tests" if name.lower() == "test" else name.lower()
    found = [each for each in run.checks if each.id == name] or [each for each in run.checks if each.kind == kind]
    if len(found) != 1:
        problem = f"several checks are of the kind `{kind}`" if found else f"the run has no check `{name}`"
        raise UsageError(problem, f"Choose from: {listing([each.id for each in found or run.checks], 12)}.")
    return found[0]


def _show_check(run: "Run", result: "Result", as_json: bool) -> None:
    from sealrun.evidence.store import log_path
    from sealrun.reports.ci import step_labels
    from sealrun.reports.text import result_line

    path = log_path(run, result.evidence.log) if result.evidence else None
    if result.evidence and not path:
        raise SealrunError(f"the log {result.evidence.log} is missing from {run.run_dir}", "Run the check again.")
    if as_json:
        return emit_json({**asdict(result), "log": path and path.read_text(errors="replace")})
    if path:
        with path.open(errors="replace", newline="\n") as file:
            while batch := file.readlines(1 << 20):
                say("".join(batch).replace("\r\n", "\n").removesuffix("\n"))
    return say(result_line(result, 0, step_labels(run.ci).get(result.part_of or result.id, "")))
