"""The part of a tool's record that says how to read its output."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sealrun.model.run import Counts, Finding
    from sealrun.tools.causes import Cause

FindingReader = Callable[[Sequence[str]], Iterator["Finding"]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Output:
    """A log does not say which tool printed a line, so every tool's patterns are tried on every log. Keep them narrow,
    and give them no inline flags, since they are joined into one.

    Some shapes need no pattern: `path:line: message`, `--> path:line:column` under a heading, rows under a file's
    name, unified diffs, and TAP.
    """

    # Findings.
    # Patterns for a line, from its start, with the groups `path` and `line`, and any of `message`, `rule`, `severity`.
    findings: tuple[str, ...] = ()
    # A pattern for a line that names a whole file as not formatted, in its one group.
    unformatted: str = ""
    # For findings that take several lines.
    readers: tuple[FindingReader, ...] = ()
    # Extensions of files that it names by their package's import path, so that only the path's end is in the project.
    import_path_extensions: tuple[str, ...] = ()

    # Test counts.
    # Patterns for a summary, with one of the groups `tally` ("3 passed, 1 failed") and `words_first` ("Failures: 1").
    # With a group `total`, all tests that the other group does not count have passed.
    summaries: tuple[str, ...] = ()
    # For other summaries: each one's offset in the log and its counts. It may ask for a source file's text.
    read_counts: Callable[[str, Callable[[str], str | None]], Iterable[tuple[int, "Counts"]]] | None = None
    # A pattern for a line of its summary that names one of several interpreters, in a group, on which it ran a suite.
    interpreter_line: str = ""
    # The exit statuses with which it says that it found no test.
    no_tests_exit_codes: tuple[int, ...] = ()

    # Failed tests.
    # A pattern for what it prints when tests have failed, even if the project's settings then make it exit 0. That
    # fails a check of sealrun's own. A CI step is judged by its exit status, as CI does.
    despite_exit_status: str = ""
    # Patterns for the lines that name a failed or a passed test, in a group; and for a line that only looks like one.
    failed_tests: tuple[str, ...] = ()
    passed_tests: str = ""
    not_a_test: str = ""
    # Patterns for the line that starts one failure's report, and for a line after which none goes on.
    report_start: str = ""
    report_end: str = ""
    # For reports of another shape. It gives none unless the log holds one for every failure.
    read_reports: Callable[[Sequence[str]], list[str]] | None = None
    # Where the tests failed.
    failure_readers: tuple[FindingReader, ...] = ()
    # Extensions of files for which `path:line: text` in a suite's log is a stack frame, and no compiler's error.
    frame_extensions: tuple[str, ...] = ()

    # Failures that are not the project's fault. Each is a pattern for the tool's message.
    wrong_toolchain: str = ""
    unreadable_settings: str = ""
    # A subcommand or module that is not installed, whose name is in a group.
    not_installed: str = ""
    # sealrun put it offline, and it wanted to download.
    offline: str = ""
    broken_download: str = ""
    # For what a pattern cannot tell: from a check's log and exit status, and from an install's log.
    check_cause: Callable[[str, int], "Cause | None"] | None = None
    install_cause: Callable[[str], "Cause | None"] | None = None
