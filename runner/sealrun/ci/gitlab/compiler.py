"""From .gitlab-ci.yml to jobs: both pipelines of the commit, each job once, and the pipelines that they trigger."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sealrun.ci.gitlab import FILE, artifacts
from sealrun.ci.gitlab.configuration import Configuration, too_many_jobs
from sealrun.ci.gitlab.context import Context, stated
from sealrun.ci.gitlab.documents import Map, flat, text
from sealrun.ci.gitlab.errors import (
    MAX_CHILD_DEPTH,
    MAX_JOBS,
    Budget,
    LimitError,
    Place,
    RejectedError,
    UnsupportedError,
)
from sealrun.ci.gitlab.includes import File, Includes
from sealrun.ci.gitlab.jobs import JobBuilder
from sealrun.ci.gitlab.ordering import Ordering, by_group, is_named
from sealrun.ci.gitlab.pipeline import Job, Pipeline
from sealrun.ci.gitlab.reading import guarded, stand_in
from sealrun.ci.reading import Inputs, Reading, unstated_notes
from sealrun.model.ci import CiJob, Disposition, JobStep, Ruling, literal

_START = Place(FILE, 1)


def compile_file(inputs: Inputs) -> Reading:
    compiler = _Compiler(inputs)
    return replace(guarded(FILE, "gitlab", compiler.top), notes=unstated_notes(compiler.unstated))


@dataclass(frozen=True)
class _Level:
    """The pipelines at one place in the tree of pipelines: for the branch, for a merge request, or both."""

    pipelines: Sequence[Pipeline]
    prefix: str

    def versions(self) -> dict[tuple[str, str], list[Job]]:
        """Each job as each pipeline has it, with the version that can fail the most first."""
        found: dict[tuple[str, str], list[Job]] = {}
        for job in (job for pipeline in self.pipelines for job in pipeline.jobs):
            found.setdefault(job.key, []).append(job)
        for jobs in found.values():
            jobs.sort(key=lambda job: (job.when == "never", not job.starts, job.when == "on_failure", job.optional))
        return found


class _Compiler:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._budget = Budget(_START)
        self._parsed: dict[tuple[str, bytes], list[Any]] = {}
        self._builder = JobBuilder(inputs.finished, self._budget)
        self._count = 0
        self.unstated: set[str] = set()

    def top(self) -> list[CiJob]:
        inputs, prefix = self._inputs, f"{FILE}:"
        file = File(FILE, inputs.tree.read(FILE) or b"", inputs.tree)
        pipelines: list[Pipeline] = []
        for merge_request in (False, True):
            context = Context(inputs, self._budget, merge_request, passed=stated(inputs), unstated=self.unstated)
            includes = Includes(context, self._parsed)
            merged = includes.read(file, Map(_START))
            pipelines.append(Pipeline(context, Configuration(merged, includes.missing, self._budget), prefix))
            # A project that never speaks of merge requests is not held to the pipeline that one would get by chance.
            if pipelines[0].is_admitted and not (
                includes.mentions_merge_requests or self._child_mentions_merge_requests(pipelines[0])
            ):
                break
        if inputs.event.pull_request or inputs.event.branch != inputs.event.default_branch:
            pipelines.reverse()
        for pipeline in pipelines:
            Ordering(pipeline, ()).link("")
        self._force(pipelines, [()] * len(pipelines))
        return self._builder.finish(list(self._compile(_Level(pipelines, prefix))))

    def _child_mentions_merge_requests(self, pipeline: Pipeline) -> bool:
        """Whether the file of a child pipeline mentions merge requests."""
        triggers = [each.keys.get("trigger") for each in pipeline.configuration.jobs.values()]
        entries = [entry for each in triggers if isinstance(each, Map) for entry in flat(each.get("include"))]
        paths = {text(each.get("local") if isinstance(each, Map) else each).lstrip("/") for each in entries}
        for path in sorted(paths):
            data = self._inputs.tree.read(path) or b""
            self._budget.spend(1, len(data))
            if b"merge_request" in data.lower():
                return True
        return False

    def _force(self, pipelines: Sequence[Pipeline], above: Sequence[Sequence[Job]]) -> None:
        """Starts the job that --ci-job names, in the pipeline whose rules come nearest to running it."""
        orderings = [Ordering(pipeline, jobs) for pipeline, jobs in zip(pipelines, above, strict=True)]
        if asked := [(job, each) for each in orderings for job in each.named(self._inputs.forced)]:
            min(asked, key=lambda pair: (pair[0].when == "never", not pair[0].starts))[1].link(self._inputs.forced)

    def _compile(self, level: _Level) -> Iterator[CiJob]:
        missing = {each.name: each for pipeline in level.pipelines for each in pipeline.configuration.missing}
        for each in missing.values():
            yield stand_in(f"{level.prefix}include {each.name}", each.place, "include", each.ruling)
        versions = level.versions()
        self._count += len(versions)
        if self._count > MAX_JOBS:
            raise too_many_jobs(_START)
        for job, *_ in versions.values():
            job.waits = [versions[each.key][0] for each in job.waits]
            job.sources = [versions.get(each.key, [each])[0] for each in job.sources]
        for job in by_group([jobs[0] for jobs in versions.values()]):
            if job.definition.is_trigger:
                yield from self._trigger([each for each in versions[job.key] if each is job or each.starts], level)
            else:
                yield self._builder.script_job(job)

    def _trigger(self, versions: list[Job], level: _Level) -> Iterator[CiJob]:
        job = versions[0]
        head, keys = self._builder.head(job), job.keys["trigger"]
        step = JobStep(str(job.keys.at("trigger")), "trigger")
        if head.ruling:
            yield replace(head, steps=(step,))
            return
        artifact_sources = self._artifact_sources(job, level)
        awaited = [*artifact_sources, *self._builder.dotenv_sources(job, list(job.variables.values()))]
        if awaited:
            # The child is not read yet, and may ask for the files of any job before it.
            self._builder.want(artifacts.file_name(each, kind) for each in job.waits for kind in ("tar", "env"))
        if any(each.group not in self._inputs.finished for each in awaited):
            yield replace(head, steps=(step,), pending=True, after=tuple({each.group: 0 for each in awaited}))
        elif any(self._inputs.finished[each.group].result == "skipped" for each in artifact_sources):
            ruling = Ruling(Disposition.NOT_GATING, "the job that writes its pipeline did not run")
            yield replace(head, steps=(step,), ruling=ruling)
        else:
            try:
                children = list(self._compile(self._children(versions, level, artifact_sources)))
                waits = keys.get("strategy") in ("depend", "mirror") or is_named(job, self._inputs.forced)
                yield from _joined(head, children, waits=waits)
            except RejectedError as error:
                if not awaited and not job.optional and job.when != "on_failure":
                    raise
                # The parent is valid, and GitLab fails the trigger job once it is reached.
                script = f"echo {shlex.quote(f'GitLab would reject the child pipeline: {error}')} >&2; exit 1"
                yield replace(head, steps=(replace(step, script=literal(script), shell="sh"),))
            except UnsupportedError as error:
                ruling = Ruling(Disposition.UNSUPPORTED, f"its child pipeline cannot be read: {error}")
                yield replace(head, steps=(step,), ruling=ruling)

    def _artifact_sources(self, job: Job, level: _Level) -> list[Job]:
        """The jobs whose artifacts hold the child's files."""
        entries = [each for each in flat(job.keys["trigger"]["include"]) if isinstance(each, Map)]
        names = {text(each.get("job")) for each in entries if "artifact" in each}
        jobs = (each for pipeline in level.pipelines for each in pipeline.jobs) if names else ()
        artifact_sources = {
            each.key: each for each in jobs if each.starts and {each.definition.name, each.cell.title} & names
        }
        self._builder.want(artifacts.file_name(each, "tar") for each in artifact_sources.values())
        return list(artifact_sources.values())

    def _children(self, versions: list[Job], level: _Level, artifact_sources: list[Job]) -> _Level:
        first = versions[0]
        label = first.cell.label.replace("/", "-")
        prefix = f"{first.group}/[{label}]/" if label else f"{first.group}/"
        pipelines, above = [], []
        for job in versions:
            keys: Map = job.keys["trigger"]
            if job.context.depth >= MAX_CHILD_DEPTH:
                raise LimitError(keys.place, f"child pipelines nest over {MAX_CHILD_DEPTH} deep, sealrun's limit")
            self._builder.read_dotenv(job, list(job.variables.values()))
            context = job.context.child(_forwarded(job, keys.map("forward")))
            includes = Includes(context, self._parsed, self._artifact_reader(artifact_sources))
            content = Map(keys.place)
            content.put("include", _with_inputs(keys), keys.at("include"))
            merged = includes.follow(content, File("", b"", self._inputs.tree))
            pipelines.append(Pipeline(context, Configuration(merged, includes.missing, self._budget), prefix))
            above.append(next(each.present for each in level.pipelines if each.context is job.context))
            Ordering(pipelines[-1], above[-1]).link("")
        self._force(pipelines, above)
        return _Level(pipelines, prefix)

    def _artifact_reader(self, artifact_sources: list[Job]) -> Callable[[str, str], bytes | None]:
        def read(name: str, path: str) -> bytes | None:
            named = (each for each in artifact_sources if name in (each.definition.name, each.cell.title))
            found = (artifacts.read_artifact(each, self._inputs.finished[each.group], path) for each in named)
            return next((each for each in found if each is not None), None)

        return read


def _forwarded(job: Job, forward: Map) -> dict[str, str]:
    names = list(job.declared) if forward.get("yaml_variables") is not False else []
    names += list(job.context.passed) if forward.get("pipeline_variables") else []
    return {name: job.expanded[name] for name in names}


def _with_inputs(trigger: Map) -> list[Any]:
    """`trigger:inputs` goes to the one file that is included."""
    entries = flat(trigger["include"])
    if not trigger.get("inputs") or len(entries) != 1:
        return entries
    entry = Map(trigger.at("include"))
    if isinstance(entries[0], Map):
        entry.absorb(entries[0])
    else:
        entry.put("local", entries[0], entry.place)
    entry.put("inputs", trigger["inputs"], trigger.at("inputs"))
    return [entry]


def _joined(head: CiJob, children: list[CiJob], *, waits: bool) -> Iterator[CiJob]:
    """The child's first jobs start when the trigger would, and the trigger ends with them if it has a strategy."""
    for child in children:
        if not child.needs and not child.ruling:
            child = replace(
                child, needs=head.needs, condition=child.condition if child.condition == "failure()" else head.condition
            )
        yield replace(child, optional=child.optional or head.optional or not waits)
    running = {child.group: child.group for child in children if waits and not child.ruling}
    yield replace(head, gathers=True, needs={**head.needs, **running})
