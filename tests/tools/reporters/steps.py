"""Runs scripts as the steps of one CI job, and gives what each one reported."""

import json
from dataclasses import dataclass
from pathlib import Path

from tests.support import workflow

# For a script's own comparisons: runs a command with no wrapper on PATH.
PLAIN = 'plain() { PATH=$(echo "$PATH" | tr : "\\n" | grep -v reporters | paste -sd:) "$@"; }\n'


@dataclass
class Ran:
    exit_code: int
    log: str
    # By id: the outcome; and the name and path.
    outcomes: dict[str, str]
    places: dict[str, tuple[str, str]]
    is_unfinished: bool


def run_steps(repo, files, scripts, setup=None):
    steps = [{"name": name, "run": script, "continue-on-error": True} for name, script in scripts.items()]
    run = repo.commit(files | workflow(*steps, setup=setup)).run()
    checks = {entry["step"]: entry["check"] for entry in run.json["ci"]}
    assert all(run.check(checks[name])["evidence"] for name in scripts), run
    return {name: _ran(run, checks[name]) for name in scripts}


def _ran(run, check_id):
    check = run.check(run.check(check_id)["part_of"] or check_id)
    stored = check["test_report"]
    rows = json.loads((Path(run.json["run_dir"]) / stored["file"]).read_text())["tests"] if stored else []
    return Ran(
        check["exit_code"],
        run.log(check["id"]),
        {row[0]: row[1] for row in rows},
        {row[0]: (row[2], row[3]) for row in rows},
        bool(check["missing_report"]),
    )
