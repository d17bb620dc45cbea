"""What a run says about its downloads as a whole, and what a replay reads back of that."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sealrun.config.access import Access
from sealrun.engine.recording.images import added_to_base
from sealrun.engine.recording.store import folders_of, scope_folder
from sealrun.evidence import inputs, store
from sealrun.evidence.bundle import DOWNLOADS, bundle_root
from sealrun.evidence.seal import MANIFEST, sha256_of
from sealrun.execution.context import Context
from sealrun.execution.downloads.replayed import Replayed
from sealrun.execution.registries import known_defaults
from sealrun.model import amend
from sealrun.model.downloads import IMAGE, RECORD_VERSION, DownloadRecord
from sealrun.model.errors import SealrunError
from sealrun.model.run import Result, Run
from sealrun.model.text import listing

# What the bundles of shards carried is cached under this name, in place of a repository's.
MERGED = "merged"


def record_of(context: Context, checks: Sequence[Result]) -> DownloadRecord:
    access, mirrors, replayed = context.access, context.host.mirrors, context.replayed
    tunnelled = {contact.host for each in checks for contact in each.hosts if contact.outcome == "tunnelled"}
    return DownloadRecord(
        unrecorded=tuple(sorted(tunnelled)),
        as_of=access.as_of or None,
        offline=access.offline,
        mirrors=dict(mirrors),
        registries=replayed.record.registries if replayed else known_defaults() if mirrors else (),
    )


def record_notes(record: DownloadRecord, access: Access) -> Iterator[str]:
    if record.unrecorded:
        rules = ", nor kept to downloads" if access.untrusted else ""
        yield f"The record of downloads is partial: the traffic with {listing(record.unrecorded)} was not read{rules}."
    if record.as_of:
        yield f"Releases after {record.as_of} were hidden."
    if record.offline:
        yield "It ran offline, on what had been downloaded before."


def with_image_downloads(checks: Sequence[Result]) -> list[Result]:
    """Toolchains and Debian packages are listed once, under the first check that had them."""
    seen: set[str] = set()
    found = []
    for check in checks:
        images = () if check.part_of else check.image_ids
        built_in = [*(each for each in check.downloads if each.source == IMAGE)]
        built_in += (download for image in images for download in added_to_base(image))
        new = {each.sha256: each for each in built_in if each.sha256 not in seen}
        seen.update(new)
        own = (each for each in check.downloads if each.source != IMAGE)
        found.append(amend.with_downloads(check, (*new.values(), *own)) if built_in else check)
    return found


def replayed_from(run: Run) -> Replayed | None:
    """None for a run from before downloads were recorded."""
    if run.record is None:
        return None
    if run.record.version > RECORD_VERSION:
        raise SealrunError("its downloads were recorded by a newer sealrun", "Upgrade to replay it.")
    name = sha256_of(Path(run.run_dir, MANIFEST))
    return Replayed(name, run.record, run.checks, inputs.load_image_files(run), body_folders(run))


def pins_beside(replayed: Replayed | None, pinned: inputs.Resolved) -> inputs.Resolved:
    """With a whole record, an install chooses the same versions by itself. Lock files would change what it asks for."""
    return {} if replayed and not replayed.record.unrecorded else pinned


def body_folders(run: Run) -> list[Path]:
    """A stranger's record could name any hash, so it gets nothing from the cache that its replay could not fetch."""
    if root := bundle_root(Path(run.run_dir)):
        return [root / DOWNLOADS]
    return [*(folders_of(run.repository) if store.is_own(run) else ()), scope_folder(MERGED, run.run_id)]
