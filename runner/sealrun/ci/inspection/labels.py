"""Labels a followed script with the kinds of check that it holds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from sealrun.ci.inspection.follow import Followed, Started, program_of
from sealrun.ci.inspection.found import Label
from sealrun.ci.inspection.installs import downloads_installer, installer
from sealrun.ci.inspection.names import step_kind, task_kind
from sealrun.ci.inspection.plumbing import describes, is_guard, is_plumbing
from sealrun.ci.inspection.tools import check_of, folders_about, tool_of
from sealrun.languages.node.running import CHAINERS, MANAGERS, MONOREPO_TOOLS
from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import join
from sealrun.tools.tasks import hooks, nox, tox

_STACKS = {
    **dict.fromkeys(("tox", "nox", "hatch", "poe", "pdm", "python", "python3", "coverage"), "python"),
    **dict.fromkeys((*MANAGERS, *CHAINERS, *MONOREPO_TOOLS, "node"), "node"),
    **dict.fromkeys(("rake", "ruby"), "ruby"),
    "cargo": "rust",
    "go": "go",
}
_INTERPRETERS = ("python", "python3", "node", "tsx", "ruby", "bash", "sh")
# Programs whose first operand says what they do, as in `mvn test`.
_BUILD_TOOLS = ("mvn", "mvnw", "gradle", "gradlew", "dotnet", "mix", "deno", "swift", "meson", "bazel", "zig", "invoke")


class _Basis(Enum):
    KNOWN = auto()
    GUARD = auto()
    # A program that is not known. The name of a task around it may tell what it is.
    UNKNOWN = auto()


@dataclass(frozen=True)
class _Finding:
    label: Label
    basis: _Basis = _Basis.KNOWN


def labels_of(tree: Tree, followed: Followed, directory: str, name: str) -> tuple[Label, ...]:
    found = list(_Labeller(tree, directory).parts(followed, None))
    found = _named(found, step_kind(name), None)
    return tuple(dict.fromkeys(each.label for each in found))


def _named(found: list[_Finding], kind: Kind | None, runner: Label | None) -> list[_Finding]:
    """What is unknown in a task takes the kind that its name gives, unless a known tool has that kind."""
    if kind is Kind.BUILD:
        # A compiler that a build runs is no type check.
        found = [replace(each, basis=_Basis.UNKNOWN) if each.label.tool == "tsc" else each for each in found]
    checks = [each.label.kind for each in found if each.basis is _Basis.KNOWN and each.label.kind is not Kind.DEPS]
    if kind is None or kind in checks:
        return found
    unexplained = (_Basis.UNKNOWN,) if checks else (_Basis.UNKNOWN, _Basis.GUARD)
    return [_Finding(replace(runner or each.label, kind=kind)) if each.basis in unexplained else each for each in found]


@dataclass(frozen=True)
class _Labeller:
    tree: Tree
    directory: str

    def parts(self, task: Followed, runner: Call | None) -> Iterator[_Finding]:
        for part in task.parts:
            yield from self._call(part) if isinstance(part, Started) else self._task(part, runner)
        if task.unread and runner and not runner.tolerated:
            yield _Finding(self._label(Kind.CUSTOM, runner), _Basis.UNKNOWN)

    def _task(self, task: Followed, runner: Call | None) -> list[_Finding]:
        found = list(self.parts(task, runner))
        if runner is None:
            return found
        label = self._label(Kind.CUSTOM, runner)
        if hooks.is_hook_runner(runner):
            lint = _Finding(Label(Kind.LINT, "pre-commit", "."))
            checks = [each for each in found if each.label.kind not in (Kind.CUSTOM, Kind.DEPS)]
            return [] if runner.tolerated else checks or [lint]
        if label.stack == "node":
            folders = (each.call.directory for each in task.walk())
            label = replace(label, tool=task.name.replace(":", "-"), directory=next(folders, label.directory))
        return _named(found, task_kind(task.name), label)

    def _call(self, started: Started) -> Iterator[_Finding]:
        call = started.call
        if started.tasks:
            for task in started.tasks:
                yield from self._task(task, call)
        elif describes(call):
            return
        elif is_plumbing(call):
            yield from [_Finding(self._label(Kind.CUSTOM, call), _Basis.GUARD)] if is_guard(call) else []
        elif installs := installer(call) or (downloads_installer(call) and (call.program, "")):
            yield _Finding(Label(Kind.DEPS, installs[0], self._folders(call, installs[1])[0], installs[1]))
        elif check := check_of(self.tree, call):
            for folder in self._folders(call, check[1]):
                yield _Finding(Label(check[0], tool_of(call), folder, check[1]))
        elif hooks.runs_hooks(call):
            yield _Finding(Label(Kind.LINT, "pre-commit", "."))
        elif not call.tolerated:
            yield self._unknown(call)

    def _unknown(self, call: Call) -> _Finding:
        program, operand = program_of(call), next((word for word in call.arguments if word[:1] != "-"), "")
        if program in ("tox", "nox"):
            runs = (tox if program == "tox" else nox).runs_commands(call)
            return _Finding(self._label(Kind.CUSTOM, call), _Basis.UNKNOWN if runs else _Basis.KNOWN)
        names = [program] if "/" in call.argv[0] else []
        if program in _BUILD_TOOLS:
            names = [] if "-DskipTests" in call.text else [word for word in call.arguments if word[:1] != "-"]
        elif program in _INTERPRETERS and " " not in operand:
            names = [operand.rpartition("/")[2]]
        kinds = [kind for name in names if (kind := task_kind(name))]
        if kinds:
            return _Finding(self._label(Kind.TESTS if Kind.TESTS in kinds else kinds[0], call))
        return _Finding(self._label(Kind.CUSTOM, call), _Basis.UNKNOWN)

    def _label(self, kind: Kind, call: Call) -> Label:
        program = program_of(call)
        stack = _STACKS.get(program, "")
        folder = join(call.directory, *call.values("-C", "--directory")) if program == "make" else call.directory
        tool = program if re.fullmatch(r"\w[\w.+-]{0,60}", program) else "sh"
        return Label(kind, tool, self._folders(replace(call, directory=folder), stack)[0], stack)

    def _folders(self, call: Call, stack: str) -> list[str]:
        return folders_about(self.tree, call, stack, self.directory)
