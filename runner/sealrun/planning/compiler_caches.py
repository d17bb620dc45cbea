"""Gives each check the compiler caches that its languages let it reuse from its last passing run."""

from dataclasses import replace

from sealrun.ci.machine.toolchains import build_order
from sealrun.languages.registry import records
from sealrun.languages.topics.caches import Caches, CachingStep
from sealrun.model import derive
from sealrun.model.plan import CompilerCache, Kind, Plan, Step
from sealrun.planning.context import PlanContext

_COMPILING = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.TESTS)


def with_compiler_caches(plan: Plan, context: PlanContext) -> Plan:
    images = {each.id: each.image for each in plan.environments}
    caches = records("caches", Caches)

    def with_caches(step: Step) -> Step:
        image = images.get(step.environment)
        # In a CI job, an install or a script may compile as much as any check.
        compiles = step.kind in _COMPILING or bool(step.job)
        if not step.runs or not (compiles or step.kind is Kind.FORMAT) or not image or image.reference:
            return step
        toolchains = {each.name for each in image.toolchains}
        found = (
            each
            for language in build_order()
            if language in caches
            for each in caches[language].for_step(CachingStep(context.tree, step, language in toolchains, compiles))
        )
        if not (parts := [each for each in found if each.paths]):
            return step
        return derive.with_cache(step, _joined(parts))

    return replace(plan, steps=tuple(map(with_caches, plan.steps)))


def _joined(parts: list[CompilerCache]) -> CompilerCache:
    return CompilerCache(
        paths=tuple(path for each in parts for path in each.paths),
        without="|".join(each.without for each in parts if each.without),
        then="\n".join(each.then for each in parts if each.then),
        first="\n".join(each.first for each in parts if each.first),
        lasting=tuple(path for each in parts for path in each.lasting),
        same_settings=any(each.same_settings for each in parts),
    )
