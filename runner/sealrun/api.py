"""sealrun's Python API, which the command line itself uses. Import it as `sealrun`.

Expected errors are `SealrunError`s. A failed check is not an error: read the run's `verdict`.

Functions import their feature when they are called, so that `sealrun show` and `sealrun report` start quickly.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from sealrun.config.access import Flags
from sealrun.execution.context import Observer, Silent
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Finding, Result, Run, Status, Verdict
from sealrun.reports.difference import Difference, difference
from sealrun.verify import evidence
from sealrun.verify.planning import planning
from sealrun.verify.request import Request

if TYPE_CHECKING:
    from sealrun.features.accept.context import AcceptOptions
    from sealrun.features.accept.freezing import Freeze
    from sealrun.features.bisect.search import BisectOptions
    from sealrun.features.review.options import ReviewOptions
    from sealrun.features.shared.proposers.choice import ProposerChoice
    from sealrun.model.acceptance import Acceptance, Revision
    from sealrun.model.bisection import Bisection
    from sealrun.model.contract import ContractReport
    from sealrun.model.repair import Fix, FixAttempt
    from sealrun.model.review import Review, ReviewPlan

__all__ = [
    "AcceptOptions",
    "Acceptance",
    "BisectOptions",
    "Bisection",
    "ContractReport",
    "Difference",
    "Finding",
    "Fix",
    "FixAttempt",
    "Flags",
    "Freeze",
    "Kind",
    "Observer",
    "Plan",
    "ProposerChoice",
    "Request",
    "Result",
    "Review",
    "ReviewOptions",
    "ReviewPlan",
    "Revision",
    "Run",
    "SealrunError",
    "Status",
    "Step",
    "UsageError",
    "Verdict",
    "Verification",
    "accept",
    "accept_freeze",
    "accept_revise",
    "accept_status",
    "bisect",
    "contract",
    "difference",
    "export",
    "fix",
    "load",
    "merge",
    "plan",
    "push_images",
    "replay",
    "report",
    "review",
    "review_plan",
    "run",
    "sign",
    "verify_evidence",
]

RunName = str | Path | None
# Imported when first named, so that a plain run does not wait for them.
_LATE = {
    "AcceptOptions": "features.accept.context",
    "Acceptance": "model.acceptance",
    "BisectOptions": "features.bisect.search",
    "Bisection": "model.bisection",
    "Freeze": "features.accept.freezing",
    "Revision": "model.acceptance",
    "ContractReport": "model.contract",
    "Fix": "model.repair",
    "FixAttempt": "model.repair",
    "ProposerChoice": "features.shared.proposers.choice",
    "Review": "model.review",
    "ReviewOptions": "features.review.options",
    "ReviewPlan": "model.review",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(name)
        return getattr(import_module(f"sealrun.{_LATE[name]}"), name)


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
    from sealrun.verify.main import verify

    return verify(_request(request), observer or Silent())


def fix(
    request: Request | str | Path = ".",
    observer: Observer | None = None,
    *,
    proposer: ProposerChoice | None = None,
    max_rounds: int = 10,
    apply: bool = False,
    on_round: Callable[[FixAttempt], None] = lambda _: None,
) -> Fix:
    """Repair what fails, as a patch. Only `apply` writes to the working tree."""
    from sealrun.features.fix import fixing
    from sealrun.features.shared.proposers.choice import ProposerChoice

    options = fixing.FixOptions(proposer or ProposerChoice(), max_rounds, apply)
    return fixing.fix(_request(request), options, observer or Silent(), on_round)


def review_plan(request: Request | str | Path, options: ReviewOptions) -> ReviewPlan:
    """The requirements, files and checks that a review would take. It needs no engine, and writes nothing."""
    from sealrun.features.review import reviewing

    return reviewing.review_plan(_request(request), options)


def review(
    request: Request | str | Path,
    options: ReviewOptions,
    observer: Observer | None = None,
    *,
    on_round: Callable[[FixAttempt], None] = lambda _: None,
    ask: Callable[[str], bool] | None = None,
) -> Review:
    """Confirm a change against its intent, and repair it. `ask` may decline the plan, and each repair."""
    from sealrun.features.review import reviewing

    return reviewing.review(_request(request), options, observer or Silent(), on_round, ask or (lambda _: True))


def bisect(
    request: Request | str | Path = ".", options: BisectOptions | None = None, observer: Observer | None = None
) -> Bisection:
    """Find the commit that broke a check. The request's revision is the bad commit."""
    from sealrun.features.bisect import search

    return search.bisect(_request(request), options or search.BisectOptions(), observer or Silent())


def _accept_options(options: AcceptOptions | None) -> AcceptOptions:
    from sealrun.features.accept import context

    return options or context.AcceptOptions()


def accept(
    request: Request | str | Path = ".", options: AcceptOptions | None = None, observer: Observer | None = None
) -> Acceptance:
    """Run the checks and each acceptance criterion's proof, and give each criterion a status."""
    from sealrun.features.accept import attempts

    return attempts.accept(_request(request), _accept_options(options), observer or Silent())


def accept_status(request: Request | str | Path = ".", options: AcceptOptions | None = None) -> Acceptance:
    """Give each criterion's status from the recorded evidence. It needs no engine."""
    from sealrun.features.accept import attempts

    return attempts.status(_request(request), _accept_options(options))


def accept_freeze(
    request: Request | str | Path = ".", options: AcceptOptions | None = None, *, by: str | None = None
) -> Freeze:
    """Record each proof's command and the hashes of its files."""
    from sealrun.features.accept import freezing

    return freezing.freeze(_request(request), _accept_options(options), by)


def accept_revise(
    request: Request | str | Path = ".",
    options: AcceptOptions | None = None,
    *,
    reason: str,
    ids: Sequence[str] = (),
    justification: str | None = None,
    by: str | None = None,
) -> list[Revision]:
    """Freeze changed criteria anew, and void their evidence. A weakening needs the justification."""
    from sealrun.features.accept import freezing

    return freezing.revise(_request(request), _accept_options(options), reason, ids, justification, by)


def push_images(*languages: str, registry: str | None = None, observer: Observer | None = None) -> dict[str, str]:
    """Send sealrun's images to a registry, for a cluster. Gives each image's name, and its reference by digest."""
    from sealrun.config.load import load_user_config
    from sealrun.verify.maintenance.images import push_all, specs

    told = observer or Silent()
    pushed = push_all(load_user_config().kubernetes, registry, specs(languages), lambda text: told.progress("", text))
    return {each.image.name: each.reference for each in pushed}


def load(name: RunName = None, directory: Path = Path()) -> Run:
    """A past run, by its id, folder or bundle; by default the latest of the repository at `directory`."""
    return evidence.open_run(_name(name), directory)


def replay(original: Run, request: Request | str | Path = ".", observer: Observer | None = None) -> Run:
    """Run it again, as untrusted. The request gives the local clone, the grants and `out`."""
    from sealrun.verify.replay import replay as run_again

    return run_again(original, _request(request), observer or Silent())


def report(recorded: Run, form: str = "markdown", evidence_url: str | None = None) -> str:
    """The run in one of `sealrun report`'s formats. A pass whose log is lost or altered shows as an error."""
    from sealrun.checks.sections import report_sections
    from sealrun.reports.formats import load_format
    from sealrun.reports.links import Links
    from sealrun.reports.log_integrity import with_verified_logs

    render = load_format(form).render
    checked = with_verified_logs(recorded)
    return render(checked, report_sections(checked), Links(evidence_url))


def verify_evidence(
    name: RunName = None, *, commit: str | None = None, key: Path | None = None, directory: Path = Path()
) -> Verification:
    found, problems = evidence.check_evidence(_name(name), directory, commit, key)
    return Verification(found, tuple(problems))


def export(recorded: Run, target: Path = Path(), directory: Path = Path(), *, with_downloads: bool = False) -> Path:
    """Pack it into one file, at `target` or in that folder. `with_downloads` adds all that an offline replay needs."""
    from sealrun.verify.export import export as pack

    return pack(recorded, target, directory, with_downloads=with_downloads)


def sign(name: RunName = None, key: Path | None = None, directory: Path = Path()) -> Path:
    """Attest to it, by default with a key in the user's configuration folder that is made on first use."""
    return evidence.sign(_name(name), directory, key)


def merge(
    names: Sequence[str | Path],
    *,
    commit: str | None = None,
    key: Path | None = None,
    out: Path | None = None,
    directory: Path = Path(),
) -> Run:
    """Join the runs of a plan's shards. Each name is a run, a bundle, or a folder that holds some."""
    from sealrun.verify.shards.merge import merge as join_shards

    return join_shards([str(name) for name in names], directory, out, commit, key)


def contract(
    request: Request,
    description: str | None = None,
    *,
    strict: bool = False,
    run_tests: bool = True,
    proposer: ProposerChoice | None = None,
    observer: Observer | None = None,
) -> ContractReport:
    """Hold the description and the commit messages against the change since the request's `base`."""
    from sealrun.features.contract.check import ContractOptions, check_contract
    from sealrun.features.shared.proposers.choice import ProposerChoice

    terms = ContractOptions(description, strict, run_tests, proposer or ProposerChoice())
    return check_contract(_request(request), terms, observer or Silent())
