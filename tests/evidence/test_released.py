"""What a released sealrun stored still opens. Commit 6819789 made `format-1`; never make it again."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

import sealrun
from sealrun.evidence.inputs import load_plan
from tests.reports.runs import FORMATS

BUNDLE = Path(__file__).with_name("released") / "format-1.sealrun"


def holds(now, then):
    """Whether all that was stored is still there. Fields may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_a_released_bundle_opens_whole_with_its_seal_and_signature(tmp_path):
    checked = sealrun.verify_evidence(BUNDLE, key=BUNDLE.with_suffix(".pub"), directory=tmp_path)
    assert checked.problems == ()
    run, folder = checked.run, Path(checked.run.run_dir)
    assert holds(asdict(run), json.loads((folder / "report.json").read_text()) | {"run_dir": run.run_dir})
    assert holds(asdict(load_plan(run)), json.loads((folder / "plan.json").read_text())["plan"])
    assert sealrun.load(folder, tmp_path) == run
    assert all("E1" in sealrun.report(run, form) for form in FORMATS)


@pytest.mark.engine
def test_a_released_bundle_replays(tmp_path):
    again = sealrun.replay(sealrun.load(BUNDLE, tmp_path), tmp_path)
    assert {each.id: (each.replayed, each.same) for each in again.comparison} == {
        ".:deps": ("passed", True),
        ".:build": ("passed", True),
        ".:lint": ("failed", True),
        ".:tests": ("passed", True),
    }
