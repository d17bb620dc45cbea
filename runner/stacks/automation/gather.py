"""The programs that a script comes down to, as a flat list."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from runner.source.tree import Tree
from runner.stacks.automation import github, gitlab, other_ci, precommit
from runner.stacks.automation.calls import Call, Job
from runner.stacks.automation.follow import Followed, follow, shell_script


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
    return script_calls(tree, "tox; nox; make test", directory)


def _expanded(tree: Tree, calls: Iterable[Call]) -> list[Call]:
    return [leaf for call in calls for leaf in calls_in(tree, follow(tree, call.text, call))]


def script_calls(tree: Tree, script: str, directory: str) -> list[Call]:
    return calls_in(tree, follow(tree, script, Call((), directory, "", Job("configured"))))


def calls_in(tree: Tree, followed: Followed) -> list[Call]:
    """Each call comes before those that it starts."""
    return [
        replace(each.call, is_target=True)
        if each.call.program in ("make", "just") or shell_script(tree, each.call)
        else each.call
        for each in followed.walk()
    ]
