"""What a request may reuse, and why the rest has to run. None of it needs an engine."""

import os
from dataclasses import dataclass

from sealrun.config.folders import user_config_file
from sealrun.execution.cache.history import LastTime, read_history
from sealrun.execution.cache.result_keys import EARLIER, FILES, KeyInputs, ResultKeys
from sealrun.execution.cache.result_store import Record, ResultKey
from sealrun.execution.cache.reuse import Reuse
from sealrun.execution.jobs.records import NOT_ON_RECORD, JobRecord
from sealrun.execution.jobs.support import Upstream
from sealrun.model.ci import CiJob
from sealrun.model.keys import digest
from sealrun.model.plan import Step
from sealrun.model.run import Status
from sealrun.model.tasks import Ending, Performer
from sealrun.model.text import listing
from sealrun.source.narrow import rows_in
from sealrun.source.scope import Scope, find_scope
from sealrun.source.tree import Tree
from sealrun.tools.host_settings import read_host_settings
from sealrun.tools.installers import installer_settings
from sealrun.verify.engine_processor import ENGINE_VARIABLES
from sealrun.verify.execution import support_for
from sealrun.verify.request import Planned, Request


@dataclass(frozen=True)
class Explanation:
    """Whether a step's cached result is reused, and why."""

    reused: bool
    why: str


def scope_of(planned: Planned, request: Request) -> Scope:
    committed = request.source == "commit"
    commit = planned.tree.commit.sha if committed or planned.access.untrusted else planned.repository.head
    scope = find_scope(
        planned.repository, request.revision or "HEAD", commit, committed=committed, untrusted=planned.access.untrusted
    )
    return scope.offline() if planned.access.offline else scope


def reuse_for(planned: Planned, request: Request, scope: Scope | None = None) -> Reuse:
    # The user's settings may choose the runtime or the cluster.
    settings = file.read_bytes().hex() if (file := user_config_file()).is_file() else None
    # A new mirror may have the toolchain that a recorded job lacked.
    variables = [*map(os.environ.get, (*ENGINE_VARIABLES, "SEALRUN_WORKSPACE")), installer_settings({})]
    engine = digest(request.engine, request.runtime, settings, *variables)
    host = read_host_settings()
    inputs = KeyInputs(
        planned.snapshot,
        planned.base_snapshot,
        planned.access,
        host,
        engine,
        request.keep_going,
        planned.base_tests_snapshot,
    )

    def interpret(job: CiJob, tree: Tree, upstream: Upstream, performer: Performer) -> Ending | None:
        return support_for(planned, request).interpret(job, tree, upstream, performer)

    keys = ResultKeys(planned.plan, inputs)
    return Reuse(keys, scope or scope_of(planned, request), interpret, reading=not request.no_cache)


def explain(planned: Planned, request: Request) -> dict[str, Explanation]:
    reuse = reuse_for(planned, request)
    history = read_history(reuse.scope.repository)

    def explanation(step: Step) -> Explanation:
        record: Record | JobRecord | None
        if step.job:
            record, miss_reason = reuse.job_records[step.job]
        elif not step.can_run:
            return Explanation(False, "it cannot be run")
        else:
            miss_reason, record = reuse.miss_reason(step, reuse.last_seen_image), reuse.record(step)
        if record and not miss_reason:
            return Explanation(True, f"it passed in run {record.run_id}, on {record.commit[:12]}")
        if miss_reason == NOT_ON_RECORD:
            key = reuse.job_keys[step.job] if step.job else reuse.keys.of(step)
            miss_reason = _by_its_reads(key, step, reuse) or _by_its_last_run(history.get(step.id), step, reuse)
        return Explanation(False, str(miss_reason))

    return {step.id: explanation(step) for step in planned.plan.steps if step.runs and not step.part_of}


def _by_its_reads(key: ResultKey, step: Step, reuse: Reuse) -> str | None:
    """None unless a pass is on record that differs only in its files."""
    if not (about := next(reuse.store.candidates(key), None)) or about.fingerprint.snapshot == key.snapshot.key:
        return None
    passed = about.fingerprint
    why = passed.everything and f"{_files(passed.commit, step, reuse)}; every change counts, since {passed.everything}"
    return f"changed since it ran on {passed.commit[:12]}: {why or passed.difference(key.snapshot)}"


def _by_its_last_run(last: LastTime | None, step: Step, reuse: Reuse) -> str:
    if not last:
        return "it has not run here before"
    if not step.job:
        return _since(last, step, reuse)
    moved = last.commit != reuse.keys.inputs.snapshot.tree.commit.sha
    return f"changed since it ran on {last.commit[:12]}: {_files(last.commit, step, reuse)}" if moved else NOT_ON_RECORD


def _since(last: LastTime, step: Step, reuse: Reuse) -> str:
    changed = [name for name, part in reuse.keys.of(step).parts.items() if last.key_parts.get(name) != part]
    if not changed:
        if last.scope not in reuse.scope.readable:
            return f"it last ran in the scope {last.scope}, which this run does not read"
        return NOT_ON_RECORD if last.status == Status.PASSED else "it failed last time"
    # The earlier steps' keys change with nearly everything, and so say little unless nothing else does.
    causes = [_files(last.commit, step, reuse) if name == FILES else name for name in changed if name != EARLIER]
    return f"changed since it ran on {last.commit[:12]}: {', '.join(causes or changed)}"


def _files(earlier: str, step: Step, reuse: Reuse) -> str:
    tree = reuse.keys.snapshot_of(step).tree
    listed = tree.repository.git.ask("diff-tree", "-r", "-z", "--name-only", earlier, tree.commit.sha)
    if listed is None:
        return FILES
    paths = listed.split("\0")[:-1]
    if step.view:
        rows, folders = rows_in(tree, step.view), tuple(f"{each}/" for each in step.view.paths)
        paths = [path for path in paths if path in rows or (path not in tree and path.startswith(folders))]
    return f"{FILES} ({listing(paths, 3)})" if paths else "the commit or its tags, which `.git` shows"
