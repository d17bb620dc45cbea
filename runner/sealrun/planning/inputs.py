"""`inputs:`, which narrow what a project sees, so that changes elsewhere leave its results valid."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sealrun.config.load import FILE_NAMES
from sealrun.languages.manifests import manifests
from sealrun.model import derive
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.plan import Environment, Kind, Plan, Step, View
from sealrun.model.tasks import positioned
from sealrun.planning.context import PlanContext
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, matching, upwards, within

# Tools look for their settings in the folders above a project. Without them they would check less, and pass.
_SETTINGS = re.compile(r"\..*|.*\.(toml|jsonc?|json5|ya?ml|cfg|ini|lock|lockb|mk)|.*\.config\.\w+|(Make|[Jj]ust)file")
# Checks of these kinds see the whole repository, unless they use a project's dependencies or build.
_WIDE_KINDS = (Kind.SECURITY, Kind.COMPLEXITY)


def narrow_to_inputs(plan: Plan, context: PlanContext) -> Plan:
    given = {name: each.inputs for name, each in context.config.projects.items() if each.inputs is not None}
    if not given:
        return plan
    folders = {each.name: each.directory for each in plan.projects}
    named = {name: _named(context, name, patterns) for name, patterns in given.items() if name in folders}
    settings = _settings_by_folder(context.tree)
    views: dict[str, View] = {}
    of_jobs = {job.environment for job in plan.jobs}
    for environment in (each for each in plan.environments if each.id not in of_jobs):
        if (name := next((each for each in named if folders[each] == environment.directory), None)) is not None:
            used = {step.directory for step in plan.steps if step.environment == environment.id}
            views[environment.id] = _view(environment, named[name], used, list(folders.values()), settings)

    by_folder = {each.directory: views[each.id] for each in reversed(plan.environments) if each.id in views}
    views.update(_views_of_jobs(plan, by_folder))

    def narrowed(step: Step) -> Step:
        wide = step.kind in _WIDE_KINDS and not (step.uses_dependencies or step.builds_on)
        return derive.with_view(step, views[step.environment]) if step.environment in views and not wide else step

    return replace(plan, steps=tuple(map(narrowed, plan.steps)))


def _views_of_jobs(plan: Plan, by_folder: Mapping[str, View]) -> Iterator[tuple[str, View]]:
    """A job's steps share one workspace. It is narrowed only if all of them run in one project's folder."""
    folders: dict[str, set[str]] = {}
    for step in plan.steps:
        folders.setdefault(step.job, set()).add(step.directory)
    for job in plan.jobs:
        owners = {
            next((each for each in upwards(folder) if each in by_folder), None) for folder in folders.get(job.id, ())
        }
        # A local action's files are outside the project.
        local = any(step.uses.startswith(".") for _, step in positioned(job.steps))
        # A narrowed snapshot has no history.
        wide = local or bool(job.origin and job.origin.depth not in (1, job.origin.clone_depth or 1))
        if len(owners) == 1 and (folder := owners.pop()) and folder != "." and not wide and job.environment:
            yield job.environment, by_folder[folder]


def _named(context: PlanContext, project: str, patterns: Sequence[str]) -> list[str]:
    tree, paths = context.tree, []
    for pattern in patterns:
        plain = pattern.removesuffix("/**")
        # Only the folder before the first wildcard is searched.
        top = folder_of(re.split(r"[*?\[]", pattern)[0] + "x")
        if plain in tree or tree.under(plain) or plain in tree.submodules:
            paths.append(plain)
        elif found := matching(tree, top, pattern.removeprefix(f"{top}/"), pattern.removeprefix(f"{top}/") + "/**"):
            paths += found
        else:
            raise UsageError(
                f"{context.config_file}: the input `{pattern}` of `{project}` matches nothing in the commit",
                "Give a path from the repository's root, or remove it.",
            )
    return paths


def _settings_by_folder(tree: Tree) -> dict[str, list[str]]:
    """The settings files that apply in each folder and below it."""
    inherited = [".config/", *(name for each in manifests().values() for name in each.inherited)]
    folders = {name.removesuffix("/") for name in inherited if name.endswith("/")}
    named = {path for name in inherited for path in tree.named_like(name)}
    found: dict[str, list[str]] = {}
    for path in tree.entries:
        *above, name = path.split("/")
        if (path in named or _SETTINGS.fullmatch(name)) and path not in FILE_NAMES:
            found.setdefault(folder_of(path), []).append(path)
        for depth in (depth for depth, each in enumerate(above) if each in folders):
            found.setdefault("/".join(above[:depth]) or ".", []).append(path)
    return found


def _view(
    environment: Environment, named: list[str], used: set[str], projects: list[str], settings: dict[str, list[str]]
) -> View:
    own = environment.directory
    above = {folder for path in (own, *named) if path != "." for folder in upwards(folder_of(path))}
    paths = {own, *named, *(path for folder in above for path in settings.get(folder, ()))}
    paths |= {*used} - {"."} | {*(environment.install.inputs if environment.install else ())}
    # A workspace's members are installed and checked with it, even where they are projects of their own too.
    needed = {*named, *used, *map(folder_of, environment.install.inputs if environment.install else ())} - {own}
    inner = [each for each in projects if each != own and within(each, own) and each not in needed]
    return View(tuple(sorted(paths)), tuple(sorted(inner)))
