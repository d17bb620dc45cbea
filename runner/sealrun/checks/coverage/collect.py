"""Runs each probe's report command in its suite's workspace, and reads the reports."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from sealrun.checks.coverage.figures import MEASURES
from sealrun.checks.coverage.probes import OWN
from sealrun.evidence.logs import LogWriter
from sealrun.execution.checks import job_for
from sealrun.execution.context import Context
from sealrun.execution.probes import Trace, probe_folder, unpack_script
from sealrun.languages.registry import records
from sealrun.languages.topics.coverage import CoverageTool
from sealrun.model import derive
from sealrun.model import regex as re
from sealrun.model.limits import MIB
from sealrun.model.measures import Probe
from sealrun.model.plan import REPO, Step
from sealrun.model.text import one_line
from sealrun.source.tree import Tree
from sealrun.tools.causes import Cause
from sealrun.tools.coverage.hits import Hits, Locate
from sealrun.tools.coverage.reports import read_report

_MOST_BYTES = 256 * MIB


@dataclass
class CoverageData:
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


def collect(
    context: Context, step: Step, traces: Iterable[Trace], counted: Sequence[str], log: LogWriter
) -> CoverageData:
    data = CoverageData()
    for trace in traces:
        suite = trace.step
        assert suite.measure
        if not trace.layer:
            data.gaps.append(Cause(f"{suite.id} produced no coverage data: {trace.trouble}"))
            continue
        locate = locator(context.snapshot_for(step).tree, counted, suite.directory, step.directory)
        probes = suite.measure.probes
        silent = [
            each for each in probes if not _add(data, each, _report(context, step, trace, each, log, data), locate)
        ]
        if silent and suite.measure.any_probe and len(silent) < len(probes):
            data.notes += [f"{suite.id} ran no {each.name} code, so none of that is counted." for each in silent]
        else:
            data.gaps += [
                Cause(f"{suite.id} ran none of the project's code, according to its coverage data", each.hint)
                for each in silent
            ]
        if not trace.complete:
            data.gaps.append(Cause(f"{suite.id} did not pass while coverage was measured"))
    return data


def _report(
    context: Context, step: Step, trace: Trace, probe: Probe, log: LogWriter, data: CoverageData
) -> dict[str, str]:
    assert trace.layer
    script = f'{unpack_script(probe)}\nrm -rf "$SEALRUN_PROBE/out"\nmkdir "$SEALRUN_PROBE/out"\n{probe.report}'
    as_suite = derive.running(step, script, directory=trace.step.directory, env={**trace.step.env, **step.env})
    log.say(f"[sealrun: the {probe.name} report of {trace.step.id}]")
    job = job_for(context, as_suite, trace.environment, (trace.layer,), keep=True)
    outcome = context.run(step, "reporting", job, log.write)
    data.seconds += outcome.seconds
    if not outcome.succeeded or not outcome.layer:
        log.say(f"[sealrun: the report failed with exit code {outcome.exit_code}]")
        return {}
    files = context.engine.read([outcome.layer], [f"{probe_folder(probe)}/out"], _MOST_BYTES)
    if files.over_limit:
        log.say("[sealrun: the reports are too large to read]")
        return {}
    return {posixpath.basename(name): text.decode(errors="replace") for name, text in files.contents.items()}


def _add(data: CoverageData, probe: Probe, out: dict[str, str], locate: Locate) -> bool:
    """False if the probe saw none of the project's code run, which more likely means a broken probe than idle tests."""
    reports = {name: read_report(text, locate) for name, text in out.items() if name.endswith(".report")}
    parts = [(path, hits) for files in reports.values() for path, hits in files.items()]
    if not any(hits.count("line")[0] for _, hits in parts):
        return False
    off = dict(re.findall(r"(?m)^(branch|function): (.*)", out.get("off", "")))
    lacks = {*probe.lacks, *out.get("lacks", "").split(), *off}
    if probe.name == OWN:
        lacks |= {name for name in MEASURES if not any(hits.count(name)[1] for _, hits in parts)}
    for path, hits in parts:
        data.files.setdefault(path, Hits()).add(replace(hits, branches={}) if "branch" in lacks else hits)
    known = _report_tools()
    data.tools += [known[stem] for name in reports if (stem := name.partition(".")[0]) in known]
    data.measured |= set(MEASURES) - lacks
    data.off |= {name: one_line(hint, 200) for name, hint in off.items()}
    data.notes += filter(None, [probe.note])
    return True


def _report_tools() -> dict[str, str]:
    tools = records("coverage", CoverageTool).values()
    return {
        OWN: "the project's own report",
        **{stem: name for each in tools for stem, name in each.report_tools.items()},
    }


def locator(tree: Tree, counted: Sequence[str], *folders: str) -> Locate:
    """A name in a report is tried as each language resolves it, then from these folders, then from the root."""
    known = set(counted)
    resolvers = [each.path_resolver(tree) for each in records("coverage", CoverageTool).values() if each.path_resolver]

    @cache
    def locate(printed: str) -> tuple[str, int] | None:
        names = [name for resolve in resolvers for name in resolve(printed)]
        names += [posixpath.join(folder, printed) for folder in (*folders, ".")]
        paths = (posixpath.normpath(name).removeprefix(f"{REPO}/") for name in names)
        path = next((each for each in paths if each in tree), None)
        return (path, (tree.read(path) or b"").count(b"\n") + 1) if path and path in known else None

    return locate
