"""A plan's commands without sealrun: by hand on this machine, and in act."""

import json
import secrets
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.speed.measuring import Timed, timed
from sealrun.model.plan import DOWNLOADS, HOME, Kind, Plan, Step
from sealrun.tools.host_settings import CA_VARIABLES, read_host_settings


def by_job(plan: Plan) -> dict[str, list[Step]]:
    """The default checks count as one more job. Their install is sealrun's own, and each tool does without it."""
    jobs: dict[str, list[Step]] = {}
    for step in plan.steps:
        if step.can_run and (step.job or step.kind is not Kind.DEPS):
            jobs.setdefault(step.job, []).append(step)
    return jobs


def _script(steps: Sequence[Step]) -> str:
    return "".join(f"(cd {shlex.quote(each.directory)}\n{each.command}\n)\n" for each in steps)


@dataclass(frozen=True)
class ByHand:
    """Each job has a clone of its own, in which all is installed and every cache stays warm."""

    clones: Mapping[str, Path]

    @classmethod
    def install(cls, repository: Path, plan: Plan) -> "ByHand":
        clones = {job: repository.with_name(f"by-hand-{number}") for number, job in enumerate(by_job(plan))}
        for job, steps in by_job(plan).items():
            timed("git", "clone", "-q", repository, clones[job])
            timed("bash", "-ec", _script(steps), folder=clones[job], env={"CI": "true"})
        return cls(clones)

    def run(self, plan: Plan) -> Timed:
        """One check after another, as a person would type them."""
        times = []
        for job, steps in by_job(plan).items():
            timed("git", "pull", "-q", folder=self.clones[job])
            checks = _script([each for each in steps if each.kind is not Kind.DEPS])
            times.append(timed("bash", "-ec", checks, folder=self.clones[job], env={"CI": "true"}))
        return replace(times[-1], seconds=sum(each.seconds for each in times))


@dataclass(frozen=True)
class Act:
    repository: Path
    words: Sequence[str]

    def run(self) -> Timed:
        return timed("act", *self.words, folder=self.repository, env={"ACT_DISABLE_VERSION_CHECK": "1"})


@contextmanager
def act(repository: Path, plan: Plan, images: Mapping[str, str], mounts: Sequence[str]) -> Iterator[Act]:
    """The jobs' own scripts, in sealrun's `images` by check, so it spends nothing on actions that install toolchains.

    It has a warm cache of downloads, which also holds Go's build cache.
    """
    folder, name, host = repository.with_name("act"), f"sealrun-bench-{secrets.token_hex(4)}", read_host_settings()
    env = {"HOME": HOME, **host.mirrors, **dict.fromkeys(CA_VARIABLES if host.certificates else (), "/bench/ca.crt")}
    jobs, platforms = {}, []
    for number, steps in enumerate(by_job(plan).values()):
        own = [{"uses": "actions/checkout@v4"}, *({"run": _script([each]), "shell": "bash"} for each in steps)]
        variables = {**env, **plan.environment(steps[0]).env}
        jobs[f"job{number}"] = {"runs-on": f"image{number}", "env": variables, "steps": own}
        platforms += ["-P", f"image{number}={images[steps[0].id]}"]
    folder.mkdir()
    (folder / "ca.crt").write_bytes(host.certificates)
    (folder / "workflow.yml").write_text(json.dumps({"name": name, "on": "push", "jobs": jobs}))
    volumes = [f"-v{each}" for each in (f"{folder}:/bench:ro", f"{name}:{DOWNLOADS}", *mounts)]
    words = [
        *("push", "-W", str(folder / "workflow.yml"), *platforms, "--pull=false", "--action-offline-mode", "--rm"),
        *("--no-cache-server", "--container-daemon-socket=-", "--network=bridge", "-s", "GITHUB_TOKEN="),
        *("--artifact-server-addr=127.0.0.1", "--cache-server-addr=127.0.0.1"),
        f"--container-options={shlex.join(volumes)}",
    ]
    with ExitStack() as stack:
        timed("docker", "volume", "create", name)
        stack.callback(timed, "docker", "volume", "rm", name)
        yield Act(repository, words)
