"""A Node project's default checks, from its scripts and its tools' settings."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from sealrun.languages.node.install import Manager
from sealrun.languages.node.scripts import Script, kind_by_name, read_script, tool_kind
from sealrun.languages.node.sources import SOURCES
from sealrun.languages.topics.project import Build, CheckSpec, ProjectContext
from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call
from sealrun.tools.files import first, join, matching, read_json, relative, string, table
from sealrun.tools.package_json import Package, package_at

_STATIC = (Kind.TYPES, Kind.LINT, Kind.FORMAT)
_NOT_A_CHECK = re.compile(
    r"watch|dev|perf|trace|bench|debug|staged|release|publish|version|commit|update|^pre|^post|e2e|clean|docs|start"
)
_SETTINGS = {
    "eslint": ("eslint.config.*", ".eslintrc*"),
    "biome": ("biome.json", "biome.jsonc"),
    "prettier": (".prettierrc*", "prettier.config.*"),
}
_TEST_FILE = re.compile(SOURCES.test_files)
_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava", "tap": "tap"}


def _rewrites(programs: Sequence[Call]) -> bool:
    return any({"--fix", "--write", "-w", "--apply"}.intersection(call.arguments) for call in programs)


class Checks:
    def __init__(self, project: ProjectContext, manager: Manager) -> None:
        self._project = project
        self._tree = project.tree
        self._manager = manager
        self._root = package_at(project.tree, project.directory)
        self._programs: dict[tuple[str, str], set[str]] = {}

    def without_repeats(self, specs: Sequence[CheckSpec]) -> list[CheckSpec]:
        """Drops a script that another check of its kind runs as a part."""
        unique_specs = {(each.command, each.directory): each for each in reversed(specs)}

        distinct = [each for each in specs if unique_specs[each.command, each.directory] is each]
        return [
            each
            for each in distinct
            if not self.already_run(each, [peer for peer in distinct if peer.kind is each.kind])
        ]

    def _from_script(self, script: Script) -> Iterator[CheckSpec]:
        """The script as a check. One that chains other kinds of check gives each its own too."""
        kind, package = script.kind, script.package
        mixed = len(script.kinds | {kind}) > 1
        only_scripts = all(isinstance(part, Script) and part.kind for part in script.parts)
        if kind and not (mixed and only_scripts and kind in _STATIC):
            tool = next(
                (call.program for call in script.programs if tool_kind(call) is kind), script.name.replace(":", "-")
            )
            command = self._manager.script(script.name)
            if (offline := script.offline_commands) and self._manager.flavour != "berry":
                command = " && ".join(offline)
            self._programs[command, package.directory] = {call.text for call in script.programs}
            yield CheckSpec(
                kind, tool, command, package.path, package.directory, rewrite=self._rewrite(script.programs)
            )
        if mixed and kind is not Kind.BUILD:
            yield from self._from_parts(script, in_place=only_scripts and kind in _STATIC)

    def _from_parts(self, script: Script, *, in_place: bool) -> Iterator[CheckSpec]:
        """A part that follows the tests may use what they left, so it stands alone only if it rewrites files."""
        build, after_tests = Build.UNUSED, False
        for part in script.parts:
            kind = part.kind if isinstance(part, Script) else tool_kind(part)
            after_tests = after_tests or kind is Kind.TESTS
            if isinstance(part, Script) and kind is Kind.BUILD:
                build = Build.NEEDED
                yield from self._from_script(part)
            elif not kind or kind not in _STATIC or (kind is script.kind and not in_place):
                continue
            elif isinstance(part, Script) and (not after_tests or _rewrites(part.programs)):
                yield from (replace(spec, build=build) for spec in self._from_script(part))
            elif isinstance(part, Call) and script.kind is Kind.TESTS and _rewrites([part]) and not part.opaque:
                command = self._manager.tool(part.text)
                yield CheckSpec(kind, part.program, command, script.package.path, part.directory, build=build)

    def already_run(self, spec: CheckSpec, chosen: Sequence[CheckSpec]) -> bool:
        """Whether a chosen script runs this one as a part."""
        own = self._programs.get((spec.command, spec.directory))
        others = (self._programs.get((each.command, each.directory), set()) for each in chosen)
        return own is not None and any(own < each for each in others)

    def _rewrite(self, programs: Sequence[Call]) -> str | None:
        """Prettier names files but no lines; letting it write shows them."""
        call = next((each for each in programs if each.program == "prettier"), None)
        return (
            self._manager.tool(call.without("-c", "--check", "-l", "--list-different").adding("--write").text)
            if call
            else None
        )

    def from_scripts(self, kind: Kind) -> list[CheckSpec]:
        """The root's script of this kind, and the members' own where the root's does not reach them."""
        root = self._best_script(self._root, kind)
        specs = list(self._from_script(root)) if root else []
        if root and (root.reaches_members or kind is not Kind.TESTS):
            return specs
        scripts = [script for package in self._members_in_order() if (script := self._best_script(package, kind))]
        if kind is Kind.BUILD and scripts:
            steps = [
                f"(cd {shlex.quote(relative(each.package.directory, self._root.directory))} "
                f"&& {self._manager.script(each.name)})"
                for each in scripts
            ]
            return [CheckSpec(kind, "build", "\n".join(steps), self._root.path, self._root.directory)]
        return specs + [
            replace(spec, member=script.package.directory) for script in scripts for spec in self._from_script(script)
        ]

    def _best_script(self, package: Package, kind: Kind) -> Script | None:
        names = [name for name in package.scripts if not _NOT_A_CHECK.search(name)]
        scripts = [script for name in names if (script := read_script(self._tree, package, name)).kind is kind]
        # One such as `check:links`, which runs no known tool, is no default check.
        scripts = [each for each in scripts if each.kinds or kind_by_name(each.name)]

        def rank(script: Script) -> tuple[bool, bool, bool, bool, int]:
            return (
                any({"--watch", "--watchAll"}.intersection(call.arguments) for call in script.programs),
                script.name != "test",
                _rewrites(script.programs),
                kind_by_name(script.name) is not kind and script.name != "check",
                len(script.name),
            )

        return min(
            (each for each in scripts if kind is not Kind.LINT or "fix" not in each.name), key=rank, default=None
        )

    def _members_in_order(self) -> list[Package]:
        packages = [
            package_at(self._tree, member)
            for member in self._project.members
            if not re.search(r"(^|/)(examples?|fixtures|docs|playground)(/|$)", member)
        ]
        by_name = {string(each.json, "name") or each.directory: each for each in packages}
        graph = {name: [other for other in each.dependencies if other in by_name] for name, each in by_name.items()}
        try:
            return [by_name[name] for name in TopologicalSorter(graph).static_order()]
        except CycleError:
            return packages

    def from_settings(self, kind: Kind) -> Iterator[CheckSpec]:
        """For a kind with no script: a tool that the project installs, and has settings for."""
        root, directory = self._root, self._root.directory
        settings = {
            tool: next(iter(matching(self._tree, directory, *names)), None) for tool, names in _SETTINGS.items()
        }
        has = root.dependencies.keys()
        found: tuple[str, str | None] | None = None
        if kind is Kind.TYPES and "typescript" in has and (tsconfig := first(self._tree, directory, "tsconfig.json")):
            # --noEmit checks nothing in a project that only refers to others.
            refers = read_json(self._tree, tsconfig).get("references")
            # From TypeScript 4 on, it can leave a record for the next commit's check.
            incremental = re.match(r"[~^]?[4-9]\.", root.dependencies["typescript"])
            found = ("tsc -b" if refers else "tsc --noEmit" + " --incremental" * bool(incremental), tsconfig)
        elif kind is Kind.LINT and "eslint" in has and (settings["eslint"] or table(root.json, "eslintConfig")):
            found = "eslint .", settings["eslint"]
        elif kind in (Kind.LINT, Kind.FORMAT) and "@biomejs/biome" in has and settings["biome"]:
            found = f"biome {kind} .", settings["biome"]
        elif kind is Kind.LINT and has & {"standard", "xo"}:
            found = min(has & {"standard", "xo"}), None
        elif kind is Kind.FORMAT and "prettier" in has:
            found = "prettier --check .", settings["prettier"]
        elif kind is Kind.TESTS and (files := self.test_files()):
            runner = next((command for name, command in _RUNNERS.items() if name in has), None)
            imports = "".join(self._tree.text(path) for path in files[:10])
            runner = runner or (
                "bun test" if "bun:test" in imports else "node --test" if "node:test" in imports else None
            )
            found = (runner, files[0]) if runner else None
        if found:
            rewrite = self._manager.tool("prettier --write .") if found[0].startswith("prettier") else None
            yield CheckSpec(
                kind,
                found[0].split()[0],
                self._manager.tool(found[0]),
                found[1] or root.path,
                directory,
                rewrite=rewrite,
            )

    def test_files(self) -> list[str]:
        return [
            path
            for path in self._project.files
            if _TEST_FILE.search(relative(path, self._root.directory)) and "node_modules/" not in path
        ]

    def tests_use_build(self) -> bool:
        """False only where the tests plainly import the sources, and nothing that a build makes."""
        texts = [self._tree.text(path) for path in self.test_files()[:200]]
        imports = [
            name
            for text in texts
            for name in re.findall(r"""(?:from|require\(|import\(?)\s*['"]([^'"\n]+)['"]""", text)
        ]
        own = string(self._root.json, "name")
        built = any(name == own or re.search(r"^\.[./]*/(dist|build|lib|out)(/|$)|^\.\./?$", name) for name in imports)
        from_source = (
            any(re.match(r"\.[./]*/src(/|$)", name) for name in imports)
            and join(self._root.directory, "tsconfig.json") in self._tree
        )
        return built or not from_source or bool(self._project.members)
