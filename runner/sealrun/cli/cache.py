"""`sealrun cache`."""

import math
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import click

from sealrun.cli.output import emit_json, json_option, say
from sealrun.model.errors import UsageError
from sealrun.model.limits import format_size, parse_duration, parse_size
from sealrun.model.text import counted, one_line


@click.command("cache")
@click.argument(
    "action",
    type=click.Choice(["ls", "list", "prune", "save", "restore"]),
    default="ls",
    metavar="[ls|prune|save|restore]",
)
@click.argument("file", metavar="[FILE]", required=False, type=click.Path(path_type=Path))
@click.option("--no-images", is_flag=True, help="With save: leave the images out.")
@click.option("--all", "everything", is_flag=True, help="With prune: remove every entry that no run is using.")
@click.option("--budget", metavar="SIZE", help="With prune: the size to shrink to. The default is `cache_budget`.")
@click.option(
    "--unused-for", metavar="TIME", help="With prune: also remove what was not used for this long, such as 48h."
)
@click.option("--engine", "name", type=click.Choice(["docker", "kubernetes"]), default="docker", help="Which engine.")
@json_option
def command(
    action: str,
    file: Path | None,
    no_images: bool,
    everything: bool,
    budget: str | None,
    unused_for: str | None,
    name: str,
    as_json: bool,
) -> None:
    """List the cached snapshots and dependencies, prune them, or save them to FILE for another machine."""
    from sealrun.config.load import load_user_config
    from sealrun.engine.recording.store import shrink
    from sealrun.execution.cache.eviction import evict, last_used
    from sealrun.execution.cache.result_store import prune_results
    from sealrun.source.remote.store import prune_remotes
    from sealrun.verify.engines import open_engine
    from sealrun.verify.request import Request

    if (action in ("save", "restore")) != (file is not None):
        raise UsageError("`cache save` and `cache restore` take a file, and the others take none")
    if file and name != "docker":
        raise UsageError(f"`cache {action}` is for Docker only", "A cluster keeps its cache on its volume claim.")
    if file:
        return _save_or_restore(action, file, no_images, as_json)
    try:
        size = parse_size(budget) if budget else load_user_config().cache_budget
        age = 0 if everything else parse_duration(unused_for) if unused_for else None
    except ValueError as error:
        raise UsageError(str(error)) from None
    downloads = shrink(math.inf, unused_for=math.inf)
    with closing(open_engine(Request(Path.cwd(), engine=name), load_user_config())) as engine:
        if action == "prune":
            engine.reap()
            prune_results(age)
            prune_remotes(age)
        entries = (
            evict(engine, size, unused_for=age)
            if action == "prune"
            else sorted(engine.entries(), key=last_used, reverse=True)
        )
    downloads -= shrink(math.inf) if action == "prune" else 0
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
        listed = {"removed" if action == "prune" else "entries": rows}
        return emit_json({**listed, "bytes": total, "download_bytes": downloads, "budget": size})
    for each, row in zip(entries, rows, strict=True):
        say(
            f"{format_size(each.layer.size):>10}  {row['last_used']}  "
            f"{one_line(f'{_described(each.key.description)} in {each.key.repository} ({each.key.scope})')}"
        )
    return say(
        f"{'Removed ' if action == 'prune' else ''}{counted(len(entries), 'entry')}, {format_size(total)}, "
        f"and {format_size(downloads)} of recorded downloads; the budget is {format_size(size)}."
    )


def _described(stored: str) -> str:
    """An install's entry is stored under its phase's key, as in `whole for .:deps`."""
    from sealrun.model.run import PHASE_TITLES

    phase, separator, rest = stored.partition(" for ")
    return PHASE_TITLES.get(phase, phase) + separator + rest


def _save_or_restore(action: str, file: Path, no_images: bool, as_json: bool) -> None:
    from sealrun.cli.progress import progress_display
    from sealrun.engine.docker.engine import DockerEngine
    from sealrun.source.repository import open_repository
    from sealrun.tools.host_settings import read_host_settings
    from sealrun.verify.maintenance import cache_archive

    with open_repository(Path.cwd()) as repository:
        location = repository.location
    keys = []
    # The first run on a CI machine has nothing to restore.
    if action == "save" or file.exists():
        with progress_display() as observer, closing(DockerEngine(read_host_settings())) as engine:
            progress = partial(observer.progress, "")
            if action == "save":
                keys = cache_archive.save(engine, location, file, progress, with_images=not no_images)
            else:
                keys = cache_archive.restore(engine, location, file, progress)
    if as_json:
        return emit_json(
            {"file": str(file), "entries": [{"scope": key.scope, "description": key.description} for key in keys]}
        )
    return say(
        f"{action.capitalize()}d {counted(len(keys), 'entry')}"
        + (f": {file}" if file.exists() else f": there is no {file}")
    )
