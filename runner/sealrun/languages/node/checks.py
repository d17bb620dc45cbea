"""A Node project's default checks, from its scripts and its tools' settings."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from sealrun.languages.node.install import Manager
from sealrun.languages.node.scripts import Script, kind_by_name, read_script, tool_kind
from sealrun.languages.node.sources import SOURCES
from sealrun.languages.tool_checks import tool_checks
from sealrun.languages.topics.project import Build, CheckSpec, ProjectContext
from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_named, tools_of
from sealrun.tools.files import join, relative, string
from sealrun.tools.package_json import Package, package_at

_STATIC = (Kind.TYPES, Kind.LINT, Kind.FORMAT)
_NOT_A_CHECK = re.compile(
    r"watch|dev|perf|trace|bench|debug|staged|release|publish|version|commit|update|^pre|^post|e2e|clean|docs|start"
)
_TEST_FILE = re.compile(SOURCES.test_files)
_BUILT_IN_RUNNERS = {"bun": "bun test", "node": "node --test"}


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
        """The script as a check. If it chains other kinds of check, each of those becomes a check too."""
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
        """A part that follows the tests may use what they left, so it is split off only if it rewrites files."""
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
        """A formatter such as Prettier names files but no lines; letting it write shows them."""
        for call in programs:
            tool = tool_named(call.program)
            if tool and tool.fixes and any(each.rewrite for each in tool.defaults):
                fix = tool.fixes[0]
                return self._manager.tool(call.without(*fix.drop.split()).adding(*fix.add.split()).text)
        return None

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
        # One such as `check:links`, which runs no known tool, is not a default check.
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

    def from_settings(self, kind: Kind) -> list[CheckSpec]:
        """For a kind with no script: the tools that the project installs or has settings for."""
        specs = [each for each in self._tool_checks if each.kind is kind]
        if kind is Kind.TESTS:
            files = self.test_files()
            specs = [replace(each, origin=files[0]) for each in specs[:1] or self._built_in(files)] if files else []
        return [each if each.environment else self._through_manager(each) for each in specs]

    @cached_property
    def _tool_checks(self) -> list[CheckSpec]:
        # Only CI counts as automation here, since the kinds that hooks cover are never asked for.
        project = replace(self._project, has_automation=self._project.has_ci)
        checks = tool_checks(project, "node", self._root.path, self._root.dependencies.__contains__)
        catalog_order = [tool.name for tool in tools_of("node")]
        return sorted(checks, key=lambda each: catalog_order.index(each.tool))

    def _built_in(self, files: Sequence[str]) -> list[CheckSpec]:
        """The runner of Bun or Node itself, if the tests import it."""
        imports = "".join(self._tree.text(path) for path in files[:10])
        runners = [(tool, command) for tool, command in _BUILT_IN_RUNNERS.items() if f"{tool}:test" in imports]
        return [CheckSpec(Kind.TESTS, tool, command, "", self._root.directory) for tool, command in runners[:1]]

    def _through_manager(self, spec: CheckSpec) -> CheckSpec:
        tool = self._manager.tool
        return replace(spec, command=tool(spec.command), rewrite=spec.rewrite and tool(spec.rewrite))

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
