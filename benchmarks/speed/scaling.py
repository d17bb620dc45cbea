"""How the cost grows with files, projects and logs. The checks do next to nothing, so all of it is overhead."""

import json
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.speed.measuring import Timed, middle, row, sealrun, timed
from benchmarks.speed.projects import Project, new_project
from sealrun.config.host import HostSettings
from sealrun.engine.docker.engine import DockerEngine
from sealrun.engine.protocol import CacheKey
from sealrun.model.limits import format_size
from sealrun.source import archive


def _with_test(command: str) -> dict[str, str]:
    return {".sealrun.yml": json.dumps({"verify": {"commands": {"test": command}}})}


def _rounds(project: Project, runs: int) -> list[Timed]:
    """The first run, and then one for each change."""
    return [sealrun(project.path), *(project.change() or sealrun(project.path) for _ in range(runs))]


def _monorepo(path: Path, count: int, readers: int) -> Project:
    """The first project's file is the one that changes. That many projects read it."""
    projects = {f"p{n}": {"commands": {"test": "cat file" + " ../p0/file" * (n < readers)}} for n in range(count)}
    files = {f"{name}/file": name for name in projects} | {".sealrun.yml": json.dumps({"projects": projects})}
    return new_project(path, files, lambda n: {"p0/file": str(n)})


def monorepo(folder: Path, runs: int) -> None:
    print("\none project changed of 20; two others read its file")
    first, *later = _rounds(_monorepo(folder, 20, 3), runs)
    row("first run", f"{first.seconds:6.2f} s  {len(first.ran)} checks")
    row("after the change", f"{middle(later):6.2f} s  {' '.join(later[-1].ran)}")


def volumes(folder: Path, runs: int) -> None:
    print("\ncached volumes of other repositories, beside those that the engine has already")
    project = _monorepo(folder, 1, 1)
    times = [middle(_rounds(project, runs)[1:])]
    with closing(DockerEngine(HostSettings())) as engine:
        row(f"none, and {2 * len(engine.entries())} already", _growth(times))
        engine.prepare(lambda _: None)
        # An entry is two volumes.
        for number in range(750):
            engine.publish(engine.put([archive.END]), CacheKey(f"{folder}/other", "shared", str(number), "filler"))
    row("1,500", _growth([*times, middle(_rounds(project, runs)[1:])]))


def planning(folder: Path, runs: int) -> None:
    print("\nCPU time of `plan`")
    cases = {
        "projects, each with a job": (_with_jobs, 50),
        "test files, renamed, untrusted": (_with_renamed_tests, 1500),
    }
    for name, (make, fewest) in cases.items():
        times = []
        for count in (fewest, 10 * fewest):
            flags = make(path := folder / f"{make.__name__}-{count}", count)
            times.append(median(timed("sealrun", "plan", *flags, folder=path).cpu_seconds for _ in range(runs)))
            row(f"{count:,} {name}", _growth(times))


def _with_jobs(path: Path, count: int) -> tuple[str, ...]:
    files, jobs = {}, {}
    for name in (f"p{n}" for n in range(count)):
        files |= {f"{name}/pyproject.toml": f'[project]\nname = "{name}"\nversion = "1"\n', f"{name}/test_a.py": "\n"}
        steps = [{"run": each, "working-directory": name} for each in ("pip install . pytest", "pytest")]
        jobs[name] = {"runs-on": "ubuntu-latest", "steps": [{"uses": "actions/checkout@v4"}, *steps]}
    new_project(path, files | {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": jobs})}, lambda _: {})
    return ()


def _with_renamed_tests(path: Path, count: int) -> tuple[str, ...]:
    files = {f"tests/old/test_{n}.py": f"def test_{n}():\n    assert {n} + 1\n" for n in range(count)}
    project = new_project(path, files | {"requirements.txt": "pytest\n"}, lambda _: {})
    (path / "tests/old").rename(path / "tests/new")
    project.commit({})
    return "--untrusted", "--base", "HEAD^"


def _growth(times: Sequence[float]) -> str:
    return f"{times[-1]:6.2f} s" + (f"  {times[-1] / times[-2]:5.2f} x the row above" if times[:-1] else "")


def projects(folder: Path, runs: int) -> None:
    print("\nprojects, each with one check, and all run")
    times = []
    for count in (10, 100):
        times.append(middle(_rounds(_monorepo(folder / str(count), count, count), runs)[1:]))
        row(str(count), _growth(times))


def files(folder: Path, runs: int) -> None:
    print("\nfiles: the first run, and a run after one has changed")
    firsts, changes = [], []
    for count in (100, 10_000, 100_000):
        content = {f"d{n // 1000}/e{n // 100}/file{n}.txt": f"line {n}\n" * 20 for n in range(count - 1)}
        project = new_project(
            folder / str(count), content | _with_test("cat d0/e0/file0.txt"), lambda n: {"d0/e0/file0.txt": str(n)}
        )
        first, *later = _rounds(project, runs)
        firsts.append(first.seconds)
        changes.append(middle(later))
        with closing(DockerEngine(HostSettings())) as engine:
            own = [each for each in engine.entries() if each.key.repository == str(project.path)]
        sent = [each.layer.size for each in sorted(own, key=lambda each: each.created) if len(each.layer.parts) == 1]
        row(f"{count:,}, first", f"{_growth(firsts)}  {format_size(sent[0])} sent")
        row(
            f"{count:,}, one changed",
            f"{changes[-1]:6.2f} s  {changes[-1] / changes[0]:5.2f} x that of 100  {format_size(sent[-1])} sent",
        )


def logs(folder: Path, runs: int) -> None:
    print("\nlog bytes, from a failing lint check and a passing test check, which are read in different ways")
    times = []
    for size in (100_000_000, 1_000_000_000):
        flood = f"cat src/a.py; {{ yes 'src/a.py:1:1: a line of a very talkative tool' || true; }} | head -c {size}"
        settings = {
            "verify": {"commands": {"test": flood}},
            "checks": {"noisy": {"command": f"{flood}; false", "kind": "lint", "required": False}},
        }
        project = new_project(
            folder / str(size), {".sealrun.yml": json.dumps(settings)}, lambda n: {"src/a.py": str(n)}
        )
        done = _rounds(project, runs)[1:]
        times.append(middle(done))
        row(
            f"{size // 10**6} MB each",
            f"{_growth(times)}  the controller's peak is {max(each.memory for each in done) / 1e6:.0f} MB",
        )


def help_imports(_folder: Path, runs: int) -> None:
    print("\n--help")
    script = "import sys; from sealrun.cli.main import invoke; invoke(['--help'])"
    script += "; print({'docker', 'pydantic'} & {*sys.modules})"
    heavy = timed(sys.executable, "-c", script).output.split("\n")[-2]
    row("time", f"{middle([timed('sealrun', '--help') for _ in range(runs)]):6.2f} s")
    row("imports docker or pydantic", "no" if heavy == "set()" else heavy)
