"""What every `accept` command starts from: the criteria, the commit's proofs, and where the record is."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sealrun.features.accept.criteria import read_criteria
from sealrun.features.accept.fingerprints import Contents, fingerprint
from sealrun.features.accept.record import FrozenProof, load_record, records_folder
from sealrun.features.accept.steps import Proofs, plan_proofs
from sealrun.features.accept.upgrading import upgraded
from sealrun.model.acceptance import Fingerprint
from sealrun.model.errors import UsageError
from sealrun.model.keys import digest
from sealrun.source.repository import Repository, open_repository
from sealrun.verify.request import Request, check_request

_USUAL_FILES = (
    *(f"{stem}.{ending}" for stem in ("acceptance", ".sealrun/acceptance", "criteria") for ending in ("yml", "yaml")),
    *("ACCEPTANCE.md", "acceptance.md", "PLAN.md", "plan.md"),
)


@dataclass(frozen=True)
class AcceptOptions:
    """Paths start at the current folder. The defaults are the repository's usual file, and the state folder."""

    criteria: Path | None = None
    record: Path | None = None
    strict: bool = False
    # By default, one more than the attempts that have failed in a row.
    iteration: int | None = None
    max_iterations: int = 2


@dataclass(frozen=True)
class AcceptContext:
    # The criteria file, from the repository's root if it is inside.
    name: str
    record: Path
    proofs: Proofs
    fingerprints: Mapping[str, Fingerprint]
    contents: Mapping[str, Contents]
    # Brings a proof that an earlier version froze into the form of these fingerprints.
    comparable: Callable[[FrozenProof], FrozenProof]

    @property
    def commit(self) -> str:
        return self.proofs.planned.tree.commit.sha


@contextmanager
def open_context(request: Request, options: AcceptOptions) -> Iterator[AcceptContext]:
    check_request(request)
    if request.narrowed or request.shard or request.untrusted or request.pull_request:
        raise UsageError(
            "acceptance works only on a trusted commit, with all of its checks",
            "Leave out the options that narrow the run or make it untrusted.",
        )
    with open_repository(request.directory) as repository:
        root = repository.work_tree or repository.git_dir
        file = options.criteria.resolve() if options.criteria else _usual_file(repository, root, options)
        name = file.relative_to(root).as_posix() if file.is_relative_to(root) else str(file)
        try:
            criteria = read_criteria(name, file.read_bytes())
        except OSError as error:
            raise UsageError(
                f"cannot read {file}: {error.strerror}", "Pass --criteria a YAML or Markdown file."
            ) from None
        record = (
            options.record.resolve() if options.record else records_folder(repository.location) / f"{digest(name)}.json"
        )
        proofs = plan_proofs(repository, request, criteria, name)
        prints = {each.id: fingerprint(each, proofs.steps[each.id], proofs.planned.tree) for each in criteria}
        fingerprints = {key: each for key, (each, _) in prints.items()}

        def comparable(frozen: FrozenProof) -> FrozenProof:
            old = frozen.fingerprint
            current = fingerprints.get(old.criterion.id, old)
            same = (current.commands, current.files.keys()) == (old.commands, old.files.keys())
            return frozen if same else upgraded(frozen, repository, request, name)

        yield AcceptContext(
            name, record, proofs, fingerprints, {key: each for key, (_, each) in prints.items()}, comparable
        )


def _usual_file(repository: Repository, root: Path, options: AcceptOptions) -> Path:
    """The criteria file that was used last, if it still exists; or else one with a usual name."""
    records = sorted(records_folder(repository.location).glob("*.json"), key=lambda each: -each.stat().st_mtime_ns)
    for path in [options.record] if options.record else records[:1]:
        record = load_record(path)
        # Deleting the file must not drop criteria that are frozen.
        if record.criteria_file and (record.frozen or (root / record.criteria_file).is_file()):
            return root / record.criteria_file
    if name := next((name for name in _USUAL_FILES if (root / name).is_file()), None):
        return root / name
    raise UsageError(
        "no criteria file was found", "Pass --criteria FILE, or add acceptance.yml to the repository's root."
    )
