"""Runs the secret and code scanners on a patched tree, and finds what the patch adds."""

from dataclasses import dataclass, replace

from sealrun.features.fix.trial_runner import Candidate, TrialRunner
from sealrun.model.plan import Kind
from sealrun.model.repair import Breach, Guardrail
from sealrun.model.run import Run
from sealrun.model.security import SECRETS
from sealrun.planning.selection import kinds_named
from sealrun.verify.baseline_comparison import added_by_change

# These need no install and no advisories.
_SCANS = (".:security:gitleaks", ".:security:semgrep")


@dataclass(frozen=True)
class Scanned:
    breaches: tuple[Breach, ...] = ()
    run: Run | None = None


def scan(runner: TrialRunner, candidate: Candidate) -> Scanned:
    if Kind.SECURITY in kinds_named(runner.request.skip) or not (run := _scan(runner, candidate)):
        runner.note("The security scanners were left out, so only the built-in patterns guarded the repairs.")
        return Scanned()
    added, doubts = added_by_change(run)
    breaches = [
        Breach(Guardrail.SECRET if each.category == SECRETS else Guardrail.SECURITY, each.path, f"it adds {each.rule}")
        for each in added
    ]
    if doubts and not breaches:
        unpatched = _scan(runner, runner.first)
        if unpatched and not added_by_change(unpatched)[1]:
            breaches.append(Breach(Guardrail.SECURITY, "", f"with it, the tree cannot be scanned: {doubts[0]}"))
        else:
            runner.note(f"A scanner could not run here, so it did not check the repairs: {doubts[0]}")
    return Scanned(tuple(breaches), run)


def _scan(runner: TrialRunner, candidate: Candidate) -> Run | None:
    first = runner.first.planned
    base = first.tree.commit.sha
    request = replace(runner.request, only=("security",), skip=(), quick=False, ci_job=None, base=base, no_cache=False)
    planned = runner.trials.plan(candidate.tree.commit, request)
    steps = tuple(step for step in planned.plan.steps if step.id in _SCANS and step.runs)
    if not steps:
        return None
    runner.observer.progress("", "scanning the change for secrets and security findings")
    planned = replace(planned, plan=replace(planned.plan, steps=steps, jobs=(), ci=()), access=first.access)
    return runner.trials.run(planned, request, patched_from=first)
