"""The coverage check: merges what a project's suites ran, and compares it with the targets."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sealrun.checks.coverage.collect import CoverageData, collect
from sealrun.checks.coverage.figures import coverage_of, findings_of
from sealrun.checks.logged_findings import close_with
from sealrun.checks.measured_files import counted_files
from sealrun.engine.protocol import Layer
from sealrun.evidence.masking import Masker
from sealrun.execution.context import Context
from sealrun.execution.probes import Trace
from sealrun.execution.result_parts import CommandOutput, Decision, ResultParts
from sealrun.execution.results import note_container, result_of
from sealrun.model.measures import Coverage, Measure, Measured
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Artifact, Result, Status
from sealrun.model.text import listing, one_line
from sealrun.source.diff import Ranges, changed_lines
from sealrun.source.git import GitError
from sealrun.source.tree import Tree
from sealrun.tools.causes import Cause
from sealrun.tools.coverage.lcov import as_lcov


def run_coverage(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool, attempt: int = 1
) -> tuple[Result, Layer | None]:
    measure, tree = step.measure, context.snapshot_for(step).tree
    assert measure
    counted = counted_files(tree, measure)
    if not counted:
        return result_of(step, Status.NOT_APPLICABLE, "looked for source files other than tests"), None
    traces = [context.traces[name] for name in step.needs if name in context.traces]
    log = context.open_log(step, attempt)
    try:
        found = collect(context, step, traces, counted, log)
        if len(traces) < (wanted := measure.suites):
            found.gaps.insert(0, Cause(f"only {len(traces)} of its {wanted} suites ran"))
        changed = _changed(tree, measure, counted, found)
    except BaseException:
        log.close()
        raise
    coverage = coverage_of(found.files, found.measured, changed if found.files else None, measure.targets)
    for each in coverage.files:
        log.say(one_line(f"{each.covered:>6} of {each.total:<6} {each.path}"))
    for name, each_figure in coverage.figures.items():
        log.say(f"{name}: {each_figure}")
    evidence, findings = close_with(log, findings_of(coverage, found.files, changed), tree)
    warnings = [f"The figures may be too low: {each.reason}." for each in found.gaps]
    parts = ResultParts(
        step,
        Decision(Status.PASSED, _summary(coverage)),
        CommandOutput(0 if found.files else None, round(found.seconds, 2), findings=findings),
        list(dict.fromkeys([*found.notes, *warnings])) if found.files else [],
        measured=Measured(tuple(dict.fromkeys(found.tools)), coverage),
        artifacts=_keep_lcov(context, evidence.log, found),
    )
    parts.decide(failure_cause(coverage, found))
    ran = next(iter(traces), Trace(step, environment, None)).environment
    note_container(parts, ran, context.image(step, ran), evidence)
    return parts.build(), None


def failure_cause(coverage: Coverage, found: CoverageData) -> Cause | None:
    """Incomplete data may still meet a target. If it misses one, that is an error and not a failure."""
    if not found.files:
        return replace(found.gaps[0], ours=True)
    wanted = {name: each for name, each in coverage.figures.items() if each.target is not None}
    missed = [
        f"{name} coverage is {each.percent:g}%, below {each.target:g}%"
        for name, each in wanted.items()
        if each.met is False
    ]
    if missed and found.gaps:
        return Cause(f"{missed[0]}, but {found.gaps[0].reason}", found.gaps[0].hint, ours=True)
    if missed:
        return Cause("; ".join(missed))
    if off := [name for name in wanted if name in found.off]:
        return Cause(f"{off[0]} coverage has a target, but the tests turn it off", found.off[off[0]], ours=True)
    if found.base_missing and "changed" in wanted:
        return Cause("a target is set for changed lines, but the base is not in the repository", ours=True)
    if (named := wanted.keys() - {"changed"}) and not any(each.measured for each in wanted.values()):
        hint = "Set a target for lines as well."
        return Cause(
            f"{' and '.join(sorted(named))} coverage is not measured, and no other target is set", hint, ours=True
        )
    return None


def _summary(coverage: Coverage) -> str:
    return ", ".join(f"{name} {each.percent:g}%" for name, each in coverage.figures.items() if each.percent is not None)


def _changed(tree: Tree, measure: Measure, counted: Sequence[str], found: CoverageData) -> Mapping[str, Ranges] | None:
    if not measure.base:
        return None
    try:
        changed = changed_lines(tree.repository, measure.base, tree.commit.sha, counted)
    except GitError:
        found.base_missing = True
        return None
    if unseen := [path for path, ranges in changed.items() if ranges and path not in found.files]:
        found.notes.append(f"Changed, but not in the tool's report: {listing(unseen)}.")
    return changed


def _keep_lcov(context: Context, log_name: str, found: CoverageData) -> tuple[Artifact, ...]:
    content = Masker(secret.value for secret in context.access.secrets).text(as_lcov(found.files))
    data = content.encode(errors="replace")
    if not data or len(data) > context.access.limits.artifact:
        return ()
    file = f"artifacts/{log_name.removeprefix('logs/').removesuffix('.log')}/lcov.info"
    (context.run_dir / file).parent.mkdir(parents=True, exist_ok=True)
    (context.run_dir / file).write_bytes(data)
    return (Artifact("lcov.info", file, hashlib.sha256(data).hexdigest(), len(data)),)
