"""Plans one check, and what it needs, at any commit."""

from contextlib import suppress
from dataclasses import replace

from sealrun.config.schema import Check, Config
from sealrun.features.bisect.records import repeat_id
from sealrun.features.bisect.target import Target
from sealrun.model import derive
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Step
from sealrun.model.step_id import StepId
from sealrun.planning.configuration import load_config
from sealrun.planning.selection import select
from sealrun.source.repository import Commit, Repository
from sealrun.source.tree import Tree
from sealrun.verify.planning import plan_source
from sealrun.verify.request import Planned, Request
from sealrun.verify.snapshot import take_snapshot

_OWN_CHECK = "bisect"
OWN_CHECK_ID = StepId.of(".", Kind.TESTS, _OWN_CHECK)


def plan_commit(
    repository: Repository, request: Request, commit: Commit, test: str | None, config_of: Tree | None = None
) -> Planned:
    """`test` becomes a check in the root project's environment."""

    def read_config(tree: Tree) -> tuple[Config, str]:
        config, file = load_config((config_of or tree).read)
        if test:
            checks = {**config.checks, _OWN_CHECK: Check(command=test, kind=Kind.TESTS, required=True)}
            verify = config.verify.model_copy(update={"skip": ()})
            config = config.model_copy(update={"checks": checks, "verify": verify})
        return config, file

    planned = plan_source(take_snapshot(repository, request, commit), request, read_config)
    return replace(planned, plan=replace(planned.plan, confirm=False))


def plan_target(
    repository: Repository, request: Request, commit: Commit, test: str | None, target: Target
) -> tuple[Planned, Step | None]:
    """Uses the commit's own configuration, or the bad commit's if that is broken or lacks the check."""
    try:
        own = plan_commit(repository, request, commit, test)
    except UsageError:
        borrowed = plan_commit(repository, request, commit, test, target.tree)
        return borrowed, target.step_in(borrowed.plan)
    if step := target.step_in(own.plan):
        return own, step
    with suppress(UsageError):
        borrowed = plan_commit(repository, request, commit, test, target.tree)
        if step := target.step_in(borrowed.plan):
            return borrowed, step
    return own, None


def only(planned: Planned, step: Step, times: int = 1) -> Planned:
    """A plan that runs only this step, `times` times, and the steps that it needs."""
    # After a failed build, the check's result would say nothing about the commit.
    step = derive.after(step, filter(None, [step.builds_on]))
    copies = [step, *(derive.renamed(step, repeat_id(step.id, number)) for number in range(2, times + 1))]
    steps = [each for old in planned.plan.steps for each in (copies if old.id == step.id else [old])]
    return replace(planned, plan=select(replace(planned.plan, steps=tuple(steps)), [each.id for each in copies], ()))
