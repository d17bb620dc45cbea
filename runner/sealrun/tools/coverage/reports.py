"""Reads a coverage report in any known format. A new format is a module beside this one, and an entry here."""

from sealrun.tools.coverage.go_profile import GO_PROFILE
from sealrun.tools.coverage.hits import Hits, Locate
from sealrun.tools.coverage.jacoco import JACOCO
from sealrun.tools.coverage.lcov import LCOV

# The first that matches is used. LCOV has no header, so it stays last.
FORMATS = (GO_PROFILE, JACOCO, LCOV)


def read_report(text: str, locate: Locate) -> dict[str, Hits]:
    """By path in the tree. It is empty for a text in no known format."""
    report_format = next((each for each in FORMATS if each.matches(text)), None)
    files: dict[str, Hits] = {}
    for path, hits in report_format.read(text, locate) if report_format else ():
        files.setdefault(path, Hits()).add(hits)
    return files
