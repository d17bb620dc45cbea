"""From a tree and its configuration to one plan: CI's jobs, configured commands, and defaults for the gaps."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from sealrun.ci.inspection.found import Label
from sealrun.ci.reading import Inputs
from sealrun.config.schema import Config, Verify
from sealrun.model.ci import Disposition, Ruling
from sealrun.model.plan import Kind, Plan
from sealrun.model.run import CheckConfigChange
from sealrun.planning.ci_facts import CiFacts
from sealrun.planning.ci_selection import Chosen, CiSelection, CiSelector
from sealrun.planning.configured_checks import pipeline_script
from sealrun.planning.context import PlanContext, PlanOptions
from sealrun.planning.defaults import Matrix, NoProjectError, default_plan
from sealrun.planning.event import event_for
from sealrun.planning.hooks import Hooks
from sealrun.planning.jobs import JobPlanner
from sealrun.planning.options import CiOptions
from sealrun.planning.overrides import with_overrides, with_skips_accounted
from sealrun.planning.settings import finish_plan
from sealrun.source.remote import Remotes
from sealrun.source.tree import Tree
from sealrun.tools.tasks.shared_budget import overrun_notes

EMPTY_PLAN = Plan((), (), ())


@dataclass(frozen=True)
class PlanWithBase:
    """A plan, with what comparing the change to its base added."""

    plan: Plan
    # What the change does to the files and tests that decide whether checks pass.
    changes: tuple[CheckConfigChange, ...] = ()
    # The head's code with the base's scripts and settings, if those differ.
    base_settings_tree: Tree | None = None
    # The same with the base's tests and test runner too, if those differ.
    base_tests_tree: Tree | None = None


@dataclass(frozen=True)
class Planner:
    """All that a plan depends on, apart from the tree."""

    config: Config
    config_file: str
    options: PlanOptions
    matrix: Matrix = field(default_factory=dict)
    ci_options: CiOptions = field(default_factory=CiOptions)

    def plan(self, tree: Tree) -> Plan:
        config, ci_options, matrix = self.config, self.ci_options, self.matrix
        event = ci_options.event or event_for(tree.repository, tree.commit)
        fetch = Remotes(tree.repository, ci_options.hosts, offline=ci_options.offline, carried=ci_options.carried).fetch
        forced = ci_options.job or ""
        inputs = Inputs(tree, event, fetch, ci_options.finished, forced, config.ci.vars, ci_options.processor)
        selection, hooks = CiSelector(inputs, config, ci_options, matrix).select(), Hooks(tree, inputs.fetch)
        context = PlanContext(tree, config, self.config_file or ".sealrun.yml", self.options, tuple(selection.jobs))
        if ci_options.job:
            # --ci-job runs the job as CI has it, so settings for the usual checks do not apply.
            context = replace(context, config=config.model_copy(update={"checks": {}, "verify": Verify()}))
            plan = EMPTY_PLAN
        elif script := pipeline_script(tree, config):
            selection = _waived(selection, f"{script} replaces the whole pipeline")
            plan = default_plan(context, matrix, CiFacts())
        else:
            _add_hooks(selection, hooks, CiSelector(inputs, config, ci_options, matrix))
            plan = default_plan(context, matrix, _facts(selection))
        plan = JobPlanner(plan, selection, hooks, context).plan()
        plan = replace(plan, notes=(*plan.notes, *overrun_notes(tree)))
        return with_skips_accounted(finish_plan(plan if ci_options.job else with_overrides(plan, context), context))

    def plan_or_empty(self, tree: Tree) -> Plan:
        """For a tree that may have nothing to check, such as the base of a project's first commit."""
        try:
            return self.plan(tree)
        except NoProjectError:
            return EMPTY_PLAN

    def with_ci_options(self, **changes: Any) -> "Planner":
        return replace(self, ci_options=replace(self.ci_options, **changes))


def _add_hooks(selection: CiSelection, hooks: Hooks, selector: CiSelector) -> None:
    """Where no CI job runs the pre-commit hooks, they become a job of their own."""
    checks = (check for each in selection.chosen for check in each.trace.checks)
    if not hooks.path or any(each.inspection.runs_hooks for each in checks):
        return
    if rejection := hooks.rejection():
        selection.rejections = (*selection.rejections, rejection)
    elif job := hooks.job():
        own = selector.select([job])
        selection.jobs += own.jobs
        selection.chosen += own.chosen


def _facts(selection: CiSelection) -> CiFacts:
    def labels(chosen: Iterable[Chosen]) -> tuple[Label, ...]:
        # A step that is allowed to fail does not replace a default check.
        checks = (check for each in chosen for check in each.trace.checks if not check.place.optional)
        return tuple(dict.fromkeys(label for check in checks for label in check.inspection.labels))

    own = [each for each in selection.chosen if each.trace.job.system != "local"]
    # If path filters skip every CI check, the default checks run instead.
    if not any(each.trace.checks and not each.ruling for each in own):
        own = [each for each in own if not each.ruling]
    found = labels(own)
    unsupported = (each.ruling for each in selection.jobs if each.ruling)
    return CiFacts(
        found,
        tuple(call for each in own for check in each.trace.checks for call in check.inspection.calls),
        tuple(
            each
            for each in labels(c for c in selection.chosen if c.trace.job.system == "local" and not c.ruling)
            if each.kind is not Kind.TESTS
        ),
        present=bool(selection.rejections)
        or any(
            each.trace.checks or any(v.is_live for v in each.trace.visits if not v.task) for each in selection.chosen
        )
        or any(each.trace.job.pending for each in selection.chosen)
        or any(each.disposition is Disposition.UNSUPPORTED for each in unsupported),
    )


def _waived(selection: CiSelection, reason: str) -> CiSelection:
    ruling = Ruling(Disposition.WAIVED, reason)
    idle = (Disposition.NOT_GATING, Disposition.ELSEWHERE)
    jobs = [
        job if job.ruling and job.ruling.disposition in idle else replace(job, ruling=ruling, pending=False)
        for job in selection.jobs
    ]
    return CiSelection(jobs)
