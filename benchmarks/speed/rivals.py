"""A plan's commands without sealrun: by hand in a ready container, in a plain `docker run`, and in act."""

import json
import secrets
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.speed.measuring import Timed, timed
from sealrun.model.plan import DOWNLOADS, HOME, REPO, Kind, Plan, Step
from sealrun.tools.host_settings import CA_VARIABLES, read_host_settings

_FORGET = "rm -rf .mypy_cache .ruff_cache"


def _script(plan: Plan, steps: Sequence[Step]) -> str:
    """One after another, as a person would type them."""
    host, lines = read_host_settings(), ["set -eo pipefail"]
    for step in steps:
        environment = plan.environment(step)
        env = {"HOME": HOME, "CI": "true", **host.mirrors, **environment.env, **step.env}
        env |= dict.fromkeys(CA_VARIABLES if host.certificates else (), "/bench/ca.crt")
        exports = [f"export {name}={shlex.quote(value)}" for name, value in env.items() if name.isidentifier()]
        path = f"export PATH={''.join(f'{shlex.quote(each)}:' for each in environment.path)}$PATH"
        lines += ["(", *exports, path, f"cd {shlex.quote(f'{REPO}/{step.directory}')}", str(step.command), ")"]
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Rivals:
    repository: Path
    scripts: Path
    image: str
    container: str
    downloads: str

    @property
    def _mounts(self) -> list[str]:
        return ["-v", f"{self.scripts}:/bench:ro", "-v", f"{self.downloads}:{DOWNLOADS}"]

    def by_hand(self) -> Timed:
        """Timed inside, so that entering the container does not count. Compilers' caches stay warm."""
        timed("docker", "exec", "-w", REPO, self.container, "sh", "-ec", f"git pull -q; {_FORGET}")
        script = "start=$(date +%s%N); bash /bench/checks >&2 && echo $(($(date +%s%N) - start))"
        done = timed("docker", "exec", self.container, "bash", "-c", script)
        return replace(done, seconds=int(done.output) / 1e9)

    def docker_run(self) -> Timed:
        script = f"cp -r /source {REPO}; bash /bench/install; bash /bench/checks"
        return timed(
            "docker",
            "run",
            "--rm",
            *self._mounts,
            "-v",
            f"{self.repository}:/source:ro",
            self.image,
            "sh",
            "-ec",
            script,
        )

    def act(self) -> Timed:
        return timed(
            *("act", "push", "-W", self.scripts / "workflow.yml", "-P", f"ubuntu-latest={self.image}", "--pull=false"),
            *("--action-offline-mode", "--no-cache-server", "--rm", "--container-daemon-socket=-", "--network=bridge"),
            *("--artifact-server-addr=127.0.0.1", "--cache-server-addr=127.0.0.1", "-s", "GITHUB_TOKEN="),
            f"--container-options={shlex.join(self._mounts)}",
            folder=self.repository,
            env={"ACT_DISABLE_VERSION_CHECK": "1"},
        )

    def empty_container(self) -> Timed:
        return timed("docker", "run", "--rm", "--network=none", self.image, "true")


@contextmanager
def rivals(repository: Path, plan: Plan, image: str) -> Iterator[Rivals]:
    scripts, name = repository.with_name(f"{repository.name}.scripts"), f"sealrun-bench-{secrets.token_hex(4)}"
    steps = [step for step in plan.steps if step.runs]
    commands = [f'ln -s "$PWD" {REPO}; bash /bench/install', "bash /bench/checks"]
    job = {
        "runs-on": "ubuntu-latest",
        "steps": [{"uses": "actions/checkout@v4"}, *({"run": each} for each in commands)],
    }
    scripts.mkdir()
    (scripts / "ca.crt").write_bytes(read_host_settings().certificates)
    (scripts / "install").write_text(_script(plan, [step for step in steps if step.kind is Kind.DEPS]))
    (scripts / "checks").write_text(_script(plan, [step for step in steps if step.kind is not Kind.DEPS]))
    (scripts / "workflow.yml").write_text(json.dumps({"name": name, "on": "push", "jobs": {"checks": job}}))
    with ExitStack() as stack:
        timed("docker", "volume", "create", name)
        stack.callback(timed, "docker", "volume", "rm", name)
        mounts = ("-v", f"{scripts}:/bench:ro", "-v", f"{repository}:/source:ro")
        timed("docker", "run", "-d", "--init", "--name", name, *mounts, image, "sleep", "7200")
        stack.callback(timed, "docker", "rm", "-f", name)
        prepare = f"git config --global safe.directory '*'; git clone -q /source {REPO}; bash /bench/install"
        timed("docker", "exec", name, "sh", "-ec", prepare)
        yield Rivals(repository, scripts, image, name, name)
