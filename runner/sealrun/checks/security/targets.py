"""What there is to audit: each project's stack, and the files that list its packages."""

from collections.abc import Iterator
from dataclasses import dataclass

from sealrun.languages.registry import languages
from sealrun.model import regex as re
from sealrun.model.keys import digest
from sealrun.model.plan import Environment, Plan
from sealrun.model.security import Listing
from sealrun.planning.context import PlanContext
from sealrun.planning.discovery import Found, discover
from sealrun.source.tree import Tree
from sealrun.tools.files import existing, first, join, matching, read_json, read_toml, relative, strings, table
from sealrun.tools.security.listings import REQUIREMENTS, exact_pins

_LOCKS = {
    "node": ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
    "python": ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"),
    "rust": ("Cargo.lock",),
    "go": ("go.mod",),
    "ruby": ("Gemfile.lock", "gems.locked"),
}
_SAME_FORM = {"npm-shrinkwrap.json": "package-lock.json", "gems.locked": "Gemfile.lock"}
# These pin old releases on purpose, or serve only the documentation.
_NOT_SHIPPED = re.compile(r"(?<![a-z])(min(imum|imal)?|old(est)?|lowest|docs?)(?![a-z])")


@dataclass(frozen=True)
class Target:
    project: str
    directory: str
    stack: str
    manifest: str
    members: tuple[str, ...]
    # The environment that installs its dependencies.
    environment: Environment | None

    @property
    def folders(self) -> tuple[str, ...]:
        return self.directory, *self.members


def targets(plan: Plan, scene: PlanContext) -> Iterator[Target]:
    """A project that only verify.sh checks is not among the plan's, and has dependencies all the same."""
    tree = scene.tree
    names = {project.directory: project.name for project in plan.projects}
    found = [] if scene.config.projects else discover(tree, languages(), ())[0]
    # The plan also has those that are projects only because CI checks them.
    discovered = {(each.directory, each.stack.name) for each in found}
    found += [
        Found(each.directory, stack, each.origin, tuple(stack.members(tree, each.directory)))
        for each in plan.projects
        for stack in languages()
        if stack.name in each.stacks and (each.directory, stack.name) not in discovered
    ]
    for each in found:
        stack, folders = each.stack.name, (each.directory, *each.members)
        records = {name for folder in folders for name in _records(stack, folder)}
        installing = (one for one in plan.environments if not one.tools_only and records & set(one.resolution.files))
        manifest = first(tree, each.directory, *each.stack.manifests) or each.manifest
        project = names.get(each.directory, each.directory)
        yield Target(project, each.directory, stack, manifest, each.members, next(installing, None))


def _records(stack: str, directory: str) -> list[str]:
    """Where an install may leave the versions that it chose."""
    if stack == "python":
        return ["home/venv.txt" if directory == "." else f"home/venv-{digest(directory)[:6]}.txt"]
    return [f"repo/{join(directory, name)}" for name in _LOCKS[stack]]


def _form(path: str) -> str:
    name = path.rpartition("/")[2]
    return _SAME_FORM.get(name, name)


def listings(tree: Tree, target: Target) -> tuple[Listing, ...]:
    """The commit's lock files, or else what the install resolved."""
    locks = [path for folder in target.folders for path in existing(tree, folder, *_LOCKS[target.stack])]
    locked = existing(tree, target.directory, *_LOCKS[target.stack]) or (locks and target.stack == "go")
    found = [Listing(path, _form(path)) for path in locks]
    if target.stack == "python":
        found += [
            Listing(path, REQUIREMENTS)
            for path in matching(tree, target.directory, "*requirements*.txt", "requirements/*.txt")
            if not _NOT_SHIPPED.search(relative(path, target.directory)) and exact_pins(tree.text(path))
        ]
    return (*found, *(() if locked else [installed(tree, target)]))


def installed(tree: Tree, target: Target) -> Listing:
    records = _records(target.stack, target.directory)
    if target.stack == "python":
        return Listing(first(tree, target.directory, REQUIREMENTS) or target.manifest, REQUIREMENTS, records[0])
    written = target.environment.resolution.files if target.environment else ()
    records = records[::-1] if first(tree, target.directory, "gems.rb") else records
    record = next((each for each in records if each in written), records[0])
    return Listing(target.manifest, _form(record), record)


def declares_dependencies(tree: Tree, target: Target) -> bool:
    """Whether it surely has one from a registry. Cargo's and Go's lists always name something."""
    if target.stack == "node":
        package = read_json(tree, join(target.directory, "package.json"))
        ranges = [*table(package, "dependencies").values(), *table(package, "devDependencies").values()]
        return not target.members and any(re.match(r"[~^]?\d", str(each)) for each in ranges)
    if target.stack == "python":
        needs = strings(read_toml(tree, join(target.directory, "pyproject.toml")), "project", "dependencies")
        needs += tree.text(join(target.directory, REQUIREMENTS)).split("\n")
        return not target.members and any(re.fullmatch(r"[A-Za-z][^;@:/]*", each) for each in needs)
    if target.stack == "ruby":
        return bool(re.search(r"""(?m)^gem\b(?!.*\b(path|git|github|if|unless)\b)""", tree.text(target.manifest)))
    return True
