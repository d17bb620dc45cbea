"""Pulls images: those that a repository names, Debian's, and sealrun's own from a team's registry."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import docker

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder
from sealrun.engine.docker import registry
from sealrun.engine.docker.connection import engine_faults, error_in
from sealrun.engine.docker.session import Session
from sealrun.engine.protocol import Image, Progress
from sealrun.model import regex as re
from sealrun.model.errors import EngineError, TransientError
from sealrun.model.keys import digest
from sealrun.model.text import one_line

# Seconds to wait for a registry: where there is another way, and where there is none.
SHORT_PATIENCE, _LONG_PATIENCE = 8, 30
_NO_LOGIN: Mapping[str, str] = {}


class Pulls:
    def __init__(self, session: Session, local: Callable[[str], Image | None], *, offline: bool) -> None:
        self._session = session
        self._api = session.api
        self._local = local
        self._offline = offline

    def granted(self, reference: str, progress: Progress) -> str:
        """The name under which the engine then has it."""
        if not self._local(reference):
            self._pull(reference, None, progress)
        return reference

    def public(self, reference: str, progress: Progress) -> str:
        """Only what anyone could pull: a local or private image may hold the user's secrets.

        If its registry does not answer, it is what that name last meant.
        """
        remedy, note = f"If it is yours, pass --allow-image {reference}.", _note_of(reference)
        known = note.read_text() if note.exists() and self._local(note.read_text()) else None
        if known and (self._offline or "@" in reference):
            return known
        self._refuse_offline(reference)
        host, slash, _ = reference.partition("/")
        is_named = slash and re.search(r"[.:]|^localhost$", host)
        if is_named and not registry.is_public_host(host.partition(":")[0]):
            if known:
                return known
            raise EngineError(f"the image {reference} is not in a public registry", remedy)
        pinned = self.pinned(reference, SHORT_PATIENCE if known else _LONG_PATIENCE, _NO_LOGIN)
        if not (pinned := pinned or known):
            raise EngineError(f"the image {reference} cannot be pulled anonymously", remedy)
        # It is pulled by digest, so that none of the user's tags moves.
        if not self._local(pinned):
            self._pull(pinned, _NO_LOGIN, progress)
        for name in (reference, pinned):
            write_atomically(_note_of(name), pinned)
        return pinned

    def if_possible(self, reference: str, progress: Progress) -> bool:
        """For a public image. A login raises the registry's rate limit, but a broken one must not get in the way."""
        for login in (None, _NO_LOGIN) if self.pinned(reference, SHORT_PATIENCE, _NO_LOGIN) else ():
            with suppress(EngineError), engine_faults(f"pull {reference}"):
                self._pull(reference, login, progress)
                return True
        return False

    def from_team(self, team: str, tag: str, progress: Progress) -> bool:
        """Gives the engine the image that `images push` sent under this tag, if the registry has it."""
        reference = f"{team}/{tag.removeprefix('sealrun/')}"
        # Podman tells a digest only by pulling.
        if not (pinned := reference if self._session.is_podman else self.pinned(reference, SHORT_PATIENCE, None)):
            progress(f"{team} did not give {tag}")
            return False
        try:
            with engine_faults(f"pull {reference}"):
                self._pull(pinned, None, progress)
                self._api.tag(pinned, *tag.split(":"))
                # The extra name would keep `images prune` from freeing the image.
                self._api.remove_image(pinned, noprune=True)
        except EngineError as error:
            progress(one_line(f"{team} did not give {tag}: {error.cause}", 300))
        return self._local(tag) is not None

    def pinned(self, reference: str, patience: int, login: Mapping[str, str] | None) -> str | None:
        """The name with its digest. It asks in a thread, since behind some firewalls the engine waits for minutes."""
        found: list[str | None] = []

        def ask() -> None:
            if self._session.is_podman:
                found.append(registry.anonymous_digest(reference, patience))
                return
            with suppress(EngineError), engine_faults("look an image up"):
                found.append(self._api.inspect_distribution(reference, auth_config=login)["Descriptor"]["digest"])

        asking = threading.Thread(target=ask, daemon=True)
        asking.start()
        asking.join(patience)
        name = docker.utils.parse_repository_tag(reference.partition("@")[0])[0]
        # Podman does not take a short name for one of Docker Hub's.
        name = "/".join(docker.auth.resolve_repository_name(name)) if self._session.is_podman else name
        return f"{name}@{found[0]}" if found and found[0] else None

    def _pull(self, reference: str, login: Mapping[str, str] | None, progress: Progress) -> None:
        """With no `login`, it is the one that `docker login` has for that registry."""
        self._refuse_offline(reference)
        progress(f"pulling {reference}")
        for event in self._api.pull(reference, stream=True, decode=True, auth_config=login):
            self._session.check_cancelled()
            if error := error_in(event):
                raise TransientError(f"could not pull {reference}: {error}")

    def _refuse_offline(self, reference: str) -> None:
        if self._offline:
            raise EngineError(f"the image {reference} has not been pulled here", "Run once without --offline.")


def _note_of(reference: str) -> Path:
    return cache_folder("public-images") / digest(reference)
