"""The second stage: from the trees that a request names to a plan. It needs no engine."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from sealrun.checks.extensions import PLAN_EXTENSIONS
from sealrun.ci.reading import Finished
from sealrun.config.access import CI, FETCH, INSTALL, Access, resolve_access
from sealrun.config.schema import Config
from sealrun.config.values import suggestion
from sealrun.model.ci import CiJob
from sealrun.model.errors import UsageError
from sealrun.model.plan import Plan
from sealrun.model.shards import parse_shard
from sealrun.planning.configuration import load_config
from sealrun.planning.context import PlanOptions
from sealrun.planning.defaults import NoProjectError
from sealrun.planning.event import event_for
from sealrun.planning.lost_checks import lost_check_notes
from sealrun.planning.options import ONE, CiOptions
from sealrun.planning.planner import EMPTY_PLAN, Planner, PlanWithBase
from sealrun.planning.selection import QUICK, kinds_named, select
from sealrun.source.merging import base_ahead_notes
from sealrun.source.repository import Commit, Repository, open_repository
from sealrun.source.tree import Tree
from sealrun.verify.engine_processor import expected_processor
from sealrun.verify.request import Change, Planned, Request, check_request, uncommitted_config
from sealrun.verify.snapshot import Source, take_snapshot


@contextmanager
def planning(request: Request) -> Iterator[Planned]:
    check_request(request)
    with open_repository(request.directory) as repository:
        yield plan_in(repository, request)


def plan_in(repository: Repository, request: Request, commit: Commit | None = None) -> Planned:
    """`commit` replaces the one that the request names."""
    return plan_source(take_snapshot(repository, request, commit), request)


def plan_source(
    source: Source,
    request: Request,
    read_config: Callable[[Tree], tuple[Config, str]] = lambda tree: load_config(tree.read),
) -> Planned:
    tree, repository, base = source.tree, source.tree.repository, source.base.commit if source.base else None
    config_tree = source.config_tree
    config, config_file = read_config(config_tree)
    access = _access(source, request, config)
    named = kinds_named([*request.only, *request.also])
    options = PlanOptions(PLAN_EXTENSIONS, request.full, named, source.base, bool(request.ci_job))
    planner = trusted = Planner(config, config_file, options, request.matrix, _ci_options(source, request, access))
    change = None
    if source.untrusted:
        change, own = _change(source, request, trusted)
        if own:
            planner, config_tree, config_file, access = own, tree, own.config_file, _access(source, request, own.config)
    only, skip = [*request.only, *(QUICK if request.quick else ())], request.skip
    try:
        whole = _plan_and_apply_trust(planner, trusted, source)
    except NoProjectError:
        if not (change and change.configuration and not change.approval):
            raise
        # The change brings the configuration that says what to check, and that needs approval first.
        whole, only, skip = PlanWithBase(EMPTY_PLAN), [], ()

    def replan(finished: Mapping[str, Finished], widened: frozenset[str]) -> Plan:
        later, for_base = (each.with_ci_options(finished=finished, widened=widened) for each in (planner, trusted))
        return _plan_and_apply_trust(later, for_base, source).plan if source.untrusted else later.plan(tree)

    plan = select(whole.plan, only, skip)
    plan, selected = _with_single_tests(plan, tree, request)
    _refuse_unknown_targets(access, plan)
    plan, shard = replace(plan, confirm=plan.confirm or request.confirm), None
    if request.shard is not None:
        from sealrun.verify.shards.split import take_shard  # 9 ms, which other plans need not pay

        index, count = parse_shard(request.shard)
        approved = [change.head] if change and change.approval else []
        plan, shard = take_shard(plan, index, count, base and base.sha, source.untrusted, request.keep_going, *approved)
        shard = replace(shard, narrowed=request.narrowed, missing=tuple(tree.missing))
    notes = [*plan.notes, *access.notes, *uncommitted_config(repository, tree, request)]
    notes += lost_check_notes(planner, tree, whole.plan, source.limits)
    if base and request.source == "commit" and any(map(_is_for_a_pull_request, plan.jobs)):
        notes += base_ahead_notes(repository, base, source.commit)
    if change and request.approve and not change.approval:
        notes.append(f"Nothing was approved: --approve names {request.approve}, and this change is {change.head}.")
    sha256 = hashlib.sha256(config_tree.read(config_file) or b"").hexdigest()
    return Planned(
        repository,
        tree,
        plan,
        access,
        base,
        whole.base_settings_tree,
        whole.changes,
        source.pull_request,
        notes=tuple(notes),
        configuration={"file": config_file, "sha256": sha256} if config_file else {},
        planner=planner,
        replan=replan,
        base_tests_tree=whole.base_tests_tree,
        shard=shard,
        merged=source.commit if request.merge else None,
        change=change and replace(change, plan=plan),
        selected_tests=selected,
    )


def _with_single_tests(plan: Plan, tree: Tree, request: Request) -> tuple[Plan, Mapping[str, tuple[str, ...]]]:
    if not (request.tests or request.failed):
        return plan, {}
    # These load every test runner's selector.
    from sealrun.planning.single_tests import with_failures, with_named_tests
    from sealrun.verify.last_failures import last_failures

    if request.tests:
        return with_named_tests(plan, tree, request.tests)
    return with_failures(plan, tree, last_failures(tree.repository.location))


def _access(source: Source, request: Request, config: Config) -> Access:
    access = resolve_access(
        request.flags, source.grants, source.limits, config, untrusted=source.untrusted, commit_time=source.commit.time
    )
    source.tree.check_size(access.limits)
    return access


def _change(source: Source, request: Request, trusted: Planner) -> tuple[Change, Planner | None]:
    """Also gives a planner with the untrusted change's own configuration, if that is the one to use."""
    from sealrun.verify.untrusted.configuration import Choice, approval_for, choose

    assert source.base
    head, fork = source.tree, source.base.at_fork_with(source.tree)
    approval = approval_for(request, head.repository, source.commit)

    def planner(config: Config, file: str) -> Planner:
        return replace(trusted, config=config, config_file=file)

    chosen = choose(
        Choice(trusted.config, trusted.config_file),
        fork,
        head,
        lambda config, file: planner(config, file).plan_or_empty(head),
        approved=approval is not None,
    )
    commit = "" if request.worktree or request.staged else source.commit.sha
    guarded = trusted.config.approval.suppressions
    change = Change(EMPTY_PLAN, fork, fork is source.base, trusted, commit, approval, chosen.item, guarded)
    return change, planner(chosen.config, chosen.file) if chosen.is_own else None


def _plan_and_apply_trust(planner: Planner, trusted: Planner, source: Source) -> PlanWithBase:
    """`trusted` has the base's configuration, if the change is untrusted."""
    head, base, one_job = source.tree, source.base, planner.ci_options.job
    if not base:
        return PlanWithBase(planner.plan(head))
    # Only a run with a base loads what compares two trees.
    from sealrun.planning.trust import check_config_changes, with_base_checks

    if source.untrusted:
        plan = planner.plan(base) if one_job else planner.plan_or_empty(head)
        return with_base_checks(plan, trusted, base, head, source.limits)
    return PlanWithBase(planner.plan(head), () if one_job else check_config_changes(planner, base, head))


def _ci_options(source: Source, request: Request, access: Access) -> CiOptions:
    base = source.base.commit if source.base else None
    event = event_for(
        source.tree.repository,
        source.commit,
        request.revision or "HEAD",
        base,
        pull_request=request.pull_request,
        untrusted=source.untrusted,
        base_revision=request.base,
    )
    if request.merge and base:
        event = replace(event, commit=source.tree.commit.sha, base=base.sha)
    secrets = tuple(each.name for each in access.secrets)
    cells = request.cells or (ONE if request.tests and not request.matrix else None)
    options = CiOptions(event, cells, request.ci_job, access.private_hosts, secrets, offline=access.offline)
    return replace(options, processor=expected_processor(request))


def _is_for_a_pull_request(job: CiJob) -> bool:
    return not job.ruling and job.variables.get("GITHUB_EVENT_NAME") in ("pull_request", "merge_group")


def _refuse_unknown_targets(access: Access, plan: Plan) -> None:
    """A suite that lacks its secret may skip its tests and pass."""
    checks = (name for step in plan.steps for name in (step.kind, step.id, step.id.stem))
    known = [FETCH, INSTALL, CI, *checks]
    if lost := next((secret for secret in access.secrets if secret.target not in known), None):
        raise UsageError(
            f"the secret {lost.name} is for `{lost.target}`, which is not a check", suggestion(lost.target, known)
        )
