"""A review from start to end: the plan, the cycles and the reports."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from sealrun.execution.context import Observer
from sealrun.features.fix.fixing import PATCH, add_to_run, require_work_tree, write_to_work_tree
from sealrun.features.fix.journal import Journal
from sealrun.features.fix.loop import Loop
from sealrun.features.fix.regressions import CheckedTree
from sealrun.features.fix.trial_runner import TrialRunner
from sealrun.features.review import record
from sealrun.features.review.cycles import Cycles
from sealrun.features.review.evidence import Evidence
from sealrun.features.review.intent import Intent, no_intent, read_intent
from sealrun.features.review.options import ReviewOptions
from sealrun.features.review.plan import plan_review
from sealrun.features.review.repairs import Repairer
from sealrun.features.review.scope import request_for, review_scope
from sealrun.features.review.validators import Validators
from sealrun.features.shared.proposers.choice import open_proposer, redactor_for
from sealrun.features.shared.trials import trials
from sealrun.model.errors import InterruptError, SealrunError, UsageError
from sealrun.model.repair import FixAttempt
from sealrun.model.review import Review, ReviewPlan
from sealrun.model.run import Verdict
from sealrun.model.text import to_json
from sealrun.reports.review import fix_spec_markdown, plan_markdown, verify_markdown
from sealrun.source.repository import open_repository
from sealrun.verify.planning import planning
from sealrun.verify.request import Planned, Request


def review_plan(request: Request, options: ReviewOptions) -> ReviewPlan:
    request, intent = _prepared(request, options)
    with planning(request) as planned:
        return _plan(planned, request, options, intent)


def review(
    request: Request,
    options: ReviewOptions,
    observer: Observer,
    announce: Callable[[FixAttempt], None],
    agrees: Callable[[str], bool],
) -> Review:
    if options.mode == "plan":
        raise UsageError("the `plan` mode makes no review", "Call review_plan.")
    request, intent = _prepared(request, options)
    with trials(request, observer) as session:
        runner = TrialRunner(session, session.plan(), observer)
        planned, self_heal = runner.first.planned, runner.self_heal()
        plan = _plan(planned, request, options, intent)
        if options.apply:
            require_work_tree(planned)
        if not agrees(f"{plan_markdown(plan)}\nReview by this plan?"):
            raise SealrunError("the plan was not agreed to, so nothing was reviewed")
        validator_choice, access = options.validator or options.proposer, planned.access
        fixer, validator = open_proposer(options.proposer, access), open_proposer(validator_choice, access)
        redactor = redactor_for(options.proposer, access)
        evidence = Evidence(planned.tree, redactor.clean, _path_in(planned, intent))
        validators = Validators(
            validator,
            plan,
            evidence,
            observer,
            validator_choice.context,
            sees_only_prompts=bool(validator_choice.model),
        )
        with validators.assessing(planned.tree) as answers:
            baseline, assessment = runner.baseline(), answers()
        journal = Journal(0, redactor, announce)
        loop = Loop(runner, journal, self_heal, fixer, CheckedTree(runner.first, baseline))
        cycles, interrupted = (
            Cycles(loop, Repairer(runner, journal, self_heal, validators, fixer), assessment, agrees),
            False,
        )
        try:
            cycles.run()
        except (KeyboardInterrupt, InterruptError):
            interrupted = True
        run, patch = loop.checked.run, runner.patch(loop.checked.candidate)
        refusal = (
            write_to_work_tree(runner, loop.checked.candidate) if options.apply and patch and not interrupted else ""
        )
        outcome = Review(
            verdict=Verdict.INCOMPLETE if interrupted else cycles.verdict(),
            plan=plan,
            requirements=cycles.assessment.requirements,
            findings=tuple(cycles.findings),
            dropped=tuple(cycles.dropped),
            attempts=tuple(journal.attempts),
            failing_checks=loop.remaining(),
            remaining=(*cycles.remaining(), *(["it was interrupted"] if interrupted else [])),
            cycles=cycles.count,
            patch=str(Path(run.run_dir, PATCH)) if patch else None,
            patched_tree=run.tree,
            run_id=run.run_id,
            run_dir=run.run_dir,
            checks_verdict=run.verdict,
            checks=run.checks,
            validator=validator.name if validator else None,
            escalated=cycles.escalated,
            applied=refusal is None,
            apply_refused=refusal or None,
            interrupted=interrupted,
            notes=tuple(runner.notes),
        )
        texts = {
            "plan.md": plan_markdown(plan),
            record.REPORT: verify_markdown(outcome),
            record.RECORD: to_json(asdict(outcome)),
            "fix-spec.md": fix_spec_markdown(outcome) if outcome.escalated else "",
        }
        add_to_run(run, {PATCH: patch} | {name: text.encode() for name, text in texts.items()})
        record.remember(outcome, planned.repository.location)
        return outcome


def _prepared(request: Request, options: ReviewOptions) -> tuple[Request, Intent | None]:
    """What can be refused before an engine is needed."""
    options.check(untrusted=bool(request.untrusted or request.pull_request))
    if options.intent is None and not request.pull_request:
        raise no_intent()
    intent = None if options.intent is None else read_intent(options.intent)
    with open_repository(request.directory) as repository:
        return request_for(repository, request, options.scope), intent


def _plan(planned: Planned, request: Request, options: ReviewOptions, intent: Intent | None) -> ReviewPlan:
    if intent is None:
        if not (text := planned.pull_request and planned.pull_request.description):
            raise no_intent(f"the forge gave no text for pull request {request.pull_request}")
        intent = Intent(text, f"pull request {request.pull_request}")
    clean = redactor_for(replace(options.proposer, transcripts=None), planned.access).clean
    reviewed = review_scope(planned, request, options.scope)
    return plan_review(planned, reviewed, replace(intent, text=clean(intent.text)), options.mode)


def _path_in(planned: Planned, intent: Intent | None) -> str | None:
    if intent and intent.file and (root := planned.repository.work_tree):
        with suppress(ValueError):
            return intent.file.relative_to(root).as_posix()
    return None
