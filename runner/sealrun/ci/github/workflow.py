"""One workflow file, checked against the rules that its shape alone does not express."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from sealrun.ci.expressions import to_text
from sealrun.ci.github.document import MAX_BYTES, Map, Seq, load
from sealrun.ci.github.errors import Budget, InvalidError, TooLargeError, UnsupportedError
from sealrun.ci.github.grammar import WORKFLOW
from sealrun.ci.github.matrix import cells, shared_budget
from sealrun.ci.github.shapes import Place, check, has_template, is_template
from sealrun.ci.github.uses import parse_uses
from sealrun.model import regex as re
from sealrun.model.ci import Remote
from sealrun.model.limits import format_size
from sealrun.source.tree import Tree

_IDENTIFIER = re.compile(r"(?!__)[A-Za-z_][A-Za-z0-9_-]{0,98}")
_RUNNER_GROUP = re.compile(r"[^/]+|(org|organization|ent|enterprise)/[^/]+")
_CRON_LIMITS = (59, 23, 31, 12, 7)


@dataclass(frozen=True)
class Origin:
    """The repository that a file is in: the project, or another."""

    tree: Tree
    remote: Remote | None = None

    def load(self, path: str) -> Any:
        if self.tree.entries[path].size > MAX_BYTES:
            raise TooLargeError(f"it is larger than {format_size(MAX_BYTES)}, which is sealrun's limit")
        return load(self.tree.read(path) or b"")

    def name(self, path: str) -> str:
        """How messages name a file of it."""
        if self.remote is None:
            return path
        return f"{'/'.join(self.remote.address.split('/')[-2:])}/{path}@{self.remote.ref}"


@dataclass(frozen=True)
class Workflow:
    """One workflow file, parsed."""

    origin: Origin
    path: str
    document: Map
    # By event, its filters or definitions.
    triggers: dict[str, dict[str, Any]]
    # By job, the jobs that it needs. Each job comes after those.
    needs: dict[str, list[str]]

    @property
    def jobs(self) -> Map:
        jobs: Map = self.document["jobs"]
        return jobs

    @property
    def name(self) -> str:
        return self.origin.name(self.path)

    @cached_property
    def needed(self) -> set[str]:
        return {name for names in self.needs.values() for name in names}

    def source(self, job: str) -> str:
        return f"{self.name}:{self.jobs.key_lines[job]}"


def load_workflow(origin: Origin, path: str) -> Workflow:
    try:
        document = origin.load(path)
        check(WORKFLOW, document, Place("", getattr(document, "line", 1)))
        triggers, comparisons = _triggers(document), shared_budget()
        for name, job in document["jobs"].items():
            _check_identifier(name, document["jobs"].key_lines[name])
            _check_job(job, comparisons)
        return Workflow(origin, path, document, triggers, _ordered(document["jobs"]))
    except InvalidError as error:
        raise InvalidError(error.line, error.message, origin.name(path)) from None


def listed(value: Any) -> list[str]:
    """The texts of a key that takes one or a list."""
    return [to_text(each) for each in (value if isinstance(value, list) else [value]) if each is not None]


def flattened(steps: list[Map]) -> Iterator[Map]:
    """The steps in order, with those of a `parallel` group in its place."""
    for step in steps:
        yield from flattened(step["parallel"]) if "parallel" in step else [step]


def check_steps(steps: list[Map]) -> None:
    seen = set()
    for step in flattened(steps):
        if "id" in step:
            _check_identifier(name := to_text(step["id"]), step.lines["id"])
            if name.lower() in seen:
                raise InvalidError(step.lines["id"], f"two steps have the id `{name}`")
            seen.add(name.lower())
        if "uses" in step and parse_uses(uses := to_text(step["uses"])) is None:
            forms = "owner/repository[/path]@ref, ./path or docker://image"
            raise InvalidError(step.lines["uses"], f"`uses` must be {forms}, but is `{uses[:100]}`")


def _check_identifier(name: str, line: int) -> None:
    if not _IDENTIFIER.fullmatch(name):
        raise InvalidError(
            line,
            f"`{name[:100]}` cannot be an id: use fewer than 100 letters, digits, `-` and `_`, "
            "and start with a letter or a single `_`",
        )


def _triggers(document: Map) -> dict[str, dict[str, Any]]:
    given = document["on"]
    if not given:
        raise InvalidError(document.lines["on"], "`on` names no event")
    if not isinstance(given, dict):
        return {event: {} for event in listed(given)}
    for entry in given.get("schedule", ()):
        if not _is_cron(cron := to_text(entry["cron"])):
            raise InvalidError(entry.lines["cron"], f"`{cron[:60]}` is not a schedule of five fields, as `0 3 * * 1`")
    for event in ("push", "pull_request", "pull_request_target"):
        for key in ("branches", "tags", "paths") if event == "push" else ("branches", "paths"):
            if (filters := given.get(event)) and filters.get(key) and filters.get(f"{key}-ignore"):
                line = filters.key_lines[f"{key}-ignore"]
                raise InvalidError(line, f"`{event}` may have `{key}` or `{key}-ignore`, but not both")
    return {event: filters if isinstance(filters, dict) else {} for event, filters in given.items()}


def _is_cron(text: str) -> bool:
    fields = text.split()
    return len(fields) == len(_CRON_LIMITS) and all(
        float(number) <= most
        for field, most in zip(fields, _CRON_LIMITS, strict=True)
        for number in re.findall(r"(?<![/0-9])[0-9]+", field)
    )


def _check_job(job: Map, comparisons: Budget) -> None:
    check_steps(job.get("steps", []))
    strategy = job.get("strategy")
    if isinstance(strategy, Map) and "matrix" in strategy and not has_template(strategy["matrix"]):
        # A matrix that is too costly to expand is reported with its job.
        with suppress(UnsupportedError):
            cells(strategy["matrix"], strategy.lines["matrix"], comparisons)
    runner = job.get("runs-on")
    if isinstance(runner, Map) and "group" in runner:
        group = to_text(runner["group"])
        if not is_template(group) and not _RUNNER_GROUP.fullmatch(group):
            raise InvalidError(
                runner.lines["group"], "a runner group's prefix must be `organization/` or `enterprise/`"
            )


def _ordered(jobs: Map) -> dict[str, list[str]]:
    if not jobs:
        raise InvalidError(jobs.line, "`jobs` is empty")
    names = {name.lower(): name for name in jobs}
    needs: dict[str, list[str]] = {}
    for name, job in jobs.items():
        wanted = listed(job.get("needs"))
        for other in wanted:
            if other.lower() not in names:
                line = _line_of_need(job, other)
                raise InvalidError(line, f"the job `{name}` needs `{other[:100]}`, and there is no such job")
        needs[name] = list(dict.fromkeys(names[other.lower()] for other in wanted))
    sorter = TopologicalSorter[str](dict.fromkeys(needs, ()))
    for name, others in needs.items():
        sorter.add(name, *others)
    try:
        return {name: needs[name] for name in sorter.static_order()}
    except CycleError as error:
        circle = error.args[1][::-1]
        message = f"these jobs need each other in a circle: {', '.join(circle[:10])}"
        raise InvalidError(_line_of_need(jobs[circle[0]], circle[1]), message) from None


def _line_of_need(job: Map, name: str) -> int:
    if not isinstance(job["needs"], Seq):
        return job.lines["needs"]
    return job["needs"].lines[[each.lower() for each in listed(job["needs"])].index(name.lower())]
