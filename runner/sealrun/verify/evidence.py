"""Finding a run, and checking and signing its evidence."""

from contextlib import suppress
from pathlib import Path

from sealrun.config.folders import user_config_file
from sealrun.evidence import store
from sealrun.evidence.bundle import DamagedBundleError, bundle_problems, bundle_root
from sealrun.evidence.seal import ATTESTATION, broken_parts
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.run import Run
from sealrun.model.text import listing
from sealrun.source.repository import open_repository


def find_folder(name: str | None, directory: Path) -> Path | None:
    """`name` is an id, a folder or a bundle. With none, the latest run of the repository at `directory`."""
    location = None
    with suppress(UsageError), open_repository(directory) as repository:
        location = repository.location
    return store.find_run(None if name == "latest" else name, location)


def require_folder(name: str | None, directory: Path) -> Path:
    if folder := find_folder(name, directory):
        return folder
    raise (
        UsageError(f"no run `{name}`", "Pass a run's id, its folder or a bundle.")
        if name
        else UsageError("no run yet", "Make one with `sealrun run`.")
    )


def open_run(name: str | None, directory: Path) -> Run:
    return store.load_run(require_folder(name, directory))


def _seal_problems(folder: Path) -> list[str]:
    root = bundle_root(folder)
    return [*broken_parts(folder), *(bundle_problems(root) if root else ())]


def require_intact(run: Run) -> None:
    if problems := _seal_problems(Path(run.run_dir)):
        raise SealrunError(
            f"the run's seal is broken: {listing(problems)}", "Use an unaltered copy, or run the checks again."
        )


def check_evidence(
    name: str | None, directory: Path, commit: str | None, key: Path | None
) -> tuple[Run | None, list[str]]:
    """The run, if it can be read, and everything that is wrong with its evidence."""
    try:
        folder = require_folder(name, directory)
    except DamagedBundleError as error:
        return None, [error.cause]
    if problems := _seal_problems(folder):
        return None, problems
    run = store.load_run(folder)
    if key or (folder / ATTESTATION).exists():
        # Imported on use, here and in `sign`, so that `show` and `report` do not load cryptography.
        from sealrun.evidence.attestation import attestation_problems

        problems += attestation_problems(run, key)
    if commit and commit != run.commit:
        wanted = commit
        if len(commit) != len(run.commit) or not commit.isalnum():
            with open_repository(directory) as repository:
                wanted = repository.commit(commit).sha
        if wanted != run.commit:
            problems.append(f"the run is of commit {run.commit}, not of {wanted}")
    return run, problems


def default_key() -> Path:
    return user_config_file().with_name("signing-key.pem")


def sign(name: str | None, directory: Path, key: Path | None) -> Path:
    """The file that now holds the attestation: the bundle itself, if one was named."""
    from sealrun.evidence import attestation
    from sealrun.verify.export import export

    run = open_run(name, directory)
    require_intact(run)
    if key is None and not default_key().exists():
        attestation.make_key(default_key())
    key = key or default_key()
    _refuse_exposed_key(key.resolve())
    written = attestation.sign(run, key)
    return (
        export(run, Path(name), directory) if name and Path(name).is_file() and bundle_root(written.parent) else written
    )


def _refuse_exposed_key(key: Path) -> None:
    """A file that git does not ignore goes into snapshots, and so into containers."""
    try:
        with open_repository(key.parent) as repository:
            exposed = repository.work_tree is not None and repository.git.ask("check-ignore", "--", str(key)) is None
    except UsageError:
        return
    if exposed and key.exists() and key != default_key().resolve():
        raise UsageError(f"the key {key} is in a working tree, where a check could read it", "Move it out.")
