"""`verify.thresholds`."""

from pydantic import PositiveInt

from runner.config.values import Percent, Section


class CoverageThresholds(Section):
    line: Percent | None = None
    branch: Percent | None = None
    function: Percent | None = None


class ComplexityThresholds(Section):
    cyclomatic: PositiveInt | None = None
    cognitive: PositiveInt | None = None


class Thresholds(Section):
    coverage: CoverageThresholds | None = None
    complexity: ComplexityThresholds | None = None
