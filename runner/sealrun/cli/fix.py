"""`sealrun fix`."""

from dataclasses import asdict
from typing import Any

import click

from sealrun.cli.options import grants, make_request, out_option, what_to_check
from sealrun.cli.output import COLOURS, emit_json, json_option, say, warn
from sealrun.cli.proposer import proposer_options, take_proposer


@click.command("fix")
@what_to_check
@proposer_options
@click.option("--max-rounds", metavar="N", type=click.IntRange(1), default=10, help="Most repairs to try (default 10).")
@click.option("--apply", is_flag=True, help="Write the patch to the working tree.")
@out_option
@grants
@json_option
def command(as_json: bool, max_rounds: int, apply: bool, **given: Any) -> int:
    """Repair the failures of a commit (default HEAD), and prove the repair.

    The result is a patch. Exits 0 only if the patched tree passes, and otherwise as `run` does.
    """
    from sealrun import api
    from sealrun.cli.progress import PlainLines
    from sealrun.reports.fix import closing_lines, round_line, verdict_line

    proposer, show = take_proposer(given), warn if as_json else say
    outcome = api.fix(
        make_request(given),
        PlainLines(),
        proposer=proposer,
        max_rounds=max_rounds,
        apply=apply,
        on_round=lambda attempt: show(round_line(attempt)),
    )
    if as_json:
        emit_json(asdict(outcome))
    else:
        for line in closing_lines(outcome):
            say(line)
        say(verdict_line(outcome), COLOURS[outcome.verdict])
    if outcome.apply_refused:
        warn(f"sealrun: --apply wrote nothing, since {outcome.apply_refused}. To repair those edits, pass --worktree.")
    return outcome.exit_code
