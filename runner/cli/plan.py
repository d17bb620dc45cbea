"""`sealrun plan`."""

from dataclasses import asdict
from typing import Any

import click

from runner.cli.options import limit_option, make_request, what_to_check
from runner.cli.output import emit_json, json_option, say
from runner.model.text import one_line


@click.command("plan")
@what_to_check
@limit_option
@json_option
def command(as_json: bool, **given: Any) -> None:
    """Show what would run, and the file that each choice came from."""
    from runner.reports.plan import plan_document, plan_lines
    from runner.reports.summary import judge_line
    from runner.workflows.planning import planning

    with planning(make_request(given)) as planned:
        commit = planned.tree.commit
        notes = [*planned.notes, *(f"The snapshot would lack {each}." for each in planned.tree.missing)]
    if as_json:
        changes = [asdict(each) for each in planned.judge_changes]
        emit_json(
            {
                "schema": 1,
                "commit": commit.sha,
                "tree": commit.tree,
                **plan_document(planned.plan),
                "judge_changes": changes,
                "notes": notes,
            }
        )
        return
    for line in plan_lines(planned.plan):
        say(line)
    for change in planned.judge_changes:
        say(one_line(f"judge: {judge_line(change)}"))
    for note in notes:
        say(one_line(f"note: {note}"))
