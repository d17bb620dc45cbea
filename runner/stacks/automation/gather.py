"""Follows a project's automation down to the programs that it runs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from runner.source.tree import Tree
from runner.stacks.automation import github, gitlab, hatch, make, nox, other_ci, precommit, tasks, tox
from runner.stacks.automation.calls import Call, Job
from runner.stacks.automation.launchers import strip_launchers
from runner.stacks.automation.shell import split, with_arguments
from runner.stacks.files import join

_MAX_DEPTH = 5
_MAX_CALLS = 20_000
_ENVIRONMENT_MAKERS = {"tox": tox.tox_calls, "nox": nox.nox_calls, "hatch": hatch.hatch_calls}
_CHECK_TARGETS = re.compile(
    r"tests?|lint|check|type-?check|types|typing|mypy|vet|(fmt|format)[-_]check|check[-_](fmt|format)"
)


def automation_files(tree: Tree) -> list[str]:
    others = [precommit.config_file(tree) or "", gitlab.FILE, *other_ci.FILES]
    return [*github.workflow_files(tree), *(path for path in others if path in tree)]


def ci_calls(tree: Tree) -> list[Call]:
    """A file of another service often outlives a move to GitHub or GitLab, so it counts only alone."""
    calls = _expanded(tree, chain(github.workflow_calls(tree), gitlab.pipeline_calls(tree)))
    return calls or _expanded(tree, other_ci.calls(tree))


def hook_calls(tree: Tree, ci: Sequence[Call] = ()) -> list[Call]:
    return _expanded(tree, precommit.hook_calls(tree, ci))


def local_calls(tree: Tree, directory: str) -> list[Call]:
    """What a contributor would run in a folder whose checks no CI names."""
    starts = [("tox",), ("nox",), *hatch.usual_commands(tree, directory)]
    calls = [Call(words, directory, "", Job(words[0])) for words in starts]
    for program in ("make", "just"):
        if targets := make.read_targets(tree, program, directory):
            names = sorted(filter(_CHECK_TARGETS.fullmatch, targets.recipes), key=lambda name: name == "check")
            calls += [Call((program, name), directory, targets.path, Job(name)) for name in names]
    return _expanded(tree, calls)


def script_calls(tree: Tree, script: str, directory: str) -> list[Call]:
    return _expanded(tree, split(script, Call((), directory, "", Job("configured"))))


def _expanded(tree: Tree, calls: Iterable[Call]) -> list[Call]:
    return list(islice((leaf for call in calls for leaf in _expand(tree, call, 0)), _MAX_CALLS))


def _expand(tree: Tree, call: Call, depth: int) -> Iterator[Call]:
    call = strip_launchers(call)
    if not call.words or depth > _MAX_DEPTH:
        return
    inner: Iterable[Call] = ()
    if call.program in _ENVIRONMENT_MAKERS:
        inner = _ENVIRONMENT_MAKERS[call.program](tree, call)
    elif steps := tasks.task_calls(tree, call):
        # The task's name is no program, even where it is `pytest`.
        call, inner = replace(call, words=("task",)), steps
    elif call.program in ("make", "just"):
        call = replace(call, is_target=True)
        inner = make.target_calls(tree, replace(call, via=call.via or call, is_target=False, launcher=(), opaque=False))
    elif call.program in ("sh", "bash") and (inline := call.values("-c", "-ec")):
        inner = split(inline[0], replace(call, launcher=(), opaque=False))
    elif script := _shell_script(tree, call):
        call = replace(call, is_target=True)
        start = next(index for index, word in enumerate(call.argv) if join(call.directory, word) == script)
        env = with_arguments(call.env, call.argv[start + 1 :])
        inside = replace(call, via=call.via or call, is_target=False, launcher=(), origin=script, env=env)
        inner = split(tree.text(script), inside)
    yield call
    for each in inner:
        yield from _expand(tree, each, depth + 1)


def _shell_script(tree: Tree, call: Call) -> str | None:
    by_shell = call.program in ("sh", "bash")
    name = next((word for word in call.arguments if not word.startswith("-")), "") if by_shell else call.argv[0]
    path = join(call.directory, name)
    if path not in tree or not (by_shell or "/" in name):
        return None
    is_shell = by_shell or path.endswith(".sh") or re.match(rb"#!.*\b(ba)?sh\b", (tree.read(path) or b"")[:100])
    return path if is_shell else None
