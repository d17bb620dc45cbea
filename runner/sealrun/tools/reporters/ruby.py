"""Reads the reports of RSpec, Minitest and test-unit."""

from dataclasses import replace

from sealrun.model import regex as re
from sealrun.model.reported_tests import Case
from sealrun.tools.reporters.lines import read_lines

# A description may hold an object's `inspect`, as in `#<Proc:0x000055d0 spec/a_spec.rb:12>`.
_ADDRESS = re.compile(r":0x[0-9a-f]{6,16}(?:[ @][^\s:>]{1,300}:\d{1,9})?")


def read_report(report: bytes) -> list[Case]:
    return [replace(each, id=_ADDRESS.sub(":0x", each.id)) if ":0x" in each.id else each for each in read_lines(report)]
