"""Which of the user's mirrors a step is told of. A mirror stands for a default registry, and for nothing else."""

import posixpath
import shlex
from collections.abc import Callable, Container, Iterable, Iterator
from functools import lru_cache

from sealrun.model.workspace import HOME
from sealrun.source.tree import Tree, parents
from sealrun.tools.ecosystems import ECOSYSTEMS
from sealrun.tools.ecosystems.reading import addresses_in, host_of, text_of
from sealrun.tools.ecosystems.record import Mirrors, Names


def mirrors_for(
    mirrors: Mirrors, tree: Tree, folders: Iterable[str], script: str, defaults: Callable[[], Container[str]]
) -> dict[str, str]:
    """`script` has the step's or job's commands and variables. `defaults` gives the default registries' hosts."""
    if not mirrors:
        return {}
    above = frozenset(each for folder in folders for each in (".", folder, *parents(f"{folder}/_")))
    fitted: dict[str, str | None] = dict(mirrors)
    for ecosystem in ECOSYSTEMS:
        fitted.update(ecosystem.fit_to_locks(mirrors, tree, script))
    for address, names in (*_named_in_files(tree, above), *_named_in_script(script)):
        for name in names:
            if name in mirrors and host_of(address) != host_of(mirrors[name]) and host_of(address) not in defaults():
                fitted[name] = None
    return {name: value for name, value in fitted.items() if value is not None}


def mirror_files_script(mirrors: Mirrors) -> str:
    """For `sh`: writes the settings of the clients that take a mirror only from a file. It is empty if none does."""
    lines = []
    for name, text in (pair for each in ECOSYSTEMS for pair in each.mirror_files(mirrors).items()):
        path, folder = (shlex.quote(posixpath.join(HOME, each)) for each in (name, posixpath.dirname(name)))
        lines.append(f"[ -e {path} ] || {{ mkdir -p {folder} && printf %s {shlex.quote(text)} > {path}; }}\n")
    return "".join(lines)


@lru_cache(maxsize=64)
def _named_in_files(tree: Tree, folders: frozenset[str]) -> list[tuple[str, Names]]:
    """The project's own registries, each with the variables that would overrule it."""
    found: list[tuple[str, Names]] = []
    for ecosystem in ECOSYSTEMS:
        for folder in folders:
            for name, (pattern, variables) in ecosystem.registry_files.items():
                text = text_of(tree, f"{folder}/{name}".removeprefix("./"))
                found += [(each, variables) for each in addresses_in(pattern, text)]
            found += ecosystem.other_registries(tree, folder)
    return found


def _named_in_script(script: str) -> Iterator[tuple[str, Names]]:
    for ecosystem in ECOSYSTEMS:
        for pattern, variables in ecosystem.registry_commands.items():
            yield from ((each, variables) for each in addresses_in(pattern, script))
