"""The output of `go test` and golangci-lint."""

from collections.abc import Iterator, Sequence

from sealrun.model import regex as re
from sealrun.model.run import Counts, Finding
from sealrun.tools.causes import Cause
from sealrun.tools.counts import ReadSource, add_up, find_lines
from sealrun.tools.findings import finding

_GO_EVENT = re.compile(r" *+(?:=== \w++ ++|--- (\w++): )(\S++)")


def read_counts(log: str, _read_source: ReadSource) -> Iterator[tuple[int, Counts]]:
    packages = [match[0] for match in find_lines(r"^(?:ok  |FAIL|\?   |)\t\S+(?:\t.*| \[.*)$", log)]
    outcomes = re.findall(r"^ *--- (PASS|FAIL|SKIP): ", log, re.MULTILINE)
    events = re.findall(r'^\{"Time":"[^"]*","Action":"(pass|fail|skip)","Package":"[^"]*","Test":', log, re.MULTILINE)
    if events or (outcomes and re.search(r"^=== RUN ", log, re.MULTILINE)):
        yield 0, add_up([("1", outcome.lower()) for outcome in events or outcomes])
    elif packages and all(re.search(r"\[no test|^\t\S+\t+coverage: 0\.0%", line) for line in packages):
        yield 0, Counts()


def read_reports(lines: Sequence[str]) -> list[str]:
    """A test's lines come before its outcome with -v, and otherwise after. A test also fails for its subtests."""
    reports: list[str] = []
    said: dict[str, list[str]] = {}
    failed: set[str] = set()
    test = ""
    for line in lines:
        if event := _GO_EVENT.match(line):
            test = event[2]
            failed.update([test] if event[1] == "FAIL" else [])
        elif line.startswith(("ok  \t", "FAIL\t")):
            if line.startswith("FAIL") and not failed:
                return []
            parents = {name.rpartition("/")[0] for name in failed}
            reports += ("\n".join(said.get(name, ())) for name in failed - parents)
            said, failed, test = {}, set(), ""
        else:
            said.setdefault(test, []).append(line)
    return reports


def failures(lines: Sequence[str]) -> Iterator[Finding]:
    """Go prints bare file names, and passing tests' logs too; the package's last line gives the folder."""
    said: list[tuple[str, re.Match[str], int]] = []
    failed: set[str] = set()
    test = ""
    for index, line in enumerate(lines):
        if event := re.match(r" *(?:=== \w+ +|--- (\w+): )(\S+)", line):
            test = event[2]
            failed.update([test] if event[1] == "FAIL" else [])
        elif place := re.match(r" +(\S+\.go):(\d{1,9}): ?(.*)", line):
            said.append((test, place, index))
        elif package := re.match(r"(?:ok  |FAIL)\t(\S+)", line):
            for name, each, at in said:
                if name in failed:
                    yield finding(each[1] if "/" in each[1] else f"{package[1]}/{each[1]}", each[2], each[3], at, name)
            said, failed = [], set()


def linter_timeout(log: str, _exit_code: int) -> Cause | None:
    """Its limit, a minute by default, also covers compiling the dependencies, which CI has cached."""
    if "Timeout exceeded: try increasing it" not in log[-2000:] or re.search(r"\.go:\d", log):
        return None
    hint = "Run it again when the machine is less busy, or raise `run.timeout` in its settings."
    return Cause("golangci-lint ran out of its own time before it found anything", hint, ours=True)
