"""Applies configuration that names only some of the kinds of check that one step runs."""

from collections.abc import Callable

from sealrun.model.plan import Kind, Plan, Step
from sealrun.planning.assembly import STANDARD
from sealrun.planning.check_settings import CheckSettings
from sealrun.planning.context import PlanContext
from sealrun.planning.splitting import Splitter


def with_mixed_steps_split(plan: Plan, context: PlanContext, skipped: Callable[[Step], set[Kind]]) -> Plan:
    """`skipped` gives the kinds that the configuration leaves out of a step's project."""
    file = context.config_file

    def skip(step: Step, splitter: Splitter, _: CheckSettings) -> None:
        kinds = [each for each in step.kinds if each in skipped(step) and each is not Kind.DEPS]
        if {*step.kinds} - {Kind.DEPS} <= {*kinds}:
            splitter.keep_install(step, f"left out by {file}")
        elif kinds and not splitter.remove(step, kinds, f"left out by {file}"):
            splitter.note_unapplied(step, f"Skipping {', '.join(kinds)} in {file}")

    def command(step: Step, splitter: Splitter, settings: CheckSettings) -> None:
        kinds = [each for each in step.kinds if each in STANDARD and settings.has_command(step, each)]
        if not kinds or settings.replaces_whole(step) or splitter.remove(step, kinds, None):
            return
        if step.kind in kinds and step.is_main:
            splitter.rename(step, step, step.kind)
        splitter.note_unapplied(step, f"The command for {', '.join(kinds)} in {file} runs on its own, and")

    def optional(step: Step, splitter: Splitter, settings: CheckSettings) -> None:
        kinds = [each for each in step.kinds if each in STANDARD and settings.is_optional(step, each)]
        if not step.required or settings.required(step) is False:
            return
        reason = f"optional in {file}, so it runs inside its step and has no result of its own"
        done = len(kinds) < len(step.kinds) and splitter.remove(step, kinds, reason, tolerate=True)
        parts = (each for each in splitter.parts(step) if each.runs and settings.required(each) is False)
        left = [each.id for each in parts if not (done and each.kind in kinds)]
        if left or (kinds and not done):
            splitter.note_unapplied(step, f"`required: false` for {', '.join(left or kinds)} in {file}")

    for change in (skip, command, optional) if context.config.checks else (skip,):
        splitter, settings = Splitter(plan), CheckSettings(context, plan)
        for step in plan.steps:
            if step.can_run and (len(step.kinds) > 1 or (change is optional and splitter.parts(step))):
                change(step, splitter, settings)
        plan = splitter.plan()
    return plan
