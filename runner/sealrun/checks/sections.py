"""The sections of a run's report. Every format is given them, since `reports` knows no check.

Each is imported only for a run that has that check, which saves a cached run about 10 ms.
"""

from sealrun.model.plan import Kind
from sealrun.model.run import Run
from sealrun.reports.run_sections import run_sections
from sealrun.reports.sections import Section


def report_sections(run: Run) -> list[Section]:
    """In the order in which they are shown. A check is imported only for a run that has it."""
    found: list[Section] = []
    measured = [each.measured for each in run.checks if each.measured]
    if any(each.scan or each.kind is Kind.SECURITY for each in run.checks):
        from sealrun.checks.security.section import security_sections

        found += security_sections(run)
    if any(each.coverage for each in measured):
        from sealrun.checks.coverage.section import coverage_sections

        found += coverage_sections(run)
    if any(each.complexity for each in measured):
        from sealrun.checks.complexity.section import complexity_sections

        found += complexity_sections(run)
    if any(each.launch for each in run.checks):
        from sealrun.checks.runtime.section import runtime_sections

        found += runtime_sections(run)
    if any(each.diagnostics for each in measured):
        from sealrun.checks.diagnostics.section import diagnostics_sections

        found += diagnostics_sections(run)
    return [*found, *run_sections(run)]
