"""The downloads and compilers' caches that a job's sandbox takes over from its last run, and leaves for the next."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import asdict, replace

from sealrun.engine.protocol import Image, Job, Layer
from sealrun.execution.cache.compiler_cache import WARM, copying, read_only_layer
from sealrun.execution.cache.downloads import Downloads
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.context import Context
from sealrun.execution.downloads.layer_records import LayerRecord
from sealrun.model.ci import CiJob
from sealrun.model.keys import digest
from sealrun.model.plan import HOME, Step

_ROOT = posixpath.dirname(HOME)


class JobCaches:
    """For a sandbox that starts from the snapshot. `stage` names the part of the job that runs in it, if not all."""

    def __init__(
        self, context: Context, job: CiJob, whole: Step, image: Image, steps: Sequence[Step], stage: str = ""
    ) -> None:
        self._context, self._job, self._whole, self._image = context, job, whole, image
        self._largest = context.access.limits.disk // 4
        self._family = self._family_of(stage)
        tree, remotes = context.snapshot_for(whole).tree, [each.commit for each in job.remotes]
        downloads = Downloads.of(context, self._family, tree, image, job.cell, remotes, largest=self._largest)
        self._downloads, self._alike = downloads, downloads.built_alike
        usable = (each.warm for each in steps if each.warm and (self._alike or not each.warm.same_settings))
        self._compilers = list(dict.fromkeys(usable)) if downloads.earlier and not downloads.cold else []
        self._lasting = tuple(dict.fromkeys(path for each in self._compilers for path in each.lasting))
        # What the cache that it takes over had downloaded.
        self.inherited = downloads.inherited

    def given_to(self, job: Job) -> Job:
        copy, earlier = self._copying(), self._downloads.earlier
        return replace(job, downloads=self._downloads.layer, warm=earlier if self._compilers else None, warm_up=copy)

    @property
    def cleaning_variables(self) -> str:
        return f"SEALRUN_WARM={'1' * bool(self._lasting)} SEALRUN_REBUILD={'1' * (not self._alike)}"

    @property
    def settling(self) -> str:
        """The scripts are written for a plain shell, in which a search that finds nothing stops nothing."""
        script = "\n".join(dict.fromkeys(each.then for each in self._compilers))
        return f"(cd {_ROOT} && sh -c {shlex.quote(script)})" if script else ""

    def is_worth_keeping(self, *, downloaded: bool) -> bool:
        return True

    def needs_cleaning(self, *, downloaded: bool) -> bool:
        return True

    def serve_the_whole_job(self) -> None:
        self._family = self._family_of("")

    def keep(self, layer: Layer, record: LayerRecord, *, cleaned: bool, key: str = "") -> None:
        context, description = self._context, f"{'set-up' if key else 'downloads and caches'} for {self._job.id}"
        self._downloads.note(layer)
        context.layer_records.keep(layer, record)
        context.cache.publish(layer, key, description, family=self._family, image=self._image.name)

    def _family_of(self, stage: str) -> str:
        context, job = self._context, self._job
        name = WARM + digest("job", job.group, self._image.name, *([job.cell, stage] if stage else []))
        # What had a secret may hold it, so such a job neither takes nor leaves a cache.
        return (
            "" if context.access.secrets else Downloads.family_of(context, name, context.snapshot_for(self._whole).tree)
        )

    def _copying(self, *more: str) -> str:
        """Those under `home/` come with the downloads, unless they are among the `more`."""
        paths = [path for each in self._compilers for path in each.paths if not path.startswith("home/")]
        without = "|".join(each.without for each in self._compilers if each.without)
        return copying(tuple(dict.fromkeys([*paths, *more])), without) if paths or more else ""


class LaterCaches(JobCaches):
    """For a sandbox that starts from a job's cached set-up, whose own files must stay as they are.

    Its downloads add to the set-up's, and so serve only on the same one.
    """

    def __init__(
        self, context: Context, job: CiJob, whole: Step, image: Image, steps: Sequence[Step], set_up: Layer
    ) -> None:
        super().__init__(context, job, whole, image, steps, f"from {steps[0].position}")
        self._compiles = any(each.warm for each in steps)
        self._base = digest(set_up.id, [each.warm and asdict(each.warm) for each in steps])
        earlier = self._downloads.earlier
        self._has_downloads = bool(earlier and self._alike and read_note("on", earlier.id).get("base") == self._base)
        self.inherited = self.inherited if self._has_downloads else LayerRecord()

    def given_to(self, job: Job) -> Job:
        earlier, copy = self._downloads.earlier, self._copying(*self._lasting, *["home/.cache"] * self._has_downloads)
        if not (earlier and copy):
            return job
        settled = read_only_layer(
            self._context, self._whole, self._lasting, job, earlier, self._family, self._largest, queued=False
        )
        warm = replace(earlier, reads=earlier.reads | self._downloads.archives)
        return replace(job, layers=(*settled, *job.layers), warm=warm, warm_up=copy)

    def is_worth_keeping(self, *, downloaded: bool) -> bool:
        return self._compiles or downloaded

    def needs_cleaning(self, *, downloaded: bool) -> bool:
        return downloaded or self._has_downloads

    def keep(self, layer: Layer, record: LayerRecord, *, cleaned: bool, key: str = "") -> None:
        if cleaned:
            write_note({"base": self._base}, "on", layer.id)
        super().keep(layer, record if cleaned else LayerRecord(), cleaned=cleaned)
