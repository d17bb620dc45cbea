"""`sealrun accept`."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sealrun.cli.options import F, grants, make_request, out_option
from sealrun.cli.output import COLOURS, emit_json, json_option, say
from sealrun.model.text import counted, one_line

if TYPE_CHECKING:
    from sealrun.features.accept.context import AcceptOptions
    from sealrun.model.acceptance import Acceptance
    from sealrun.verify.request import Request

_PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(1)
_SHARED = (
    click.option(
        "--criteria", metavar="FILE", type=_PATH, help="The criteria, as YAML or Markdown (default: last used)."
    ),
    click.option(
        "--record", metavar="FILE", type=_PATH, help="Store the acceptance record here, not in the state folder."
    ),
    click.option("--commit", "revision", metavar="REV", help="The commit to check (default HEAD)."),
    click.option("--worktree", is_flag=True, help="Check the working tree, with untracked files."),
    click.option("--staged", is_flag=True, help="Check what is staged."),
    json_option,
)
_VERDICT_OPTIONS = (
    click.option("--strict", is_flag=True, help="Do not pass while any criterion is unproven."),
    click.option(
        "--iteration", metavar="N", type=_COUNT, help="This attempt's number (default: failures in a row, plus one)."
    ),
    click.option(
        "--max-iterations",
        metavar="N",
        type=_COUNT,
        help="From this attempt on, a failure recommends ESCALATE (default 2).",
    ),
)
_BY = click.option("--by", metavar="NAME", help="The name to record (default: git's user).")
_COLOURS = {"proven": COLOURS["passed"], "failed": COLOURS["failed"]}


def _options(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _parse(given: dict[str, Any]) -> tuple["Request", "AcceptOptions", bool]:
    """Options may come before or after the subcommand."""
    from sealrun.features.accept.context import AcceptOptions

    parent = click.get_current_context().parent
    given = {name: value for each in (parent.params if parent else {}, given) for name, value in each.items() if value}
    given.pop("folders", None)
    names = ("criteria", "record", "strict", "iteration", "max_iterations")
    options = AcceptOptions(**{name: given.pop(name) for name in names if name in given})
    as_json = given.pop("as_json", False)
    return make_request(given), options, as_json


def _show(result: "Acceptance", as_json: bool) -> int:
    from sealrun.reports.acceptance import closing_lines, criterion_line, verdict_line

    if as_json:
        emit_json(asdict(result))
        return result.exit_code
    width = max(len(each.id) for each in result.criteria)
    for each in result.criteria:
        say(criterion_line(each, width), _COLOURS.get(each.status, COLOURS["incomplete"]))
    say("\n".join(closing_lines(result)))
    say(verdict_line(result), COLOURS[result.verdict])
    return result.exit_code


@click.group("accept", invoke_without_command=True)
@_options(*_SHARED, *_VERDICT_OPTIONS)
@click.option("--full", is_flag=True, help="Add security, complexity and runtime checks.")
@out_option
@grants
def command(**given: Any) -> int | None:
    """Run the checks and each acceptance criterion's proof, and write final_verification.json.

    Exits 0 if they pass, 1 for a failed check or a failed, altered or damaged proof, 2 for wrong usage, and 3 if
    something that blocks is stale or could not be verified.
    """
    if click.get_current_context().invoked_subcommand:
        return None
    from sealrun import api
    from sealrun.cli.progress import progress_display

    request, options, as_json = _parse(given)
    with progress_display() as observer:
        result = api.accept(request, options, observer)
    return _show(result, as_json)


@command.command()
@_options(*_SHARED, *_VERDICT_OPTIONS)
def status(**given: Any) -> int:
    """Show each criterion's status from recorded evidence, without running anything."""
    from sealrun import api

    request, options, as_json = _parse(given)
    return _show(api.accept_status(request, options), as_json)


@command.command()
@_options(*_SHARED, _BY)
def freeze(by: str | None, **given: Any) -> None:
    """Record each proof's command and the hashes of its files, so that later edits to them are detected."""
    from sealrun import api
    from sealrun.reports.acceptance import frozen_lines

    request, options, as_json = _parse(given)
    done = api.accept_freeze(request, options, by=by)
    if as_json:
        return emit_json(asdict(done))
    say("\n".join(line for each in done.frozen for line in frozen_lines(each)))
    for note in done.notes:
        say(f"note: {one_line(note)}")
    frozen = counted(len(done.frozen), "criterion", "criteria")
    return say(f"Frozen: {frozen} of {one_line(done.criteria_file)}, {len(done.added)} of them new.")


@command.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--reason", "--why", metavar="TEXT", required=True, help="Why the criteria change.")
@click.option("--justification", metavar="TEXT", help="Why a weaker proof is acceptable; required for one.")
@_options(*_SHARED, _BY)
def revise(ids: tuple[str, ...], reason: str, justification: str | None, by: str | None, **given: Any) -> None:
    """Freeze changed criteria again (default: all of them). Their earlier evidence no longer counts."""
    from sealrun import api
    from sealrun.reports.acceptance import revision_lines

    request, options, as_json = _parse(given)
    revisions = api.accept_revise(request, options, reason=reason, ids=ids, justification=justification, by=by)
    if as_json:
        return emit_json({"revisions": [asdict(each) for each in revisions]})
    return say("\n".join(line for each in revisions for line in revision_lines(each)))
