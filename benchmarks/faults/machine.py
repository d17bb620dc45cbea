"""A plain `docker run` in which one job's steps are run by hand."""

import os
import socket
import ssl
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from benchmarks.faults.checkout import BenchmarkError, Checkout
from benchmarks.faults.scripts import REMOTE

HOME = "/home/runner"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
TRUST = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO")
ENV = dict.fromkeys(TRUST, CERTIFICATES) | {
    "HOME": HOME,
    "CI": "true",
    "GITHUB_ACTIONS": "true",
    "GITHUB_WORKSPACE": f"{HOME}/work",
    "GITHUB_ENV": f"{HOME}/env",
    "GITHUB_PATH": f"{HOME}/path",
    "GITHUB_OUTPUT": f"{HOME}/output",
    "GITHUB_STEP_SUMMARY": f"{HOME}/summary",
    "CARGO_HOME": f"{HOME}/.cache/cargo",
    "GOMODCACHE": f"{HOME}/.cache/go-modules",
    "CGO_ENABLED": "1",
    "npm_config_cache": f"{HOME}/.cache/npm",
    "npm_config_prefix": f"{HOME}/.local",
    "npm_config_audit": "false",
    # Yarn 1 counts the time of unpacking too, which is long on a busy machine.
    "YARN_NETWORK_TIMEOUT": "600000",
    "PIP_COMPILE": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "UV_PYTHON_DOWNLOADS": "never",
}
OWN_PATH = [f"{HOME}/{folder}/bin" for folder in (".local", "python", "go", ".cache/cargo")]
PROLOGUE = """while IFS= read -r line; do export "$line"; done < "$GITHUB_ENV"
while IFS= read -r line; do PATH="$line:$PATH"; done < "$GITHUB_PATH"
"""
COMMIT = "git -c user.name=benchmark -c user.email=benchmark@example.invalid commit -qm 'Plant a fault'"
TIMED_OUT = (124, 137)


@dataclass(frozen=True)
class Settings:
    image: str
    work: Path  # holds toolchains and download caches
    mounts: Sequence[Path] = ()
    hosts: Sequence[str] = ()
    timeout: int = 300


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    seconds: float
    output: str


@dataclass(frozen=True)
class Machine:
    container: str
    checkout: Checkout
    path: Sequence[str]
    timeout: int

    def run(self, script: str, directory: str = ".", env: Mapping[str, str] | None = None, text: str = "") -> Outcome:
        path = ":".join([*OWN_PATH, *self.path, "/usr/local/bin", "/usr/bin", "/bin"])
        variables = [f"--env={name}={value}" for name, value in {"PATH": path, **(env or {})}.items()]
        shell = ["bash", "-ec", f'{PROLOGUE}cd "$GITHUB_WORKSPACE"; cd {quote(directory)}\n{script}']
        limited = ["nice", "-n", "10", "timeout", "-k", "5", str(self.timeout)]
        started = time.monotonic()
        done = subprocess.run(
            ["docker", "exec", "-i", *variables, self.container, *limited, *shell],
            input=text.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        return Outcome(done.returncode, round(time.monotonic() - started, 1), done.stdout.decode(errors="replace"))

    def prepare(self, script: str, text: str = "") -> None:
        outcome = self.run(script, text=text)
        if outcome.exit_code:
            raise BenchmarkError(f"{self.checkout.name}: `{script}` failed: {outcome.output[-1000:]}")

    def propose(self, patch: str = "") -> None:
        """Makes the patch a pull request against the commit; with none, the commit is one against its parent."""
        commit, branch = self.checkout.commit, quote(self.checkout.branch)
        start = f"cd {REMOTE}; git checkout -qfB change {commit}"
        if patch:
            self.prepare(f"{start}; git branch -f {branch} {commit}; git apply --index; {COMMIT}", patch)
        else:
            self.prepare(f"{start}; git branch -f {branch} $(git rev-list -2 --first-parent {commit} | tail -1)")


def _address(host: str) -> str:
    try:
        return socket.gethostbyname(host)
    except OSError as error:
        raise BenchmarkError(f"--host {host} does not resolve; correct it or leave it out") from error


def _options(settings: Settings, checkout: Checkout) -> list[str]:
    cache = settings.work / "cache"
    cache.mkdir(parents=True, exist_ok=True)
    readable = {path.resolve(): str(path.resolve()) for path in (settings.work / "tools", *settings.mounts)}
    readable[checkout.path] = "/source"
    if certificates := ssl.get_default_verify_paths().cafile:
        readable[Path(certificates)] = CERTIFICATES
    if mirrors := os.environ.get("GIT_CONFIG_GLOBAL"):
        # As the system's file, since tox and pre-commit drop git's variables.
        readable[Path(mirrors)] = "/etc/gitconfig"
    options = [f"--volume={source}:{target}:ro" for source, target in readable.items()]
    options += [f"--tmpfs={HOME}:exec,uid={os.getuid()},mode=755", f"--volume={cache}:{HOME}/.cache"]
    options += [f"--env={name}={value}" for name, value in ENV.items()]
    if settings.hosts:
        # No name server listens there, so only the given names resolve.
        options += ["--dns=127.0.0.1", *(f"--add-host={host}:{_address(host)}" for host in settings.hosts)]
    return [*options, f"--user={os.getuid()}", "--cap-drop=ALL", "--security-opt=no-new-privileges"]


@contextmanager
def start(settings: Settings, checkout: Checkout, path: Sequence[str]) -> Iterator[Machine]:
    command = ["docker", "run", "--detach", "--rm", "--init", "--pull=never", *_options(settings, checkout)]
    started = subprocess.run([*command, settings.image, "sleep", "7200"], capture_output=True, text=True)
    if started.returncode:
        raise BenchmarkError(f"cannot start {settings.image}: {started.stderr.strip()}")
    machine = Machine(started.stdout.strip(), checkout, path, settings.timeout)
    try:
        folders = 'mkdir "$GITHUB_WORKSPACE"; touch "$GITHUB_ENV" "$GITHUB_PATH"'
        subprocess.run(["docker", "exec", machine.container, "sh", "-ec", folders], check=True)
        machine.prepare(f"git clone -q --shared /source {REMOTE}")
        machine.propose()
        yield machine
    finally:
        subprocess.run(["docker", "rm", "--force", machine.container], capture_output=True)
