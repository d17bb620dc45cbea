"""Builds sealrun's images from their recipes, and pulls those that a repository names."""

import io
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import docker
from filelock import FileLock, Timeout

from sealrun.config.folders import cache_folder
from sealrun.config.host import HostSettings
from sealrun.config.load import load_user_config
from sealrun.engine.bootstrap import SUITE, bootstrap
from sealrun.engine.docker.build_times import DEBIAN, announced
from sealrun.engine.docker.connection import engine_faults, error_in
from sealrun.engine.docker.own_images import VERSIONS_LABEL, RecipeBuild, built_alike
from sealrun.engine.docker.pulls import Pulls
from sealrun.engine.docker.sandbox import container_config
from sealrun.engine.docker.session import Session
from sealrun.engine.protocol import Image, Progress
from sealrun.engine.recipes import Recipe, recipe_for
from sealrun.engine.recording.images import LIST_IN_IMAGE, files_in, read_list, remember
from sealrun.model import regex as re
from sealrun.model.errors import EngineError, TransientError, UnavailableError
from sealrun.model.limits import Limits
from sealrun.model.plan import ImageSpec

# How the names of images built from a repository's Dockerfile begin.
BUILT = "sealrun/built:"
_PULLED_ROOT = f"docker.io/library/debian:{SUITE}-slim"
_BOOTSTRAPPED_ROOT = f"sealrun/debian:{SUITE}"
_MOST_DAYS_OFFLINE = 366


def is_own(image: Image) -> bool:
    """Made from sealrun's own recipes, and not pulled or built from a repository's Dockerfile."""
    return image.name.startswith("sealrun/") and not image.name.startswith(BUILT)


class Images:
    def __init__(self, session: Session, host: HostSettings) -> None:
        self._session = session
        self._api = session.api
        self._host = host
        self.pulls = Pulls(session, self.local, offline=host.offline)
        # By tag. No source is asked twice in a run for what it could not give.
        self._unavailable: dict[str, UnavailableError] = {}

    def local(self, name: str) -> Image | None:
        try:
            found = self._api.inspect_image(name)
        except docker.errors.NotFound:
            return None
        config = found.get("Config") or {}
        path = next((each[5:] for each in config.get("Env") or [] if each.startswith("PATH=")), "")
        versions = dict(re.findall(r"([\w-]+)=(\S+)", (config.get("Labels") or {}).get(VERSIONS_LABEL, "")))
        entrypoint, command = (tuple(config.get(each) or ()) for each in ("Entrypoint", "Cmd"))
        return Image(name, found["Id"], versions, path, found.get("Size", 0), entrypoint, command)

    def all(self) -> list[Image]:
        tags = [tag.removeprefix("localhost/") for each in self._api.images() for tag in each.get("RepoTags") or []]
        own = sorted(tag for tag in (each.removeprefix("docker.io/") for each in tags) if tag.startswith("sealrun/"))
        return [image for tag in own if (image := self.local(tag))]

    def remove(self, image: Image) -> bool:
        try:
            self._api.remove_image(image.name)
        except docker.errors.APIError:
            return False
        return True

    def lineage(self, names: set[str]) -> list[str]:
        """Those of sealrun's images that are named, or that a named one is built on."""
        layers = {each.name: self._api.inspect_image(each.name)["RootFS"]["Layers"] for each in self.all()}
        wanted = [layers[name] for name in {*names, recipe_for(ImageSpec()).tag} if name in layers]
        return [name for name, own in layers.items() if any(each[: len(own)] == own for each in wanted)]

    def save(self, names: Sequence[str]) -> Iterator[bytes]:
        """One archive, in which the layers that they share are stored once."""
        with engine_faults("save images"):
            response = self._api.get(f"{self._api.base_url}/images/get", params={"names": list(names)}, stream=True)
            response.raise_for_status()
            yield from response.iter_content(1 << 20)

    def load(self, chunks: Iterable[bytes]) -> None:
        with engine_faults("load images"):
            for event in self._api.load_image(chunks):
                if error := error_in(event):
                    raise EngineError(f"the engine could not load the images: {error}")

    def provide(self, recipe: Recipe, progress: Progress) -> Image:
        image = self._already_built(recipe) if self._host.offline else self.build(recipe, progress)
        if files_in(image.id) is None:
            remember(image.id, read_list(self.read_file(image.id, LIST_IN_IMAGE).decode()))
        return image

    def _already_built(self, recipe: Recipe) -> Image:
        """It may be there under another tag. A floating version is that of the last day on which it was built."""
        days = (date.today() - timedelta(each) for each in range(-1, _MOST_DAYS_OFFLINE) if recipe.day)
        tags = (recipe.tag, *(replace(recipe, day=each.isoformat()).tag for each in days))
        if image := next(filter(None, map(self.local, tags)), None):
            return image
        source, parent = (self._already_built(each) if each else None for each in (recipe.source, recipe.parent))
        if parent and (same := built_alike(self._session, recipe, parent, source)):
            return replace(self.required(same), name=recipe.tag)
        problem, remedy = f"the image {recipe.tag} is not on this engine", "Run once without --offline, to build it."
        raise UnavailableError(problem, remedy, toolchain=recipe.toolchain)

    def build(self, recipe: Recipe, progress: Progress) -> Image:
        tag = recipe.tag
        if image := self.local(tag):
            return image
        stem = re.sub(r"\W", "-", tag)
        if team := load_user_config().image_registry:
            with self._locked(stem):
                if self.local(tag) or self.pulls.from_team(team, tag, progress):
                    return self.required(tag)
        # The source comes first, so that nothing is built for a version which is not available.
        source, parent = (self.build(each, progress) if each else None for each in (recipe.source, recipe.parent))
        with self._locked(stem):
            if tag in self._unavailable:
                raise self._unavailable[tag]
            if not self.local(tag):
                parent, log = parent or self._root(progress), cache_folder("image-logs") / f"{stem}.log"
                build = RecipeBuild(self._session, self._host, self, recipe, parent, source, log)
                try:
                    with announced(tag, recipe.folder, recipe.repository, progress):
                        build.run()
                except UnavailableError as error:
                    self._unavailable[tag] = error
                    raise
        return self.required(tag)

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        lock = FileLock(cache_folder("locks") / name)
        while not lock.is_locked:
            self._session.check_cancelled()
            with suppress(Timeout):
                lock.acquire(timeout=0.5)
        try:
            yield
        finally:
            lock.release()

    def pull(self, reference: str, progress: Progress, *, granted: bool) -> Image:
        return self.required((self.pulls.granted if granted else self.pulls.public)(reference, progress))

    def read_file(self, image: str, path: str) -> bytes:
        container = self._session.new_container(container_config(image, [], Limits()))
        chunks, _ = self._api.get_archive(container, path)
        with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as tar:
            file = tar.extractfile(tar.getmembers()[0])
            content = file.read() if file else b""
        self._session.remove_container(container)
        return content

    def required(self, name: str) -> Image:
        if image := self.local(name):
            return image
        raise TransientError(f"the image {name} was removed during the run")

    def _root(self, progress: Progress) -> Image:
        if image := self.local(_PULLED_ROOT) or self.local(_BOOTSTRAPPED_ROOT):
            return image
        if self.pulls.if_possible(_PULLED_ROOT, progress):
            return self.required(_PULLED_ROOT)
        with (
            announced("Debian's image, which cannot be pulled", DEBIAN, "", progress),
            tempfile.TemporaryDirectory(prefix="sealrun-") as folder,
        ):
            tar = bootstrap(Path(folder), self._api.info()["Architecture"], self._host, self._unless_cancelled)
            repository, tag = _BOOTSTRAPPED_ROOT.split(":")
            self._api.import_image_from_file(str(tar), repository, tag)
        return self.required(_BOOTSTRAPPED_ROOT)

    def _unless_cancelled(self, _output: str) -> None:
        self._session.check_cancelled()
