"""`sealrun images`."""

from contextlib import closing
from functools import partial

import click

from sealrun.cli.output import emit_json, json_option, say
from sealrun.model.errors import UsageError
from sealrun.model.limits import format_size

_ACTIONS = ("ls", "list", "build", "push", "prune")


@click.command("images")
@click.argument("action", type=click.Choice(_ACTIONS), default="ls", metavar="[ls|build|push|prune]")
@click.argument("names", metavar="[LANGUAGE[=VERSION]]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="With prune: remove all of sealrun's images.")
@click.option("--registry", metavar="HOST/PATH", help="With push: the registry (default: from your config.yml).")
@json_option
def command(action: str, names: tuple[str, ...], everything: bool, registry: str | None, as_json: bool) -> None:
    """List sealrun's images, build them ahead of use, push them for a team or a cluster, or prune them.

    `build` and `push` take languages, and default to all of them. `prune` keeps each language's default image.
    """
    from sealrun.cli.progress import progress_display
    from sealrun.config.load import load_user_config
    from sealrun.engine.docker.engine import DockerEngine
    from sealrun.tools.host_settings import read_host_settings
    from sealrun.verify.maintenance import images

    if registry is not None and action != "push":
        raise UsageError("only `images push` takes --registry")
    specs = images.specs(names)
    references: dict[str, str] = {}
    if action == "push":
        with progress_display() as observer:
            pushed = images.push_all(load_user_config().kubernetes, registry, specs, partial(observer.progress, ""))
        shown, references = [each.image for each in pushed], {each.image.name: each.reference for each in pushed}
    else:
        with closing(DockerEngine(read_host_settings())) as engine:
            if action == "build":
                with progress_display() as observer:
                    shown = images.build(engine, specs, partial(observer.progress, ""))
            else:
                shown = images.prune(engine, everything=everything) if action == "prune" else images.present(engine)
    if as_json:
        rows = [{"name": each.name, "id": each.id, "toolchains": each.toolchains, "bytes": each.size} for each in shown]
        pushed_rows = [
            row | {"reference": reference} for row, reference in zip(rows, references.values(), strict=False)
        ]
        return emit_json({"images": pushed_rows or rows})
    for each in shown:
        detail = references.get(each.name) or ", ".join(map(" ".join, each.toolchains.items()))
        say(f"{'removed ' if action == 'prune' else ''}{each.name:<44} {format_size(each.size):>10}  {detail}".rstrip())
    if not shown:
        say("Nothing to remove." if action == "prune" else "No image yet. They are built on first use.")
    return None
