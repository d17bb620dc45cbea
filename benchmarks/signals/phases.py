"""The phases to interrupt. Each function starts a run, and yields once the run is in that phase."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from benchmarks.signals.stalls import holding_removals, silent_server, stalling_git
from benchmarks.signals.trial import Trial

PHASES: dict[str, Callable[[Trial], AbstractContextManager[None]]] = {}
_PROXIES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
_DEAF = "trap '' INT TERM HUP; sleep 333"


def _phase(function: Callable[[Trial], Iterator[None]]) -> None:
    PHASES[function.__name__.replace("_", "-")] = contextmanager(function)


def _commands(commands: dict[str, str] | None = None, **settings: object) -> dict[str, object]:
    return {".sealrun.yml": {"verify": {"commands": {"test": "true", **(commands or {})}}, **settings}}


def _workflow(*steps: dict[str, str]) -> dict[str, object]:
    return {".github/workflows/ci.yml": {"on": "push", "jobs": {"test": {"runs-on": "ubuntu-latest", "steps": steps}}}}


@_phase
def planning(trial: Trial) -> Iterator[None]:
    env, stalled = stalling_git(trial.folder, "ls-tree")
    trial.uses_engine = False
    trial.start(_commands(), env)
    trial.until(stalled.exists)
    yield


@_phase
def fetching_an_action(trial: Trial) -> Iterator[None]:
    with silent_server() as (port, asked):
        settings = trial.folder / "gitconfig"
        settings.write_text(f'[url "http://127.0.0.1:{port}/"]\n\tinsteadOf = https://\n')
        trial.uses_engine = False
        env = {"GIT_CONFIG_GLOBAL": str(settings), "no_proxy": "127.0.0.1"}
        trial.start(_workflow({"uses": "example/never@v1"}), env)
        trial.until(asked.is_set)
        yield


@_phase
def silent_engine(trial: Trial) -> Iterator[None]:
    with silent_server() as (port, asked):
        trial.uses_engine = False
        trial.start(_commands(), {"DOCKER_HOST": f"tcp://127.0.0.1:{port}"})
        trial.until(asked.is_set)
        yield


@_phase
def snapshot(trial: Trial) -> Iterator[None]:
    env, stalled = stalling_git(trial.folder, "--buffer")
    trial.start(_commands(), env)
    trial.until(stalled.exists)
    yield


@_phase
def image_build(trial: Trial) -> Iterator[None]:
    with silent_server() as (port, asked):
        trial.start(_commands(packages=[trial.mark]), dict.fromkeys(_PROXIES, f"http://127.0.0.1:{port}"))
        trial.until(lambda: asked.is_set() and trial.containers())
        yield


@_phase
def install(trial: Trial) -> Iterator[None]:
    trial.start(_commands({"deps": _DEAF}))
    trial.until(lambda: trial.runs("sleep 333"))
    yield


@_phase
def services(trial: Trial) -> Iterator[None]:
    trial.start(_commands(services={"db": {"command": _DEAF, "port": 5000}}))
    trial.until(lambda: trial.runs("sleep 333"))
    yield


@_phase
def check(trial: Trial) -> Iterator[None]:
    trial.start(_commands({"test": _DEAF}))
    trial.until(lambda: trial.runs("sleep 333"))
    yield


@_phase
def step_of_ci(trial: Trial) -> Iterator[None]:
    trial.start(_workflow({"run": f"setsid sleep 334 & {_DEAF}"}, {"run": "sleep 335", "if": "always()"}))
    trial.until(lambda: trial.runs("sleep 333"))
    yield


@_phase
def reading_logs(trial: Trial) -> Iterator[None]:
    flood = "seq -f 'a.py:1:1: X1 finding %.0f' 400000; echo over; exit 1"
    trial.start(_commands({"test": flood, "lint": flood}))
    trial.until(lambda: sum(each.stat().st_size > 11_000_000 for each in trial.files("logs/*")) == 2)
    time.sleep(0.5)
    yield


@_phase
def writing_reports(trial: Trial) -> Iterator[None]:
    """A pipe in the report's place stands for a disk that has stopped."""
    with _through_held_engine(trial, {"test": "sleep 1"}):
        trial.until(lambda: trial.files("logs"))
        os.mkfifo(trial.files("logs")[0].with_name("report.md"))
        trial.until(lambda: trial.files("plan.json"))
        yield


@_phase
def clean_up(trial: Trial) -> Iterator[None]:
    with _through_held_engine(trial, {}):
        trial.until(lambda: trial.files("manifest.json"))
        time.sleep(0.3)
        yield


@contextmanager
def _through_held_engine(trial: Trial, commands: dict[str, str]) -> Iterator[None]:
    """Nothing is removed before the signal."""
    released = threading.Event()
    with tempfile.TemporaryDirectory() as short, holding_removals(Path(short, "engine"), released):
        trial.at_signal = released.set
        trial.start(_commands(commands), {"DOCKER_HOST": f"unix://{short}/engine"})
        yield
