"""A plan as text, as JSON, and as a starting configuration."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sealrun.model.ci import CiEntry, Disposition, Reach
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.text import counted, listing, one_line
from sealrun.reports import ci


def _state(step: Step) -> str:
    return "skipped" if step.skipped else "planned" if step.command else "not_applicable"


def plan_document(plan: Plan) -> dict[str, Any]:
    return {
        "projects": [asdict(each) for each in plan.projects],
        "environments": [asdict(each) for each in plan.environments],
        "checks": [{**asdict(step), "status": _state(step)} for step in plan.steps],
        "jobs": list(_jobs(plan)),
        "ci": [asdict(each) for each in plan.ci],
        "remotes": [asdict(each) for each in plan.remotes],
    }


def _jobs(plan: Plan) -> Iterator[dict[str, Any]]:
    """Those that run. A check that is in no CI job is a job of one step."""
    checks: dict[str, list[str]] = {}
    for step in plan.steps:
        checks.setdefault(step.job, []).append(step.id)
    for job in plan.jobs:
        if not job.ruling:
            own = {"id": job.id, "job": job.group, "cell": job.cell, "source": job.source, "pending": job.pending}
            yield own | {"needs": job.awaited, "checks": checks.get(job.id, [])}
    for step in plan.steps:
        if step.runs and not (step.job or step.part_of):
            needs = (step.environment * step.uses_dependencies, *step.needs, step.builds_on)
            own = {"id": step.id, "job": step.id, "cell": "", "source": step.origin, "pending": False}
            yield own | {
                "needs": [each for each in dict.fromkeys(needs) if each and each != step.id],
                "checks": [step.id],
            }


def _ci_lines(plan: Plan) -> Iterator[str]:
    """Each job with its steps. Cells that do not run for the same reason share one line."""
    steps, jobs = plan.by_id, {job.id: job for job in plan.jobs}
    by_job: dict[str, list[CiEntry]] = {}
    for entry in plan.ci:
        by_job.setdefault(entry.job_id, []).append(entry)
    idle: dict[tuple[str, str, str], list[CiEntry]] = {}
    for name, entries in by_job.items():
        job, first = jobs[name], entries[0]
        if job.ruling and first.disposition is not Disposition.UNSUPPORTED:
            idle.setdefault((first.job, first.disposition, first.reason or ""), []).extend(entries)
            continue
        traits = [f"from {job.source}", *(f"after {each}" for each in job.awaited)]
        traits += [f"with the service {each.name}" for each in job.services] + ["optional"] * job.optional
        traits += ["planned in full once the jobs that it needs have ended"] * job.pending
        yield one_line(f"job {name}: {', '.join(traits)}")
        for entry in entries:
            step = steps.get(entry.check or "")
            runs = step and step.can_run
            words = [f"check {step.id}", *_traits(step)] if step and runs else []
            name = ci.short_step_name(entry)
            suffix = "".join(f": {each}" for each in (", ".join(words), ci.explanation(entry)) if each)
            yield f"  {entry.disposition:<11} " + one_line(f"{name} ({entry.source.rpartition('/')[2]}){suffix}")
            yield from (f"      $ {line}" for line in str(step.command).split("\n")) if step and runs else ()
    for (group, disposition, reason), entries in idle.items():
        names = filter(None, dict.fromkeys(entry.cell for entry in entries))
        cells = listing([f"[{each}]" if "," in each else each for each in names], 12)
        yield one_line(
            f"job {group}{f' ({cells})' * bool(cells)}: {disposition}, {counted(len(entries), 'step')}: {reason}"
        )


def _traits(step: Step) -> list[str]:
    traits = [f"in {step.directory}"] if step.directory != "." else []
    traits += [f"after {other}" for other in dict.fromkeys([*step.needs, step.builds_on]) if other]
    traits += [f"sees {listing(step.view.paths)}"] if step.view else []
    traits += [f"with the service {each.name} from {each.origin}" for each in step.services]
    traits += ["may download dependencies"] if step.installs or step.reach is Reach.INSTALL else []
    traits += ["may reach the registries"] if step.reach is Reach.REGISTRIES else []
    return traits + [f"may reach {host}" for host in step.network] + ([] if step.required else ["optional"])


def plan_lines(plan: Plan) -> Iterator[str]:
    for project in plan.projects:
        yield (
            f"project {one_line(project.name)}: {', '.join(project.stacks) or 'commands'}, "
            f"from {one_line(project.origin)}"
        )
    origins: dict[str, set[str]] = {}
    for tool in (tool for each in plan.environments if not each.image.reference for tool in each.image.toolchains):
        origins.setdefault(f"{tool.name} {tool.versions[0]}", set()).add(tool.origin)
    yield from (one_line(f"toolchain {name}, from {listing(sorted(each))}") for name, each in sorted(origins.items()))
    yield from dict.fromkeys(f"image {each.image.reference}" for each in plan.environments if each.image.reference)
    yield from dict.fromkeys(
        f"packages {' '.join(each.image.packages)}" for each in plan.environments if each.image.packages
    )
    yield from (one_line(f"repository {each.address} {each.ref}, at {each.commit[:12]}") for each in plan.remotes)
    yield ""
    yield from _ci_lines(plan)
    listed = {each.check for each in plan.ci}
    for step in (each for each in plan.steps if each.id not in listed):
        if not step.runs:
            yield one_line(f"{step.id}: {_state(step).replace('_', ' ')}, {step.reason}")
            continue
        if step.unsupported or step.rejected or step.part_of:
            rejected = f"fails, {step.origin}: {step.rejected}" if step.rejected else ""
            words = f"part of {step.part_of}" if step.part_of else rejected or f"cannot be run, {step.unsupported}"
            yield one_line(f"{step.id}: {words}")
            continue
        yield one_line(f"{step.id}: {', '.join([f'from {step.origin}', *_traits(step)])}")
        yield from (f"    {one_line(f'{name}={value}')}" for name, value in step.env.items())
        yield from (f"    $ {line}" for line in str(step.command).split("\n"))


def starting_config(plan: Plan, inputs: Mapping[str, Sequence[str]] | None = None) -> str:
    """Every line is a comment, so the file changes nothing until someone edits it."""
    lines = [
        "# sealrun's configuration. Every key is optional.",
        "# Below is the plan that sealrun detects. Uncomment a part to override it.",
        "",
        "# checks:",
    ]
    for step in plan.steps:
        if step.can_run and step.kind is not Kind.DEPS:
            lines += [
                f"#   {json.dumps(step.id)}:  # from {one_line(step.origin)}",
                f"#     command: {json.dumps(step.command)}",
            ]
    toolchains = {
        tool.name: tool
        for each in reversed(plan.environments)
        for tool in each.image.toolchains
        if tool.versions[0][:1].isdigit()
    }
    lines += [
        "",
        "# toolchains:",
        *(
            f"#   {name}: {json.dumps(tool.versions[0])}  # from {one_line(tool.origin)}"
            for name, tool in toolchains.items()
        ),
    ]
    packages = sorted({package for each in plan.environments for package in each.image.packages})
    lines += ["", f"# packages: {json.dumps(packages)}  # Debian packages to add to the image"]
    narrow = inputs if inputs and len(plan.projects) > 1 else {}
    lines += ["", "# projects:" + ("  # a project with `inputs` sees only those and its own folder" if narrow else "")]
    for project in plan.projects:
        settings = f"path: {json.dumps(project.directory)}"
        settings += f", inputs: {json.dumps(narrow[project.name])}" if narrow else ""
        lines.append(f"#   {json.dumps(project.name)}: {{{settings}}}  # from {one_line(project.origin)}")
    lines += [
        "",
        "# verify:",
        "#   skip: []  # kinds of check to leave out, such as format",
        "#   commands:  # for the root project",
    ]
    for step in plan.steps:
        if step.project == "." and step.command is None:
            lines.append(f"#     {'test' if step.kind is Kind.TESTS else step.kind}:  # none detected")
    return "\n".join(lines) + "\n"
