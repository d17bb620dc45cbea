"""Finds the project's own commands that end in an auditor. Their exit status alone misleads, so the output is read."""

from dataclasses import replace

from sealrun.model import derive
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.security import DEPENDENCIES, Scan
from sealrun.tools.security.scanners import auditor_ending


def mark_own_audits(plan: Plan) -> Plan:
    return replace(plan, steps=tuple(map(_marked, plan.steps)))


def _marked(step: Step) -> Step:
    if step.kind not in (Kind.SECURITY, Kind.CUSTOM) or not step.command or step.job:
        return step
    auditor = auditor_ending(step.command)
    return derive.with_scan(step, Scan(auditor.name, DEPENDENCIES)) if auditor else step
