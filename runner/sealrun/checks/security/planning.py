"""Plans the security scans."""

from dataclasses import replace

from sealrun.model import regex as re
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.security import DEPENDENCIES, Scan
from sealrun.planning.context import PlanContext

_AUDITORS = {
    "npm-audit": r"npm audit(?! (fix|signatures))",
    "pip-audit": "pip[-_]audit",
    "cargo-audit": "cargo[ -]audit",
    "govulncheck": "govulncheck",
    "bundle-audit": "bundler?[ -]audit(?! (update|download))",
}


def add_security(plan: Plan, scene: PlanContext) -> Plan:
    plan = replace(plan, steps=tuple(map(_read_as_audit, plan.steps)))
    if not scene.asks_for(Kind.SECURITY):
        return plan
    from sealrun.checks.security.audits import audits
    from sealrun.checks.security.code_scans import code_scans

    added = [*audits(plan, scene), *code_scans(scene)]
    # A check that the configuration gives the same name stands in for ours.
    taken = {each.id for each in plan.steps}
    added = [(step, environment) for step, environment in added if step.id not in taken]
    return replace(
        plan,
        steps=(*plan.steps, *(step for step, _ in added)),
        environments=(*plan.environments, *{environment.id: environment for _, environment in added}.values()),
    )


def _read_as_audit(step: Step) -> Step:
    """An auditor's exit status alone misleads, so a project's own command that ends in one has its output read."""
    if step.kind not in (Kind.SECURITY, Kind.CUSTOM) or not step.command or step.job:
        return step
    last = re.split(r"\n|&&|;", step.command.removesuffix("\n(exit $?)"))[-1]
    launchers = r"(\w+=\S*\s+|(uvx|pipx run|(uv|poetry|pdm) run|python3? -m|bundle exec|go run|go tool)\s+)*(\S*/)?"
    for tool, pattern in _AUDITORS.items():
        if re.match(rf"\s*{launchers}{pattern}(@\S+)?(\s[^|>]*)?$", last):
            return replace(step, scan=Scan(tool, DEPENDENCIES))
    return step
