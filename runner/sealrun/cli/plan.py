"""`sealrun plan`."""

from dataclasses import asdict
from typing import Any

import click

from sealrun.cli.options import as_of_option, limit_option, make_request, shard_option, single_tests, what_to_check
from sealrun.cli.output import emit_json, json_option, say
from sealrun.model.text import one_line


@click.command("plan")
@what_to_check
@single_tests
@click.option("--merge", is_flag=True, help="Plan the commit merged into its base, as GitHub does.")
@shard_option
@click.option("--explain", is_flag=True, help="Say which results would be reused, and why the others would not.")
@as_of_option
@limit_option
@json_option
def command(as_json: bool, explain: bool, **given: Any) -> None:
    """Show what would run, and the file that each choice came from."""
    from sealrun.reports.plan import plan_document, plan_lines
    from sealrun.verify.planning import planning

    request, explained = make_request(given), {}
    with planning(request) as planned:
        if explain:
            from sealrun.verify import reuse

            explained = reuse.explain(planned, request)
        commit = planned.tree.commit
        notes = [*planned.notes, *(f"The snapshot would lack {each}." for each in planned.tree.missing)]
    if as_json:
        changes = [asdict(each) for each in planned.config_changes]
        emit_json(
            {
                "schema": 1,
                "commit": commit.sha,
                "tree": commit.tree,
                **plan_document(planned.plan),
                "judge_changes": changes,
                "notes": notes,
                **({"reuse": {name: asdict(each) for name, each in explained.items()}} if explain else {}),
            }
        )
        return
    for line in plan_lines(planned.plan):
        say(line)
    for name, each in explained.items():
        say(one_line(f"{'reuse' if each.reused else 'run'} {name}: {each.why}"))
    for change in planned.config_changes:
        from sealrun.reports.summary import config_change_line  # 17 ms, which only a plan with a base need pay

        say(one_line(f"check configuration: {config_change_line(change)}"))
    for note in notes:
        say(one_line(f"note: {note}"))
