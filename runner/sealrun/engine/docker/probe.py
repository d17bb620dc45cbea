"""Finds out, once for each engine, how workspaces can be made, which limits hold, and how a job may start."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from sealrun.engine.docker.connection import engine_faults
from sealrun.engine.docker.jobs import JobRunner
from sealrun.engine.docker.quick_start import QuickStart
from sealrun.engine.docker.sandbox import container_config
from sealrun.engine.docker.session import Session
from sealrun.engine.docker.workspace import LAYERS, OVERLAY_OPTIONS
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Image, Job, Layer, Watch
from sealrun.model.errors import EngineError, UsageError
from sealrun.model.limits import MIB, Limits
from sealrun.source import archive

_LIMITS = Limits(timeout=60, memory=123 * MIB, processes=321)
# Some engines drop a limit without a word, so the values are read back from inside.
_READ_LIMITS = (
    "cd /sys/fs/cgroup; cat memory.max memory/memory.limit_in_bytes pids.max pids/pids.max 2>/dev/null || true"
)
# Before Linux 6.5, inotify misses what is read through an overlay that a step mounts in a namespace of its own.
_READ_WATCHED = f"""
cat a/file && ! cat {LAYERS}/0/repo/a/file || exit
! unshare --map-root-user --mount true || printf '6.5\\n%s\\n' "$(uname -r)" | sort --check --version-sort
"""
_NETWORK_FILES = ("hosts", "resolv.conf")
_NO_IPV6 = "net.ipv6.conf.all.disable_ipv6"
# All that a step can see of its network, in parts that end in a NUL byte.
_READ_NETWORK = f"""
for name in {" ".join(_NETWORK_FILES)}; do cat /etc/$name; printf '\\0'; done
cat /proc/sys/net/ipv6/conf/lo/disable_ipv6 2>/dev/null || true; printf '\\0'
hostname; cat /etc/hostname; cut -d: -f1 /proc/net/dev; cat /proc/net/{{route,fib_trie,if_inet6}} 2>&1 || true
cat /proc/sys/net/ipv4/{{ip_unprivileged_port_start,ping_group_range}} 2>&1 || true
"""


@dataclass(frozen=True)
class Capabilities:
    overlay_options: str | None
    unenforced_limits: list[str]
    # The fields of a `QuickStart`, if a step cannot tell one from an ordinary start.
    quick_start: dict[str, Any] | None = None
    loopback_sysctls: dict[str, str] = field(default_factory=dict)
    watches: bool = False
    most_open_files: int | None = None


def probe(runner: JobRunner, image: Image) -> Capabilities:
    folders = b"".join(archive.folder(name, 0) for name in ("home", "repo", "repo/a"))
    layer = runner.layers.put([folders, archive.file("repo/a/file", b"x", 0), archive.END])
    job = Job(
        image,
        f"mv a b && test -f b/file && rm -r b && mkdir a && test ! -e a/file && ({_READ_LIMITS}) && ulimit -Hn",
        (layer,),
        limits=_LIMITS,
    )
    problem = EngineError("the engine cannot run a sandboxed container")
    for options in (*OVERLAY_OPTIONS, None):
        log = bytearray()
        try:
            with engine_faults("run a sandboxed container"):
                outcome = replace(runner, overlay_options=options, runtime=None).run(job, log.extend)
        except EngineError as error:
            problem = error
            continue
        if outcome.succeeded:
            *seen, open_files = log.decode(errors="replace").split()
            most = int(open_files) if open_files.isdecimal() else Limits().open_files
            unenforced = [name for name in ("memory", "processes") if str(getattr(_LIMITS, name)) not in seen]
            ordinary = _with_ipv6(runner, image)
            quick = _quick_start(runner, image, ordinary) if ordinary else None
            watches = _watches(replace(runner, overlay_options=options, watches=True), image, layer)
            return Capabilities(options, unenforced, quick, dict(runner.session.loopback_sysctls), watches, most)
    raise problem


def require_runtime(session: Session, runtime: str, image: Image) -> None:
    """Podman and Docker Desktop's Enhanced Container Isolation accept the option, and then use their own runtime."""
    container = session.new_container(container_config(image.id, [], Limits(), runtime=runtime))
    given = session.api.inspect_container(container)["HostConfig"]["Runtime"]
    session.remove_container(container)
    # Podman calls each of its runtimes `oci`.
    given = session.api.info()["DefaultRuntime"] if given == "oci" else given
    if given != runtime:
        raise UsageError(
            f"the engine would use the runtime `{given}`, not `{runtime}`",
            "On Podman, set `runtime` in containers.conf. On Docker Desktop, Enhanced Container Isolation decides it.",
        )


def shares_loopback(runner: JobRunner, image: Image) -> bool:
    """Whether a step reaches the relay beside it. A runtime with a network stack of its own does not."""
    script = 'relay=${http_proxy##*/}; : <> "/dev/tcp/${relay%:*}/${relay##*:}"'
    with engine_faults(f"start a container under {runner.runtime}"):
        job = Job(image, script, limits=Limits(timeout=60), network=NetworkPolicy())
        return runner.run(job, lambda _: None).succeeded


def _watches(runner: JobRunner, image: Image, layer: Layer) -> bool:
    """Whether a read is seen, and a step has no way round the watcher."""
    job = Job(image, _READ_WATCHED, (layer,), limits=_LIMITS, watch=Watch(layer))
    with suppress(EngineError), engine_faults("run a sandboxed container"):
        outcome = runner.run(job, lambda _: None)
        return outcome.succeeded and bool(outcome.opened and outcome.opened.files == {"a/file"})
    return False


def _with_ipv6(runner: JobRunner, image: Image) -> str | None:
    """Turns `::1` on for the session, where the engine has it off and lets it be. Gives what a step then sees."""
    seen = _network_seen(runner, image)
    if not seen or seen.split("\0")[-2].strip() != "1":
        return seen
    runner.session.loopback_sysctls = {_NO_IPV6: "0"}
    if changed := _network_seen(runner, image):
        return changed
    runner.session.loopback_sysctls = {}
    return seen


def _quick_start(runner: JobRunner, image: Image, ordinary: str) -> dict[str, Any] | None:
    *files, no_ipv6, _ = ordinary.split("\0")
    found: dict[str, Any] = {
        "files": dict(zip(_NETWORK_FILES, files, strict=True)),
        "sysctls": {_NO_IPV6: "1"} if no_ipv6.strip() == "1" else {},
    }
    quick = replace(runner, quick_start=QuickStart(runner.session, runner.layers, **found))
    return found if _network_seen(quick, image) == ordinary else None


def _network_seen(runner: JobRunner, image: Image) -> str | None:
    log = bytearray()
    with suppress(EngineError), engine_faults("run a sandboxed container"):
        if runner.run(Job(image, _READ_NETWORK, limits=_LIMITS), log.extend).succeeded:
            return log.decode(errors="replace")
    return None
