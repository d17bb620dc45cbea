"""Reads the Linux jobs of a repository's workflows. It shares no code with the reader that it is there to test."""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch
from typing import Any

import yaml

from benchmarks.faults.checkout import Checkout
from benchmarks.faults.expressions import Unreadable, holds, render

HOOKS = ".pre-commit-config.yaml"
LINE = "(line)"


@dataclass(frozen=True)
class Step:
    source: str  # file:line
    run: str = ""
    uses: str = ""  # without its ref
    ref: str = ""
    inputs: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    directory: str = "."
    shell: str = ""
    optional: bool = False
    unreadable: str = ""


@dataclass(frozen=True)
class Cell:
    values: Mapping[str, str]
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Job:
    name: str  # file:job
    cells: tuple[Cell, ...]
    # Another repository's workflow that has to run first.
    waits_for: str = ""


class _Loader(yaml.BaseLoader):
    """Keeps every scalar as text, so that `3.10` stays itself, and notes the line of each step."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        return mapping | {LINE: node.start_mark.line + 1} if "run" in mapping or "uses" in mapping else mapping


def read_jobs(checkout: Checkout) -> list[Job]:
    """The jobs that a pull request starts, then those that only a push to the default branch does."""
    found: dict[str, list[Job]] = {"pull_request": [], "push": []}
    for file in checkout.sizes:
        if re.fullmatch(r"\.github/workflows/[^/]+\.ya?ml", file):
            workflow = yaml.load(checkout.read(file), _Loader)
            if event := _event(workflow.get("on", {}), checkout.branch):
                found[event] += _jobs(file, workflow, _github(checkout, event))
    jobs = found["pull_request"] + found["push"]
    scripts = [step.run + step.uses for job in jobs for cell in job.cells for step in cell.steps]
    if HOOKS in checkout.sizes and not any("pre-commit" in script for script in scripts):
        source = f"{HOOKS}:1"
        steps = (
            Step(source, uses="actions/checkout"),
            Step(source, uses="actions/setup-python"),
            Step(source, run="pip install pre-commit && pre-commit run --all-files"),
        )
        jobs.append(Job(HOOKS, (Cell({}, steps),)))
    return jobs


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _event(triggers: Any, branch: str) -> str:
    events = triggers if isinstance(triggers, dict) else dict.fromkeys(_listed(triggers))
    for event in ("pull_request", "push"):
        if event in events:
            rules = events[event] or {}
            branches = _listed(rules.get("branches", [] if "tags" in rules else "*"))
            if any(fnmatch(branch, pattern) for pattern in branches) and "opened" in rules.get("types", ["opened"]):
                return event
    return ""


def _github(checkout: Checkout, event: str) -> dict[str, str]:
    repository = "/".join(checkout.origin.removesuffix(".git").split("/")[-2:])
    return {
        "github.event_name": event,
        "github.base_ref": checkout.branch if event == "pull_request" else "",
        "github.repository": repository,
        "github.repository_owner": repository.split("/")[0],
        "runner.os": "Linux",
    }


def _jobs(file: str, workflow: dict[str, Any], github: dict[str, str]) -> Iterator[Job]:
    jobs = workflow.get("jobs", {})
    for name, job in jobs.items():
        cells = []
        for values in _matrix(job.get("strategy", {}).get("matrix", {})):
            names = github | {f"matrix.{key}": value for key, value in values.items()}
            if "steps" in job and _gates_on_linux(job, names):
                steps = (_step(file, step, (workflow, job), names) for step in job["steps"])
                cells.append(Cell(values, tuple(step for step in steps if step)))
        called = (jobs.get(need, {}).get("uses", "") for need in _listed(job.get("needs", [])))
        if cells:
            yield Job(f"{file}:{name}", tuple(cells), next((uses for uses in called if "@" in uses), ""))


def _gates_on_linux(job: dict[str, Any], names: dict[str, str]) -> bool:
    condition = job.get("if", "true")
    try:
        return (
            re.fullmatch(r"ubuntu-(latest|[\d.]+)", render(str(job.get("runs-on")), names)) is not None
            and not holds(job.get("continue-on-error", "false"), names)
            and ("needs." in condition or holds(condition, names))
        )
    except Unreadable:
        return False


def _matrix(matrix: Any) -> list[dict[str, str]]:
    """An axis that another job computes has one value, the empty one, which stands for the default version."""
    if not isinstance(matrix, dict):
        return [{}]
    axes: dict[str, list[Any]] = {key: values if isinstance(values, list) else [""] for key, values in matrix.items()}
    include, exclude = ([row for row in axes.pop(key, []) if row] for key in ("include", "exclude"))
    cells = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())] if axes else []
    cells = [cell for cell in cells if not any(all(cell.get(key) == row[key] for key in row) for row in exclude)]
    added = []
    for row in include:
        matching = [cell for cell in cells if all(cell[key] == row[key] for key in row if key in axes)]
        for cell in matching:
            cell.update(row)
        if not matching:
            added.append(row)
    return [{key: str(value) for key, value in cell.items()} for cell in cells + added] or [{}]


def _step(file: str, step: dict[str, Any], outer: tuple[dict[str, Any], ...], names: dict[str, str]) -> Step | None:
    source = f"{file}:{step.get(LINE, 0)}"
    settings = {key: value for level in outer for key, value in level.get("defaults", {}).get("run", {}).items()} | step
    env = {key: value for level in (*outer, step) for key, value in level.get("env", {}).items()}
    uses, _, ref = step.get("uses", "").partition("@")
    try:
        if not holds(step.get("if", "true"), names):
            return None
        return Step(
            source,
            run=render(step.get("run", ""), names),
            uses=uses,
            ref=ref,
            inputs={key: render(str(value), names) for key, value in step.get("with", {}).items()},
            env={key: render(value, names) for key, value in env.items()},
            directory="." if uses else render(settings.get("working-directory", "."), names),
            shell=settings.get("shell", ""),
            optional=holds(step.get("continue-on-error", "false"), names),
        )
    except Unreadable as error:
        return Step(source, uses=uses, unreadable=str(error))
