"""CircleCI's workflows: which jobs they start, with which parameters, and in which order."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from sealrun.ci.circleci.parameters import arguments, filled, fits, holds, settled
from sealrun.ci.circleci.steps import Steps, environment
from sealrun.ci.gitlab.documents import Map, flat, text
from sealrun.ci.gitlab.errors import Budget, LimitError, Place, RejectedError, UnsupportedError
from sealrun.ci.reading import Inputs
from sealrun.model import regex as re
from sealrun.model.ci import ARTIFACTS_OUT, STATE, CiJob, Disposition, JobStep, Ruling, literal
from sealrun.model.errors import UsageError
from sealrun.model.services import Service
from sealrun.model.workspace import REPO
from sealrun.tools.compose.definition import read_service
from sealrun.tools.compose.presets import with_stand_in

FILE = ".circleci/config.yml"
_DEPLOYS = re.compile("deploy|release|publish")


@dataclass(eq=False)
class _Use:
    """One cell of a job, as a workflow lists it."""

    job: str
    group: str
    keys: Map
    cell: dict[str, Any]
    names: set[str]
    ruling: Ruling | None


def read_jobs(config: Map, inputs: Inputs, budget: Budget) -> list[CiJob]:
    return _Reader(config, inputs, budget).jobs()


class _Reader:
    def __init__(self, config: Map, inputs: Inputs, budget: Budget) -> None:
        self._config, self._inputs, self._budget = config, inputs, budget
        event = inputs.event
        self._pipeline = arguments(config, {}, "pipeline.parameters") | {
            "pipeline.git.branch": event.branch,
            "pipeline.git.tag": "",
            "pipeline.git.revision": event.commit,
            "pipeline.git.base_revision": event.base or "",
            "pipeline.number": "1",
            "pipeline.trigger_source": "webhook",
            "pipeline.schedule.name": "",
        }
        self._groups: set[str] = set()
        # For each use: the files that it and the jobs before it leave, each with its key and its group.
        self._files: dict[_Use, dict[str, tuple[str, str]]] = {}
        self._taken: set[str] = set()

    def jobs(self) -> list[CiJob]:
        listed = filled(self._config.map("workflows"), self._pipeline, self._budget)
        workflows = {name: each for name, each in listed.items() if isinstance(each, Map)}
        if not workflows:
            workflows["build"] = Map(self._config.place)
            workflows["build"]["jobs"] = ["build"]
        uses = [list(self._uses(name, workflow)) for name, workflow in workflows.items()]
        jobs = [job for each in uses for job in self._workflow(each)]
        used, unused = (
            {use.job for each in uses for use in each},
            Ruling(Disposition.NOT_GATING, "no workflow includes it"),
        )
        for name in (each for each in self._config.map("jobs") if each not in used):
            use = _Use(name, self._group(name, "unused"), Map(self._config.map("jobs").at(name)), {}, set(), unused)
            jobs += self._workflow(
                [use] if self._inputs.forced not in (name, use.group) else [replace(use, ruling=None)]
            )
        return [replace(job, steps=tuple(map(self._unless_unread, job.steps))) for job in jobs]

    def _unless_unread(self, step: JobStep) -> JobStep:
        saved = re.search(rf"{ARTIFACTS_OUT}/(\w+\.tar)", step.script) if step.ruling else None
        return replace(step, script="") if saved and saved[1] not in self._taken else step

    def _group(self, name: str, workflow: str) -> str:
        numbered = (f"{workflow}/{name}-{number}" for number in itertools.count(2))
        for candidate in itertools.chain((name, f"{workflow}/{name}"), numbered):
            self._budget.spend()
            if candidate not in self._groups:
                break
        self._groups.add(candidate)
        return f"config.yml:{candidate}"

    def _uses(self, workflow_name: str, workflow: Map) -> Iterator[_Use]:
        for item in flat(workflow.get("jobs")):
            job = next(iter(item), "") if isinstance(item, Map) else text(item)
            keys = item.map(job) if isinstance(item, Map) else Map(workflow.at("jobs"))
            matrix, axes = keys.map("matrix"), keys.map("matrix").map("parameters")
            alias = text(matrix.get("alias") if matrix else keys.get("name")) or job
            group = self._group(alias, workflow_name)
            forced = self._inputs.forced in (group, group.partition(":")[2])
            shared = Map(keys.place).absorb(keys)
            shared.pop("matrix", None)
            for values in itertools.product(*(flat(each) for each in axes.values())):
                self._budget.spend(600 + len(matrix.maps("exclude")))
                cell = dict(zip(axes, values, strict=True))
                if cell not in matrix.maps("exclude"):
                    own = filled(shared, {f"matrix.{key}": value for key, value in cell.items()}, self._budget)
                    names = {alias, text(own.get("name")) or "-".join([job, *map(text, values)])}
                    yield _Use(job, group, own, cell, names, None if forced else self._skipped(alias, own, workflow))

    def _skipped(self, name: str, keys: Map, workflow: Map) -> Ruling | None:
        event, place = self._inputs.event, keys.place
        branches = keys["filters"].map("branches") if isinstance(keys.get("filters"), Map) else Map(place)

        def listed(key: str, branch: str) -> bool:
            return any(fits(each, branch, place) if each[:1] == "/" else each == branch for each in branches.texts(key))

        def admits(branch: str) -> bool:
            return ("only" not in branches or listed("only", branch)) and not listed("ignore", branch)

        try:
            # A commit of the default branch is also taken to have come from another.
            as_change = admits("change" if event.branch == event.default_branch else event.branch)
            reasons = {
                "its workflow runs on a schedule": bool(workflow.get("triggers")),
                "its workflow's condition does not hold": not holds(workflow.get("when", True), place)
                or holds(workflow.get("unless"), place),
                "it is approved by hand": keys.get("type") == "approval",
                "its filters leave out this branch": not (as_change or admits(event.branch)),
                "it deploys, and only from certain branches": not as_change and bool(_DEPLOYS.search(name)),
            }
        except UnsupportedError as error:
            return Ruling(Disposition.UNSUPPORTED, error.message)
        return next((Ruling(Disposition.NOT_GATING, reason) for reason, given in reasons.items() if given), None)

    def _workflow(self, uses: list[_Use]) -> Iterator[CiJob]:
        required: dict[_Use, list[_Use]] = {}
        for use in uses:
            listed = flat(use.keys.get("requires"))
            names = {name for each in listed for name in (each if isinstance(each, Map) else [text(each)])}
            self._budget.spend(len(uses) // 8 if names else 0)
            required[use] = [each for each in uses if each.names & names]
            if unknown := names.difference(*(each.names for each in required[use])):
                raise UnsupportedError(use.keys.at("requires"), f"its workflow has no job `{min(unknown)}`")
        try:
            ordered = list(TopologicalSorter(required).static_order())
        except CycleError as error:
            raise RejectedError(error.args[1][0].keys.place, "the jobs under `requires` form a cycle") from None
        for use in ordered:
            idle = [each for each in required[use] if each.ruling and each.ruling.disposition == Disposition.NOT_GATING]
            if (idle and len(idle) == len(required[use])) or any(each.keys.get("type") == "approval" for each in idle):
                reason = f"it requires `{idle[0].job}`, which does not run"
                forced = self._inputs.forced in (use.group, use.group.partition(":")[2])
                use.ruling = use.ruling or (None if forced else Ruling(Disposition.NOT_GATING, reason))
            yield self._job(use, [each for each in required[use] if each not in idle])

    def _job(self, use: _Use, required: list[_Use]) -> CiJob:
        jobs, values = self._config.map("jobs"), {key: text(value) for key, value in use.cell.items()}
        place = jobs.places.get(use.job, use.keys.place)
        job = CiJob(use.group, str(place), "circleci", cell=", ".join(values.values()), matrix=values)
        job = replace(job, needs={each.group: each.group for each in required}, ruling=use.ruling)
        self._files[use] = {file: about for each in required for file, about in self._files[each].items()}
        self._budget.spend(len(self._files[use]))
        try:
            if use.job not in jobs:
                raise UnsupportedError(place, f"`{use.job}` comes from an orb, and sealrun cannot fetch orbs")
            known = self._pipeline | arguments(jobs.map(use.job), {**use.keys, **use.cell})
            return self._defined(job, use, filled(jobs.map(use.job), known, self._budget), place)
        except LimitError:
            raise
        except UnsupportedError as error:
            ruling = use.ruling or Ruling(Disposition.UNSUPPORTED, error.message)
            return replace(job, steps=(JobStep(str(place), literal(use.job)),), ruling=ruling)

    def _defined(self, job: CiJob, use: _Use, own: Map, place: Place) -> CiJob:
        name = text(own["executor"].get("name") if isinstance(own.get("executor"), Map) else own.get("executor"))
        executor = self._config.map("executors").map(name)
        given = own["executor"] if isinstance(own.get("executor"), Map) else {}
        executor = filled(executor, self._pipeline | arguments(executor, given), self._budget)
        keys, files = Map(place).absorb(executor).absorb(own), self._files[use]
        folder, shell = settled(keys.get("working_directory"), place) or "~/project", settled(keys.get("shell"), place)
        offered = {file: key for file, (key, _) in files.items()}
        steps = Steps(self._config, self._pipeline, self._budget, folder, shell, offered, job.id)
        listed = [use.keys.get("pre-steps") or [], keys.get("steps") or [], use.keys.get("post-steps") or []]
        unfolded = (steps.link(place), *steps.unfold(listed, keys.at("steps")))
        sources = tuple(dict.fromkeys(about[1] for file, about in files.items() if file in steps.taken))
        job = replace(job, steps=unfolded, ruling=use.ruling or _elsewhere(name, keys, executor))
        if job.ruling:
            return job
        files |= {file: (key, use.group) for file, key in steps.saved.items()}
        self._taken |= steps.taken
        first, *others = keys.maps("docker") or [Map(place)]
        env = environment(first) | environment(executor) | environment(own)
        return replace(
            job,
            variables=self._variables(use),
            env=({name: literal(value) for name, value in env.items()},),
            files={f"{STATE}/bash-env": ""},
            image=settled(first.get("image"), place),
            services=tuple(_service(each, number) for number, each in enumerate(others, 1)),
            artifacts_from=sources,
            empty=not steps.has_checkout,
        )

    def _variables(self, use: _Use) -> dict[str, str]:
        event = self._inputs.event
        owner, _, name = event.repository.rpartition("/")
        return {
            "CI": "true",
            "CIRCLECI": "true",
            "BASH_ENV": f"{STATE}/bash-env",
            "CIRCLE_BRANCH": event.branch,
            "CIRCLE_SHA1": event.commit,
            "CIRCLE_JOB": use.job,
            "CIRCLE_BUILD_NUM": "1",
            # One sandbox does the work that `parallelism` would share out.
            "CIRCLE_NODE_INDEX": "0",
            "CIRCLE_NODE_TOTAL": "1",
            "CIRCLE_PROJECT_USERNAME": owner,
            "CIRCLE_PROJECT_REPONAME": name,
            "CIRCLE_WORKING_DIRECTORY": REPO,
        }


def _elsewhere(executor_name: str, keys: Map, executor: Map) -> Ruling | None:
    machine = f"{keys.get('machine')} {keys.get('resource_class')}"
    if "macos" in keys:
        return Ruling(Disposition.ELSEWHERE, "it runs on macOS", "macOS")
    if "windows" in machine or re.match(r"win(dows)?/", executor_name):
        return Ruling(Disposition.ELSEWHERE, "it runs on Windows", "Windows")
    if executor_name and not executor:
        return Ruling(
            Disposition.UNSUPPORTED, f"its executor `{executor_name}` comes from an orb, and sealrun cannot fetch orbs"
        )
    return None


def _service(keys: Map, number: int) -> Service:
    image = settled(keys.get("image"), keys.place)
    definition = {key: keys[key] for key in ("command", "entrypoint") if key in keys}
    name = text(keys.get("name")) or f"service-{number}"
    try:
        return with_stand_in(read_service(name, definition | {"image": image, "environment": environment(keys)}, FILE))
    except UsageError as error:
        raise UnsupportedError(keys.place, error.cause) from None
