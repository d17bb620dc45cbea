"""Has each probe report from its suite's workspace, and reads the reports."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from sealrun.checks.coverage.figures import MEASURES
from sealrun.evidence.logs import LogWriter
from sealrun.execution.checks import job_for
from sealrun.execution.context import Context
from sealrun.execution.probes import Trace, probe_folder, unpack_script
from sealrun.model import regex as re
from sealrun.model.limits import MIB
from sealrun.model.measures import Probe
from sealrun.model.plan import REPO, Step
from sealrun.model.text import one_line
from sealrun.source.tree import Tree
from sealrun.tools.causes import Cause
from sealrun.tools.coverage_reports import Hits, Place, read_report

_MOST_BYTES = 256 * MIB
_TOOLS = ("coverage.py", "c8", "nyc", "jest", "vitest", "cargo-llvm-cov", "SimpleCov")
_OTHER_TOOLS = {"go": "go test -cover", "own": "the project's own report"}


@dataclass
class Gathered:
    files: dict[str, Hits] = field(default_factory=dict)
    tools: list[str] = field(default_factory=list)
    measured: set[str] = field(default_factory=set)
    # Measures that the project's settings turn off, each with the way to turn it on.
    off: dict[str, str] = field(default_factory=dict)
    # Why the figures may be too low.
    gaps: list[Cause] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float = 0.0
    base_missing: bool = False


def gather(context: Context, step: Step, traces: Iterable[Trace], counted: Sequence[str], log: LogWriter) -> Gathered:
    found = Gathered()
    for trace in traces:
        suite = trace.step
        assert suite.measure
        if not trace.layer:
            found.gaps.append(Cause(f"{suite.id} left no data: {trace.trouble}"))
            continue
        place = _placer(context.snapshot_for(step).tree, counted, suite.directory, step.directory)
        probes = suite.measure.probes
        silent = [
            each for each in probes if not _add(found, each, _report(context, step, trace, each, log, found), place)
        ]
        if silent and suite.measure.any_probe and len(silent) < len(probes):
            found.notes += [f"{suite.id} ran no {each.name} code, so none of that is counted." for each in silent]
        else:
            found.gaps += [
                Cause(f"{suite.id} was seen to run none of the project's code", each.hint) for each in silent
            ]
        if not trace.complete:
            found.gaps.append(Cause(f"{suite.id} did not pass while it was measured"))
    return found


def _report(
    context: Context, step: Step, trace: Trace, probe: Probe, log: LogWriter, found: Gathered
) -> dict[str, str]:
    assert trace.layer
    script = f'{unpack_script(probe)}\nrm -rf "$SEALRUN_PROBE/out"\nmkdir "$SEALRUN_PROBE/out"\n{probe.report}'
    as_suite = replace(step, command=script, directory=trace.step.directory, env={**trace.step.env, **step.env})
    log.say(f"[sealrun: the {probe.name} report of {trace.step.id}]")
    job = job_for(context, as_suite, trace.environment, (trace.layer,), keep=True)
    outcome = context.run(step, "reporting", job, log.write)
    found.seconds += outcome.seconds
    if not outcome.succeeded or not outcome.layer:
        log.say(f"[sealrun: it ended with exit {outcome.exit_code}]")
        return {}
    files = context.engine.read([outcome.layer], [f"{probe_folder(probe)}/out"], _MOST_BYTES)
    if files.over_limit:
        log.say("[sealrun: the reports are too large to read]")
        return {}
    return {posixpath.basename(name): data.decode(errors="replace") for name, data in files.contents.items()}


def _add(found: Gathered, probe: Probe, out: dict[str, str], place: Place) -> bool:
    """False if the probe saw none of the project's code run, which says more of the probe than of the tests."""
    reports = {name: read_report(text, place) for name, text in out.items() if name.endswith(".report")}
    parts = [(path, hits) for files in reports.values() for path, hits in files.items()]
    if not any(hits.count("line")[0] for _, hits in parts):
        return False
    off = dict(re.findall(r"(?m)^(branch|function): (.*)", out.get("off", "")))
    lacks = {*probe.lacks, *out.get("lacks", "").split(), *off}
    if probe.name == "own":
        lacks |= {name for name in MEASURES if not any(hits.count(name)[1] for _, hits in parts)}
    for path, hits in parts:
        found.files.setdefault(path, Hits()).add(replace(hits, branches={}) if "branch" in lacks else hits)
    stems = [name.split(".")[0].replace("coverage", "coverage.py") for name in reports]
    found.tools += [_OTHER_TOOLS.get(stem, stem) for stem in stems if stem in (*_TOOLS, *_OTHER_TOOLS)]
    found.measured |= set(MEASURES) - lacks
    found.off |= {name: one_line(hint, 200) for name, hint in off.items()}
    found.notes += filter(None, [probe.note])
    return True


def _placer(tree: Tree, counted: Sequence[str], *folders: str) -> Place:
    known = set(counted)
    modules = {
        match[1]: posixpath.dirname(path)
        for path in tree.named("go.mod")
        if (match := re.search(r'(?m)^module\s+"?([^\s"]+)', tree.text(path)))
    }

    @cache
    def place(printed: str) -> tuple[str, int] | None:
        names = [posixpath.join(folder, printed) for folder in (*folders, ".")]
        # Go names a file by its package's import path.
        owners = sorted((name for name in modules if printed.startswith(f"{name}/")), key=len, reverse=True)
        names[:0] = [posixpath.join(modules[name], printed.removeprefix(f"{name}/")) for name in owners]
        paths = (posixpath.normpath(name).removeprefix(f"{REPO}/") for name in names)
        path = next((each for each in paths if each in tree), None)
        return (path, (tree.read(path) or b"").count(b"\n") + 1) if path and path in known else None

    return place
