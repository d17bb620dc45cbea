"""The last stage: builds the `Run` from its parts, and stores it with its evidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sealrun.checks.sections import report_sections
from sealrun.checks.security.scrub import without_secrets
from sealrun.evidence import inputs, store
from sealrun.execution.context import Context
from sealrun.execution.finding_limit import cut_findings
from sealrun.model import interruption
from sealrun.model.plan import Plan
from sealrun.model.run import Comparison, Run
from sealrun.reports.formats.markdown import markdown
from sealrun.source.packs import unreferenced_pack
from sealrun.source.uncommitted import is_dirty
from sealrun.verify.download_record import record_notes, record_of, with_image_downloads
from sealrun.verify.execution import Execution
from sealrun.verify.known_versions import known_versions
from sealrun.verify.request import Planned, Request
from sealrun.verify.verdict import Decision


@dataclass(frozen=True)
class Provenance:
    """How a run came about. `Run` has fields of the same names."""

    source: str
    parent: str | None
    full: bool
    partial: bool
    rerun: tuple[str, ...]
    dirty: bool = False
    trial: bool = False
    replay_of: str | None = None
    comparison: tuple[Comparison, ...] = ()


def provenance_of(planned: Planned, request: Request, patched_from: Planned | None, *, trial: bool) -> Provenance:
    repository, committed = planned.repository, request.source == "commit"
    source, parent = request.source, planned.merged.sha if planned.merged else None if committed else repository.head
    if patched_from and patched_from.tree.commit != planned.tree.commit:
        source, parent = "patched", parent or patched_from.tree.commit.sha
    return Provenance(
        source,
        parent,
        full=request.full,
        trial=trial,
        partial=request.narrowed or planned.shard is not None,
        rerun=tuple(_rerun(request, planned)),
        dirty=committed and planned.tree.commit.sha == repository.head and is_dirty(repository),
    )


def seal(
    execution: Execution,
    context: Context,
    decision: Decision,
    provenance: Provenance,
    differences: Callable[[Run], tuple[str, ...]] | None = None,
) -> Run:
    """For a replay, `differences` compares the run with the original, once its inputs are on disk."""
    planned = execution.planned
    with interruption.deferred():
        run = _build_run(execution, context, decision, provenance)
        _save_inputs(run, planned, decision.plan, context)
        if differences:
            run = replace(run, differences=differences(run))
        if decision.mask_base_secrets:
            run = decision.mask_base_secrets(run)
        run = without_secrets(run, planned.tree, planned.base_settings_tree)
        store.save(run, markdown(run, report_sections(run)), run.repository)
        return run


def _build_run(execution: Execution, context: Context, decision: Decision, provenance: Provenance) -> Run:
    planned, request = execution.planned, execution.request
    commit, access, pull_request = planned.tree.commit, planned.access, planned.pull_request
    checks = with_image_downloads(decision.checks)
    record = record_of(context, checks)
    return Run(
        # What was verified.
        repository=planned.repository.location,
        commit=commit.sha,
        tree=commit.tree,
        subject=commit.subject,
        base=planned.base.sha if planned.base else None,
        base_judge_commit=planned.base_settings_tree.commit.sha if planned.base_settings_tree else None,
        base_tests_commit=planned.base_tests_tree.commit.sha if planned.base_tests_tree else None,
        judge_changes=planned.config_changes,
        pull_request=request.pull_request,
        description=pull_request.description if pull_request else None,
        configuration=planned.configuration,
        shard=planned.shard,
        selected_tests=planned.selected_tests,
        **vars(provenance),
        # What it was allowed.
        untrusted=access.untrusted,
        limits=access.limits,
        grants=access.names(),
        online=access.online,
        # Where and when it ran.
        run_id=context.run_dir.name,
        run_dir=str(context.run_dir),
        environment=execution.platform,
        scope=context.scope.name,
        continued=request.keep_going,
        started_at=request.started.isoformat(timespec="seconds"),
        seconds=round((datetime.now(UTC) - request.started).total_seconds(), 2),
        # What came of it.
        verdict=decision.verdict,
        reasons=decision.reasons,
        checks=tuple(map(cut_findings, checks)),
        record=record,
        interrupted=decision.interrupted,
        changed_lines=decision.changed_lines,
        ci=decision.plan.ci,
        notes=(*execution.notes, *decision.notes, *record_notes(record, access)),
        for_review=decision.for_review,
        approval=decision.approval,
    )


def _save_inputs(run: Run, planned: Planned, plan: Plan, context: Context) -> None:
    resolved = dict(context.resolved)  # after an interrupt, an install may still add to it
    lock_files = (path for files in resolved.values() for path in files)
    tracked = {path for path in lock_files if path.startswith("repo/") and path.removeprefix("repo/") in planned.tree}
    pack = unreferenced_pack(planned.repository, run.commits, run.base)
    versions = {name: known_versions(files) for name, files in resolved.items()}
    inputs.save_inputs(run, plan, resolved, versions, tracked, pack)


def _rerun(request: Request, planned: Planned) -> Iterator[str]:
    yield from ("sealrun", "-C", str(planned.repository.work_tree or planned.repository.git_dir), "run")
    if request.pull_request:
        yield from ("--pr", str(request.pull_request))
    elif planned.merged:
        yield planned.merged.sha[:12]
    else:
        yield planned.tree.commit.sha[:12] if request.source == "commit" else f"--{request.source}"
    if request.base and planned.base:
        yield from ("--base", planned.base.sha[:12])
    if approval := planned.change and planned.change.approval:
        yield from ("--approve", approval.commit, *(("--approved-by", approval.by) if approval.by else ()))
    flags = request.flags
    repeated = {
        "--matrix": [
            *filter(None, [request.cells]),
            *(f"{name}={','.join(versions)}" for name, versions in request.matrix.items()),
        ],
        "--allow-host": flags.hosts,
        "--allow-image": flags.images,
        "--secret": flags.secrets,
        "--token": flags.tokens,
        "--tunnel": flags.tunnels,
        "--as-of": [flags.as_of] if flags.as_of else [],
        "--env": flags.env,
        "--limit": [f"{name}={value}" for name, value in flags.limits.items()],
        "--ci-job": [request.ci_job] if request.ci_job else [],
        "--runtime": [request.runtime] if request.runtime else [],
        "--advisories": [str(request.advisories)] if request.advisories else [],
        "--engine": [request.engine] if request.engine != "docker" else [],
    }
    yield from (word for flag, values in repeated.items() for value in values for word in (flag, value))
    switches = {
        "--merge": request.merge,
        "--full": request.full,
        "--online": flags.online,
        "--offline": flags.offline,
        "--untrusted": request.untrusted,
        "--continue": request.keep_going,
        "--confirm": request.confirm,
        "--allow-unenforced-limits": request.allow_unenforced_limits,
    }
    yield from (flag for flag, given in switches.items() if given)
