"""Compares sealrun with gitlab-ci-local, on that project's own test cases.

python -m benchmarks.oracles gitlab PATH/tests/test-cases --program PATH/node_modules/.bin/gitlab-ci-local [--run]

With --run, gitlab-ci-local runs the cases' scripts on this machine, in a scratch folder and with no network.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from sealrun.ci import gitlab
from sealrun.ci.expressions import Scope, render
from sealrun.ci.gitlab.documents import flat, text
from sealrun.ci.reading import Event, Inputs, Reading
from sealrun.model.ci import CiJob, Disposition
from sealrun.model.errors import SealrunError
from sealrun.source.repository import open_repository
from sealrun.source.tree import Tree

_NEEDS_SERVER = re.compile(r"(?<![\w.-])(remote|project|template|component)[\"']?:|https?://\S+\.ya?ml")
_NEEDS_REGISTRY = re.compile(r"(?<![\w.-])(image|services)[\"']?:")
_SECONDS = 120


@dataclass(frozen=True)
class Case:
    name: str
    file: Path

    def holds(self, pattern: re.Pattern[str]) -> bool:
        """In its file, or in one that it names or may take in by a wildcard."""
        others = set(self.file.parent.rglob("*.y*ml")) - {self.file}
        texts = [self.file.read_text()]
        for content in texts:
            named = {each for each in others if each.name in content or re.search(r"\*\S*\.ya?ml", content)}
            others -= named
            texts += [each.read_text() for each in named if each.is_file()]
        return any(map(pattern.search, texts))

    def commit(self, folder: Path) -> None:
        """Its file becomes .gitlab-ci.yml. gitlab-ci-local's own settings and the test's code are left out."""
        shutil.copytree(self.file.parent, folder, ignore=shutil.ignore_patterns(".gitlab-ci-local*", "*.test.ts"))
        (folder / gitlab.FILE).write_bytes(self.file.read_bytes())
        author = ["-c", "user.name=oracle", "-c", "user.email=oracle@example.invalid"]
        for words in (["init", "-qb", "main"], ["add", "-Af"], [*author, "commit", "-qm", "case"]):
            subprocess.run(["git", "-C", folder, *words], check=True)


@dataclass(frozen=True)
class Oracle:
    program: Path
    cache: Path | None

    def ask(self, case: Case, *flags: str) -> tuple[int, str, str]:
        key = hashlib.sha256(repr((case.name, case.file.read_bytes(), flags)).encode()).hexdigest()
        kept = self.cache and self.cache / key
        if kept and kept.exists():
            return tuple(json.loads(kept.read_text()))
        with tempfile.TemporaryDirectory() as scratch:
            case.commit(Path(scratch, "repo"))
            # Its own namespaces give it no network, and end whatever a case leaves running.
            command = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", self.program]
            env = {"PATH": os.environ["PATH"], "HOME": scratch, "NO_COLOR": "1"}
            try:
                done = subprocess.run(
                    [*command, "--evaluate-rule-changes=false", *flags],
                    cwd=Path(scratch, "repo"),
                    env=env,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                    timeout=_SECONDS,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                return 124, "", "it timed out"
        answer = done.returncode, done.stdout, done.stderr
        if kept:
            kept.write_text(json.dumps(answer))
        return answer


def _no_fetch(address: str, ref: str) -> Any:
    raise SealrunError(f"{address} is not fetched for this comparison")


def _read(case: Case) -> Reading:
    with tempfile.TemporaryDirectory() as scratch:
        case.commit(Path(scratch, "repo"))
        with open_repository(Path(scratch, "repo")) as repository:
            tree = Tree(repository, repository.commit("HEAD"))
            return gitlab.read(Inputs(tree, Event(tree.commit.sha), _no_fetch))


def _base_name(title: str) -> str:
    return re.sub(r"(: \[.*\])?( \[\d+/\d+\])?$", "", title, count=1)


def _last_line(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip() and not line.startswith("    at ")]
    return " ".join(lines[-3:])[-200:]


def compare_reading(case: Case, oracle: Oracle) -> Iterator[str]:
    reading = _read(case)
    code, listed, errors = oracle.ask(case, "--list-json")
    if code or reading.rejections:
        if not code:
            yield f"only sealrun rejects it: {reading.rejections[0].message}"
        elif not reading.rejections:
            yield f"only gitlab-ci-local rejects it: {_last_line(errors)}"
        return
    preview = yaml.load(oracle.ask(case, "--preview")[1].partition("---\n")[2], yaml.BaseLoader)
    listed = listed[listed.find("\n[") + 1 :]  # warnings may come first
    theirs = [each for each in json.loads(listed) if each["when"] not in ("never", "manual")]
    # The oracle lists neither the jobs of a child pipeline, nor that a job is held back by a manual one.
    ours = [job for job in reading.jobs if job.group.partition(":")[2] in preview and _is_chosen(job)]
    expected = sorted((_base_name(each["name"]), each["allow_failure"] is True) for each in theirs)
    found = sorted((job.group.partition(":")[2], job.optional) for job in ours)
    if expected != found:
        yield f"the jobs, with allow_failure: {[x for x in found if x not in expected] or len(found)} in sealrun, " + (
            f"{[x for x in expected if x not in found] or len(expected)} in gitlab-ci-local"
        )
    for job in ours:
        yield from _compare_job(job, preview)


def _is_chosen(job: CiJob) -> bool:
    ruling = job.ruling
    return not ruling or ruling.disposition != Disposition.NOT_GATING or ruling.reason.startswith("it waits for")


def _compare_job(job: CiJob, preview: dict[str, Any]) -> Iterator[str]:
    keys = preview[job.group.partition(":")[2]]
    if "trigger" in keys:
        return
    for name, parts in (("script", ("before_script", "script")), ("after_script", ("after_script",))):
        expected = "\n".join(entry.strip() for part in parts for entry in flat(keys.get(part) or [])).strip()
        found = "".join(str(render(step.script, Scope({}))) for step in job.steps if step.name == name).strip()
        if found != expected:
            yield f"{name} of {job.id}: {found!r} in sealrun, {expected!r} in gitlab-ci-local"
    # The preview has the variables before expansion, `inherit` and rules. Running the cases compares those.
    rules = [*flat(keys.get("rules")), *flat((preview.get("workflow") or {}).get("rules"))]
    later = {name for rule in rules if isinstance(rule, dict) for name in rule.get("variables") or {}} | {*job.matrix}
    shared = {} if "inherit" in keys else preview.get("variables") or {}
    for name, value in (shared | (keys.get("variables") or {})).items() if job.env else ():
        expected = text(value.get("value") if isinstance(value, dict) else value)
        if name not in later and "$" not in expected and job.env[0].get(name) != expected:
            yield f"${name} of {job.id}: {job.env[0].get(name)!r} in sealrun, {expected!r} in gitlab-ci-local"


def compare_running(case: Case, oracle: Oracle) -> Iterator[str]:
    code, output, _ = oracle.ask(case, "--shell-isolation")
    with tempfile.TemporaryDirectory() as scratch:
        case.commit(Path(scratch, "repo"))
        command = [sys.executable, "-m", "sealrun", "-C", Path(scratch, "repo"), "run", "--json", "--matrix", "all"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        try:
            report = json.loads(done.stdout)
            statuses = {check["id"]: check["status"] for check in report["checks"]}
        except (ValueError, KeyError):
            # With no job to run and no project to give default checks, sealrun refuses. No job has run, or failed.
            report, statuses = {"verdict": "refused", "ci": []}, {}
            if "no known language" not in done.stderr:
                yield f"sealrun gave no report: {_last_line(done.stderr)}"
                return
    scripts = [each for each in report["ci"] if each["step"] == "script"]
    found = sorted(
        (each["job"].partition(":")[2].rpartition("/")[2], statuses[each["check"]] == "passed")
        for each in scripts
        if each["disposition"] == "run" and statuses.get(each["check"]) in ("passed", "failed")
    )
    summaries = output.partition(" starting ")[2]  # before the first job starts, WARN starts a warning
    ended = re.findall(r"^ (PASS|FAIL|WARN) +(.*?) *(?: (after_script|pre_script|[\d.]+% coverage))?$", summaries, re.M)
    expected = sorted(
        (_base_name(name).rpartition(" -> ")[2].rpartition("/")[2], word == "PASS")
        for word, name, remark in ended
        if remark != "after_script"
    )
    if (report["verdict"] == "fail") != bool(code):
        yield f"sealrun says {report['verdict']}, and gitlab-ci-local exits with {code}"
    if found != expected:
        yield f"the jobs that ran, and whether they passed: {found} in sealrun, {expected} in gitlab-ci-local"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="gitlab", description=__doc__)
    parser.add_argument("cases", type=Path, help="gitlab-ci-local's tests/test-cases")
    parser.add_argument("--program", type=Path, default=shutil.which("gitlab-ci-local"), help="its program, from npm")
    parser.add_argument("--run", action="store_true", help="run the pipelines, and compare their outcomes")
    parser.add_argument("--match", default="", help="only the cases whose names this regular expression finds")
    parser.add_argument("--sample", type=int, help="only this many, the first by the hashes of their names")
    parser.add_argument("--cache", type=Path, help="a folder that keeps gitlab-ci-local's answers")
    parser.add_argument("--jobs", type=int, default=2, help="cases at a time")
    options = parser.parse_args(argv)
    if not options.program:
        parser.error("gitlab-ci-local is not on PATH: install it with npm, and name it with --program")
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    oracle, compare = (
        Oracle(options.program.resolve(), options.cache),
        compare_running if options.run else compare_reading,
    )
    files = sorted(each for each in options.cases.rglob(".gitlab-ci*.yml") if ".gitlab-ci-local" not in str(each))
    cases = [Case(str(each.relative_to(options.cases)), each) for each in files]
    cases = [case for case in cases if re.search(options.match, case.name)]
    kept = [
        each for each in cases if not each.holds(_NEEDS_SERVER) and not (options.run and each.holds(_NEEDS_REGISTRY))
    ]
    left_out = len(cases) - len(kept)
    if options.sample:
        kept = sorted(kept, key=lambda case: hashlib.sha256(case.name.encode()).digest())[: options.sample]
    agreed = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for case, differences in zip(kept, pool.map(lambda each: list(compare(each, oracle)), kept), strict=True):
            agreed += not differences
            print(f"{case.name} {'differs' if differences else 'agrees'}", file=sys.stderr, flush=True)
            for difference in differences[:3]:
                print(f"{case.name}: {difference}", flush=True)
    print(f"{agreed} of {len(kept)} cases agree; {left_out} more need an outside service")
    return 0 if kept and agreed >= 0.9 * len(kept) else 1
