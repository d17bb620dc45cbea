"""Packs a run into a bundle, with its source and what it downloaded."""

from contextlib import ExitStack, suppress
from pathlib import Path

from sealrun.engine.recording.store import DownloadStore, scope_folder
from sealrun.evidence import inputs, store
from sealrun.evidence.bundle import DOWNLOADS, PACK, REMOTES, bundle_root, carried_files, write_bundle
from sealrun.model.downloads import IMAGE, PAGE, Download
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.run import Run
from sealrun.model.text import counted, one_line
from sealrun.source.git import GitError
from sealrun.source.packs import import_pack, portable_pack
from sealrun.source.remote import Remotes
from sealrun.source.remote.carried import files_to_carry
from sealrun.source.repository import open_repository
from sealrun.source.scope import Scope
from sealrun.verify.download_record import body_folders
from sealrun.verify.evidence import require_intact
from sealrun.verify.recorded import NO_CLONE, carried_remotes, clone_or_empty, replay_scope


def export(run: Run, target: Path, directory: Path, *, with_downloads: bool = False) -> Path:
    require_intact(run)
    folder = Path(run.run_dir)
    target = (target / f"{run.run_id}.sealrun" if target.is_dir() else target).resolve()
    if target.is_relative_to(folder):
        raise UsageError("a file added to the run's folder would break its seal", "Write the bundle elsewhere.")
    if with_downloads and not run.record:
        raise UsageError("this run is from before sealrun recorded downloads", "Leave --with-downloads out.")
    root = bundle_root(folder)
    pack = (root / PACK).read_bytes() if root else _source_pack(run, directory)
    bodies, missing = _bodies(run, directory, pages_only=not with_downloads)
    if with_downloads and missing:
        raise SealrunError(
            f"the cache no longer has {counted(len(missing), 'download')} of this run, such as "
            f"{one_line(missing[0].url, 200)}",
            "`sealrun replay` fetches them again, and then this works. If that is not enough, raise `cache_budget`.",
        )
    with ExitStack() as stack:
        files = (carried_files(root) if root else {}) | bodies
        write_bundle(folder, pack, files | (_remotes(stack, run, directory) if with_downloads else {}), target)
    return target


def missing_pages(run: Run, directory: Path) -> list[Download]:
    """Those that a bundle cannot carry, since the cache has lost them."""
    return _bodies(run, directory, pages_only=True)[1]


def _bodies(run: Run, directory: Path, *, pages_only: bool) -> tuple[dict[str, Path], list[Download]]:
    """By their paths in the bundle; and those that are not to be found."""
    fetched = (each for check in run.checks for each in check.downloads if each.source != IMAGE)
    wanted = {each.sha256: each for each in fetched if each.kind == PAGE or not pages_only}
    if not wanted:
        return {}, []
    location = NO_CLONE
    with suppress(UsageError), open_repository(directory) as repository:
        location = repository.location
    # A replay stores only what it did not find in a scope that it reads.
    own, *others = (scope_folder(location, name) for name in Scope(location, replay_scope(run)).readable)
    cache = DownloadStore(own, [*others, *body_folders(run)])
    files = {name: cache.find(each) for name, each in wanted.items()}
    found = {f"{DOWNLOADS}/{name}": file for name, file in files.items() if file}
    return found, [wanted[name] for name, file in files.items() if not file]


def _remotes(stack: ExitStack, run: Run, directory: Path) -> dict[str, Path]:
    """Its actions, reusable workflows and hooks."""
    plan = inputs.load_plan(run)
    # A stranger's run names its own grants, which count for nothing.
    granted = run.grants.get("private_hosts", ()) if store.is_own(run) else ()
    remotes = Remotes(clone_or_empty(stack, directory, run), granted, carried=carried_remotes(run, plan))
    trees = (remotes.fetch(each.address, each.commit)[1] for each in plan.all_remotes)
    return {f"{REMOTES}/{name}": file for tree in trees for name, file in files_to_carry(tree).items()}


def _source_pack(run: Run, directory: Path) -> bytes:
    kept = Path(run.run_dir, inputs.PACK)
    for place in (*([Path(run.repository)] if store.is_own(run) else []), directory):
        with suppress(UsageError, GitError), open_repository(place) as repository:
            if kept.exists():
                import_pack(repository, kept)
            return portable_pack(repository, run.commits, run.base)
    raise SealrunError(
        "the run's source is not in this clone",
        f"Run this in a clone that has commit {run.base or run.parent or run.commit}.",
    )
