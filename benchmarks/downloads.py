"""What recording downloads costs, and whether real repositories replay offline.

`cost SOURCE` times cold installs with this sealrun and with the one in the folder SOURCE, in turns.
`replay CLONE...` runs each repository twice, and replays the second run offline, with empty caches.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.command_line import run_command
from benchmarks.faults.checkout import BenchmarkError
from sealrun.engine.docker.engine import DockerEngine
from sealrun.tools.host_settings import read_host_settings

OWN = Path(__file__).parents[1]
NODE = {"eslint": "9.39.1", "jest": "29.7.0", "typescript": "5.9.3"}
CRATES = "clap = '4'\nregex = '1'\nserde_json = '1'\ntokio = { version = '1', features = ['full'] }\n"
# Each is a CI job of one step, with these files.
INSTALLS = {
    "pip": ("pip install django pytest requests sqlalchemy", {}),
    "uv, large files": ("uv venv && uv pip install numpy pandas scipy", {}),
    "npm": ("npm install", {"package.json": json.dumps({"devDependencies": NODE})}),
    "cargo": ("cargo fetch", {"Cargo.toml": f"[package]\nname = 'a'\n[dependencies]\n{CRATES}", "src/lib.rs": ""}),
    "go": ("go get go.uber.org/zap@v1.27.0 golang.org/x/text@v0.21.0", {"go.mod": "module a\n\ngo 1.24\n"}),
}


def sealrun(source: Path, folder: Path, home: Path, *arguments: object) -> dict:
    """`home` holds its caches and its runs."""
    env = {"PYTHONPATH": source / "runner", "XDG_CACHE_HOME": home / "cache", "XDG_STATE_HOME": home / "state"}
    command = [sys.executable, "-m", "sealrun", "-C", folder, *map(str, arguments), "--json"]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, check=False)
    if "error" in (answer := json.loads(done.stdout or '{"error": "no answer"}')):
        raise BenchmarkError(f"{folder}: {answer['error']}")
    return answer


def forget(folder: Path) -> None:
    """Removes the cached layers of the repositories in this folder."""
    with closing(DockerEngine(read_host_settings())) as engine:
        for entry in engine.entries():
            if Path(entry.key.repository).is_relative_to(folder):
                engine.remove(entry)


def new_repository(folder: Path, command: str, files: dict[str, str]) -> Path:
    workflow = {"on": "push", "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": [{"run": command}]}}}
    for name, text in {**files, ".github/workflows/a.yml": json.dumps(workflow)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["init", "-qb", "main"], ["add", "."], [*author, "commit", "-qm", "a"]):
        subprocess.run(["git", "-C", folder, *arguments], check=True)
    return folder


def cost(other: Path, runs: int, scratch: Path) -> None:
    print("| Install | Downloads | The step before | now | Ratio | The run before | now | Ratio |\n" + "|---" * 8 + "|")
    for name, (command, files) in INSTALLS.items():
        steps, wholes = {other: [], OWN: []}, {other: [], OWN: []}
        # The first round builds images and learns the registries. A new repository has nothing cached.
        for source in [other, OWN] * (runs + 1):
            folder = new_repository(Path(tempfile.mkdtemp(dir=scratch)), command, files)
            started = time.monotonic()
            checks = sealrun(source, folder, scratch, "run", "--ci-job", "a")["checks"]
            (check,) = (each for each in checks if not each["part_of"])
            wholes[source].append(time.monotonic() - started)
            steps[source].append(check["seconds"])
            if check["status"] != "passed":
                raise BenchmarkError(f"{name} did not pass: {check['reason']}")
            forget(folder)
        sizes = [each["bytes"] for each in check["downloads"] if each["source"] == "fetched"]
        pairs = ([statistics.median(each[1:]) for each in times.values()] for times in (steps, wholes))
        cells = (f"{before:.1f} | {now:.1f} | {now / before:.2f}" for before, now in pairs)
        print(f"| {name} | {len(sizes)}, {sum(sizes) >> 20} MiB | {' | '.join(cells)} |", flush=True)


def outcomes(run: dict) -> dict[str, object]:
    return {each["id"]: (each["status"], each["tests"]) for each in run["checks"]}


def replay(clone: Path, arguments: list[str], scratch: Path) -> bool:
    """The second run starts from the first one's downloads, which is the harder case for a record."""
    home, bundle, empty = Path(tempfile.mkdtemp(dir=scratch)), scratch / "bundle", Path(tempfile.mkdtemp(dir=scratch))
    original = [sealrun(OWN, clone, home, "run", "--no-cache", *arguments) for _ in range(2)][-1]
    size = sealrun(OWN, clone, home, "evidence", "export", "--with-downloads", "-o", bundle)["bytes"]
    shutil.rmtree(home)
    again = sealrun(OWN, clone, empty, "replay", "--offline", bundle)
    differing = [name for name, each in outcomes(original).items() if outcomes(again).get(name) != each]
    downloads = sum(each["source"] != "image" for check in original["checks"] for each in check["downloads"])
    tests = sum(each["tests"]["passed"] for each in original["checks"] if each["tests"])
    reasons = "; ".join(f"{each['id']}: {each['reason']}" for each in again["checks"] if each["id"] in differing)
    row = [clone.name, original["verdict"], tests, downloads, f"{size / (1 << 20):.0f} MiB", reasons or "the same"]
    print(f"| {' | '.join(map(str, row))} |", flush=True)
    return not differing


def _run(given: argparse.Namespace, arguments: list[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="sealrun-") as folder:
        if given.mode == "cost":
            cost(given.folders[0].resolve(), given.runs, Path(folder))
            return 0
        print("| Repository | Verdict | Tests | Downloads | Bundle | Offline replay |\n" + "|---" * 6 + "|")
        same = [replay(each.resolve(), arguments, Path(folder)) for each in given.folders]
        return 0 if all(same) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="What follows -- goes to `sealrun run`.")
    parser.add_argument("mode", choices=["cost", "replay"])
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="for `cost`")
    sys.exit(run_command(parser, _run, sys.argv[1:]))
