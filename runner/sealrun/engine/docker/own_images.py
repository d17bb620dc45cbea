"""Builds one of sealrun's images from its recipe, unless the same one is there under another tag."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from sealrun.config.host import HostSettings, is_loopback, without_credentials
from sealrun.config.load import load_user_config
from sealrun.engine.bootstrap import apt_sources
from sealrun.engine.docker.build_request import request_build
from sealrun.engine.docker.connection import disk_full
from sealrun.engine.docker.session import Session
from sealrun.engine.gate.files import gate_files
from sealrun.engine.protocol import Image
from sealrun.engine.recipes import VERSION, Recipe, content_hash, recipe_files, unavailable
from sealrun.model import regex as re
from sealrun.model.errors import EngineError, TransientError
from sealrun.model.keys import digest
from sealrun.model.text import one_line, strip_escapes
from sealrun.source import archive
from sealrun.source.tree import parents
from sealrun.tools.host_settings import CA_VARIABLES
from sealrun.tools.installers import INSTALLERS, installer_settings

if TYPE_CHECKING:
    from sealrun.engine.docker.images import Images

VERSIONS_LABEL = "sealrun.versions"
# All that an image was built from, apart from how its version was asked for.
_INPUTS_LABEL = "sealrun.inputs"
_DOCKERS_LINES = ("The command ", "Removing intermediate", " --->")
_VERSIONS_FILE = "/opt/sealrun/versions"


@dataclass(frozen=True)
class RecipeBuild:
    session: Session
    host: HostSettings
    images: "Images"
    recipe: Recipe
    parent: Image
    source: Image | None
    log: Path

    def run(self) -> None:
        """`go 1.26` and `go 1.26.3` may be one release. They then share an image, as does all that is built on them."""
        recipe, api = self.recipe, self.session.api
        inputs = _inputs_of(recipe, self.parent, self.source)
        known = _built_from(self.session, recipe, inputs)
        if known and recipe.folder != VERSION:
            api.tag(next(iter(known.values())), *recipe.tag.split(":"))
            return
        built = self._build(" ".join(versions.rpartition("=")[2] for versions in known))
        versions = " ".join(self.images.read_file(built, _VERSIONS_FILE).decode().replace(" ", "=").split())
        # Another build may have finished the same release meanwhile.
        if same := (known | _built_from(self.session, recipe, inputs)).get(versions):
            api.tag(same, *recipe.tag.split(":"))
            self.images.remove(Image(built, built))
            return
        # The tag comes last, with the versions that were found, so a tagged image is a finished one.
        dockerfile = f"FROM {built}\nLABEL {VERSIONS_LABEL}={json.dumps(versions)} {_INPUTS_LABEL}={inputs}\n"
        context = archive.file("Dockerfile", dockerfile.encode(), 0) + archive.END
        self._request(context, {"t": recipe.tag}, self.log.with_suffix(".tag.log"))

    def _build(self, releases: str) -> str:
        recipe = self.recipe
        proxies = {name: without_credentials(value) for name, value in self.host.proxies.items()}
        arguments = {
            "PARENT": self.parent.id,
            "SOURCE": self.source and self.source.id,
            "VERSIONS": " ".join(recipe.arguments),
            "BUILT": releases,
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
        }
        settings: dict[str, Any] = {"buildargs": json.dumps({name: each for name, each in arguments.items() if each})}
        installers = installer_settings(load_user_config().installers) if recipe.runs_installers else {}
        if self.host.uses_loopback or any(map(_is_on_loopback, installers.values())):
            settings["networkmode"] = "host"
        if recipe.day:
            settings["nocache"] = 1
        return self._request(self._context(installers), settings, self.log)

    def _request(self, context: bytes, settings: Mapping[str, Any], log: Path) -> str:
        output: list[str] = []
        built, problem = request_build(self.session, [context], settings, output.append)
        log.write_text(text := "".join(output) or problem)
        if problem or not built:
            raise _failure(self.recipe, text, log)
        return built

    def _context(self, installers: Mapping[str, str]) -> bytes:
        host = self.host
        env = {**host.mirrors, **installers}
        # Every build but that of the base, which brings what a gate needs, runs behind one. It writes this file.
        is_recorded = self.recipe.parent is not None
        trusted = "/tmp/host/trusted.crt" if is_recorded else "/tmp/host/ca.crt" if host.certificates else ""
        env |= dict.fromkeys(CA_VARIABLES if trusted else (), trusted) | {"SEALRUN_PURPOSE": self.recipe.purpose}
        settings = {}
        for variable, name in (pair for each in INSTALLERS.values() for pair in each.files.items()):
            if (path := env.get(variable, "")) and not path.startswith(("http://", "https://")):
                settings[name], env[variable] = _read_named_file(path, variable), f"/tmp/host/{name}"
        settings |= {
            "ca.crt": host.certificates.decode(),
            "env": "".join(f"{name}={shlex.quote(value)}\n" for name, value in env.items() if name.isidentifier()),
            "apt.conf": 'Acquire::Retries "3";\n' + (f'Acquire::https::CaInfo "{trusted}";\n' if trusted else ""),
            "pinned": "".join(f"{sha256} {path}\n" for path, sha256 in self.recipe.pinned),
            "sources.list": "".join(f"{line}\n" for line in apt_sources(host)),
        }
        members = [archive.file(file.name, file.read_bytes(), 0, 0o755) for file in recipe_files(self.recipe.folder)]
        members += [
            archive.folder("host", 0),
            *(archive.file(f"host/{name}", text.encode(), 0) for name, text in settings.items()),
        ]
        if is_recorded:
            gate = {f"host/gate/{name}": content for name, content in gate_files().items()}
            members += [archive.folder(name, 0) for name in sorted({up for name in gate for up in parents(name)})]
            members += [archive.file(name, content, 0) for name, content in gate.items()]
        return b"".join(members) + archive.END


def _inputs_of(recipe: Recipe, parent: Image, source: Image | None) -> str:
    arguments = recipe.arguments[:1] if recipe.folder == VERSION else recipe.arguments
    return digest(content_hash(recipe.folder), arguments, parent.id, source and source.id, *recipe.pinned)


def _built_from(session: Session, recipe: Recipe, inputs: str) -> dict[str, str]:
    """The ids of such images, by their versions. An untagged one is unfinished, and only inherited the labels."""
    return {
        each["Labels"][VERSIONS_LABEL]: each["Id"]
        for each in session.api.images(filters={"label": f"{_INPUTS_LABEL}={inputs}"})
        if any(tag.rpartition(":")[0].endswith(recipe.repository) for tag in each.get("RepoTags") or [])
    }


def built_alike(session: Session, recipe: Recipe, parent: Image, source: Image | None) -> str | None:
    """The id of an image that is known, with no download, to be what the recipe would build."""
    known = _built_from(session, recipe, _inputs_of(recipe, parent, source))
    exact = f"={recipe.arguments[1]}" if recipe.folder == VERSION else ""
    return next((found for versions, found in known.items() if versions.endswith(exact)), None)


def _is_on_loopback(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False  # the installer will say what is wrong with it


def _read_named_file(path: str, variable: str) -> str:
    try:
        return Path(path.removeprefix("file://")).read_text(errors="replace")
    except OSError as error:
        raise EngineError(f"cannot read {path}: {error.strerror}", f"Correct {variable}.") from None


def _failure(recipe: Recipe, output: str, log: Path) -> EngineError:
    if "no space left" in output.lower():
        return disk_full(f"build {recipe.tag}")
    if lacking := re.search(r"(?m)^sealrun-unavailable: ([^:\n]+)(?:: (.+))?", output):
        return unavailable(recipe.toolchain, lacking[1], lacking[2] or "conda-forge has no such version")
    if gone := re.search(r"(?m)^sealrun-gone: (\S+)", output):
        return EngineError(
            f"Debian's mirror no longer has {gone[1]} as it is on record",
            "Name an archive that has it in SEALRUN_DEBIAN_MIRROR, or replay on the engine that made the run.",
        )
    if (
        unknown := re.search(r"Unable to locate package (\S+)|Package '(\S+)' has no installation candidate", output)
    ) and "Failed to fetch" not in output:
        return EngineError(
            f"Debian 13 has no package {unknown[1] or unknown[2]}", "Correct `packages` in the configuration."
        )
    # Docker's own last line only repeats the command.
    said = [line for line in strip_escapes(output).splitlines() if line.strip() and not line.startswith(_DOCKERS_LINES)]
    ending = f": {one_line(' '.join(said[-2:]), 400)}" if said else ""
    return TransientError(f"the image {recipe.tag} did not build{ending}", f"Its log is {log}")
