"""From a request to a tree and its plan. It needs no engine."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from sealrun.checks.extensions import PLAN_EXTENSIONS
from sealrun.ci.reading import Finished
from sealrun.config.access import CI, FETCH, INSTALL, Access, resolve_access, stored_grants, user_limits
from sealrun.config.load import load_user_config
from sealrun.config.schema import Config, Grants, UserConfig
from sealrun.config.values import suggestion
from sealrun.model.ci import CiJob
from sealrun.model.errors import UsageError
from sealrun.model.limits import Limits
from sealrun.model.plan import Plan
from sealrun.model.shards import parse_shard
from sealrun.planning.configuration import load_config
from sealrun.planning.context import PlanOptions
from sealrun.planning.event import event_for
from sealrun.planning.options import CiOptions
from sealrun.planning.selection import QUICK, kinds_named, select
from sealrun.planning.trust import Planner, PlanWithBase, against_base, with_base_judge
from sealrun.source.merging import merge_commit, moved_on
from sealrun.source.pull_request import fetch_pull_request
from sealrun.source.repository import Commit, Repository, open_repository, remote_address
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import edited_submodules, staged_commit, worktree_commit
from sealrun.tools.installers import refuse_unknown_variables
from sealrun.verify.request import Planned, Request, check_request, uncommitted_config
from sealrun.verify.shards.split import take_shard


@contextmanager
def planning(request: Request) -> Iterator[Planned]:
    check_request(request)
    with open_repository(request.directory) as repository:
        yield plan_in(repository, request)


def plan_in(
    repository: Repository,
    request: Request,
    commit: Commit | None = None,
    read_config: Callable[[Tree], tuple[Config, str]] = lambda tree: load_config(tree.read),
) -> Planned:
    """`commit` stands in for the one that the request names, and `read_config` for its configuration."""
    user = load_user_config()
    refuse_unknown_variables(user.installers)
    stored = grants_for(repository, user)
    limits = user_limits(request.flags, user, stored)
    base = repository.commit(request.base) if request.base else None
    pull_request = None
    if request.pull_request:
        pull_request = fetch_pull_request(repository, request.pull_request, needs_base=base is None)
        base = base or repository.commit(str(pull_request.base))
    untrusted = request.untrusted or pull_request is not None
    commit = commit or (repository.commit(pull_request.head) if pull_request else _head(repository, request))
    tree = Tree(repository, merge_commit(repository, base, commit) if request.merge and base else commit, limits)
    if request.worktree:
        tree.missing += [
            f"the edits in the submodule {path} (commit them there)" for path in edited_submodules(repository)
        ]
    base_tree = Tree(repository, base, limits) if base else None
    authority = base_tree if untrusted and base_tree else tree
    config, config_file = read_config(authority)
    access = resolve_access(request.flags, stored, limits, config, untrusted=untrusted)
    tree.check_size(access.limits)
    named = kinds_named([*request.only, *request.also])
    options = PlanOptions(PLAN_EXTENSIONS, request.full, named, base_tree, bool(request.ci_job))
    event = event_for(
        repository,
        commit,
        request.revision or "HEAD",
        base,
        pull_request=request.pull_request,
        untrusted=untrusted,
        base_revision=request.base,
    )
    if request.merge and base:
        event = replace(event, commit=tree.commit.sha, base=base.sha)
    secrets = tuple(each.name for each in access.secrets)
    ci_options = CiOptions(event, request.cells, request.ci_job, access.private_hosts, secrets)
    planner = Planner(config, config_file, request.matrix, options, ci_options)
    judged = _judged(planner, tree, base_tree, authority, limits)

    def replan(finished: Mapping[str, Finished], widened: frozenset[str]) -> Plan:
        later = replace(planner, ci_options=replace(ci_options, finished=finished, widened=widened))
        return _judged(later, tree, base_tree, authority, limits).plan

    plan = select(judged.plan, [*request.only, *(QUICK if request.quick else ())], request.skip)
    _refuse_unknown_targets(access, plan)
    sha256 = hashlib.sha256(authority.read(config_file) or b"").hexdigest()
    plan, shard = replace(plan, confirm=plan.confirm or request.confirm), None
    if request.shard is not None:
        plan, shard = take_shard(plan, *parse_shard(request.shard), base and base.sha, untrusted, request.keep_going)
        shard = replace(shard, narrowed=request.narrowed, missing=tuple(tree.missing))
    notes = [*plan.notes, *access.notes, *uncommitted_config(repository, tree, request)]
    if base and request.source == "commit" and any(map(_is_for_a_pull_request, plan.jobs)):
        notes += moved_on(repository, base, commit)
    return Planned(
        repository,
        tree,
        plan,
        access,
        base,
        judged.with_base_judge,
        judged.changes,
        pull_request,
        notes=tuple(notes),
        configuration={"file": config_file, "sha256": sha256} if config_file else {},
        matrix=request.matrix,
        ci_options=ci_options,
        replan=replan,
        options=options,
        shard=shard,
        merged=commit if request.merge else None,
    )


def grants_for(repository: Repository, user: UserConfig) -> Grants:
    return stored_grants(user, repository.location, next(map(remote_address, repository.remotes.values()), None))


def _is_for_a_pull_request(job: CiJob) -> bool:
    return not job.ruling and job.variables.get("GITHUB_EVENT_NAME") in ("pull_request", "merge_group")


def _judged(planner: Planner, tree: Tree, base: Tree | None, authority: Tree, limits: Limits) -> PlanWithBase:
    if base and authority is base and planner.ci_options.job:
        return with_base_judge(planner, base, tree, limits)
    if base and not planner.ci_options.job:
        return against_base(planner, base, tree, limits, untrusted=authority is base)
    return PlanWithBase(planner.plan(tree))


def _refuse_unknown_targets(access: Access, plan: Plan) -> None:
    """A suite that lacks its secret may skip its tests and pass."""
    checks = (name for step in plan.steps for name in (step.kind, step.id, step.id.stem))
    known = [FETCH, INSTALL, CI, *checks]
    if lost := next((secret for secret in access.secrets if secret.target not in known), None):
        raise UsageError(
            f"the secret {lost.name} is for `{lost.target}`, which is no check", suggestion(lost.target, known)
        )


def _head(repository: Repository, request: Request) -> Commit:
    if request.worktree:
        return worktree_commit(repository)
    return staged_commit(repository) if request.staged else repository.commit(request.revision or "HEAD")
