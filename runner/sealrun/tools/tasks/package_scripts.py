"""Which package scripts a call of npm, pnpm, Yarn, Bun, npm-run-all or a monorepo tool runs."""

from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call, unquote
from sealrun.tools.catalog.node import FOLDER_FLAGS, MEMBER_FLAGS, NPM_MEMBER_FLAGS, OTHER_VALUED
from sealrun.tools.files import first, folder_of, join, relative, string, upwards
from sealrun.tools.package_json import Package, members, package_at
from sealrun.tools.tasks.task import Budget, Line, Task

MANAGERS = ("npm", "pnpm", "yarn", "bun")
CHAINERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
MONOREPO_TOOLS = ("turbo", "lerna", "nx")
_EVERY_MEMBER = ("-r", "--recursive", "-ws", "--ws", "--workspaces")
_BUILT_IN = (
    "install", "i", "ci", "add", "audit", "publish", "pack", "config", "version", "cache", "init", "link", "dedupe",
    "exec", "dlx", "x", "update", "up", "upgrade", "remove", "why", "info", "outdated", "set", "store", "rebuild",
)  # fmt: skip
_NPM_SHORTHANDS = {"t": "test", "test": "test", "tst": "test", "it": "test", "cit": "test", "start": "start"}


def _member_flags(call: Call) -> tuple[str, ...]:
    return NPM_MEMBER_FLAGS if call.program == "npm" else MEMBER_FLAGS


def operands(call: Call) -> list[str]:
    valued = (*FOLDER_FLAGS, *_member_flags(call), *OTHER_VALUED)
    return [word for word in call.before_separator().without(valued=valued).arguments if not word.startswith("-")]


def own_package(tree: Tree, call: Call) -> Package:
    folders = call.before_separator().values(*FOLDER_FLAGS) if call.program in MANAGERS else []
    return package_at(tree, join(call.directory, *folders))


@lru_cache(maxsize=64)
def _workspace(tree: Tree, directory: str) -> list[Package]:
    folders = next(filter(None, (members(tree, each) for each in upwards(directory))), [])
    return [package_at(tree, each) for each in folders]


def _matching(packages: list[Package], filters: list[str]) -> list[Package]:
    """All of them, where a filter is more than a name or a path."""
    patterns = [each.strip(".^{}").removeprefix("/") for each in filters]
    found = [
        package
        for package in packages
        for names in [(string(package.json, "name"), package.directory)]
        if any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
    ]
    return found or packages


def reaches_members(call: Call) -> bool:
    options = call.before_separator()
    selects = options.values(*_member_flags(call)) or set(options.arguments).intersection(_EVERY_MEMBER)
    by_yarn = operands(call)[:1] in (["workspace"], ["workspaces"])
    return call.program in MONOREPO_TOOLS or (call.program in MANAGERS and bool(selects or by_yarn))


def asked_names(call: Call) -> list[str]:
    """The names of the scripts that it asks for, which may be patterns."""
    words = operands(call)
    if call.program in CHAINERS:
        return [re.sub(r"^\w+ run |^(npm|pnpm|yarn):| .*", "", word) for word in words]
    if call.program in MONOREPO_TOOLS:
        targets = [name for each in call.values("-t", "--target", "--targets") for name in each.split(",")]
        return list(dict.fromkeys([*targets, *(word for word in words if word not in ("run", "run-many", "affected"))]))
    if call.program == "node":
        return call.values("--run")[:1] if call.arguments[:1] == ["--run"] else []
    if call.program not in MANAGERS or call.starts("bun", "test"):
        return []
    words = words[2:] if words[:1] == ["workspace"] or words[:2] == ["workspaces", "foreach"] else words
    match words[1:] if words[:1] in (["workspaces"], ["recursive"]) else words:
        case ["run" | "run-script", name, *_]:
            # pnpm takes a regular expression.
            return [f"{prefix[1]}*" if (prefix := re.fullmatch(r"/\^([\w:-]+)(\.[*+])?/", name)) else name]
        case [name, *_] if call.program == "npm":
            return [_NPM_SHORTHANDS[name]] if name in _NPM_SHORTHANDS else []
        case [name, *_] if name not in _BUILT_IN:
            return ["test" if name == "t" else name]
    return []


def asked_scripts(tree: Tree, call: Call, budget: Budget) -> list[tuple[Package, str]]:
    if not (names := asked_names(call)):
        return []
    packages = [own_package(tree, call)]
    if reaches_members(call):
        words = operands(call)
        filters = words[1:2] if words[:1] == ["workspace"] else call.before_separator().values(*_member_flags(call))
        budget.spend(len(_workspace(tree, packages[0].directory)) * len(filters))
        packages = _matching(_workspace(tree, packages[0].directory), filters) or packages
    patterns = sum("*" in name for name in names)
    budget.spend(sum(len(names) + 5 * patterns * len(package.scripts) for package in packages))
    return [
        (package, script)
        for name in names
        for package in packages
        for script in (package.scripts if "*" in name else package.scripts.keys() & {name})
        if script == name or fnmatchcase(script, name)
    ]


def script_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    names, inside = asked_names(call), call.inside("")
    if call.program == "concurrently":
        commands = call.without(valued=("-n", "--names", "-c", "--prefix-colors", "-p", "--prefix", "-s")).arguments
        texts = [re.sub(r"^(npm|pnpm|yarn):", "run-s ", word) for word in commands if not word.startswith("-")]
        yield Task("", [Line(text, replace(inside, origin=call.origin)) for text in texts])
        return
    scripts = asked_scripts(tree, call, budget)
    after = call.words[call.argv.index(names[0]) + 1 :] if names and names[0] in call.argv else ()
    if "--" in after:
        after = after[after.index("--") + 1 :]
    elif call.program not in MANAGERS or reaches_members(call):
        after = ()
    elif call.program == "npm":
        after = tuple(word for word in replace(call, words=after).without(valued=FOLDER_FLAGS).words if word[0] != "-")
    for package, name in scripts:
        texts = [package.scripts.get(each + name, "") for each in ("pre", "", "post")]
        texts[1] = " ".join([texts[1], *after])
        there = replace(inside, origin=package.path, directory=package.directory)
        # The script that `npm init` writes only fails, and is no suite.
        yield Task("" if "no test specified" in texts[1] else name, [Line(text, there) for text in texts if text])
    if scripts or not names:
        return
    if "--if-present" in call.arguments:
        yield Task("", [])
    elif call.program in MANAGERS[1:] and names[0] in call.argv and names[0] != "test" and not reaches_members(call):
        # These managers also start the programs that the package has installed.
        words = call.words[call.argv.index(names[0]) :]
        there = replace(inside, origin=call.origin, directory=own_package(tree, call).directory, opaque=call.opaque)
        yield Task("", [replace(there, words=words, launcher=(call.program, "run"))])
    else:
        yield from (Task(name, None) for name in names)


def all_scripts(tree: Tree) -> Iterator[tuple[str, str, str]]:
    for folder in map(folder_of, tree.named("package.json")):
        yield from ((name, text, folder) for name, text in package_at(tree, folder).scripts.items())


def export_path(directory: str) -> str:
    """Gives a command the programs that a package's script finds, from the package's folder."""
    folders = [f"$PWD/{relative(each, directory)}".removesuffix("/.") for each in upwards(directory)]
    return f'export PATH="{"".join(f"{each}/node_modules/.bin:" for each in folders)}$PATH"'


def expand(tree: Tree, words: tuple[str, ...], directory: str, in_job: bool) -> str | None:
    """The script that a manager's call runs, with its arguments, and with the scripts before and after it."""
    if len(words) < 2:
        return None
    name, *rest = words[2:] if words[1] in ("run", "run-script") and words[2:] else words[1:]
    package, name = package_at(tree, directory), "test" if name == "t" else unquote(name)
    rest = [word for word in rest if word != "--if-present"]
    if name not in package.scripts or package.directory != directory:
        return None
    if (words[0] == "npm" and rest[:1] not in ([], ["--"])) or (in_job and _has_plug_and_play(tree, directory)):
        return None
    own = " ".join([package.scripts[name], *(rest[1:] if rest[:1] == ["--"] else rest)])
    return "\n".join([package.scripts.get(f"pre{name}", ""), own, package.scripts.get(f"post{name}", "")])


def _has_plug_and_play(tree: Tree, directory: str) -> bool:
    folders = upwards(directory)
    lock = next(filter(None, (first(tree, each, "yarn.lock") for each in folders)), "")
    settings = "".join(tree.text(join(each, ".yarnrc.yml")) for each in folders)
    return "__metadata:" in tree.text(lock)[:1000] and not re.search(r"nodeLinker: *.?(node|pnpm)", settings)
