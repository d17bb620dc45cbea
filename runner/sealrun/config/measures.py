"""`verify.thresholds`."""

from pydantic import PositiveInt

from sealrun.config.values import Paths, Percent, Section


class CoverageThresholds(Section):
    line: Percent | None = None
    branch: Percent | None = None
    function: Percent | None = None
    changed: Percent | None = None
    """For the lines added or altered since `--base`."""
    exclude: Paths = ()
    """Files that do not count, as patterns from the repository's root."""
    reports: Paths = ()
    """LCOV files or Go profiles that the tests write, from the project's folder, to read in place of measuring."""

    def targets(self) -> dict[str, float]:
        return {name: value for name, value in self if isinstance(value, int | float)}


class ComplexityThresholds(Section):
    cyclomatic: PositiveInt | None = None
    cognitive: PositiveInt | None = None
    exclude: Paths = ()
    """Files that do not count, as patterns from the repository's root."""

    def targets(self) -> dict[str, float]:
        return {name: value for name, value in self if isinstance(value, int)}


class Thresholds(Section):
    coverage: CoverageThresholds | None = None
    complexity: ComplexityThresholds | None = None
