"""Removes from CI jobs' images the packages that only an untrusted change asks for."""

from dataclasses import replace

from sealrun.ci.vetting import TOOL, unvetted, why_refused
from sealrun.model import derive
from sealrun.model import regex as re
from sealrun.model.ci import CiEntry, Disposition, Ruling
from sealrun.model.plan import Environment, Plan, Step
from sealrun.model.tasks import ruled


def with_vetted_images(plan: Plan, base: Plan) -> Plan:
    """A step that names such a package is unsupported. One that asks for it in another way is refused as it runs."""
    of_jobs = {job.environment for job in plan.jobs if job.environment}
    if not of_jobs:
        return plan
    # The other environments hold only what sealrun's own tables and the base's configuration name.
    trusted = [
        each.image for each in (*base.environments, *(one for one in plan.environments if one.id not in of_jobs))
    ]
    refused = {each.id: unvetted(each.image, trusted) for each in plan.environments if each.id in of_jobs}

    def without(environment: Environment) -> Environment:
        image, names = environment.image, refused.get(environment.id, [])
        toolchains = tuple(each for each in image.toolchains if each.name not in names)
        packages = tuple(each for each in image.packages if each not in names)
        return replace(environment, image=replace(image, toolchains=toolchains, packages=packages))

    def with_refusal(step: Step) -> Step:
        words = set(re.findall(r"[\w+.-]+", step.command or "")) if refused.get(step.environment) else set()
        named = [name for name in refused.get(step.environment, []) if name.removeprefix(TOOL) in words]
        installs = step.job and step.can_run and re.search(r"\b(apt|apk|sealrun-want)\b", step.command or "")
        return derive.unsupported(step, why_refused(named)) if named and installs else step

    steps = tuple(map(with_refusal, plan.steps))
    changed: dict[str, Step] = {new.id: new for old, new in zip(plan.steps, steps, strict=True) if new is not old}

    def accounted(entry: CiEntry) -> CiEntry:
        if not (step := changed.get(entry.check or "")):
            return entry
        ruling = ruled(Ruling(Disposition.UNSUPPORTED, str(step.unsupported)), optional=not step.required)
        waiver = step.waiver if step.required else None
        return replace(entry, disposition=ruling.disposition, reason=ruling.reason, waiver=waiver)

    return replace(
        plan, environments=tuple(map(without, plan.environments)), steps=steps, ci=tuple(map(accounted, plan.ci))
    )
