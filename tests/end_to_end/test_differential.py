"""With every cache on, results equal those from empty caches. A clone shares no cache with its origin."""

import re
from pathlib import Path

import pytest

import sealrun
from sealrun.execution.cache import compiler_cache, snapshots
from tests.end_to_end.histories import EDITS, PROJECTS, history
from tests.engines import open_engine

pytestmark = pytest.mark.engine
WITH_CACHES = ("shell", "rust", "go", "python", "node")
SOURCE_EDITS = ("same size", "same size", "revert", "delete")


def outcome(run):
    def said(check):
        log = Path(run.run_dir, check.evidence.log).read_text() if check.evidence and check.kind != "deps" else ""
        return re.findall(r"^(?:sum=.*|seen .*|\d+ \d+$)|\(cached\)", log, re.MULTILINE)

    return run.verdict, {
        each.id: (each.status, each.tests, [(f.path, f.line, f.message) for f in each.findings], said(each))
        for each in run.checks
    }


@pytest.mark.parametrize(
    ("language", "seed", "edits"),
    [
        ("shell", 1, ("same size", "revert", "rename", "delete", "mode")),
        ("rust", 2, ("same size", "same size", "delete")),
        *(pytest.param(language, 3, (*EDITS, *SOURCE_EDITS), marks=pytest.mark.slow) for language in WITH_CACHES),
    ],
)
def test_caches_change_no_result(repo, tmp_path, monkeypatch, language, seed, edits):
    monkeypatch.setattr(snapshots, "FEWEST_FILES", 100)
    monkeypatch.setattr(compiler_cache, "FEW_BYTES", 0)
    runs = []
    for number, edit in enumerate(history(repo, PROJECTS[language], seed, edits)):
        runs.append(sealrun.run(repo.path))
        if edit != "start":
            empty = sealrun.run(repo.clone(tmp_path / f"clone-{number}").path)
            assert not any(each.cached or each.warm for each in empty.checks)
            assert outcome(runs[-1]) == outcome(empty), edit
    again = sealrun.run(sealrun.Request(repo.path, revision=runs[0].commit))
    assert outcome(again) == outcome(runs[0])

    # The history must have met both verdicts, and the caches in question.
    assert {run.verdict for run in runs} == {"pass", "fail"}
    assert all(each.reused for each in again.checks if each.status == "passed")
    with open_engine() as engine:
        made = [each.key.description for each in engine.entries() if each.key.repository == str(repo.path)]
    if language == "shell":
        assert sum(each.startswith("incremental") for each in made) > 1
    else:
        assert any(each.warm for run in runs for each in run.checks)
