"""Puts together what is known of one step."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from sealrun.ci.inspection.downloads import prepare
from sealrun.ci.inspection.follow import Started, follow
from sealrun.ci.inspection.found import Inspection, Label
from sealrun.ci.inspection.gather import calls_in
from sealrun.ci.inspection.installs import apt_packages, asked_versions, downloads_installer
from sealrun.ci.inspection.labels import labels_of
from sealrun.ci.inspection.names import step_kind
from sealrun.ci.inspection.network import is_offline
from sealrun.ci.inspection.plumbing import is_inert, is_plumbing
from sealrun.model import regex as re
from sealrun.model.ci import Reach
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call, Job
from sealrun.tools.catalog import tool_for
from sealrun.tools.files import join
from sealrun.tools.kinds import describes, installer
from sealrun.tools.tasks import hooks

_PROGRAM_NAME = re.compile(r"\w[\w.+-]*")
_Pairs = frozenset[tuple[str, str]]


def inspect(
    tree: Tree,
    script: str,
    directory: str,
    env: Mapping[str, str],
    name: str = "",
    shell: str = "",
    job: Job | None = None,
) -> Inspection:
    """Parts that only the run knows stand in the script, and in `env`, as `UNKNOWN`."""
    directory = join(directory)
    words = [word.rpartition("/")[2] for word in shell.split()]
    program = next((word for word in words if word != "env"), "bash")
    if program not in ("sh", "bash"):
        label = Label(step_kind(name) or Kind.CUSTOM, program, directory)
        return Inspection((label,), programs=frozenset([program]))
    versions = frozenset(job.versions.items() if job else ())
    found = _inspect(tree, script, directory, frozenset(env.items()), name, versions)
    if job is None:
        return found
    return replace(found, calls=tuple(call if call.job.started_by else replace(call, job=job) for call in found.calls))


@lru_cache(maxsize=1024)
def _inspect(tree: Tree, script: str, directory: str, variables: _Pairs, name: str, versions: _Pairs) -> Inspection:
    env = {key: UNKNOWN if UNKNOWN in value else value for key, value in sorted(variables)}
    followed = follow(tree, script, Call((), directory, "", Job("", versions=dict(versions)), env))
    calls = calls_in(tree, followed)
    facts = Inspection(
        programs=frozenset(program for call in calls for program in _programs(tree, call)),
        packages=tuple(dict.fromkeys(package for call in calls for package in apt_packages(call))),
        versions=tuple(dict.fromkeys(version for call in calls for version in asked_versions(call))),
        runs_hooks=any(hooks.runs_every_hook(call) and not (call.tolerated or call.conditional) for call in calls),
        calls=tuple(calls),
    )
    if followed.unread:
        return replace(facts, labels=(Label(Kind.CUSTOM, "sh", directory),))
    facts = replace(facts, labels=labels_of(tree, followed, directory, name))
    # What tox or a hook installs for itself does not make the step an install.
    leaves = [each.call for each in followed.walk() if not each.tasks]
    if any(_installs(call) or downloads_installer(call) for call in leaves if not call.job.started_by):
        only = all(_installs(call) or is_plumbing(call) or describes(call) for call in leaves)
        only = only and followed.is_whole and all(label.kind is Kind.DEPS for label in facts.labels)
        return replace(facts, reach=Reach.INSTALL, only_installs=only)
    own = [part for part in followed.parts if isinstance(part, Started)]
    script, served = prepare(tree, own, directory, env)
    offline = is_offline(tree, followed, set(map(id, served)))
    return replace(
        facts,
        reach=Reach.NOTHING if offline else Reach.REGISTRIES,
        prepare=script,
        env=_verbose_env(own, env),
    )


def _installs(call: Call) -> bool:
    return not describes(call) and installer(call) is not None


def _programs(tree: Tree, call: Call) -> Iterator[str]:
    if hooks.is_hook_runner(call):
        yield from hooks.needed_programs(tree, call)
    names = [call.name, *(word.rpartition("/")[2] for word in call.launcher[:1])]
    if (tool := tool_for(call)) and tool.starts:
        names += tool.starts(call)
    yield from filter(_PROGRAM_NAME.fullmatch, names)


def _verbose_env(own: Sequence[Started], env: Mapping[str, str]) -> Mapping[str, str]:
    """Only for a step that calls one tool and nothing else, since any other program might mind the variables."""
    calls = [each.call for each in own if not is_inert(each.call)]
    tools = set(map(tool_for, calls))
    tool = tools.pop() if len(tools) == 1 else None
    return tool.verbose_env(calls, env) if tool and tool.verbose_env else {}
