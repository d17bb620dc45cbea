"""Labels a followed script with the kinds of check that it holds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product

from sealrun.ci.inspection.folders import folders_about
from sealrun.ci.inspection.follow import Followed, Started
from sealrun.ci.inspection.found import Label
from sealrun.ci.inspection.installs import downloads_installer
from sealrun.ci.inspection.names import step_kind, task_kind
from sealrun.ci.inspection.plumbing import is_guard, is_plumbing
from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_for, tool_named
from sealrun.tools.files import join
from sealrun.tools.kinds import checked_kinds, describes, identify, installer, label_of
from sealrun.tools.tasks import hooks


class _Basis(Enum):
    KNOWN = auto()
    # Shell plumbing that is there to fail the step, such as `git diff --exit-code`.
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


def _compiles(label: Label) -> bool:
    tool = tool_named(label.tool)
    return bool(tool and tool.compiles)


def _named(found: list[_Finding], kind: Kind | None, runner: Label | None) -> list[_Finding]:
    """What is unknown in a task takes the kind that its name gives, unless a known tool has that kind."""
    if kind is Kind.BUILD:
        # A compiler that a build runs is no type check.
        found = [replace(each, basis=_Basis.UNKNOWN) if _compiles(each.label) else each for each in found]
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
        if (tool := tool_for(runner)) and tool.tasks and tool.tasks.labels_by_task:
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
        elif (tool := installer(call)) or downloads_installer(call):
            language = tool.language if tool else ""
            yield _Finding(Label(Kind.DEPS, label_of(call), self._folders(call, language)[0], language))
        elif (kinds := checked_kinds(call)) and (tool := identify(call)[0]):
            for kind, folder in product(kinds, self._folders(call, tool.language)):
                yield _Finding(Label(kind, label_of(call), folder, tool.language))
        elif hooks.runs_hooks(call):
            yield _Finding(Label(Kind.LINT, "pre-commit", "."))
        elif not call.tolerated:
            yield self._unknown(call)

    def _unknown(self, call: Call) -> _Finding:
        """A call that is no known check. The name of its script or its goals may still tell its kind."""
        tool, operand = tool_for(call), next((word for word in call.arguments if word[:1] != "-"), "")
        if tool and tool.tasks and tool.tasks.runs_commands:
            basis = _Basis.UNKNOWN if tool.tasks.runs_commands(call) else _Basis.KNOWN
            return _Finding(self._label(Kind.CUSTOM, call), basis)
        names = [call.name] if "/" in call.argv[0] else []
        if tool and tool.guesses_goals:
            names = call.operands(tool.valued)
        elif (call.name in ("bash", "sh") or (tool and tool.interpreter)) and " " not in operand:
            names = [operand.rpartition("/")[2]]
        kinds = tuple(filter(None, map(task_kind, names)))
        if tool and tool.guesses_goals and tool.refine:
            kinds = tool.refine(call, kinds)
        if kinds:
            return _Finding(self._label(Kind.TESTS if Kind.TESTS in kinds else kinds[0], call))
        return _Finding(self._label(Kind.CUSTOM, call), _Basis.UNKNOWN)

    def _label(self, kind: Kind, call: Call) -> Label:
        tool = tool_for(call)
        language = tool.language if tool and tool.runs_code else ""
        folder = join(call.directory, *call.values(*tool.tasks.folder_flags)) if tool and tool.tasks else call.directory
        name = call.name if re.fullmatch(r"\w[\w.+-]{0,60}", call.name) else "sh"
        return Label(kind, name, self._folders(replace(call, directory=folder), language)[0], language)

    def _folders(self, call: Call, language: str) -> list[str]:
        return folders_about(self.tree, call, language, self.directory)
