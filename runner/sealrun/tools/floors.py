"""Coverage floors, as the coverage tools' settings and flags spell them."""

from sealrun.model import regex as re

_FLOOR = re.compile(
    r"fail[-_]under|coverageThreshold|\bthresholds?\b|check[-_]?coverage|minimum_coverage|maximum_coverage_drop"
    r"|COVEREDRATIO|MISSEDCOUNT|violationRules|koverVerify|diff[-_]cover|\bmin\w*[-_]?cov|--100\b|--test-coverage-",
    re.IGNORECASE,
)


def has_floor(text: str) -> bool:
    return bool(_FLOOR.search(text))


def floors_in(text: str) -> list[str]:
    """The lines that set a floor, and if there is one, those that leave files out of it."""
    if not has_floor(text):
        return []
    return [line.strip() for line in text.split("\n") if has_floor(line) or re.search(r"SimpleCov|add_filter", line)]
