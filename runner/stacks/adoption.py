"""Rules that every stack shares for choosing among the calls of a project's automation."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from runner.model.plan import Kind
from runner.stacks.automation.calls import Call
from runner.stacks.automation.make import target_names
from runner.stacks.base import Draft, Survey, from_call, lines
from runner.stacks.files import join, relative
from runner.stacks.versions import series_matches

_PLAIN_PROGRAMS = re.compile(
    r"\[+|:|awk|basename|bash|cat|chmod|cmp|cp|coverage|diff|dirname|echo|exit|false|find|git|grep|just|ln|ls|make|mkdir"
    r"|cut|head|msgfmt|tail|uniq|mv|printf|pwd|rm|sed|set|sh|sort|tee|test|touch|tr|trap|true|wc|which"
    r"|bun|cargo|go|gofmt|node|npm|pnpm|python3?|rake|ruby|yarn"
)
_DOWNLOADS = re.compile(
    r"(npm|pnpm|yarn|bun|go|cargo) (i|ci|install|add|get|dlx|update|mod|audit)\b|go run \S+@"
    r"|yarn( -.*)?$|git (clone|fetch|submodule)"
)
_UNINSTALLED_LAUNCHERS = {"uvx", "pipx", "--with", "tool", "sudo", "xvfb-run"}
_GENERATES = re.compile(r"(?<![a-z])(gen|generate|codegen|protos?|compile|compilemessages|build_ext|msgfmt)(?![a-z])")
_VARIATION = re.compile(r"cov|e2e|integration|min|msrv|wasm|no.?std|cross|docs?\b|example|stress")
_GENERATORS = ("python", "python3", "node", "ruby", "rake", "npm", "pnpm", "yarn", "bun", "pybabel", "msgfmt")
_SAME_TESTS = re.compile(r"[A-Z_]+=|--?(cov|junit|report|release|race|verbose|color)")
_MAX_SUITES = 24
_TARGET_KINDS = {Kind.TESTS: r"(run|unit)?[-_]?tests?", Kind.LINT: "lint", Kind.TYPES: "type-?check|types"}


def on_version(calls: Iterable[Call], stack: str, version: str) -> list[Call]:
    """The calls of the matrix cells for this version, or else for a moving or unnamed one, or else all."""
    calls = list(calls)
    exact = [call for call in calls if series_matches(call.job.versions.get(stack, ""), version)]
    steady = [call for call in calls if not is_prerelease(call.job.versions.get(stack, ""))]
    moving = [call for call in steady if not re.match(r"\d+(\.\d|$)", call.job.versions.get(stack, ""))]
    names = {call.job.name for call in exact}
    return exact + [call for call in moving if call.job.name not in names] or steady or calls


def each_tool_on_version(calls: Iterable[Call], stack: str, version: str) -> list[Call]:
    """A tool that CI runs only on another version still counts."""
    by_tool: dict[str, list[Call]] = {}
    for call in calls:
        by_tool.setdefault(call.program, []).append(call)
    return [call for own in by_tool.values() for call in on_version(own, stack, version)]


def is_prerelease(version: str) -> bool:
    return bool(re.search(r"nightly|beta|miri|dev|head|pypy|graal|jruby|truffle|tip|rc|\dt$", version))


def main_test_calls(
    calls: Iterable[Call], stack: str, version: str, widens: Callable[[Call], object] = lambda _: False
) -> list[Call]:
    """The test commands of the one job that is the project's main suite. Other jobs repeat it in variations.

    Its matrix may split the suite by shard, package or feature, so each cell on the same version counts.
    So does a command of another plain job, if it `widens` the suite.
    """
    candidates = on_version(calls, stack, version)

    def rank(call: Call) -> tuple[bool, ...]:
        name = call.job.name.lower()
        plain = re.fullmatch(r"(unit[-_]?)?tests?|build|ci", name.partition(" ")[0])
        return bool(_VARIATION.search(name)), not re.search(r"test|py|build|\bci\b", name), not plain

    if not candidates:
        return []
    main = min(candidates, key=rank)
    chosen = unique(call for call in candidates if call.job is main.job)
    for call in candidates:
        beside = widens(call) and call.env == main.env and not rank(call)[0]
        is_new = len(chosen) < _MAX_SUITES and _selection(call) not in map(_selection, chosen)
        if (_same_job(call, main) or beside) and is_new and not call.opaque:
            chosen.append(call)
    return chosen


def _selection(call: Call) -> tuple[str, ...]:
    """A test command without the words that leave the set of tests as it is."""
    return call.directory, *(word for word in call.words if not _SAME_TESTS.match(word))


def _same_job(one: Call, other: Call) -> bool:
    return (one.job.name, one.job.versions, one.origin) == (other.job.name, other.job.versions, other.origin)


def unique(calls: Iterable[Call]) -> list[Call]:
    found: dict[tuple[str, str, str], Call] = {}
    for call in calls:
        found.setdefault((call.text, call.directory, call.files), call)
    return list(found.values())


def other_suites(calls: Iterable[Call], chosen: Sequence[Call]) -> list[str]:
    ran = {call.text for call in chosen}
    others = dict.fromkeys(f"`{call.text[:80]}`" for call in calls if call.text not in ran and not call.opaque)
    return [f"These other test commands of the project's are not run: {', '.join(list(others)[:6])}."] if others else []


def given_files(command: str, call: Call, directory: str) -> str:
    """A hook's command, with the project's files as pre-commit would give them."""
    if not call.files:
        return command
    prefix = "" if directory == "." else f"{directory}/".replace("'", "?")
    return f"{call.files.replace('{directory}', prefix)} | xargs -0r {command}"


def apply_automation(survey: Survey, drafts: Sequence[Draft], is_check: Callable[[Call], object]) -> list[Draft]:
    """Run a make target itself where that works offline, and generate code first where CI does."""
    result: list[Draft] = []
    for draft in drafts:
        target = draft.call and draft.call.via
        together = [each for each in drafts if each.call and each.call.via == target and each.kind is not Kind.BUILD]
        if target and together and _stands_alone(survey, target, is_check) and not draft.environment:
            only_kind = all(each.kind is draft.kind and not each.environment for each in together)
            if only_kind or (draft.kind is Kind.TESTS and not any(each.environment for each in together)):
                draft = replace(draft, command=target.text, directory=target.directory, call=target)
        if draft.kind in (Kind.TESTS, Kind.TYPES) and draft.call:
            draft = replace(draft, command=lines(*_generators(survey, draft, is_check), draft.command))
        if not any((each.command, each.directory) == (draft.command, draft.directory) for each in result):
            result.append(draft)
    return result


def named_targets(survey: Survey, calls: Iterable[Call], is_check: Callable[[Call], object]) -> list[Draft]:
    """Targets and scripts that are named as checks, and run no tool that is known."""
    drafts: dict[Kind, Draft] = {}
    for call in calls:
        if not call.is_target or call.via or call.tolerated or call.opaque or call.directory != survey.directory:
            continue
        script = (
            next((word for word in call.argv if "/" in word or "." in word), "").rpartition("/")[2].removesuffix(".sh")
        )
        names = target_names(call) if call.program in ("make", "just") else [script]
        inside = [each for each in survey.job_calls(call.job) if each.via == call]
        for kind, pattern in _TARGET_KINDS.items():
            if (
                any(re.fullmatch(pattern, name) for name in names) and inside and not any(map(is_check, inside))
            ) and _stands_alone(survey, call, is_check):
                drafts.setdefault(kind, from_call(kind, call.program, call.text, call))
    return list(drafts.values())


def _stands_alone(survey: Survey, target: Call, is_check: Callable[[Call], object]) -> bool:
    """Whether it needs nothing but this project's environment."""

    def plain(call: Call) -> bool:
        if "/" in call.argv[0]:
            return join(call.directory, call.argv[0]) in survey.tree
        downloads = _DOWNLOADS.match(call.text) or call.launcher[:2] == ("go", "run")
        if downloads or _UNINSTALLED_LAUNCHERS.intersection(call.launcher):
            return False
        return call.directory == survey.directory if is_check(call) else bool(_PLAIN_PROGRAMS.fullmatch(call.program))

    return not target.opaque and all(plain(call) for call in survey.job_calls(target.job) if call.via == target)


def _generators(survey: Survey, draft: Draft, is_check: Callable[[Call], object]) -> list[str]:
    assert draft.call
    commands = []
    for call in survey.before(draft.call):
        if (call.words, call.directory) == (draft.call.words, draft.call.directory):
            break
        local = call.program in _GENERATORS
        runnable = _stands_alone(survey, call, is_check) if call.is_target else local or call.starts("go", "generate")
        if (
            runnable
            and not (call.via or call.opaque or call.tolerated or is_check(call))
            and _GENERATES.search(call.text)
        ):
            folder = relative(call.directory, draft.directory)
            commands.append(call.text if folder == "." else f"(cd {shlex.quote(folder)} && {call.text})")
    return commands
