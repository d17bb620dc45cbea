"""What the configuration takes out of CI's jobs: the steps that its commands replace, and the kinds that it skips."""

from dataclasses import replace

from sealrun.model import derive
from sealrun.model.ci import Disposition
from sealrun.model.plan import Kind, Plan, Step
from sealrun.planning.context import PlanContext
from sealrun.planning.splitting import Splitter


def with_overrides(plan: Plan, context: PlanContext) -> Plan:
    """A configured command replaces the steps that hold only its kind, and that kind's commands in the others."""
    config = context.config
    configured = {(".", kind) for kind in config.verify.commands.by_kind()}
    configured |= {(name, kind) for name, each in config.projects.items() for kind in each.commands.by_kind()}

    reason = f"replaced by a command of {context.config_file}"
    splitter = Splitter(plan)
    for step in (each for each in plan.steps if each.job and each.can_run):
        checked = {*step.kinds} - {Kind.DEPS}
        kinds = [each for each in step.kinds if each in checked and (step.project, each) in configured]
        if kinds and len(kinds) == len(checked):
            splitter.keep_install(step, reason)
        elif kinds and not splitter.remove(step, kinds, reason):
            splitter.note_unapplied(
                step, f"The command for {', '.join(kinds)} in {context.config_file} runs on its own, and"
            )
    plan = splitter.plan()

    def is_replaced(step: Step) -> bool:
        kinds = {*step.kinds} - {Kind.DEPS} or {Kind.DEPS}
        return bool(step.job) and not step.skipped and all((step.project, kind) in configured for kind in kinds)

    if not (replaced := {step.id: step for step in plan.steps if is_replaced(step)}):
        return plan
    # Keep a job's install and build while any of its checks still runs, and drop them otherwise.
    emptied = {step.job for step in replaced.values()}
    emptied -= {step.job for step in plan.steps if step.runs and step.id not in replaced and not _prepares(step)}
    gone = {
        step.id
        for step in plan.steps
        if step.job in emptied or (step.id in replaced and not _prepares(step))
    }  # fmt: skip
    return replace(
        plan,
        steps=tuple(
            derive.skipped(step, reason) if step.id in gone or step.part_of in gone else step for step in plan.steps
        ),
    )


def _prepares(step: Step) -> bool:
    return {*step.kinds} <= {Kind.DEPS, Kind.BUILD}


def with_skips_accounted(plan: Plan) -> Plan:
    """What the configuration leaves out counts as waived."""
    skipped: dict[str, str | None] = {step.id: step.reason for step in plan.steps if step.skipped and step.job}
    running = (Disposition.RUN, Disposition.PROVIDED, Disposition.UNSUPPORTED)
    entries = (
        replace(each, disposition=Disposition.WAIVED, reason=skipped[each.check], waiver=None, conditional=False)
        if each.check in skipped and each.disposition in running
        else each
        for each in plan.ci
    )
    return replace(plan, ci=tuple(entries))
