"""`sealrun images`."""

from contextlib import closing

import click

from runner.cli.output import emit_json, json_option, say
from runner.model.limits import format_size


@click.command("images")
@click.argument("action", type=click.Choice(["ls", "list", "build", "prune"]), default="ls", metavar="[ls|build|prune]")
@click.argument("names", metavar="[STACK[=VERSION]]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="With prune: remove every image of sealrun's.")
@json_option
def command(action: str, names: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """List sealrun's images, build them ahead of use, or prune them.

    `build` takes stacks, and defaults to all of them. `prune` keeps each stack's default image.
    """
    from runner.cli.progress import progress_display
    from runner.config.host import read_host_settings
    from runner.engine.docker.engine import DockerEngine
    from runner.workflows import images

    specs = images.specs(names)
    with closing(DockerEngine(read_host_settings())) as engine:
        if action == "build":
            with progress_display() as observer:
                shown = images.build(engine, specs, lambda text: observer.progress("", text))
        else:
            shown = images.prune(engine, everything=everything) if action == "prune" else images.present(engine)
    if as_json:
        return emit_json(
            {
                "images": [
                    {"name": each.name, "id": each.id, "toolchains": each.toolchains, "bytes": each.size}
                    for each in shown
                ]
            }
        )
    for each in shown:
        versions = ", ".join(map(" ".join, each.toolchains.items()))
        say(
            f"{'removed ' if action == 'prune' else ''}{each.name:<44} "
            f"{format_size(each.size):>10}  {versions}".rstrip()
        )
    return (
        None
        if shown
        else say("Nothing to remove." if action == "prune" else "No image yet. They are built on first use.")
    )
