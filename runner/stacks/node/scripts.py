"""Reads what a package's script does, whatever it is called."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from runner.model.plan import Kind
from runner.source.tree import Tree
from runner.stacks.automation.calls import Call, Job
from runner.stacks.automation.launchers import strip_launchers
from runner.stacks.automation.shell import split
from runner.stacks.files import join
from runner.stacks.node.package import Package, package_at

MANAGERS = ("npm", "pnpm", "yarn", "bun")
_TOOLS = {
    **dict.fromkeys(
        ("jest", "vitest", "mocha", "_mocha", "ava", "tap", "tape", "uvu", "jasmine", "borp", "bnt"), Kind.TESTS
    ),
    **dict.fromkeys(
        ("eslint", "xo", "standard", "semistandard", "ts-standard", "oxlint", "stylelint", "jshint", "biome"), Kind.LINT
    ),
    **dict.fromkeys(("tsc", "tsgo", "vue-tsc", "tsd", "flow", "svelte-check", "tstyche"), Kind.TYPES),
    **dict.fromkeys(("neostandard", "knip", "cspell", "markdownlint", "markdownlint-cli2"), Kind.LINT),
    **dict.fromkeys(("prettier", "dprint", "oxfmt"), Kind.FORMAT),
}
_NAMES = {
    Kind.TYPES: r"((check|test|lint)[:-])?(types?|type-?check|check-?types|tsc|typescript)",
    Kind.FORMAT: r"((check|test|lint)[:-])?(format|fmt|prettier)([:-]check)?",
    Kind.LINT: r"((check|test)[:-])?lint",
    Kind.TESTS: r"tests?([:-](unit|ci|all|node))?",
    Kind.BUILD: r"build",
}
_WRAPPERS = ("cross-env", "c8", "nyc", "dotenv")
_FOLDER_FLAGS = ("--prefix", "--cwd", "--dir", "-C")
_VALUED = (*_FOLDER_FLAGS, "--filter", "-F", "--workspace")
_BUILT_IN = {
    "install",
    "i",
    "ci",
    "add",
    "audit",
    "publish",
    "pack",
    "config",
    "version",
    "cache",
    "init",
    "link",
    "dedupe",
}
_EVERY_MEMBER = re.compile(
    r"^(turbo|lerna|nx)\b|^(npm|pnpm|yarn|bun) (.* )?(-r|--recursive|-ws|--workspaces"
    r"|workspaces|--filter|-F|--workspace|-w)\b"
)
_NEEDS_NETWORK = re.compile(r"\b(npm\S*|pnpm|yarn( npm)?) audit\b|(^|\| *|npx )(aud|codecov|coveralls|snyk)( |$)")
_BROWSERS = ("playwright", "cypress", "karma", "wdio")


@dataclass(frozen=True)
class Script:
    package: Package
    name: str
    # Each part in order: another script, or a program.
    parts: tuple["Script | Call", ...]

    @property
    def programs(self) -> list[Call]:
        return [each for part in self.parts for each in (part.programs if isinstance(part, Script) else [part])]

    @property
    def kinds(self) -> set[Kind]:
        own = {kind for part in self.parts if isinstance(part, Call) and (kind := tool_kind(part))}
        return own | {part.kind for part in self.parts if isinstance(part, Script) and part.kind}

    @property
    def offline_commands(self) -> list[str] | None:
        """Its commands without an audit or an upload, if it chains one."""
        texts = (self.package.scripts.get(each + self.name, "") for each in ("pre", "", "post"))
        commands = [each.strip() for text in texts for each in text.split("&&") if each.strip()]
        kept = [each for each in commands if not _NEEDS_NETWORK.search(each)]
        return kept if kept and kept != commands else None

    @property
    def reaches_members(self) -> bool:
        return any(_EVERY_MEMBER.search(call.text) for call in self.programs)

    @property
    def kind(self) -> Kind | None:
        kinds, named = self.kinds, kind_by_name(self.name)
        if any(call.program in _BROWSERS for call in self.programs) and Kind.TESTS not in kinds:
            return None
        if all(map(_does_nothing, self.programs)):
            return None
        if named is Kind.BUILD or Kind.TESTS in kinds:
            return Kind.BUILD if named is Kind.BUILD else Kind.TESTS
        unknown = any(not tool_kind(call) and not _does_nothing(call) for call in self.programs)
        if named and (unknown or named in kinds):
            return named
        if re.match(r"(pre|post)?(build|compile|prepa)", self.name):
            return None
        by_name = Kind.LINT if re.fullmatch(r"(lint|check)[:-](?!staged|commit).+", self.name) else None
        return next((kind for kind in (Kind.LINT, Kind.TYPES, Kind.FORMAT) if kind in kinds), by_name)


def kind_by_name(name: str) -> Kind | None:
    return next((kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)


def _does_nothing(call: Call) -> bool:
    return call.program in ("echo", "true", ":") or call.text == "exit 0"


def tool_kind(call: Call) -> Kind | None:
    if call.starts("biome", "format"):
        return Kind.FORMAT
    if (call.program in ("node", "tsx") and "--test" in call.arguments) or call.starts("bun", "test"):
        return Kind.TESTS
    if call.arguments[:1] in (["test"], ["lint"]) and call.program in (
        "react-scripts",
        "next",
        "vue-cli-service",
        "ng",
    ):
        return kind_by_name(call.arguments[0])
    if {"--watch", "--version", "--clean", "bench", "--clearCache", "--generateTrace"}.intersection(call.arguments):
        return None
    return _TOOLS.get(call.program.partition("@")[0].removesuffix(".js"))


def _operands(call: Call) -> list[str]:
    return [word for word in call.without(valued=_VALUED).arguments if not word.startswith("-")]


def resolve(tree: Tree, call: Call, seen: tuple[str, ...] = ()) -> list[Script | Call]:
    """The scripts that a call runs, or else the program, with wrappers taken off."""
    call = strip_launchers(call)
    if call.program in _WRAPPERS:
        known = (
            index
            for index, word in enumerate(call.argv[1:], 1)
            if word in (*_TOOLS, *MANAGERS, *_WRAPPERS, "node", "tsx")
        )
        start = next(known, None)
        return resolve(tree, replace(call, words=call.words[start:]), seen) if start else [call]
    package = package_at(tree, join(call.directory, *(call.values(*_FOLDER_FLAGS) if call.program in MANAGERS else ())))
    operands = _operands(call)
    if call.program in ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently"):
        patterns = [re.sub(r"^\w+ run |^(npm|pnpm|yarn):", "", word) for word in operands]
        names = [name for pattern in patterns for name in package.scripts if fnmatchcase(name, pattern)]
    elif (
        call.program in MANAGERS and operands and not _EVERY_MEMBER.search(call.text) and not call.starts("bun", "test")
    ):
        explicit = operands[0] in ("run", "run-script")
        name = "".join(operands[1:2]) if explicit else "test" if operands[0] == "t" else operands[0]
        names = [name] if name in package.scripts and (explicit or name not in _BUILT_IN) else []
        if prefix := re.fullmatch(r"/\^([\w:-]+)(\.[*+])?/", name):  # pnpm takes a regular expression
            names = [each for each in package.scripts if each.startswith(prefix[1])]
        if not names and call.program != "npm" and name in _TOOLS and name in call.argv:
            return [replace(call, words=call.words[call.argv.index(name) :], directory=package.directory)]
    else:
        names = []
    return [read_script(tree, package, name, seen) for name in names] or [call]


def read_script(tree: Tree, package: Package, name: str, seen: tuple[str, ...] = ()) -> Script:
    def parts() -> Iterator[Script | Call]:
        for each in (f"pre{name}", name, f"post{name}"):
            text = package.scripts.get(each, "")
            if "no test specified" not in text:
                for call in split(text, Call((), package.directory, package.path, Job(name))):
                    yield from resolve(tree, call, (*seen, name))

    # Scripts can call each other in circles, or fan out without end.
    return Script(
        package,
        name,
        () if name in seen or len(seen) > 4 else tuple(part for part, _ in zip(parts(), range(12), strict=False)),
    )


def kind_of(tree: Tree, call: Call) -> Kind | None:
    if _EVERY_MEMBER.search(call.text):
        return next(filter(None, map(kind_by_name, _operands(call))), None)
    kinds = [part.kind if isinstance(part, Script) else tool_kind(part) for part in resolve(tree, call)]
    return Kind.TESTS if Kind.TESTS in kinds else next(filter(None, kinds), None)


def has_tests(tree: Tree, directory: str, _files: Sequence[str] = ()) -> bool:
    return read_script(tree, package_at(tree, directory), "test").kind is Kind.TESTS
