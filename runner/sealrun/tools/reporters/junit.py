"""Reads JUnit's XML format, which many runners write. Each reporter makes its own ids from the attributes."""

from collections.abc import Mapping
from dataclasses import dataclass
from xml.parsers.expat import ExpatError, ParserCreate

from sealrun.model.reported_tests import CaseOutcome

_DEEPEST = 100


@dataclass(slots=True)
class JunitCase:
    """A `testcase` element."""

    attributes: Mapping[str, str]
    # The attributes of the `testsuite` elements around it, the outermost first.
    suites: tuple[Mapping[str, str], ...]
    outcome: CaseOutcome = CaseOutcome.PASSED


class _Reader:
    def __init__(self) -> None:
        self.cases: list[JunitCase] = []
        self._open: list[str] = []
        self._suites: tuple[Mapping[str, str], ...] = ()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) >= _DEEPEST or not (self._open or tag in ("testsuite", "testsuites")):
            raise ValueError("not a JUnit report")
        in_case = self._open[-1:] == ["testcase"]
        self._open.append(tag)
        if tag == "testsuite":
            self._suites += (attributes,)
        elif tag == "testcase":
            self.cases.append(JunitCase(attributes, self._suites))
        # `flakyFailure` and `flakyError` are earlier tries of a test that passed in the end.
        elif in_case and tag in ("failure", "error"):
            self.cases[-1].outcome = CaseOutcome.FAILED
        elif in_case and tag == "skipped" and self.cases[-1].outcome is CaseOutcome.PASSED:
            self.cases[-1].outcome = CaseOutcome.SKIPPED

    def end(self, _tag: str) -> None:
        if self._open.pop() == "testsuite":
            self._suites = self._suites[:-1]


def _refuse_declaration(*_: object) -> None:
    raise ValueError("a JUnit report has no document type")  # its entities could expand without bound


def read_testcases(report: bytes) -> list[JunitCase]:
    """Raises `ValueError` for a document that is malformed or cut short."""
    reader, parser = _Reader(), ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.StartDoctypeDeclHandler = _refuse_declaration
    try:
        parser.Parse(report, True)
    except (ExpatError, LookupError) as error:
        raise ValueError(f"malformed report: {error}") from None
    return reader.cases
