"""Compares the reading of workflows with `workflow-parser/testdata/reader` of actions/languageservices."""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import yaml

from sealrun.ci.github import read
from sealrun.ci.reading import Event, Inputs, Rejection
from sealrun.model.ci import Remote
from sealrun.model.errors import SealrunError
from sealrun.source.repository import open_repository
from sealrun.source.tree import Tree

MAIN = ".github/workflows/main.yml"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.oracles workflows", description=__doc__)
    parser.add_argument("path", type=Path, help="the folder workflow-parser/testdata/reader")
    files = sorted(parser.parse_args(argv).path.glob("*.yml"))
    if not files:
        parser.error("that folder holds no cases")
    counts = Counter[str]()
    for file in files:
        options, workflow, *others, result = re.split(r"\r?\n---\r?\n", file.read_text("utf-8"))
        errors = [error["Message"] for error in json.loads(result).get("errors", ())]
        if errors and any(key.startswith("max-") for key in yaml.safe_load(options) or ()):
            counts["left out"] += 1
            print(f"{file.name}: left out, since it lowers one of GitHub's limits")
            continue
        rejections = _rejections(workflow, dict(zip(others[::2], others[1::2], strict=True)))
        lines = {int(line) for error in errors for line in re.findall(r"(?:Line: |on line )(\d+)", error)}
        counts["compared"] += 1
        if bool(rejections) != bool(errors):
            print(f"{file.name}: " + (f"accepted, despite: {errors[0]}" if errors else f"rejected: {rejections[0]}"))
            continue
        counts["agree"] += 1
        counts["with a line"] += bool(lines)
        if lines and rejections[0].line not in lines:
            print(f"{file.name}: line {rejections[0].line} is not among {sorted(lines)}: {rejections[0].message}")
        else:
            counts["same line"] += bool(lines)
    print(
        f"{counts['agree']} of {counts['compared']} cases are accepted or rejected alike, and {counts['left out']} "
        f"are left out; {counts['same line']} of {counts['with a line']} rejections name one of the expected lines"
    )
    return 0 if counts["agree"] >= 0.9 * counts["compared"] else 1


def _rejections(workflow: str, called: dict[str, str]) -> tuple[Rejection, ...]:
    """The case's other files are named as `uses` names them."""
    files = {MAIN: workflow}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        remotes: dict[str, dict[str, str]] = {}
        for name, text in called.items():
            if found := re.fullmatch(r"([^./][^/]*/[^/]+)/(.+)@(.+)", name):
                remotes.setdefault(f"https://github.com/{found[1]}@{found[3]}", {})[found[2]] = text
            else:
                files[name.removeprefix("./").removeprefix("$/")] = text

        def tree(files: dict[str, str]) -> Tree:
            repository = stack.enter_context(open_repository(_commit(Path(tempfile.mkdtemp(dir=folder)), files)))
            return Tree(repository, repository.commit("HEAD"))

        def fetch(address: str, ref: str) -> tuple[Remote, Tree]:
            if f"{address}@{ref}" not in remotes:
                raise SealrunError(f"the case has no {address}")
            fetched = tree(remotes[f"{address}@{ref}"])
            return Remote(address, ref, fetched.commit.sha), fetched

        project = tree(files)
        return read(Inputs(project, Event(project.commit.sha), fetch)).rejections


def _commit(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n", "utf-8")
    git = ["git", "-C", str(folder), "-c", "user.name=oracle", "-c", "user.email=oracle@example.invalid"]
    for command in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "-m", "case"]):
        subprocess.run([*git, *command], check=True)
    return folder
