"""Narrows a plan to the checks that the command line asks for."""

from collections.abc import Sequence
from dataclasses import replace

from runner.config.values import parse_kind
from runner.model.errors import UsageError
from runner.model.plan import Kind, Plan, Step
from runner.pipeline.measures.choice import in_step, suites_of

QUICK = (Kind.DEPS, Kind.BUILD, Kind.TYPES)


def select(plan: Plan, only: Sequence[str], skip: Sequence[str]) -> Plan:
    """Each name is a kind or a check's id. What a chosen check builds on runs too, unless it is skipped."""
    chosen, left_out = _named(plan, only) if only else {step.id for step in plan.steps}, _named(plan, skip)
    chosen -= left_out
    for step in reversed(plan.steps):
        if step.id in chosen and not step.skipped:
            chosen |= {step.builds_on or "", step.environment if step.uses_dependencies else ""} - left_out
            chosen |= set(suites_of(step)) - left_out

    def narrowed(step: Step) -> Step:
        if step.id in chosen or step.skipped:
            return step
        return replace(step, skipped=True, reason="left out by --skip" if step.id in left_out else "not chosen")

    deps_named = any(step.kind is Kind.DEPS and step.id in _named(plan, only) for step in plan.steps)
    return in_step(replace(plan, steps=tuple(map(narrowed, plan.steps)), deps_suffice=deps_named))


def kinds_named(names: Sequence[str]) -> frozenset[Kind]:
    words = {word.lower() for name in names for word in name.partition("@")[0].split(":")[-2:]}
    return frozenset(kind for kind in Kind if kind in words)


def _named(plan: Plan, names: Sequence[str]) -> set[str]:
    ids: set[str] = set()
    for name in names:
        if any(step.id == name for step in plan.steps):
            ids.update((name, f"{name}@base", f"{name}+base"))
            continue
        try:
            kind = parse_kind(name)
        except ValueError as error:
            raise UsageError(
                f"no check has the id `{name}`; `sealrun plan` lists them" if ":" in name else str(error)
            ) from None
        ids.update(step.id for step in plan.steps if step.kind is kind)
    return ids
