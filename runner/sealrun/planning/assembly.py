"""Gives drafts their ids and their order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sealrun.config.schema import Config
from sealrun.languages.topics.project import Build, Draft
from sealrun.model import regex as re
from sealrun.model.plan import Environment, Kind, Plan, Project, Step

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
    # The kinds that CI checks in it.
    held: frozenset[Kind] = frozenset()
    # The kinds of CI's steps that make its install optional, and the same for its drafts, by member and command.
    install_cover: tuple[Kind, ...] = ()
    cover: Mapping[tuple[str | None, str], tuple[Kind, ...]] = field(default_factory=dict)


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
    for name in {draft.environment for draft in part.drafts if re.search(r"(?m)^just ", draft.command)}:
        image = environments[name].image
        environments[name] = replace(
            environments[name], image=replace(image, packages=tuple(sorted({*image.packages, "just"})))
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
            required=bool(name) or not part.install_cover,
            covered_by=() if name else part.install_cover,
        )
        for name, each in environments.items()
        if each.install
    ]
    of_kind = Counter((draft.member, draft.kind) for each in siblings for draft in each.drafts)
    of_kind.update((None, kind) for each in siblings if each.stack != part.stack for kind in each.held)

    def suffix(draft: Draft) -> str:
        return draft.name or (draft.tool if of_kind[draft.member, draft.kind] > 1 else "")

    named = [
        (new_id(each.member or part.project, each.kind, suffix(each)), each)
        for each in sorted(part.drafts, key=lambda each: _ORDER.index(each.kind))
    ]
    return list(environments.values()), [*steps, *_checks(part, named, environments, config)]


def _checks(
    part: Part, named: Sequence[tuple[str, Draft]], environments: Mapping[str, Environment], config: Config
) -> Iterator[Step]:
    holders = {draft.command: step_id for step_id, draft in named if draft.kinds}
    builds: dict[str | None, str] = {}
    for step_id, draft in named:
        step = Step(
            step_id,
            draft.member or part.project,
            draft.kind,
            draft.command,
            draft.origin,
            draft.tool,
            environments[draft.environment].id,
            draft.directory,
            required=draft.required,
            covered_by=() if draft.required else part.cover.get((draft.member, draft.command), ()),
        )
        if draft.is_part:
            yield replace(step, part_of=holders[draft.command], kinds=(draft.kind,), uses_dependencies=False)
            continue
        # Several builds run one after another, each on what the last one made.
        wish = Build.NEEDED if draft.kind is Kind.BUILD else draft.build
        build = builds.get(draft.member, builds.get(None) if draft.kind is not Kind.BUILD else None)
        build = None if wish is Build.UNUSED or draft.environment else build
        yield replace(
            step,
            env={name: value for name, value in draft.env.items() if name not in config.env},
            rewrite=draft.rewrite,
            needs=(build,) if build and wish is Build.NEEDED else (),
            builds_on=build,
            uses_dependencies=draft.uses_dependencies,
            kinds=draft.kinds,
            reach=draft.reach,
        )
        if draft.kind is Kind.BUILD:
            builds[draft.member] = step_id
