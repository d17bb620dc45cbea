"""`sealrun fix`: a baseline, the rounds, and the patch with its report."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from sealrun.checks.sections import report_sections
from sealrun.evidence import store
from sealrun.execution.context import Observer
from sealrun.features.fix.journal import Journal
from sealrun.features.fix.loop import Loop
from sealrun.features.fix.regressions import CheckedTree
from sealrun.features.fix.trial_runner import Candidate, TrialRunner
from sealrun.features.shared.proposers.choice import ProposerChoice, open_proposer, redactor_for
from sealrun.features.shared.trials import trials
from sealrun.model.errors import InterruptError, SealrunError, UsageError
from sealrun.model.repair import Fix, FixAttempt
from sealrun.model.run import Run
from sealrun.model.text import to_json
from sealrun.planning.check_config_diff import changed_paths
from sealrun.reports.fix import fix_markdown
from sealrun.reports.formats.markdown import markdown
from sealrun.source.patches import apply_patch
from sealrun.verify.request import Planned, Request

PATCH = "fix.patch"
_UNCOMMITTED = "The commit was repaired; the uncommitted edits in the working tree were not. Pass --worktree for those."


@dataclass(frozen=True)
class FixOptions:
    proposer: ProposerChoice = field(default_factory=ProposerChoice)
    max_rounds: int = 10
    apply: bool = False


def fix(request: Request, options: FixOptions, observer: Observer, announce: Callable[[FixAttempt], None]) -> Fix:
    options.proposer.check(untrusted=bool(request.untrusted or request.pull_request))
    with trials(request, observer) as session:
        runner = TrialRunner(session, session.plan(), observer)
        planned, self_heal = runner.first.planned, runner.self_heal()
        if options.apply:
            require_work_tree(planned)
        proposer = open_proposer(options.proposer, planned.access)
        baseline = runner.baseline()
        journal = Journal(options.max_rounds, redactor_for(options.proposer, planned.access), announce)
        loop, interrupted = Loop(runner, journal, self_heal, proposer, CheckedTree(runner.first, baseline)), False
        try:
            loop.run()
        except (KeyboardInterrupt, InterruptError):
            interrupted = True
        run, patch = loop.checked.run, runner.patch(loop.checked.candidate)
        outcome = Fix(
            verdict=run.verdict,
            patch=str(Path(run.run_dir, PATCH)) if patch else None,
            attempts=tuple(journal.attempts),
            remaining=loop.remaining(),
            files=tuple(changed_paths(planned.tree, loop.checked.candidate.tree)),
            checks=run.checks,
            commit=baseline.commit,
            patched_tree=run.tree,
            run_id=run.run_id,
            run_dir=run.run_dir,
            baseline_run_id=baseline.run_id,
            baseline_verdict=baseline.verdict,
            partial=run.partial,
            interrupted=interrupted,
            reasons=run.reasons,
            notes=(*runner.notes, *([_UNCOMMITTED] if baseline.dirty else [])),
        )
        if options.apply and patch and not interrupted:
            refusal = write_to_work_tree(runner, loop.checked.candidate)
            outcome = replace(outcome, applied=not refusal, apply_refused=refusal)
        files = {PATCH: patch, "fix.json": to_json(asdict(outcome)).encode(), "fix.md": fix_markdown(outcome).encode()}
        add_to_run(run, files)
        return outcome


def require_work_tree(planned: Planned) -> None:
    if planned.repository.work_tree is None:
        raise UsageError("--apply needs a working tree, and this repository is bare", "Leave it out.")


def write_to_work_tree(runner: TrialRunner, candidate: Candidate) -> str | None:
    """Applies the patch. Returns the reason if it could not be applied."""
    try:
        apply_patch(runner.first.tree, runner.patch(candidate), changed_paths(runner.first.tree, candidate.tree))
    except SealrunError as error:
        return error.cause
    return None


def add_to_run(run: Run, files: Mapping[str, bytes]) -> None:
    """The run is sealed again with them, and becomes the latest."""
    for name, content in files.items():
        if content:
            Path(run.run_dir, name).write_bytes(content)
    store.save(run, markdown(run, report_sections(run)), run.repository)
