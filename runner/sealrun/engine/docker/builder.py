"""Builds a repository's own Dockerfile. Its RUN lines share the loopback of a gate's relay, and no other network."""

import json
import posixpath
import secrets
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from filelock import FileLock

from sealrun.config.folders import cache_folder
from sealrun.engine import dockerfile as dockerfiles
from sealrun.engine.commands import TOOLBOX
from sealrun.engine.docker.build_request import request_build
from sealrun.engine.docker.connection import disk_full, engine_faults
from sealrun.engine.docker.images import BUILT, Images
from sealrun.engine.docker.jobs import JobRunner
from sealrun.engine.docker.network import Gateway
from sealrun.engine.dockerignore import read_dockerignore
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import BuildError, Image, Outcome, Sink
from sealrun.engine.proxy_variables import CERTIFICATES
from sealrun.engine.recording.images import ImageFile, files_in, remember
from sealrun.model.downloads import PACKAGE
from sealrun.model.errors import EngineError, TransientError
from sealrun.model.keys import digest
from sealrun.model.limits import Limits, format_size
from sealrun.model.text import one_line
from sealrun.source import archive

_IGNORE = ".dockerignore"
_LABEL = "sealrun.build"


@dataclass(frozen=True)
class Builder:
    runner: JobRunner
    images: Images
    network: NetworkPolicy
    limits: Limits
    env: Mapping[str, str]
    log: Sink

    def build(self, context: Iterable[bytes], path: str, key: str, base: Callable[[str], Image]) -> Image:
        """The base images are looked up every time, so a cached build cannot bypass the rule on which may be used."""
        if self.runner.session.is_podman or self.runner.runtime:
            where = f"under the runtime {self.runner.runtime}" if self.runner.runtime else "on Podman"
            raise EngineError(f"a Dockerfile's build cannot be confined {where}", "Use Docker, or waive the step.")
        with tempfile.TemporaryFile() as file:
            for chunk in context:
                if file.write(chunk) and file.tell() > self.limits.snapshot:
                    raise EngineError(f"the files to build from are more than {format_size(self.limits.snapshot)}")
            file.seek(0)
            with tarfile.open(fileobj=file, mode="r:") as tar:
                if (text := _text(tar, path)) is None:
                    raise EngineError(f"there is no {path} to build, or it is not a regular file")
                ids = {name: self._id_of(base(name)) for name in dockerfiles.references(text)}
                tag = BUILT + digest(key, text, ids)[:24]
                with FileLock(cache_folder("locks") / digest(tag)):
                    if not self.images.local(tag):
                        self._build(tar, text, ids, tag)
        return self.images.required(tag)

    def _id_of(self, image: Image) -> str:
        if (self.runner.session.api.inspect_image(image.id).get("Config") or {}).get("OnBuild"):
            raise EngineError(
                f"the image {image.name} has ONBUILD instructions, "
                "which could download without going through the network proxy"
            )
        return image.id

    def _build(self, tar: tarfile.TarFile, text: str, ids: Mapping[str, str], tag: str) -> None:
        runner, session, limits = self.runner, self.runner.session, self.limits
        label = f"{_LABEL}={secrets.token_hex(8)}"
        gateway = Gateway(session, runner.host, self.network)
        try:
            gateway.start(runner.base_image, session.mount(runner.toolbox.id, TOOLBOX), limits.timeout)
            arguments = {name: value for name, value in {**self.env, **gateway.env()}.items() if name.isidentifier()}
            gateway.wait()
            prologue = [f"LABEL {label}", self._copying(gateway.certificates, label), f"ARG {' '.join(arguments)}"]
            settings = {
                "t": tag,
                "networkmode": gateway.pause_container().network_mode,
                "buildargs": json.dumps(arguments),
                "memory": limits.memory,
                "memswap": limits.memory,
            }
            built, problem = self._follow(_members(tar), dockerfiles.rewrite(text, ids.__getitem__, prologue), settings)
            traffic = gateway.gate.with_traffic(Outcome(0, 0))
            if problem:
                raise _failure(problem, [each.host for each in traffic.contacts if not each.was_served])
            packages = (each for each in traffic.downloads if each.kind == PACKAGE)
            own = [ImageFile(each.url, each.sha256, each.bytes, "Dockerfile") for each in packages]
            remember(built, [*(file for each in ids.values() for file in files_in(each) or ()), *own])
        finally:
            gateway.close()
            with suppress(EngineError), engine_faults("remove a build's stages"):
                self._remove_stages(label)

    def _remove_stages(self, label: str) -> None:
        """Removes this build's unnamed images, and those of builds whose controller died."""
        api = self.runner.session.api
        for _ in range(30):  # a stopped build's container holds its image for a moment
            if not api.containers(all=True, filters={"label": label}):
                break
            time.sleep(0.1)
        api.prune_images({"dangling": True, "label": label})
        api.prune_images({"dangling": True, "label": _LABEL, "until": "24h"})

    def _copying(self, certificates: bytes, label: str) -> str:
        """The certificates come from an image of their own, since `COPY .` would take them along from the context."""
        members = [archive.file("ca.crt", certificates, 0)]
        image, problem = self._follow(members, f"FROM scratch\nLABEL {label}\nCOPY ca.crt /\n", {}, quiet=True)
        if problem:
            raise _failure(problem, [])
        return f"COPY --from={image} /ca.crt {CERTIFICATES}"

    def _follow(
        self, members: Iterable[bytes], text: str, settings: Mapping[str, Any], *, quiet: bool = False
    ) -> tuple[str, str]:
        """The image's id, and what went wrong."""
        # The engine hides from COPY the two files that this ignores.
        name = f".sealrun-{secrets.token_hex(8)}"
        own = {name: text, _IGNORE: f"{name}\n{_IGNORE}\n"}

        def context() -> Iterator[bytes]:
            yield from members
            yield from (archive.file(each, data.encode(errors="surrogateescape"), 0) for each, data in own.items())
            yield archive.END

        def show(output: str) -> None:
            if not quiet:
                self.log(output.encode(errors="replace"))

        deadline = time.monotonic() + self.limits.timeout
        # The user's own builds may have left cached steps that ran with the whole network.
        settings = {**settings, "dockerfile": name, "nocache": 1}
        image, problem = request_build(self.runner.session, archive.coalesce(context()), settings, show, deadline)
        if time.monotonic() > deadline:
            raise EngineError(f"the Dockerfile did not build within {self.limits.timeout} s", "Raise the time limit.")
        if not (image or problem):
            raise TransientError("lost the engine while it built a Dockerfile")
        return image, problem


def _text(tar: tarfile.TarFile, path: str) -> str | None:
    found = [each for each in tar if posixpath.normpath(each.name) == posixpath.normpath(path)]
    if not (found and found[-1].isreg() and (file := tar.extractfile(found[-1]))):
        return None
    if found[-1].size > dockerfiles.MOST_BYTES:
        raise EngineError(f"{path} is larger than {format_size(dockerfiles.MOST_BYTES)}")
    return file.read().decode(errors="surrogateescape")


def _members(tar: tarfile.TarFile) -> Iterator[bytes]:
    """The context's files without those that .dockerignore names. The client has to leave them out, not the engine."""
    is_ignored = read_dockerignore(_text(tar, _IGNORE) or "")
    for member in tar:
        name, mtime = posixpath.normpath(member.name), int(member.mtime)
        if name.partition("/")[0] in ("", ".", "..", _IGNORE) or is_ignored(name):
            continue
        if member.isdir():
            yield archive.folder(name, mtime)
        elif member.issym():
            yield archive.link(name, member.linkname, mtime)
        elif member.isreg() and (file := tar.extractfile(member)):
            yield from archive.stream(name, member.size, iter(lambda: file.read(1 << 20), b""), mtime, member.mode)


def _failure(problem: str, refused: list[str]) -> EngineError:
    said = f"the Dockerfile did not build: {one_line(problem, 400)}"
    if "no space left" in problem.lower():
        return disk_full("build a Dockerfile")
    if refused:
        return EngineError(said, f"It could not reach {one_line(', '.join(dict.fromkeys(refused)), 300)}.")
    # 137 is a kill, such as that at the memory limit.
    return (BuildError if "returned a non-zero code" in problem and not problem.endswith(" 137") else EngineError)(said)
