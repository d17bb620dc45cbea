"""Reads the reports of pytest, and of unittest and the runners that are built on it."""

from dataclasses import replace

from sealrun.model import regex as re
from sealrun.model.reported_tests import Case
from sealrun.tools.reporters.lines import read_lines

# A parameter that is named by its `repr` may have another address in each run.
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,16}")


def read_report(report: bytes) -> list[Case]:
    return [
        replace(each, id=_ADDRESS.sub(" at 0x", each.id)) if " at 0x" in each.id else each
        for each in read_lines(report)
    ]
