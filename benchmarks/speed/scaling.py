"""How the cost grows with files, projects and logs. The checks do next to nothing, so all of it is overhead."""

import json
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.speed.measuring import Timed, middle, row, sealrun, timed
from benchmarks.speed.projects import Project, new_project
from sealrun.config.host import HostSettings
from sealrun.engine.docker.engine import DockerEngine
from sealrun.model.limits import format_size


def _with_test(command: str) -> dict[str, str]:
    return {".sealrun.yml": json.dumps({"verify": {"commands": {"test": command}}})}


def _rounds(project: Project, runs: int) -> list[Timed]:
    """The first run, and then one for each change."""
    return [sealrun(project.path), *(project.change() or sealrun(project.path) for _ in range(runs))]


def _monorepo(path: Path, count: int, *, narrowed: bool) -> Project:
    """The second and third projects depend on the first, which is the one that changes."""
    projects = {f"p{n}": {"commands": {"test": "cat file"}} for n in range(count)}
    for n, settings in enumerate(projects.values() if narrowed else ()):
        settings["inputs"] = ["p0"] if n in (1, 2) else []
    files = {f"{name}/file": name for name in projects} | {".sealrun.yml": json.dumps({"projects": projects})}
    return new_project(path, files, lambda n: {"p0/file": str(n)})


def inputs(folder: Path, runs: int) -> None:
    print("\none project changed of 20, with inputs; two others depend on it")
    first, *later = _rounds(_monorepo(folder, 20, narrowed=True), runs)
    row("first run", f"{first.seconds:6.2f} s  {len(first.ran)} checks")
    row("after the change", f"{middle(later):6.2f} s  {' '.join(later[-1].ran)}")


def _growth(times: Sequence[float]) -> str:
    return f"{times[-1]:6.2f} s" + (f"  {times[-1] / times[-2]:5.2f} x the row above" if times[:-1] else "")


def projects(folder: Path, runs: int) -> None:
    print("\nprojects, each with one check, and all run")
    times = []
    for count in (10, 100):
        times.append(middle(_rounds(_monorepo(folder / str(count), count, narrowed=False), runs)[1:]))
        row(str(count), _growth(times))


def files(folder: Path, runs: int) -> None:
    print("\nfiles: the first run, and a run after one has changed")
    firsts, changes = [], []
    for count in (100, 10_000, 100_000):
        content = {f"d{n // 1000}/e{n // 100}/file{n}.txt": f"line {n}\n" * 20 for n in range(count - 1)}
        project = new_project(folder / str(count), content | _with_test("true"), lambda n: {"d0/e0/file0.txt": str(n)})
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
        flood = f"{{ yes 'src/a.py:1:1: a line of a very talkative tool' || true; }} | head -c {size}"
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
