"""One check's failure: where it points, and how to tell it from another."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from sealrun.evidence.logs import read_log
from sealrun.evidence.store import log_path
from sealrun.features.fix.fixers.base import programs_of
from sealrun.features.shared.guardrails.change import Target
from sealrun.languages.import_graph import imported_in_command, named_in, undefined_names
from sealrun.languages.sources import is_test_file, language_of
from sealrun.model import regex as re
from sealrun.model.keys import digest
from sealrun.model.plan import REPO, Kind, Step
from sealrun.model.run import Result, Run
from sealrun.planning.narrowing import pick_named
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import within

_STATIC = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.FORMAT)
_PLACE = re.compile(r"""([\w@.+/-]{1,300})(?=:\d|\(\d+,|", line \d)|(?:FAIL|collecting) +([\w@.+/-]{1,300})""")
# What differs between two runs of one failure: times, addresses, seeds, temporary names, places and progress.
_NOISE = re.compile(
    r"(?<!\d)\d++(?:\.\d++)? ?(?:[mnµu]?s|secs?|seconds?)\b|duration_ms:? [\d.]+|0x[0-9a-f]+"
    r"|(?<!\d)\d++:\d\d:\d\d\S*|/tmp/\S+"
    r"|(?<=[\w)]):\d+(?::\d+)?|line \d+|\(\d+(?:,\d+)?\)|seed:? \d+|(?<![\d.])[\d.]++ \w++/s|[-=_.]{3,}"
    r"|^\s*+>? *+\d++ *\|.*|^\[sealrun: .*"
)


@dataclass(frozen=True)
class Failure:
    step: Step
    result: Result
    tree: Tree
    log: str

    @cached_property
    def errors(self) -> Counter[object]:
        """The failed tests or the findings, without line numbers, which edits change."""
        if self.result.failed_tests:
            return Counter(self.result.failed_tests)
        return Counter((each.path, each.rule, each.message) for each in self.result.findings)

    @cached_property
    def signature(self) -> str:
        if self.result.findings and self.step.kind in _STATIC:
            return digest(sorted(map(repr, self.errors.elements())))
        sources = {line.strip() for path in self.target.files[:50] for line in self.tree.text(path).split("\n")}
        lines = {_NOISE.sub("", line).strip() for line in self.log.split("\n") if line.strip("> ") not in sources}
        return digest(sorted(lines - {""}), self.result.exit_code)

    def is_part_of(self, earlier: "Failure") -> bool:
        """Whether some of the earlier errors are gone, and none is new."""
        if not self.errors or not self.errors < earlier.errors:
            return False
        was, now = earlier.result.tests, self.result.tests
        return not was or bool(now and now.passed > was.passed and now.skipped <= was.skipped)

    @cached_property
    def target(self) -> Target:
        findings = self.result.findings
        picks = [pick_named(name, self.tree, self.step.directory) for name in self.result.failed_tests]
        tests = [pick for pick in picks if pick.file in self.tree]
        frames = self._named(" ".join(filter(None, (each for found in _PLACE.findall(self.log) for each in found))))
        files = [*(each.path for each in findings), *(pick.file for pick in tests), *frames]
        if self.step.kind in (Kind.LINT, Kind.FORMAT) or not files:
            files += self._named(self.log)
        if self.step.kind not in _STATIC and not any(map(is_test_file, files)):
            files += self._started()
        blamed: dict[str, frozenset[int]] = {}
        for each in findings if self.step.kind in _STATIC else ():
            blamed[each.path] = blamed.get(each.path, frozenset()) | {each.line or 0}
        return Target(
            tuple(dict.fromkeys(files or self._started())),
            blamed,
            undefined_names(self.log),
            frozenset(pick.file for pick in tests if re.search(r"(^|::|\.)test\w*(\[.*)?$", pick.name)),
        )

    def _named(self, text: str) -> list[str]:
        return named_in(self.tree, text.replace(f"{REPO}/", ""), self.step.directory, ".")

    def _started(self) -> list[str]:
        """The files that the command names; for a suite that names none, its tests."""
        calls = programs_of(self.tree, self.step)
        named = [path for call in calls for path in named_in(self.tree, _with_modules(call), call.directory)]
        if any(map(language_of, named)) or self.step.kind is not Kind.TESTS:
            return named
        return named + [path for path in self.tree.entries if is_test_file(path) and within(path, self.step.directory)]


def _with_modules(call: Call) -> str:
    """Code on a command line names its files as modules."""
    return " ".join([call.text, *imported_in_command(call.text)])


def log_of(run: Run, result: Result) -> str:
    path = log_path(run, result.evidence.log) if result.evidence else None
    return read_log(path) if path else ""


def shortened(log: str, result: Result, most: int = 200) -> str:
    """Whole lines, unaltered: all of them, or those from the first finding on and the last ones."""
    lines = log.rstrip().split("\n")
    if len(lines) > most:
        tail = len(lines) - most // 3
        start = min(max(0, result.findings[0].log_line - most // 4) if result.findings else tail, len(lines) - most)
        end = start + most - most // 3
        before, between = ([f"[{count} lines left out]"] if count else [] for count in (start, tail - end))
        lines = [*before, *lines[start:end], *between, *lines[tail:]]
    return "\n".join(line if len(line) < 2000 else f"{line[:2000]}[cut]" for line in lines)
