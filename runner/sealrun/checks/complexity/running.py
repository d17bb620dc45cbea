"""The complexity check: each function against the limits."""

import json
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sealrun.checks.logged_findings import close_with
from sealrun.checks.measured_files import counted_files
from sealrun.engine.protocol import Layer
from sealrun.execution.checks import job_for
from sealrun.execution.context import Context
from sealrun.execution.result_parts import CommandOutput, Decision, ResultParts
from sealrun.execution.results import note_container, result_of
from sealrun.execution.sandbox_causes import sandbox_cause
from sealrun.languages.registry import records
from sealrun.languages.sources import source_suffixes
from sealrun.languages.topics.analysis import Analysis
from sealrun.model import derive
from sealrun.model.limits import MIB
from sealrun.model.measures import FOLDER, Complexity, Function, Measured, Spread
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Finding, Result, Status
from sealrun.model.text import listing, one_line
from sealrun.tools.causes import Cause

# Where the project sets no limit, a function above these is only a warning.
_DEFAULT_LIMITS = {"cyclomatic": 10, "cognitive": 15}
_MOST_LISTED = 25
_REMEDY = "Split the most complex functions, or flatten their branches"


def run_complexity(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool, attempt: int = 1
) -> tuple[Result, Layer | None]:
    measure, tree = step.measure, context.snapshot_for(step).tree
    assert measure
    counted = counted_files(tree, measure)
    if not counted:
        return result_of(step, Status.NOT_APPLICABLE, "looked for source files other than tests"), None
    env = {"SEALRUN_SUFFIXES": " ".join(measure.suffixes)}
    job = job_for(context, derive.running(step, env=env), environment, layers, keep=True)
    log = context.open_log(step, attempt)
    try:
        outcome = context.run(step, "measuring", job, log.write)
        written = [outcome.layer] if outcome.layer and outcome.succeeded else []
        files = context.engine.read(written, [f"{FOLDER}/complexity.json"], 256 * MIB).contents if written else {}
    except BaseException:
        log.close()
        raise
    read = json.loads(next(iter(files.values()), b"{}"))
    by_path = {posixpath.normpath(posixpath.join(measure.folder, name)): rows for name, rows in read.items()}
    functions = [
        Function(path, line, one_line(name, 100), cyclomatic, cognitive)
        for path in counted
        for line, name, cyclomatic, cognitive in by_path.get(path, ())
    ]
    complexity = complexity_of(functions, measure.targets)
    for each in complexity.worst:
        log.say(one_line(f"cyclomatic {each.cyclomatic}, cognitive {each.cognitive}: {each.name} in {each.path}"))
    evidence, findings = close_with(log, findings_of(functions, measure.targets), tree)
    spreads = {name: spread for name in _DEFAULT_LIMITS if (spread := getattr(complexity, name))}
    parts = ResultParts(
        step,
        Decision(Status.PASSED, ", ".join(f"{name} up to {e.highest}" for name, e in spreads.items()) or None),
        CommandOutput(outcome.exit_code, round(outcome.seconds, 2), findings=findings),
        list(_caveats(functions)),
        measured=Measured(("lizard",), complexity=complexity),
    )
    over = [
        f"{each.over} of {len(functions)} functions {'is' if each.over == 1 else 'are'} "
        f"above a {name} complexity of {each.limit}"
        for name, each in spreads.items()
        if each.over and each.enforced
    ]
    if stopped := sandbox_cause(outcome, job.limits, step):
        parts.decide(replace(stopped, ours=True))
    elif over:
        parts.decide(Cause("; ".join(over)))
    elif unread := [path for path in counted if path not in by_path]:
        hint = "List such files under `thresholds.complexity.exclude`."
        parts.decide(Cause(f"lizard did not read {listing(unread)}", hint, ours=True))
    note_container(parts, environment, job.image, evidence)
    return parts.build(), None


def complexity_of(functions: Sequence[Function], targets: Mapping[str, float]) -> Complexity:
    limits = _limits(targets)

    def spread(name: str) -> Spread | None:
        values = [getattr(each, name) for each in functions]
        if not values:
            return None
        over = sum(value > limits[name] for value in values)
        return Spread(max(values), round(sum(values) / len(values), 1), limits[name], over, name in targets)

    worst = tuple(_worst_first(functions, limits)[:_MOST_LISTED])
    return Complexity(len(functions), spread("cyclomatic"), spread("cognitive"), worst)


def findings_of(functions: Sequence[Function], targets: Mapping[str, float]) -> Iterator[Finding]:
    limits = _limits(targets)
    for name in sorted(limits, key=lambda each: each not in targets):
        severity = "error" if name in targets else "warning"
        for each in _worst_first(functions, {name: limits[name]}):
            if (value := getattr(each, name)) > limits[name]:
                message = f"{each.name} has a {name} complexity of {value}, above {limits[name]}"
                yield Finding(each.path, each.line, f"{name}-complexity", severity, message, 0, remedy=_REMEDY)


def _caveats(functions: Sequence[Function]) -> tuple[str, ...]:
    suffixes = source_suffixes()
    return tuple(
        analysis.complexity_note
        for language, analysis in records("analysis", Analysis).items()
        if analysis.complexity_note and any(each.path.endswith(suffixes[language]) for each in functions)
    )


def _limits(targets: Mapping[str, float]) -> dict[str, int]:
    return {name: int(targets.get(name, usual)) for name, usual in _DEFAULT_LIMITS.items()}


def _worst_first(functions: Sequence[Function], limits: Mapping[str, int]) -> list[Function]:
    return sorted(functions, key=lambda each: -max(getattr(each, name) / limit for name, limit in limits.items()))
