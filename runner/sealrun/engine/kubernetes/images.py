"""The images that were pushed to the registry, and the digests by which pods name them."""

import json
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder, state_folder
from sealrun.engine.protocol import Image, Progress
from sealrun.engine.recipes import recipe_for
from sealrun.engine.recording.images import ImageFile, files_in, remember
from sealrun.model.errors import EngineError, UsageError
from sealrun.model.keys import digest
from sealrun.model.plan import ImageSpec

_FORMAT = 1


@dataclass(frozen=True)
class Pushed:
    image: Image
    # REGISTRY/NAME@sha256:…
    reference: str
    # The image's own settings, such as its entry point, as Docker names them.
    config: Mapping[str, Any] = field(default_factory=dict)
    # What its build downloaded, for a machine that has never seen the image itself.
    downloads: tuple[ImageFile, ...] = ()


# Makes an image present in the registry. The flag says that the user granted it.
Pusher = Callable[[ImageSpec, Progress, bool], Pushed]


def _pushed(stored: dict[str, Any]) -> Pushed:
    image = Image(**stored["image"])
    image = replace(image, entrypoint=tuple(image.entrypoint), command=tuple(image.command))
    downloads = tuple(ImageFile(*each) for each in stored.get("downloads", ()))
    return Pushed(image, stored["reference"], stored["config"], downloads)


class Record:
    """The pushed images. It is kept in a file, so that it can be copied to a machine with no Docker."""

    def __init__(self, file: Path | None) -> None:
        self.file = file.expanduser() if file else state_folder() / "pushed-images.json"

    def read(self) -> dict[str, Pushed]:
        try:
            stored = json.loads(self.file.read_bytes())
            if stored["format"] != _FORMAT:
                raise ValueError("another version of sealrun wrote it")
            found = list(map(_pushed, stored["images"]))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(
                f"{self.file} is not a record of pushed images ({error})", "Remove it, and run `sealrun images push`."
            ) from None
        return {each.image.name: each for each in found}

    def add(self, pushed: Pushed) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(cache_folder("locks") / digest(str(self.file))):
            images = [asdict(each) for each in (self.read() | {pushed.image.name: pushed}).values()]
            write_atomically(self.file, json.dumps({"format": _FORMAT, "images": images}, indent=2) + "\n")


class Images:
    def __init__(self, record: Record, registry: str | None, push: Pusher) -> None:
        self._record = record
        self._registry = registry
        self._push = push
        self._locks: dict[ImageSpec, threading.Lock] = {}
        self._by_id: dict[str, Pushed] = {}

    def provide(self, spec: ImageSpec, progress: Progress, *, granted: bool) -> Pushed:
        with self._locks.setdefault(spec, threading.Lock()):
            pushed = self._recorded(spec) or self._push(spec, progress, granted)
        self._by_id[pushed.image.id] = pushed
        if files_in(pushed.image.id) is None:
            remember(pushed.image.id, pushed.downloads)
        return pushed

    def of(self, image: Image) -> Pushed:
        if image.id not in self._by_id:
            raise EngineError(f"the image {image.name} was not pushed", "Run `sealrun images push`.")
        return self._by_id[image.id]

    def _recorded(self, spec: ImageSpec) -> Pushed | None:
        """Never an image that a repository names: whether it may have that one is decided each time."""
        pushed = None if spec.reference else self._record.read().get(recipe_for(spec).tag)
        return pushed if pushed and self._registry in (None, pushed.reference.rpartition("/")[0]) else None
