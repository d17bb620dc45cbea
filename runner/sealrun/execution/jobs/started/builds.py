"""Builds the image of a Compose service from the job's own files."""

import hashlib
import posixpath
import shlex
import tarfile
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace

from sealrun.engine.containers import Place
from sealrun.engine.dockerfile import references, with_build_args
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import BuildError, Image
from sealrun.execution.checks import network_for
from sealrun.execution.context import Context
from sealrun.execution.jobs.started.copies import chunks_of, refuse_outside
from sealrun.model import derive
from sealrun.model.ci import Reach
from sealrun.model.containers import STDERR, Build, Caller, DockerError
from sealrun.model.errors import SealrunError
from sealrun.model.keys import digest
from sealrun.model.limits import format_size
from sealrun.model.plan import Environment, ImageSpec, Step
from sealrun.source import archive

_NAME = ".sealrun-dockerfile"


def build_image(
    context: Context,
    step: Step,
    job: Place,
    caller: Caller,
    build: Build,
    base: Callable[[str], tuple[Image, ImageSpec]],
) -> Image:
    """`base` gives an image that the Dockerfile names, or its stand-in."""
    access = context.access
    if access.untrusted:
        raise SealrunError("its Dockerfile would be built as root, which is not allowed for untrusted code")
    if access.secrets:
        raise SealrunError("a job with a secret cannot build an image, since the image could keep the secret")
    refuse_outside(build.context, build.context)
    if (written := caller.read(build.dockerfile)) is None:
        raise DockerError(f"failed to read dockerfile: there is no {build.dockerfile}")
    text = with_build_args(written.decode(errors="surrogateescape"), build.arguments, build.target)
    bases = {name: base(name) for name in references(text)}
    installing = derive.with_reach(step, Reach.INSTALL)
    specs = [ImageSpec(), *(spec for _, spec in bases.values() if not spec.reference)]
    policies = [network_for(context, installing, Environment("", ".", spec)) or NetworkPolicy() for spec in specs]
    network = replace(
        policies[0],
        allowed=tuple(dict.fromkeys(host for each in policies for host in each.allowed)),
        private=tuple(dict.fromkeys(host for each in policies for host in each.private)),
    )
    with tempfile.TemporaryFile() as file:
        file.write(archive.file(_NAME, text.encode(errors="surrogateescape"), 0))
        for chunk in chunks_of(job, f"cd {shlex.quote(build.context)} && exec tar -cf - ."):
            if file.write(chunk) and file.tell() > access.limits.snapshot:
                raise SealrunError(f"the files to build from are more than {format_size(access.limits.snapshot)}")
        file.seek(0)
        try:
            with tarfile.open(fileobj=file, mode="r:") as tar:
                key = digest("service", list(_contents(tar)), context.recording.key)
            file.seek(0)
            image = context.engine.build(
                iter(lambda: file.read(1 << 20), b""),
                _NAME,
                key,
                network,
                lambda data: caller.write(STDERR, data),
                granted=access.images,
                bases={name: image for name, (image, _) in bases.items()},
                env=context.host.mirrors,
                limits=access.limits,
            )
        except tarfile.TarError:
            raise SealrunError("the files to build from could not be read") from None
        except BuildError as error:
            if stood_in := [name for name, (_, spec) in bases.items() if not spec.reference]:
                raise SealrunError(f"{error.cause}; it was built on a stand-in for {stood_in[0]}") from None
            raise DockerError(error.cause) from None
    return replace(image, toolchains={})


def _contents(tar: tarfile.TarFile) -> Iterable[tuple[str, int, str]]:
    """What tells one build's files from another's. Their times do not."""
    for member in tar:
        content = hashlib.sha256(member.linkname.encode(errors="surrogateescape"))
        if member.isreg() and (file := tar.extractfile(member)):
            while chunk := file.read(1 << 20):
                content.update(chunk)
        yield posixpath.normpath(member.name), member.mode, content.hexdigest()
