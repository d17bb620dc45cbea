"""A plan as text, as JSON, and as a starting configuration."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from runner.model.plan import Kind, Plan, Step
from runner.model.text import listing, one_line


def _state(step: Step) -> str:
    return "skipped" if step.skipped else "planned" if step.command else "not_applicable"


def plan_document(plan: Plan) -> dict[str, Any]:
    return {
        "projects": [asdict(each) for each in plan.projects],
        "environments": [asdict(each) for each in plan.environments],
        "checks": [{**asdict(step), "status": _state(step)} for step in plan.steps],
    }


def plan_lines(plan: Plan) -> Iterator[str]:
    for project in plan.projects:
        yield (
            f"project {one_line(project.name)}: {', '.join(project.stacks) or 'commands'}, "
            f"from {one_line(project.origin)}"
        )
    toolchains = {
        (tool, tool.origin) for each in plan.environments if not each.image.reference for tool in each.image.toolchains
    }
    yield from sorted(
        one_line(f"toolchain {tool.name} {tool.versions[0]}, from {origin}") for tool, origin in toolchains
    )
    yield from dict.fromkeys(f"image {each.image.reference}" for each in plan.environments if each.image.reference)
    yield from dict.fromkeys(
        f"packages {' '.join(each.image.packages)}" for each in plan.environments if each.image.packages
    )
    yield ""
    for step in plan.steps:
        if not step.runs:
            yield one_line(f"{step.id}: {_state(step).replace('_', ' ')}, {step.reason}")
            continue
        if step.unsupported:
            yield one_line(f"{step.id}: cannot be run, {step.unsupported}")
            continue
        traits = [f"from {step.origin}", *([f"in {step.directory}"] if step.directory != "." else [])]
        traits += [
            f"after {other}"
            for other in dict.fromkeys([*(() if step.launcher else step.needs), step.builds_on])
            if other
        ]
        traits += [f"sees {listing(step.view.paths)}"] if step.view else []
        traits += [f"with the service {each.name} from {each.origin}" for each in step.services]
        traits += ["through the gate"] if step.installs else []
        traits += [f"may reach {host}" for host in step.network] + ([] if step.required else ["optional"])
        yield one_line(f"{step.id}: {', '.join(traits)}")
        yield from (
            f"    {one_line(f'{name}={value}')}" for name, value in step.env.items() if name != "SEALRUN_STEP_ENV"
        )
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
        if step.runs and step.kind is not Kind.DEPS:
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
    lines += ["", "# projects:" + ("  # one with `inputs` sees only those and its own folder" if narrow else "")]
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
