"""One pipeline: which jobs its rules put in it, and what each of them waits for."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sealrun.ci.gitlab.configuration import Cell, Configuration, Definition, inherited
from sealrun.ci.gitlab.context import Context, slug
from sealrun.ci.gitlab.documents import Map, flat, size, text
from sealrun.ci.gitlab.errors import LimitError, UnsupportedError
from sealrun.ci.gitlab.rules import Rules
from sealrun.ci.gitlab.variables import Raw, declared, expand, substitute
from sealrun.model import regex as re
from sealrun.model.ci import Disposition, Ruling
from sealrun.model.keys import digest

_SYSTEMS = {
    "Windows": re.compile(r"windows|(?<![a-z])win(?![a-z])", re.IGNORECASE),
    "macOS": re.compile(r"(?<![a-z])(macos|macosx|mac|osx|darwin|xcode)(?![a-z])", re.IGNORECASE),
}


@dataclass(eq=False)
class Job:
    """One cell of a definition, in one pipeline."""

    context: Context
    definition: Definition
    cell: Cell
    group: str
    stage: int
    predefined: dict[str, str]
    # What its files say, before expansion.
    declared: dict[str, str]
    # The rule that decided on it, if any.
    rule: Map
    # `never` if it is not in the pipeline.
    when: str = "on_success"
    optional: bool = False
    ruling: Ruling | None = None
    # Whether it waits by `needs` and not by stage; the jobs that it waits for; those whose artifacts it gets.
    has_needs: bool = False
    waits: list["Job"] = field(default_factory=list)
    sources: list["Job"] = field(default_factory=list)
    # The variables of dotenv reports, where they are needed before it starts.
    received: dict[str, str] = field(default_factory=dict)

    @property
    def keys(self) -> Map:
        return self.definition.keys

    @property
    def key(self) -> tuple[str, str]:
        return self.group, self.cell.label

    @property
    def starts(self) -> bool:
        """Whether GitLab would start it unasked."""
        return not self.ruling or self.ruling.disposition != Disposition.NOT_GATING

    @property
    def variables(self) -> dict[str, str]:
        """Before expansion, with the highest precedence last."""
        return {**self.declared, **self.received, **self.context.passed}

    @cached_property
    def expanded(self) -> dict[str, str]:
        return expand(self.variables, self.predefined, self.definition.place, self.context.budget)

    def receive(self, dotenv: dict[str, str]) -> None:
        self.received |= dotenv
        vars(self).pop("expanded", None)

    def text(self, value: object) -> str:
        """A keyword's value with the variables in it expanded."""
        written = text(value)
        return (
            substitute(written, ChainMap(self.expanded, self.predefined), self.context.budget)
            if "$" in written
            else written
        )

    @property
    def tolerated_exits(self) -> tuple[int, ...]:
        given = self.keys.get("allow_failure")
        if not isinstance(given, Map) or self.rule.get("allow_failure") is not None:
            return ()
        return tuple(code for code in flat(given.get("exit_codes")) if type(code) is int)


class Pipeline:
    def __init__(self, context: Context, configuration: Configuration, prefix: str) -> None:
        """`prefix` comes before a job's name in its group."""
        self.context = context
        self.configuration = configuration
        self._prefix = prefix
        self._stages = {name: index for index, name in enumerate(configuration.stages)}
        variables = {**context.predefined, **configuration.variables, **context.passed}
        self._workflow = Rules(context, variables, context.inputs.tree).admitting(configuration.workflow)
        self._globals = configuration.variables | (declared(self._workflow) if self._workflow else {})
        self.jobs = [job for definition in configuration.jobs.values() for job in self._cells(definition)]
        if not configuration.missing and all(job.definition.stage in (".pre", ".post") for job in self.present):
            for job in self.present:
                _leave_out(job, "GitLab starts no pipeline that has only the stages .pre and .post")

    @property
    def present(self) -> list[Job]:
        return [job for job in self.jobs if job.when != "never"]

    @property
    def is_admitted(self) -> bool:
        return self._workflow is not None

    def _cells(self, definition: Definition) -> Iterator[Job]:
        keys, context = definition.keys, self.context
        shared = {name: self._globals[name] for name in inherited(keys, "variables", list(self._globals))}
        shared |= declared(keys)
        cost = (
            50
            + len(self._globals)
            + len(context.passed)
            + sum(size(each) for key, each in keys.items() if key != "parallel")
        )
        # Two lines of a matrix may give the same cell.
        unique = {cell.label: cell for cell in definition.cells}
        if len(unique) < len(definition.cells):
            unique = {f"{cell.label} #{n}": cell for n, cell in enumerate(definition.cells, 1)}
        for index, (label, cell) in enumerate(unique.items(), 1):
            context.budget.spend(cost)
            cell = Cell(cell.title, label, cell.values)
            job = Job(
                context,
                definition,
                cell,
                self._prefix + definition.name,
                self._stages.get(definition.stage, 0),
                context.predefined | _job_variables(definition, cell, index),
                shared | cell.values,
                Map(definition.place),
            )
            _add_environment(job)
            try:
                self._decide(job)
            except LimitError:
                raise
            except UnsupportedError as error:
                job.ruling = Ruling(Disposition.UNSUPPORTED, error.message)
            job.ruling = job.ruling or definition.ruling or elsewhere(job)
            yield job

    def _decide(self, job: Job) -> None:
        keys, context = job.keys, self.context
        if self._workflow is None:
            return _leave_out(job, "`workflow:rules` starts no pipeline for this change")
        rules = Rules(context, job.predefined | job.variables, context.inputs.tree)
        if keys.get("rules") is not None:
            candidates = list(rules.candidates(keys))
            if not candidates:
                return _leave_out(job, "none of its rules matches this change")
            job.rule = min(candidates, key=lambda rule: _leniency(keys, rule))
            job.declared |= declared(job.rule)
        else:
            by_default = self.configuration.workflow.get("rules") is None and "rules" not in keys
            if not rules.policy_admits(keys, branches_by_default=by_default):
                return _leave_out(job, "its `only` or `except` leaves it out of this change's pipeline")
        job.when, job.optional = _outcome(keys, job.rule)
        if job.when == "never":
            _leave_out(job, "its rules say `when: never` for this change")
        elif job.when == "manual":
            job.ruling = Ruling(Disposition.NOT_GATING, "it is started by hand")
        return None


def _leave_out(job: Job, reason: str) -> None:
    job.when, job.ruling = "never", Ruling(Disposition.NOT_GATING, reason)


def _outcome(keys: Map, rule: Map) -> tuple[str, bool]:
    when = text(rule.get("when") or keys.get("when")) or "on_success"
    given = [each["allow_failure"] for each in (rule, keys) if each.get("allow_failure") is not None]
    return when, given[0] is True if given else keys.get("when") == "manual"


def _leniency(keys: Map, rule: Map) -> tuple[bool, ...]:
    when, optional = _outcome(keys, rule)
    return when == "never", when == "manual", when == "on_failure", optional


def elsewhere(job: Job) -> Ruling | None:
    trigger = job.keys.get("trigger")
    if trigger is not None and not (isinstance(trigger, Map) and trigger.get("include")):
        project = job.text(trigger.get("project") if isinstance(trigger, Map) else trigger)
        return Ruling(Disposition.ELSEWHERE, f"it triggers a pipeline of {project}", f"the CI of {project}")
    tags = " ".join(job.text(tag) for tag in job.keys.texts("tags"))
    system = next((name for name, pattern in _SYSTEMS.items() if pattern.search(tags)), None)
    return Ruling(Disposition.ELSEWHERE, f"it runs on {system}", system) if system else None


def _job_variables(definition: Definition, cell: Cell, index: int) -> dict[str, str]:
    found = {
        "CI_JOB_ID": str(int(digest(cell.title)[:7], 16)),
        "CI_JOB_NAME": cell.title,
        "CI_JOB_NAME_SLUG": slug(cell.title),
        "CI_JOB_GROUP_NAME": definition.name,
        "CI_JOB_STAGE": definition.stage,
        "CI_JOB_STATUS": "running",
        "CI_NODE_TOTAL": str(len(definition.cells)),
    }
    if cell.label:
        found["CI_NODE_INDEX"] = str(index)
    return {name: Raw(value) for name, value in found.items()}


def _add_environment(job: Job) -> None:
    given = job.keys.get("environment")
    if not given:
        return
    keys = given if isinstance(given, Map) else {"name": given}
    budget = job.context.budget
    known = job.predefined | expand(job.variables, job.predefined, job.definition.place, budget)
    name = substitute(text(keys.get("name")), known, budget)
    found = {"NAME": name, "SLUG": slug(name)[:24].rstrip("-"), "ACTION": text(keys.get("action")) or "start"}
    known |= {f"CI_ENVIRONMENT_{key}": value for key, value in found.items()}
    for key, written in (("URL", "url"), ("TIER", "deployment_tier")):
        if keys.get(written):
            found[key] = substitute(text(keys[written]), known, budget)
    job.predefined |= {f"CI_ENVIRONMENT_{key}": Raw(value) for key, value in found.items()}
