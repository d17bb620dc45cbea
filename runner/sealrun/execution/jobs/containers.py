"""The image of a container action, and the command line that starts it."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from sealrun.engine.dockerfile import references
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Image, Sink
from sealrun.execution.context import Context
from sealrun.model.ci import Action
from sealrun.model.errors import SealrunError
from sealrun.model.keys import digest
from sealrun.model.plan import REPO, Environment, Step
from sealrun.model.tasks import Container
from sealrun.source import archive
from sealrun.source.tree import EXECUTABLE, SYMLINK, Tree
from sealrun.tools.interpreters import entry_point_for_options


class NoImageError(SealrunError):
    """The action cannot run here."""


def action_image(context: Context, step: Step, action: Action, network: NetworkPolicy, log: Sink) -> Image:
    own = context.snapshot_for(step).tree

    def image_of(reference: str) -> Image:
        return context.image(step, Environment("", ".", context.ci.stand_in(reference, own)))

    if not action.dockerfile:
        return image_of(action.image)
    if context.access.untrusted:
        raise NoImageError("its Dockerfile would be built as root, which is not allowed for untrusted code")
    tree = context.ci.tree_of(action, own)
    folder, name = posixpath.split(action.dockerfile)
    paths = tree.under(folder or ".")
    bases = {each: image_of(each) for each in references(tree.text(action.dockerfile))}
    files = [(path, tree.entries[path].mode, tree.entries[path].oid) for path in paths]
    key = digest("action", name, files, {each: image.id for each, image in bases.items()}, context.recording.key)
    built = context.engine.build(
        _build_context(tree, folder, paths),
        name,
        key,
        network,
        log,
        granted=context.access.images,
        bases=bases,
        env=context.host.mirrors,
        limits=context.access.limits,
    )
    return replace(built, toolchains={})


def command_line(container: Container, image: Image) -> list[str]:
    """As Docker starts it: another entry point drops the image's own arguments."""
    entrypoint = [container.entrypoint] if container.entrypoint else list(image.entrypoint)
    arguments = container.arguments or (() if container.entrypoint else image.command)
    if not entrypoint and arguments and arguments[0].startswith("-"):
        entrypoint = entry_point_for_options(image.toolchains)
    return [word.replace("/github/workspace", REPO) for word in (*entrypoint, *arguments)]


def _build_context(tree: Tree, folder: str, paths: list[str]) -> Iterator[bytes]:
    for path in paths:
        entry, name = tree.entries[path], posixpath.relpath(path, folder or ".")
        if entry.mode == SYMLINK:
            yield archive.link(name, entry.blobs.read(entry.oid).decode(errors="replace"), 0)
        else:
            yield archive.file(name, tree.read(path) or b"", 0, 0o755 if entry.mode == EXECUTABLE else 0o644)
    yield archive.END
