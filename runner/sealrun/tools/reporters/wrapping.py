"""What the reporters share that put a wrapper in front of a program, and keep its reports in a format of their own."""

from sealrun.model.reported_tests import REPORT_FOLDER, REPORTER_FOLDER, CaseOutcome
from sealrun.model.workspace import HOME, REPO
from sealrun.tools.calls import Call

WRAPPER_HOOKS = ("launchers.sh", "wrappers.sh")
# The whole report of a run that has begun. It may go on to find no test.
STARTED = b"started\n"
_WORST_LAST = (CaseOutcome.PASSED, CaseOutcome.SKIPPED, CaseOutcome.FAILED)


def wrap(program: str, *launchers: str) -> str:
    """A line of `Reporter.start`. Each launcher is `NAME=HOOK`. A script must not find a program that is not there."""
    made = f"sealrun_wrap {REPORTER_FOLDER} {REPORT_FOLDER} {' '.join(launchers)}"
    return f"! command -v {program} || {{ . {REPORTER_FOLDER}/launchers.sh && {made}; }}"


def finds_wrapper(call: Call) -> bool:
    return "/" not in call.argv[0] and "PATH" not in call.env


def worst(one: CaseOutcome | None, other: CaseOutcome) -> CaseOutcome:
    return max(one or other, other, key=_WORST_LAST.index)


def in_project(path: str) -> str | None:
    """The path as ids give it. None outside the workspace, where only a test's fixture would be."""
    for root, prefix in ((REPO, ""), (HOME, "~/")):
        if f"{path}/".startswith(f"{root}/"):
            return prefix + path[len(root) + 1 :]
    return None


def before_exit(lines: list[str]) -> tuple[list[str], bool]:
    """A report's lines without the last, which has the exit status; and whether that is 0."""
    word, _, status = "".join(lines[-1:]).partition(" ")
    if word != "exit" or not status.isdecimal():
        raise ValueError("the report is cut short")
    return lines[:-1], status == "0"


def lines_of(report: bytes) -> list[str]:
    return report.decode(errors="replace").removesuffix("\n").split("\n")
