"""Makes one sealed run out of a plan's shards, and gives it the verdict as if it had run on one machine."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sealrun.checks.sections import report_sections
from sealrun.engine.recording.store import DownloadStore, scope_folder
from sealrun.evidence import inputs, store
from sealrun.evidence.bundle import DOWNLOADS, bundle_root
from sealrun.evidence.seal import broken_parts
from sealrun.execution.results import result_of
from sealrun.model import amend
from sealrun.model.downloads import DownloadRecord
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.plan import Plan, Step
from sealrun.model.run import Result, Run, Status, Verdict
from sealrun.model.shards import MergedShard
from sealrun.model.text import listing, to_json
from sealrun.reports.formats.markdown import markdown
from sealrun.reports.log_integrity import with_verified_logs
from sealrun.source.archive import chunks_of
from sealrun.verify.download_record import MERGED
from sealrun.verify.shards.gather import ShardRun, gather
from sealrun.verify.shards.split import joined_plan
from sealrun.verify.untrusted.approval import Terms, conclude_again
from sealrun.verify.untrusted.expected import joined, load_expected, save_expected
from sealrun.verify.verdict import Decision, decide

_WORST_FIRST = (Status.FAILED, Status.ERROR, Status.BLOCKED, Status.PASSED)


def merge(
    names: Sequence[str], directory: Path, out: Path | None = None, commit: str | None = None, key: Path | None = None
) -> Run:
    gathered = gather(names, directory, commit, key)
    parts, first = gathered.parts, gathered.parts[0]
    if out and any(out.resolve().is_relative_to(part.run.run_dir) for part in parts):
        raise UsageError("a run made inside a shard's folder would break its seal", "Pass --out another folder.")
    plan = joined_plan([(inputs.load_plan(part.run), part.shard) for part in parts])
    folder = store.new_run_folder(out)
    _copy(parts, plan, folder)
    _keep_downloads(parts, folder.name)
    ran = [
        {
            each.id: amend.moved(each, _folder_of(part))
            for each in with_verified_logs(part.run).checks
            if each.id not in part.shard.elsewhere
        }
        for part in parts
    ]
    checks = tuple(_result(step, [each[step.id] for each in ran if step.id in each]) for step in plan.steps)
    missing = list(dict.fromkeys(each for part in parts for each in part.shard.missing))
    verdict, reasons = decide(checks, missing, deps_suffice=plan.deps_suffice, untrusted=first.run.untrusted)
    decision = _held_against_base(Decision(plan, checks, verdict, tuple(reasons), False), parts, folder, missing)
    verdict, reasons = decision.verdict, list(decision.reasons)
    doubts = [*gathered.doubts, *(f"shard {part.shard} was interrupted" for part in parts if part.run.interrupted)]
    runs = [part.run for part in parts]
    run = replace(
        first.run,
        run_id=folder.name,
        run_dir=str(folder),
        verdict=Verdict.INCOMPLETE if doubts and verdict is Verdict.PASS else verdict,
        checks=decision.checks,
        for_review=decision.for_review,
        approval=decision.approval,
        ci=plan.ci,
        reasons=(*reasons, *doubts) if verdict is Verdict.FAIL else (*doubts, *reasons),
        shard=None,
        merged=tuple(map(_summary, parts)),
        partial=any(part.shard.narrowed for part in parts),
        interrupted=False,
        record=_record(runs),
        dirty=any(each.dirty for each in runs),
        changed_lines={path: lines for each in runs for path, lines in each.changed_lines.items()},
        grants={
            name: tuple(sorted({word for each in runs for word in each.grants.get(name, ())}))
            for name in first.run.grants
        },
        started_at=min(each.started_at for each in runs),
        seconds=max(each.seconds for each in runs),
        notes=(*_notes(parts), *gathered.notes),
        # A run that names this machine's repository is trusted here, and another machine's plan must not be.
        repository=first.run.repository if all(map(store.is_own, runs)) else "",
    )
    store.save(run, markdown(run, report_sections(run)), run.repository or "merged")
    return run


def _held_against_base(decision: Decision, parts: Sequence[ShardRun], folder: Path, missing: Sequence[str]) -> Decision:
    """An untrusted change is judged anew, since a check and its twin may have run on different shards."""
    if not (stored := [each for part in parts if (each := load_expected(folder / _folder_of(part)))]):
        return decision
    save_expected(folder, expected := joined(stored))
    first = parts[0].run
    approved = all(part.run.approval and part.run.approval.commit == expected.head for part in parts)
    terms = Terms(expected, first.approval if approved else None, first.rerun, missing)
    return conclude_again(decision, folder, terms, [item for part in parts for item in part.run.for_review])


def _record(runs: Sequence[Run]) -> DownloadRecord | None:
    records = [each.record for each in runs if each.record]
    unrecorded = tuple(sorted({host for each in records for host in each.unrecorded}))
    return replace(records[0], unrecorded=unrecorded) if len(records) == len(runs) else None


def _folder_of(part: ShardRun) -> str:
    return f"shards/{part.shard.index}"


def _summary(part: ShardRun) -> MergedShard:
    run, shard = part.run, part.shard
    checks = tuple(each.id for each in run.checks if each.status in _WORST_FIRST)
    return MergedShard(shard.index, shard.count, run.run_id, run.verdict, run.seconds, _folder_of(part), checks)


def _result(step: Step, results: list[Result]) -> Result:
    """A step that several shards ran passes only if it passed on each."""
    if not step.runs:
        return result_of(step, Status.SKIPPED if step.skipped else Status.NOT_APPLICABLE, step.reason)
    ran = sorted(
        (each for each in results if each.status in _WORST_FIRST), key=lambda each: _WORST_FIRST.index(each.status)
    )
    if not ran:
        # A step's own condition may have skipped it.
        return results[0] if results else result_of(step, Status.ERROR, "the shard that runs it is missing")
    if ran[0].status is not ran[-1].status:
        return ran[0].with_notes(f"On another shard it ended as {ran[-1].status}.")
    return ran[0]


def _copy(parts: Sequence[ShardRun], plan: Plan, folder: Path) -> None:
    """Each shard whole, and beside them what a replay of the whole plan needs."""
    copies = [folder / _folder_of(part) for part in parts]
    for part, copy in zip(parts, copies, strict=True):
        shutil.copytree(part.run.run_dir, copy, symlinks=True, copy_function=shutil.copyfile)
        if problems := broken_parts(copy):
            raise SealrunError(
                f"shard {part.shard} changed while it was being merged: {listing(problems)}",
                "Merge again once it is complete.",
            )
    (folder / inputs.PLAN).write_text(to_json(_document(copies[0] / inputs.PLAN, "plan") | {"plan": asdict(plan)}))
    for name, key in ((inputs.RECIPES, "images"), (inputs.DEPENDENCIES, "environments")):
        documents = [_document(copy / name, key) for copy in copies]
        entries = {entry: value for each in reversed(documents) for entry, value in each[key].items()}
        files = {image: own for each in documents for image, own in dict(each.get(inputs.IMAGE_FILES, {})).items()}
        merged = {key: dict(sorted(entries.items())), **({inputs.IMAGE_FILES: files} if name == inputs.RECIPES else {})}
        (folder / name).write_text(to_json(documents[0] | merged))
    if pack := next((copy / inputs.PACK for copy in copies if (copy / inputs.PACK).exists()), None):
        shutil.copyfile(pack, folder / inputs.PACK)


def _keep_downloads(parts: Sequence[ShardRun], run_id: str) -> None:
    """Those that the shards' bundles carry, so that a bundle of the merged run can carry them on."""
    cache = DownloadStore(scope_folder(MERGED, run_id))
    for root in filter(None, (bundle_root(Path(part.run.run_dir)) for part in parts)):
        for file in (root / DOWNLOADS).glob("*"):
            cache.add(chunks_of(file))


def _document(path: Path, key: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        document: dict[str, Any] = json.loads(path.read_bytes())
        if isinstance(document[key], dict):
            return document
    raise SealrunError(f"a shard's {path.name} is missing or damaged", "Run that shard again.")


def _notes(parts: Sequence[ShardRun]) -> Iterator[str]:
    busy = [part for part in parts if _summary(part).checks] or parts
    yield from dict.fromkeys(note for part in busy for note in part.run.notes)
    settings = {(part.run.environment.engine, part.run.environment.architecture, part.run.limits) for part in busy}
    if len(settings) > 1:
        yield "The shards differ in engine, architecture or limits. This report gives the first one's."
    versions = [inputs.load_versions(part.run) for part in parts]
    if apart := sorted(
        {name for one in versions for other in versions for name in one if other.get(name, one[name]) != one[name]}
    ):
        yield f"Shards resolved different versions for {listing(apart)}. A lock file would keep them alike."
