"""sealrun's Python API, which the command line itself uses. Import it as `sealrun`.

Expected errors are `SealrunError`s. A failed check is no error: read the run's `verdict`.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from runner.config.access import Flags
from runner.model.errors import SealrunError, UsageError
from runner.model.plan import Kind, Plan, Step
from runner.model.run import Finding, Result, Run, Status, Verdict
from runner.pipeline.context import Observer, Silent
from runner.reports.difference import Difference, difference
from runner.workflows import evidence
from runner.workflows.planning import Request, planning

__all__ = [
    "Difference",
    "Finding",
    "Flags",
    "Kind",
    "Observer",
    "Plan",
    "Request",
    "Result",
    "Run",
    "SealrunError",
    "Status",
    "Step",
    "UsageError",
    "Verdict",
    "Verification",
    "difference",
    "export",
    "load",
    "plan",
    "replay",
    "report",
    "run",
    "sign",
    "verify_evidence",
]

RunName = str | Path | None


@dataclass(frozen=True)
class Verification:
    """`run` is None where the evidence is too damaged to be believed."""

    run: Run | None
    problems: tuple[str, ...]

    @property
    def intact(self) -> bool:
        return not self.problems


def _request(request: Request | str | Path) -> Request:
    """A copy, since a request notes when its run began."""
    return replace(request) if isinstance(request, Request) else Request(Path(request))


def _name(name: RunName) -> str | None:
    return None if name is None else str(name)


def plan(request: Request | str | Path = ".") -> Plan:
    """What would run. It needs no engine."""
    with planning(_request(request)) as planned:
        return planned.plan


def run(request: Request | str | Path = ".", observer: Observer | None = None) -> Run:
    """Verify what the request names; given a folder, its HEAD."""
    from runner.workflows.verify import verify

    return verify(_request(request), observer or Silent())


def load(name: RunName = None, directory: Path = Path()) -> Run:
    """A past run, by its id, folder or bundle; by default the latest of the repository at `directory`."""
    return evidence.open_run(_name(name), directory)


def replay(original: Run, request: Request | str | Path = ".", observer: Observer | None = None) -> Run:
    """Run it again, as untrusted. The request gives the clone at hand, the grants and `out`."""
    from runner.workflows.replay import replay as run_again

    return run_again(original, _request(request), observer or Silent())


def report(recorded: Run, form: str = "markdown", evidence_url: str | None = None) -> str:
    """The run in one of `sealrun report`'s formats. A pass whose log is lost or altered shows as an error."""
    from runner.reports.audit import audited
    from runner.reports.claims import Links
    from runner.reports.formats import FORMATS

    if form not in FORMATS:
        raise UsageError(f"`{form}` is not a format", f"Choose from: {', '.join(FORMATS)}.")
    return FORMATS[form](audited(recorded), Links(evidence_url))


def verify_evidence(
    name: RunName = None, *, commit: str | None = None, key: Path | None = None, directory: Path = Path()
) -> Verification:
    found, problems = evidence.check_evidence(_name(name), directory, commit, key)
    return Verification(found, tuple(problems))


def export(recorded: Run, target: Path = Path(), directory: Path = Path()) -> Path:
    """Pack it into one file, at `target` or in that folder."""
    return evidence.export(recorded, target, directory)


def sign(name: RunName = None, key: Path | None = None, directory: Path = Path()) -> Path:
    """Attest to it, by default with a key in the user's configuration folder that is made on first use."""
    return evidence.sign(_name(name), directory, key)
