"""The caches of tsc and of Node's own compiler."""

import shlex
from collections.abc import Iterator

from sealrun.languages.topics.caches import Caches, CachingStep
from sealrun.model import regex as re
from sealrun.model.plan import CompilerCache, Kind, Step
from sealrun.source.tree import Tree
from sealrun.tools.files import join, mentions, read_json, string, table

# npm, tsc, eslint and prettier have Node keep their own compiled code in /tmp, which ends with the step.
_NODE_CACHE = "home/.cache/node-compile-cache"
_NODE = CompilerCache((_NODE_CACHE,), first=f'mkdir -p {_NODE_CACHE} && ln -s "$PWD/{_NODE_CACHE}" /tmp/')


def _for_step(caching: CachingStep) -> Iterator[CompilerCache]:
    step = caching.step
    if not caching.has_toolchain:
        return
    # Another step of a job may emit files, and would share tsc's .tsbuildinfo.
    if step.kind is Kind.TYPES and not step.job and (found := _tsc(caching.tree, step)):
        yield found
    # Node knows a source only by its length and checksum, which will not do for code that is under test.
    if step.kind not in (Kind.TESTS, Kind.CUSTOM, Kind.DEPS):
        yield _NODE


def _tsc(tree: Tree, step: Step) -> CompilerCache | None:
    """Only where tsc emits nothing. Given a cached .tsbuildinfo but no outputs, it would not write them again."""
    scripts = table(read_json(tree, join(step.directory, "package.json")), "scripts")
    script = re.fullmatch(r"(?:npm|pnpm|yarn|bun) run (\S+)", str(step.command))
    command = string(scripts, script[1]) if script and script[1] in scripts else str(step.command)
    if not re.fullmatch(
        r"tsc( --(pretty|incremental|skipLibCheck))* --noEmit( --(pretty|incremental|skipLibCheck))*", command
    ):
        return None
    if mentions(tree, "assumeChangesOnlyAffectDirectDependencies", "*sconfig*.json"):
        return None
    folder = shlex.quote(join("repo", step.directory))
    return CompilerCache((f"{folder}/*.tsbuildinfo", f"{folder}/*/*.tsbuildinfo"))


CACHES = Caches(_for_step)
