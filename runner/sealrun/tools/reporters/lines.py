"""Reads the reports that hooks write: a line of JSON for each test, and a last line that says the runner finished.

{"id": "tests/test_a.py::test_b[1]", "outcome": "passed", "name": "test_b", "path": "tests/test_a.py"}
{"finished": true}
"""

import msgspec

from sealrun.model.reported_tests import Case, CaseOutcome


class _Line(msgspec.Struct):
    id: str = ""
    outcome: CaseOutcome | None = None
    name: str | None = None
    path: str | None = None
    finished: bool = False


def read_lines(report: bytes) -> list[Case]:
    """Lines with no outcome, and fields of other names, are ignored."""
    try:
        lines = msgspec.json.Decoder(_Line).decode_lines(report)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(f"malformed report: {error}") from None
    if not (lines and lines[-1].finished):
        raise ValueError("the runner did not finish")
    return [Case(each.id, each.outcome, each.name or "", each.path or "") for each in lines if each.outcome]
