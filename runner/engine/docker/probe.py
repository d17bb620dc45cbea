"""Finds out, once for each engine, how workspaces can be made and which limits hold."""

from dataclasses import dataclass, replace

from runner.engine.docker.connection import engine_faults
from runner.engine.docker.jobs import JobRunner
from runner.engine.docker.workspace import OVERLAY_OPTIONS
from runner.engine.protocol import Image, Job
from runner.model.errors import EngineError
from runner.model.limits import MIB, Limits
from runner.source import archive

_LIMITS = Limits(timeout=60, memory=123 * MIB, processes=321)
# Some engines drop a limit without a word, so the values are read back from inside.
_READ_LIMITS = (
    "cd /sys/fs/cgroup; cat memory.max memory/memory.limit_in_bytes pids.max pids/pids.max 2>/dev/null || true"
)


@dataclass(frozen=True)
class Abilities:
    overlay_options: str | None
    unenforced_limits: list[str]


def probe(runner: JobRunner, image: Image) -> Abilities:
    folders = b"".join(archive.folder(name, 0) for name in ("home", "repo", "repo/a"))
    layer = runner.layers.put([folders, archive.file("repo/a/file", b"x", 0), archive.END])
    job = Job(
        image,
        f"mv a b && test -f b/file && rm -r b && mkdir a && test ! -e a/file && ({_READ_LIMITS})",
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
            seen = log.decode(errors="replace").split()
            return Abilities(
                options, [name for name in ("memory", "processes") if str(getattr(_LIMITS, name)) not in seen]
            )
    raise problem
