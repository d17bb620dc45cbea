"""Runs the workflows in `pkg/runner/testdata` of nektos/act, and compares the outcomes with those it expects."""

import argparse
import json
import os
import posixpath
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import yaml

from sealrun.ci.machine.public_images import stand_in_note
from sealrun.model.errors import SealrunError
from sealrun.source.remote import Remotes
from sealrun.source.repository import open_repository

_TABLES = re.compile(r"^func TestRunEvent(?:HostEnvironment)?\(.*?^\}", re.MULTILINE | re.DOTALL)
_ROW = re.compile(r'^\s*\{(?:workdir|"([^"]+)"), "([^"]+)", "(\w+)", "(.*?)", (.*)\},', re.MULTILINE)
_USES = re.compile(r"""^[\s-]*uses:\s*["']?([^\s"']+)""", re.MULTILINE)
_ONE_CHECK = "on: push\njobs:\n  oracle: {runs-on: ubuntu-latest, steps: [run: test -d .]}\n"
# act passes these, and actions/runner does not. docs/github-actions.md says why.
_RUNNER_REJECTS = ("uses-workflow", "uses-action-with-pre-and-post-step")
_PLAIN, _STOOD_IN = "need no outside service", "name an image that has a stand-in"
_WINDOWS = re.compile(r"runs-on:\s*windows")
_IMAGE = re.compile(
    r"""(?:docker://|^\s*(?:FROM|container:|image:) +["']?(?!docker://|Dockerfile))(\w[\w./:-]*)""", re.M
)


@dataclass(frozen=True)
class Case:
    # The folder that act uses as the repository.
    root: Path
    name: str
    event: str
    passes: bool
    secrets: dict[str, str]

    @property
    def workflows(self) -> list[Path]:
        """Those that name its event."""
        files = (self.root / self.name).glob("*.y*ml")
        return sorted(each for each in files if each.stem != "action" and self.event in each.read_text("utf-8"))


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.oracles act", description=__doc__)
    parser.add_argument("path", type=Path, help="the folder pkg/runner/testdata, in a checkout of act")
    parser.add_argument("cases", nargs="*", help="only these cases")
    parser.add_argument("--keep", type=Path, help="make the repositories in this folder, and leave them there")
    parser.add_argument("--jobs", type=int, default=1, help="how many cases run at once")
    options = parser.parse_intermixed_args(argv)
    if not (options.path.parent / "runner_test.go").is_file():
        parser.error("there is no runner_test.go beside that folder")
    cases = [each for each in _cases(options.path) if not options.cases or each.name in options.cases]
    counts = Counter[tuple[str, str]]()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(lambda case: _compare(case, options.keep or Path(scratch)), cases)
        for case, (group, outcome, detail) in zip(cases, outcomes, strict=True):
            counts[group, outcome] += 1
            print(f"{outcome:9} {case.name}{f': {detail}' if detail else ''}", flush=True)
    for group in (_PLAIN, _STOOD_IN):
        act, runner, neither = (counts[group, each] for each in ("agrees", "as runner", "DIFFERS"))
        print(f"Of {act + runner + neither} cases that {group}, {act} agree with act and {runner} with actions/runner")
    print(f"{counts['', 'left out']} are left out")
    agreeing = counts[_PLAIN, "agrees"] + counts[_PLAIN, "as runner"]
    return 0 if agreeing and agreeing >= 9 * counts[_PLAIN, "DIFFERS"] else 1


def _compare(case: Case, scratch: Path) -> tuple[str, str, str]:
    """Its group, how it compares, and why."""
    folder = _repository(case, scratch / f"{case.name.replace('/', '-')}-{case.event}")
    try:
        text = _all_text(case, folder)
    except SealrunError as error:
        return "", "left out", f"it needs a repository that is not available: {error.cause}"
    if reason := _left_out(case, text):
        return "", "left out", reason
    verdict, detail = _run(case, folder)
    if "no check ran" in detail or "no known language" in detail:
        # sealrun never passes a run that checks nothing, where act does.
        (folder / ".github/workflows/oracle.yml").write_text(_ONE_CHECK)
        _commit(folder)
        verdict, detail = _run(case, folder)
    group, departs = _STOOD_IN if _IMAGE.search(text) else _PLAIN, case.name in _RUNNER_REJECTS
    if verdict != ("pass" if case.passes and not departs else "fail"):
        return group, "DIFFERS", f"{verdict}; {detail}"
    return (group, "as runner", detail) if departs else (group, "agrees", "")


def _cases(testdata: Path) -> Iterator[Case]:
    tables = "\n".join(_TABLES.findall((testdata.parent / "runner_test.go").read_text("utf-8")))
    seen = set()
    for root, name, event, error, rest in _ROW.findall(tables):
        if (name, event) not in seen:
            seen.add((name, event))
            secrets = dict(re.findall(r'"(\w+)": "(\w+)"', rest))
            yield Case((testdata.parent / root).resolve() if root else testdata, name, event, not error, secrets)


def _repository(case: Case, folder: Path) -> Path:
    """The case's workflows, with those parts of the test data that they may name."""
    texts = [text for _, text in _files(case, lambda uses: "")]
    shutil.rmtree(folder, ignore_errors=True)
    (folder / ".github/workflows").mkdir(parents=True)
    for part in case.root.iterdir():
        if part.is_file():
            shutil.copy(part, folder)
        elif part.name == case.name.partition("/")[0] or any(f"./{part.name}" in text for text in texts):
            shutil.copytree(part, folder / part.name, symlinks=True, dirs_exist_ok=True)
    # An action's manifest would be taken for a project's, and given the default checks.
    for manifest in [each for each in folder.rglob("package*.json") if "node_modules" not in each.parts]:
        manifest.unlink()
    for workflow in case.workflows:
        shutil.copy(workflow, folder / ".github/workflows")
    # act's tests run in a clone of act, and read its name and branch.
    _git(folder, "init", "-q", "-b", "master")
    _git(folder, "remote", "add", "origin", "https://github.com/nektos/act")
    _commit(folder)
    return folder


def _commit(folder: Path) -> None:
    _git(folder, "add", "-Af")
    _git(folder, "-c", "user.name=oracle", "-c", "user.email=oracle@example.invalid", "commit", "-q", "-m", "case")


def _git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", "-C", str(folder), *arguments], check=True)


def _files(case: Case, remote_text: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """The text of the case's workflows, and of the actions and workflows that they use at any depth."""
    waiting = [(path.name, path.read_text("utf-8")) for path in case.workflows]
    seen = set()
    while waiting:
        yield (found := waiting.pop())
        for uses in set(_USES.findall(found[1])) - seen:
            seen.add(uses)
            if uses.startswith("./"):
                paths = (case.root / each for each in _candidates(uses))
                waiting += [(uses, path.read_text("utf-8")) for path in paths if path.is_file()]
            elif "@" in uses and not uses.startswith(("docker://", "actions/checkout@")):
                waiting.append((uses, remote_text(uses)))


def _candidates(path: str) -> list[str]:
    return [posixpath.normpath(posixpath.join(path, name)) for name in (".", "action.yml", "action.yaml", "Dockerfile")]


def _all_text(case: Case, folder: Path) -> str:
    with open_repository(folder) as repository:
        remotes = Remotes(repository, ())

        def remote_text(uses: str) -> str:
            location, _, ref = uses.partition("@")
            owner, name, *path = location.split("/")
            _, tree = remotes.fetch(f"https://github.com/{owner}/{name}", ref)
            return "\n".join(map(tree.text, _candidates("/".join(path))))

        return "\n".join(text for _, text in _files(case, remote_text))


def _left_out(case: Case, text: str) -> str:
    if any((case.root / case.name / name).exists() for name in ("event.json", "config/config.yml")):
        return "it needs an event or a setting that is given to act"
    if _WINDOWS.search(text):
        return "it needs Windows"
    # sealrun's own image stands in for the well-known ones, and is never pulled.
    return next((f"it needs {each} from a registry" for each in _IMAGE.findall(text) if not stand_in_note(each)), "")


def _run(case: Case, folder: Path) -> tuple[str, str]:
    """sealrun's verdict, and why. A workflow that only another event starts has each of its jobs started by name."""
    flags = [flag for name in case.secrets for flag in ("--secret", f"{name}:custom")]
    selections: list[list[str]] = [[]]
    if case.event not in ("push", "pull_request"):
        jobs = [f"{path.name}:{job}" for path in case.workflows for job in yaml.safe_load(path.read_bytes())["jobs"]]
        selections = [["--ci-job", job] for job in jobs]
    for selection in selections:
        command = [sys.executable, "-m", "sealrun", "-C", str(folder), "run", "--json", "--no-cache", "--matrix", "all"]
        env = os.environ | case.secrets
        done = subprocess.run([*command, *flags, *selection], capture_output=True, text=True, env=env, check=False)
        if done.returncode:
            return {1: "fail", 3: "incomplete"}.get(done.returncode, "error"), _causes(done)
    return "pass", "act expects a failure"


def _causes(done: subprocess.CompletedProcess[str]) -> str:
    try:
        return "; ".join(json.loads(done.stdout)["reasons"])[:400]
    except (ValueError, KeyError):
        return (done.stderr or done.stdout).strip()[-400:]
