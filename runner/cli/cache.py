"""`sealrun cache`."""

from contextlib import closing
from datetime import UTC, datetime

import click

from runner.cli.output import emit_json, json_option, say
from runner.model.errors import UsageError
from runner.model.limits import format_size, parse_duration, parse_size
from runner.model.text import one_line


@click.command("cache")
@click.argument("action", type=click.Choice(["ls", "list", "prune"]), default="ls", metavar="[ls|prune]")
@click.option("--all", "everything", is_flag=True, help="With prune: remove every entry that no run is using.")
@click.option("--budget", metavar="SIZE", help="With prune: the size to shrink to. The default is `cache_budget`.")
@click.option(
    "--unused-for", metavar="TIME", help="With prune: also remove what was not used for this long, such as 48h."
)
@json_option
def command(action: str, everything: bool, budget: str | None, unused_for: str | None, as_json: bool) -> None:
    """List the cached snapshots and dependencies, or prune them."""
    from runner.config.host import read_host_settings
    from runner.config.load import load_user_config
    from runner.engine.docker.engine import DockerEngine
    from runner.pipeline.eviction import evict, last_used

    try:
        size = parse_size(budget) if budget else load_user_config().cache_budget
        age = 0 if everything else parse_duration(unused_for) if unused_for else None
    except ValueError as error:
        raise UsageError(str(error)) from None
    with closing(DockerEngine(read_host_settings())) as engine:
        if action == "prune":
            engine.reap()
        entries = (
            evict(engine, size, unused_for=age)
            if action == "prune"
            else sorted(engine.entries(), key=last_used, reverse=True)
        )
    rows = [
        {
            "id": each.layer.id,
            "repository": each.key.repository,
            "scope": each.key.scope,
            "description": each.key.description,
            "bytes": each.layer.size,
            "last_used": datetime.fromtimestamp(last_used(each), UTC).isoformat(timespec="seconds"),
        }
        for each in entries
    ]
    total = sum(each.layer.size for each in entries)
    if as_json:
        return emit_json({"removed" if action == "prune" else "entries": rows, "bytes": total, "budget": size})
    for each, row in zip(entries, rows, strict=True):
        say(
            f"{format_size(each.layer.size):>10}  {row['last_used']}  "
            f"{one_line(f'{each.key.description} in {each.key.repository} ({each.key.scope})')}"
        )
    return say(
        f"{'Removed ' if action == 'prune' else ''}{len(entries)} entries, {format_size(total)}; "
        f"the budget is {format_size(size)}."
    )
