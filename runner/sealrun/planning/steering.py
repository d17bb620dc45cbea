"""Finds the base's checks that an untrusted change turns off without editing them, by affecting their conditions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sealrun.ci.expressions import UNKNOWN, ExpressionError, Partial, Scope, holds
from sealrun.ci.reading import Event
from sealrun.model.ci import CiJob
from sealrun.model.plan import REPO, Plan
from sealrun.model.tasks import positioned
from sealrun.source.tree import SYMLINK, Tree

# A job's group and id, and a step's position there.
CiCheck = tuple[str, str, str]


def neutral_events(event: Event) -> list[Event]:
    """The event with a neutral message and author: once on its own branch, which may start a workflow, and once not.

    The base's own message would not do: it may itself ask for a skip, or for a release.
    """
    plain = replace(event, message="fix: a change", author="sealrun <sealrun@example.invalid>")
    return list(dict.fromkeys([plain, replace(plain, branch="change")]))


def required_ci_checks(plan: Plan) -> set[CiCheck]:
    """The required checks of CI that would run."""
    group = {job.id: job.group for job in plan.jobs}
    return {
        (group[each.job], each.job, each.position) for each in plan.steps if each.job and each.runs and each.required
    }


def steering_files(plan: Plan, base: Tree, head: Tree) -> dict[str, set[str]]:
    """For each job group: the files whose addition or removal makes a `hashFiles()` condition skip a step."""
    found: dict[str, set[str]] = {}
    for job in plan.jobs:
        for _, step in positioned(() if job.ruling else job.steps):
            if "hashfiles" in step.condition.lower() and (
                paths := set(_files_that_flip(step.condition, job, base, head))
            ):
                found.setdefault(job.group, set()).update(paths)
    return found


def _files_that_flip(condition: str, job: CiJob, base: Tree, head: Tree) -> Iterator[str]:
    flipping: list[str] = []

    def hash_files(tree: Tree, patterns: Sequence[str]) -> str:
        """Conditions ask only whether a file is there, so any text will do as the hash."""
        before, after = _matching(base, patterns), _matching(head, patterns)
        flipping.extend(() if before and after else (*before, *after))
        return "hash" if (before if tree is base else after) else ""

    contexts = Partial(
        {**job.contexts, **dict.fromkeys(("inputs", "job", "env", "steps", "needs", "secrets"), UNKNOWN)}
    )
    with suppress(ExpressionError):
        on_base, on_head = (
            holds(condition, Scope(contexts, hash_files=partial(hash_files, each))) for each in (base, head)
        )
        if on_base is not False and on_head is not True:
            yield from flipping


def _matching(tree: Tree, given: Sequence[str]) -> list[str]:
    from pathspec import GitIgnoreSpec  # every plan would pay about 20 ms for it

    lines = (line.strip() for each in given for line in each.split("\n") if line.strip())
    spec = GitIgnoreSpec.from_lines(
        f"{'!' * line.startswith('!')}/{line.removeprefix('!').removeprefix(REPO).removeprefix('./').lstrip('/')}"
        for line in lines
    )
    return [path for path, entry in tree.entries.items() if entry.mode != SYMLINK and spec.match_file(path)]
