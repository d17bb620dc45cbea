"""Makes a recorded run runnable again. Its plan may come from anyone, so it is validated and grants nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from sealrun.config.access import resolve_access, user_limits
from sealrun.config.as_of import moment_of
from sealrun.config.load import load_user_config
from sealrun.config.schema import Config, LimitSettings
from sealrun.evidence import inputs
from sealrun.evidence.bundle import PACK, REMOTES, bundle_root
from sealrun.evidence.seal import MANIFEST, sha256_of
from sealrun.model import derive
from sealrun.model import regex as re
from sealrun.model.ci import STATE
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.limits import Limits
from sealrun.model.plan import Kind, Plan
from sealrun.model.run import Run
from sealrun.source.git import Git, GitError
from sealrun.source.packs import import_pack
from sealrun.source.remote.carried import Carried
from sealrun.source.repository import Repository, open_repository
from sealrun.source.scope import Scope
from sealrun.source.tree import Tree
from sealrun.verify.evidence import require_intact
from sealrun.verify.request import Planned, Request
from sealrun.verify.snapshot import grants_for

# The repository under which a replay outside any clone is cached.
NO_CLONE = "bundles"
_INSIDE = re.compile(r"(?!/)(?!(.*/)?\.\.(/|$))[^\0]+", re.DOTALL)


@dataclass(frozen=True)
class Recorded:
    planned: Planned
    scope: Scope
    pinned: inputs.Resolved


@contextmanager
def reopened(run: Run, request: Request, *, own: bool) -> Iterator[Recorded]:
    """`own` keeps the trust that the run had; otherwise it is untrusted."""
    require_intact(run)
    plan, pinned, user = inputs.load_plan(run), inputs.load_lock_files(run), load_user_config()
    with ExitStack() as stack:
        repository = _repository(stack, Path(run.repository) if own else request.directory, run)
        stored = grants_for(repository, user)
        limits = user_limits(request.flags, user, stored)
        recorded = {name: value for name, value in asdict(run.limits).items() if value > 0}
        config = Config(limits=LimitSettings(**recorded))
        access = resolve_access(request.flags, stored, limits, config, untrusted=run.untrusted or not own)
        if run.record and run.record.as_of:
            access = replace(access, as_of=moment_of(run.record.as_of, 0))
        if own:
            access = replace(access, install_hosts=(*run.grants.get("install_hosts", ()), *request.flags.hosts))
        trees = _trees(repository, run, access.limits)
        _check(plan, pinned, trees)
        notes = list(access.notes)
        if not own and (hosts := {host for step in plan.steps for host in step.network} - set(request.flags.hosts)):
            remedy = "they get only what is on record" if run.record else "to allow a host, pass --allow-host"
            notes.append(f"Its checks asked for {', '.join(sorted(hosts))}; {remedy}.")
            plan = replace(plan, steps=tuple(derive.without_hosts(step, hosts) for step in plan.steps))
        planned = Planned(
            repository,
            trees[0],
            plan,
            access,
            base_settings_tree=trees[1] if run.base_judge_commit else None,
            base_tests_tree=trees[-1] if run.base_tests_commit else None,
            notes=tuple(notes),
            configuration=run.configuration,
            carried=carried_remotes(run, plan),
            selected_tests=run.selected_tests,
        )
        yield Recorded(planned, Scope(repository.location, replay_scope(run), (run.scope,) if own else ()), pinned)


def replay_scope(run: Run) -> str:
    """A scope that no other run reads."""
    return f"replay:{sha256_of(Path(run.run_dir, MANIFEST))[:16]}"


def carried_remotes(run: Run, plan: Plan) -> Carried | None:
    root = bundle_root(Path(run.run_dir))
    return Carried(root / REMOTES, plan.all_remotes) if root else None


def clone_or_empty(stack: ExitStack, directory: Path, run: Run) -> Repository:
    """The user's clone, or else an empty repository, for a bundle that holds all of its source."""
    with suppress(UsageError):
        return stack.enter_context(open_repository(directory))
    empty = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sealrun-")))
    object_format = "sha256" if len(run.commit) == 64 else "sha1"
    Git(empty).run("init", "--bare", "--quiet", "--template=", f"--object-format={object_format}")
    repository = stack.enter_context(open_repository(empty))
    repository.location = NO_CLONE
    return repository


def _repository(stack: ExitStack, directory: Path, run: Run) -> Repository:
    repository = clone_or_empty(stack, directory, run)
    folder = Path(run.run_dir)
    for pack in ((bundle_root(folder) or folder) / PACK, folder / inputs.PACK):
        if pack.exists():
            import_pack(repository, pack)
            break
    return repository


def _trees(repository: Repository, run: Run, limits: Limits) -> list[Tree]:
    try:
        commits = [repository.commit(sha) for sha in run.commits]
        repository.git.run("rev-list", "--objects", "--quiet", *(each.tree for each in commits))
    except (UsageError, GitError):
        needed = run.base or run.parent or run.commit
        raise SealrunError(
            "this clone lacks the run's source", f"Run this in a clone that has commit {needed}."
        ) from None
    if (commits[0].sha, commits[0].tree) != (run.commit, run.tree):
        raise SealrunError(f"commit {commits[0].sha} has the tree {commits[0].tree}, and the run names {run.tree}")
    return [Tree(repository, each, limits) for each in commits]


def _check(plan: Plan, pinned: inputs.Resolved, trees: list[Tree]) -> None:
    ids = {step.id for step in plan.steps}
    environments = {each.id: each for each in plan.environments}
    before = {step.id: {*step.needs, *filter(None, [step.builds_on, step.part_of])} for step in plan.steps}
    installs = [each.install for each in plan.environments if each.install]
    paths = [
        *(path for files in pinned.values() for path in files),
        *(path for each in installs for path in each.stubs),
    ]
    paths += [*(each.directory for each in plan.steps), *(each.directory for each in plan.environments)]
    for step in plan.steps:
        before[step.id] |= ids & {step.environment} if step.kind is not Kind.DEPS else set()
    try:
        TopologicalSorter(before).prepare()
    except CycleError:
        raise SealrunError("the run's plan is damaged: its steps wait for each other") from None
    sound = (
        len(ids) == len(plan.steps)
        and all(others <= ids for others in before.values())
        and all(
            step.twin in (None, *ids) and (not step.runs or step.environment in environments) for step in plan.steps
        )
        and all(
            environments[step.environment].install
            for step in plan.steps
            if step.runs and step.kind is Kind.DEPS and not (step.job or step.part_of)
        )
        and _jobs_are_sound(plan)
        and all(map(_INSIDE.fullmatch, paths))
        and all(any(path in tree for tree in trees) for each in installs for path in each.inputs)
    )
    if not sound:
        raise SealrunError("the run's plan is damaged: it names steps or files that it does not have")


def _jobs_are_sound(plan: Plan) -> bool:
    """Each waits only for earlier ones, and writes only its own files."""
    seen: set[str] = set()
    groups, environments = {job.group for job in plan.jobs}, {"", *(each.id for each in plan.environments)}
    for job in plan.jobs:
        files = all(path.startswith(f"{STATE}/") and _INSIDE.fullmatch(path[1:]) for path in job.files)
        if not (files and seen >= groups.intersection(job.awaited) - {job.group} and job.group not in job.awaited):
            return False
        seen.add(job.group)
    ids = {"", *(job.id for job in plan.jobs)}
    return (
        len(ids) == len(plan.jobs) + 1
        and all(step.job in ids for step in plan.steps)
        and all(job.environment in environments for job in plan.jobs)
    )
