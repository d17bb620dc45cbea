"""What a job or step is for, as told from its text. Only a condition that sealrun cannot settle makes that matter."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

from sealrun.ci.actions.table import entry_for
from sealrun.ci.expressions import ExpressionError, Partial, Scope, render, to_text
from sealrun.model import regex as re
from sealrun.model.ci import Disposition
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.catalog import all_tools, union

_CHECKS = (Kind.TESTS, Kind.LINT, Kind.TYPES, Kind.FORMAT)
_CHECK_WORDS = re.compile(r"(?<![a-z])(test|lint|check(?!out)|verif|validat|e2e|integration|dry.?run)", re.I)
_DEPLOY_WORDS = re.compile(r"deploy|(?<!--)release|publish|gh-pages", re.I)
_REPORT_WORDS = re.compile(r"upload|notif|coveralls|codecov|slack|discord|comment|badge|github-script", re.I)
_CREDENTIALS = re.compile(r"\bsecrets[.\[]|\bgithub\.token", re.I)
_FAILING_EXIT = re.compile(r"exit [1-9][0-9]{0,2}")


class Purpose(Enum):
    SETS_UP = auto()
    # It is only there to fail, as `exit 1` and `git diff --exit-code` are.
    GUARDS = auto()
    # It runs a program or an action that may be a check.
    RUNS = auto()
    CHECKS = auto()
    # It tells a service of the results, or else needs credentials.
    REPORTS = auto()
    DEPLOYS = auto()


def purpose_of(step: Mapping[str, Any], tree: Tree) -> Purpose:
    uses, script, name = (to_text(step.get(key)) for key in ("uses", "run", "name"))
    if publishes(step):
        return Purpose.DEPLOYS
    if entry := entry_for(uses):
        if entry.deploys or entry.reports or entry.ruling is Disposition.NOT_GATING:
            return Purpose.DEPLOYS if entry.deploys else Purpose.REPORTS
        provided = entry.ruling is Disposition.PROVIDED
        return Purpose.CHECKS if entry.checks else Purpose.SETS_UP if provided else Purpose.RUNS
    if known := None if uses else _of_script(step, script, tree):
        return known
    words = f"{name} {uses} {script}"
    if _CHECK_WORDS.search(f"{name} {uses}") and not _REPORT_WORDS.search(words):
        return Purpose.CHECKS
    if _DEPLOY_WORDS.search(words):
        return Purpose.DEPLOYS
    needs_service = _REPORT_WORDS.search(words) or names_credentials(step)
    if _CHECK_WORDS.search(script):
        return Purpose.RUNS if needs_service else Purpose.CHECKS
    return Purpose.REPORTS if needs_service else Purpose.RUNS


def publishes(step: Mapping[str, Any]) -> bool:
    """By a known command, or by an action's input `push`."""
    if step.get("uses"):
        return bool(re.search(r"'push': (?!False|'false')", str(step.get("with"))))
    commands = union(tool.publishes for tool in all_tools())
    return bool(re.search(rf"\b(?:{commands})\b(?![^\n]{{0,200}}--dry-run)", to_text(step.get("run"))))


def names_credentials(step: Mapping[str, Any]) -> bool:
    return bool(_CREDENTIALS.search(str(step)))


def runs_check(step: Mapping[str, Any], tree: Tree) -> bool:
    """Whether its script runs a known check, whatever else it does."""
    return "run" in step and _of_script(step, to_text(step["run"]), tree) is Purpose.CHECKS


def always_fails(step: Mapping[str, Any]) -> bool:
    """Such a step says nothing of the code, unless its condition does."""
    from sealrun.ci.inspection.statements import statements

    *before, last = [each.words for each in statements(to_text(step.get("run")))] or [()]
    return (last == ("false",) or _is_failing_exit(last)) and all(words[:1] == ("echo",) for words in before)


def _is_failing_exit(words: Sequence[str]) -> bool:
    return bool(_FAILING_EXIT.fullmatch(" ".join(words)))


def is_named_check(section: Mapping[str, Any], key: str = "") -> bool:
    return bool(_CHECK_WORDS.search(f"{key} {to_text(section.get('name'))}"))


def _of_script(step: Mapping[str, Any], script: str, tree: Tree) -> Purpose | None:
    # Few workflows have such conditions, and the inspector takes many imports.
    from sealrun.ci.inspection import inspect
    from sealrun.ci.inspection.plumbing import is_plumbing
    from sealrun.tools.shell.syntax import parse

    if any(last.kind == "command" and _is_failing_exit(last.words) for last in parse(script).children[-1:]):
        return Purpose.GUARDS
    try:
        script = render(script, Scope(Partial()), UNKNOWN) or ""
    except ExpressionError:
        return Purpose.RUNS
    folder, shell = (to_text(step.get(key)) for key in ("working-directory", "shell"))
    found = inspect(tree, script, "." if "${{" in folder else folder or ".", {}, shell=shell)
    kinds = {label.kind for label in found.labels} - {Kind.DEPS}
    if not kinds.isdisjoint(_CHECKS):
        return Purpose.CHECKS
    if kinds <= {Kind.BUILD}:
        return Purpose.RUNS if kinds else Purpose.SETS_UP
    return Purpose.GUARDS if found.calls and all(map(is_plumbing, found.calls)) else None


def is_named_deployment(key: str, job: Mapping[str, Any]) -> bool:
    words = f"{key} {to_text(job.get('name'))} {to_text(job.get('uses')).partition('@')[0]}"
    return bool(job.get("environment") or _DEPLOY_WORDS.search(words)) and not _CHECK_WORDS.search(words)


def is_deployment(key: str, job: Mapping[str, Any], purposes: Sequence[Purpose]) -> bool:
    """Or a job that only reports. `purposes` are those of its steps that may run."""
    if Purpose.DEPLOYS in purposes or is_named_deployment(key, job):
        return True
    return Purpose.REPORTS in purposes and Purpose.CHECKS not in purposes and not _CHECK_WORDS.search(key)
