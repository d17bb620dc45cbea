"""Turns each `CheckSpec` into a `Step`, with its id and its place in the order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from sealrun.config.schema import Config
from sealrun.languages.topics.project import Build, CheckSpec, ProjectSpec
from sealrun.model import regex as re
from sealrun.model.plan import Environment, Kind, Plan, Project, Step
from sealrun.model.step_id import StepId

STANDARD = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.FORMAT, Kind.TESTS)
_ORDER = list(Kind)


@dataclass(frozen=True)
class ProjectCell:
    """One project in one language and one matrix cell."""

    project: str
    directory: str
    # Empty for a folder with configured commands, which cover all of its languages at once.
    language: str
    cell: str
    spec: ProjectSpec
    # The file that its install comes from.
    origin: str
    # The kinds of check that CI runs on it, and those of them that make its install optional.
    covered_kinds: frozenset[Kind] = frozenset()
    install_covered_by: tuple[Kind, ...] = ()


def assemble(projects: Sequence[Project], cells: Sequence[ProjectCell], config: Config) -> Plan:
    by_project: dict[str, list[ProjectCell]] = {}
    for cell in cells:
        by_project.setdefault(cell.project, []).append(cell)
    environments: list[Environment] = []
    steps: list[Step] = []
    taken: set[str] = set()
    for project, own in by_project.items():
        planned: list[Step] = []
        for cell in own:
            siblings = [
                each
                for each in own
                if each.cell in (cell.cell, "") or (not cell.cell and each.language != cell.language)
            ]
            cell_environments, cell_steps = _assemble_cell(cell, siblings, taken, config)
            environments += cell_environments
            planned += cell_steps
        planned += _not_found(project, own, {step.kind for step in planned})
        taken.update(step.id for step in planned)
        steps += sorted(planned, key=lambda step: _ORDER.index(step.kind))
    confirm, by_reads = config.verify.confirm, config.verify.reuse_by == "reads"
    return Plan(tuple(projects), tuple(environments), tuple(steps), confirm=confirm, reuses_by_reads=by_reads)


def _not_found(project: str, cells: Sequence[ProjectCell], found: set[Kind]) -> Iterator[Step]:
    """A step with no command for each standard kind that has no check. It says what was looked for."""
    for kind in STANDARD:
        looked_for = dict.fromkeys(each.spec.looked_for[kind] for each in cells if kind in each.spec.looked_for)
        if looked_for and kind not in found:
            reason = f"looked for {'; '.join(looked_for)}"
            yield Step(StepId.of(project, kind), project, kind, None, required=False, reason=reason)


def _assemble_cell(
    cell: ProjectCell, siblings: Sequence[ProjectCell], taken: set[str], config: Config
) -> tuple[list[Environment], list[Step]]:
    """Adds the ids of the new steps to `taken`."""
    checks = cell.spec.checks
    mixed = len({each.language for each in siblings}) > 1

    def new_id(project: str, kind: Kind, tool: str) -> StepId:
        wanted = StepId.of(project, kind, tool, cell.cell)
        unique = next(name for name in map(wanted.numbered, count(1)) if name not in taken)
        taken.add(unique)
        return unique

    environments = {
        name: replace(
            cell.spec.environments[name], id=new_id(cell.project, Kind.DEPS, name or (cell.language if mixed else ""))
        )
        for name in dict.fromkeys(["", *(check.environment for check in checks)])
    }
    for name in {check.environment for check in checks if re.search(r"(?m)^just ", check.command)}:
        image = environments[name].image
        environments[name] = replace(
            environments[name], image=replace(image, packages=tuple(sorted({*image.packages, "just"})))
        )
    of_kind = Counter((check.member, check.kind) for each in siblings for check in each.spec.checks)
    of_kind.update((None, kind) for each in siblings if each.language != cell.language for kind in each.covered_kinds)

    def tool_in_id(check: CheckSpec) -> str:
        return check.name or (check.tool if of_kind[check.member, check.kind] > 1 else "")

    by_id = {
        new_id(each.member or cell.project, each.kind, tool_in_id(each)): each
        for each in sorted(checks, key=lambda each: _ORDER.index(each.kind))
    }
    # An environment with nothing to install has no step.
    taken.difference_update(each.id for each in environments.values() if not each.install)
    return list(environments.values()), [*_installs(cell, environments), *_checks(cell, by_id, environments, config)]


def _installs(cell: ProjectCell, environments: Mapping[str, Environment]) -> Iterator[Step]:
    for name, environment in environments.items():
        if environment.install:
            yield Step(
                environment.step_id,
                cell.project,
                Kind.DEPS,
                environment.install.whole,
                origin=cell.origin,
                tool=name or cell.language or None,
                environment=environment.id,
                directory=environment.directory,
                required=bool(name) or not cell.install_covered_by,
                covered_by=() if name else cell.install_covered_by,
            )


def _checks(
    cell: ProjectCell, checks: Mapping[StepId, CheckSpec], environments: Mapping[str, Environment], config: Config
) -> Iterator[Step]:
    targets = {check.command: step_id for step_id, check in checks.items() if check.kinds}
    builds: dict[str | None, str] = {}
    for step_id, check in checks.items():
        # Several builds run one after another, each on the output of the last.
        use = Build.NEEDED if check.kind is Kind.BUILD else check.build
        build = builds.get(check.member, builds.get(None) if check.kind is not Kind.BUILD else None)
        if use is Build.UNUSED or check.environment or check.is_part:
            build = None
        yield Step(
            step_id,
            check.member or cell.project,
            check.kind,
            check.command,
            origin=check.origin,
            tool=check.tool,
            environment=environments[check.environment].id,
            directory=check.directory,
            env={name: value for name, value in check.env.items() if name not in config.env},
            required=check.required,
            covered_by=check.covered_by,
            rewrite=check.rewrite,
            needs=(build,) if build and use is Build.NEEDED else (),
            builds_on=build,
            uses_dependencies=check.uses_dependencies and not check.is_part,
            kinds=(check.kind,) if check.is_part else check.kinds,
            reach=check.reach,
            part_of=targets[check.command] if check.is_part else None,
        )
        if check.kind is Kind.BUILD:
            builds[check.member] = step_id
