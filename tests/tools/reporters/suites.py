"""Runs many small suites as the steps of one job, and compares each one's report with what it must hold."""

import json
from dataclasses import dataclass
from pathlib import Path

from tests.support import workflow


@dataclass
class Suite:
    command: str
    files: dict
    # Outcomes by id, less the suite's folder. None if the report must be unfinished.
    tests: dict | None
    # None for any failure.
    status: int | None = 0
    # Something that the project's own reporter prints.
    prints: str = ""
    # Whether the ids surely start with a file, and whether there is a report at all.
    has_files: bool = True
    reports: bool = True


def files_of(suites, each_has):
    return {f"{name}/{path}": text for name, suite in suites.items() for path, text in (each_has | suite.files).items()}


def run_suites(repo, suites, *setup, files=None, each_has=None):
    """What is not as it must be, by the suite's name."""
    steps = []
    for name, suite in suites.items():
        test = "-ne 0" if suite.status is None else f"-eq {suite.status}"
        script = f'set +e\nPATH="$PATH:$GITHUB_WORKSPACE/node_modules/.bin"\n{suite.command}\ntest $? {test}'
        steps.append({"name": name, "if": "always()", "working-directory": name, "run": script})
    ci = workflow(*setup, *steps, setup={"uses": "actions/checkout@v4"})
    done = repo.commit(files_of(suites, each_has or {}) | (files or {}) | ci).run()
    ids = {entry["step"]: entry["check"] for entry in done.json["ci"]}
    faults = {name: _fault(name, suite, done, ids[name]) for name, suite in suites.items()}
    return {name: f"{fault}\n{done.log(ids[name])[-1500:]}" for name, fault in faults.items() if fault}


def _fault(name, suite, done, check_id):
    check = done.check(check_id)
    if check["exit_code"] != 0 or suite.prints not in done.log(check_id):
        return "its status or its output is not the usual one"
    problem = (check["missing_report"] or {}).get("problem", "")
    if suite.tests is None:
        return "" if "did not finish" in problem else "its report is not unfinished"
    stored = check["test_report"]
    if problem or bool(stored) != suite.reports:
        return problem or f"its report is {stored}"
    rows = json.loads((Path(done.json["run_dir"]) / stored["file"]).read_text())["tests"] if stored else []
    if suite.has_files and (odd := [row for row in rows if not (row[3] and row[0].startswith(row[3]))]):
        return f"these do not start with their file: {odd}"
    found = sorted(
        (test.removeprefix(f"{name}/" if suite.has_files else f"{path} > "), outcome) for test, outcome, _, path in rows
    )
    return "" if found == sorted(suite.tests.items()) else f"it reported {found}"
