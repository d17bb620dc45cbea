"""Gives drafts their ids and their order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from runner.config.schema import Config
from runner.model.plan import Environment, Kind, Plan, Project, Step
from runner.stacks.base import Build, Draft

STANDARD = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.FORMAT, Kind.TESTS)
_ORDER = list(Kind)


@dataclass(frozen=True)
class Part:
    """The checks of one project in one stack and one matrix cell."""

    project: str
    directory: str
    stack: str
    cell: str
    environments: Mapping[str, Environment]
    drafts: Sequence[Draft]
    looked_for: Mapping[Kind, str]
    origin: str


def assemble(projects: Sequence[Project], parts: Sequence[Part], config: Config) -> Plan:
    environments: list[Environment] = []
    steps: list[Step] = []
    for project in dict.fromkeys(part.project for part in parts):
        own = [part for part in parts if part.project == project]
        planned: list[Step] = []
        for part in own:
            siblings = [
                each for each in own if each.cell in (part.cell, "") or (not part.cell and each.stack != part.stack)
            ]
            part_environments, part_steps = _assemble_part(
                part, siblings, {step.id for step in [*steps, *planned]}, config
            )
            environments += part_environments
            planned += part_steps
        for kind in STANDARD:
            looked_for = "; ".join(dict.fromkeys(part.looked_for[kind] for part in own if kind in part.looked_for))
            if looked_for and not any(step.kind is kind for step in planned):
                planned.append(
                    Step(f"{project}:{kind}", project, kind, None, required=False, reason=f"looked for {looked_for}")
                )
        steps += sorted(planned, key=lambda step: _ORDER.index(step.kind))
    return Plan(tuple(projects), tuple(environments), tuple(steps), confirm=config.verify.confirm)


def _assemble_part(
    part: Part, siblings: Sequence[Part], taken: set[str], config: Config
) -> tuple[list[Environment], list[Step]]:
    cell = f"@{part.cell}" if part.cell else ""
    mixed = len({each.stack for each in siblings}) > 1

    def new_id(project: str, kind: Kind, tool: str) -> str:
        stem = ":".join(filter(None, [project, kind, tool]))
        unique = next(
            name
            for number in range(1, len(taken) + 2)
            if (name := (stem if number == 1 else f"{stem}-{number}") + cell) not in taken
        )
        taken.add(unique)
        return unique

    names = dict.fromkeys(["", *(draft.environment for draft in part.drafts)])
    environments = {
        name: replace(
            part.environments[name], id=new_id(part.project, Kind.DEPS, name or (part.stack if mixed else ""))
        )
        for name in names
    }
    if any(draft.command.startswith("just ") or "\njust " in draft.command for draft in part.drafts):
        image = environments[""].image
        environments[""] = replace(
            environments[""], image=replace(image, packages=tuple(sorted({*image.packages, "just"})))
        )
    steps = [
        Step(
            each.id,
            part.project,
            Kind.DEPS,
            each.install.whole,
            part.origin,
            name or part.stack or None,
            each.id,
            each.directory,
        )
        for name, each in environments.items()
        if each.install
    ]
    of_kind = Counter((draft.member, draft.kind) for each in siblings for draft in each.drafts)
    builds: dict[str | None, str] = {}
    for draft in sorted(part.drafts, key=lambda each: _ORDER.index(each.kind)):
        project = draft.member or part.project
        step_id = new_id(
            project, draft.kind, draft.name or (draft.tool if of_kind[draft.member, draft.kind] > 1 else "")
        )
        # Several builds run one after another, each on what the last one made.
        wish = Build.NEEDED if draft.kind is Kind.BUILD else draft.build
        build = builds.get(draft.member, builds.get(None) if draft.kind is not Kind.BUILD else None)
        build = None if wish is Build.UNUSED or draft.environment else build
        needs = (build,) if build and wish is Build.NEEDED else ()
        environment = environments[draft.environment]
        env = {name: value for name, value in draft.env.items() if name not in config.env}
        steps.append(
            Step(
                step_id,
                project,
                draft.kind,
                draft.command,
                draft.origin,
                draft.tool,
                environment.id,
                draft.directory,
                env,
                draft.required,
                rewrite=draft.rewrite,
                needs=needs,
                builds_on=build,
                uses_dependencies=draft.uses_dependencies,
            )
        )
        if draft.kind is Kind.BUILD:
            builds[draft.member] = step_id
    return list(environments.values()), steps
