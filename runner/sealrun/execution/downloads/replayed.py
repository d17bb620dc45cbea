"""An earlier run's downloads, as a replay answers from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from sealrun.config.host import is_loopback
from sealrun.engine.recipes import recipe_for
from sealrun.engine.recording.images import ImageFile, files_in
from sealrun.engine.recording.recorder import Responses, by_request, server_of
from sealrun.model.downloads import IMAGE, Download, DownloadRecord
from sealrun.model.plan import ImageSpec, Step
from sealrun.model.run import Result


@dataclass(frozen=True)
class Replayed:
    # It tells this record from any other, in cache keys.
    id: str
    record: DownloadRecord
    checks: Sequence[Result]
    # By image id: what its build downloaded.
    images: Mapping[str, Sequence[ImageFile]]
    # Where the bodies may be, beside the replay's own cache.
    folders: Sequence[Path]

    def records_for(self, step: Step) -> list[Responses]:
        """Its own, its job's and the whole run's. A job that started warm got some of its files in another step."""
        own = self._by_id.get(step.id)
        job = (each for each in self.checks if own and own.job and (each.job, each.cell) == (own.job, own.cell))
        return [by_request(_fetched([own] if own else [])), by_request(_fetched(list(job))), self._all]

    def has_downloads(self, step: Step) -> bool:
        return step.id in self._by_id and bool(_fetched([self._by_id[step.id]]))

    @cached_property
    def servers(self) -> frozenset[str]:
        return frozenset(server_of(url) for _, url, _ in self._all)

    @cached_property
    def has_loopback(self) -> bool:
        return any(is_loopback(each.rpartition(":")[0].strip("[]") or each) for each in self.servers)

    def pinned(self, spec: ImageSpec, image_id: str | None) -> ImageSpec:
        """The spec with the Debian packages on record, unless this engine's image of it has just those."""
        purpose = recipe_for(spec).purpose
        wanted = [pins for files in self.images.values() if (pins := _debian_packages(files, purpose))]
        if not wanted or (image_id and _debian_packages(files_in(image_id) or (), purpose) in wanted):
            return spec
        return replace(spec, pinned_packages=wanted[0])

    @cached_property
    def _by_id(self) -> dict[str, Result]:
        return {each.id: each for each in self.checks}

    @cached_property
    def _all(self) -> Responses:
        return by_request(_fetched(self.checks))


def _fetched(checks: Sequence[Result]) -> list[Download]:
    return [download for each in checks for download in each.downloads if download.source != IMAGE]


def _debian_packages(files: Sequence[ImageFile], purpose: str) -> tuple[tuple[str, str], ...]:
    own = (each for each in files if each.purpose == purpose and "/pool/" in each.url)
    return tuple(sorted({(f"pool/{unquote(each.url.rpartition('/pool/')[2])}", each.sha256) for each in own}))
