import json
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from sealrun.model.plan import Kind, Step
from sealrun.model.step_id import StepId


@pytest.mark.parametrize("project", [".", "web", "packages/@scope/ui"])
@pytest.mark.parametrize("cell", ["", "3.12", "node-22+python-3.12", "pypy@3.10"])
def test_an_id_gives_back_its_parts(project, cell):
    made = StepId.of(project, Kind.DEPS, "ruff", cell)
    assert (made.stem, made.cell) == (f"{project}:deps:ruff", cell)
    assert (made.project_of(Kind.DEPS), made.project_of(Kind.LINT)) == (project, "")
    assert made.last_words == ["deps", "ruff"]
    assert made.twin.is_twin
    assert not made.is_twin


def test_derived_ids_keep_their_spelling():
    plain, in_cell = StepId(".:lint"), StepId(".:lint@3.12")
    assert [plain.numbered(1), plain.numbered(2), in_cell.numbered(3)] == [".:lint", ".:lint-2", ".:lint-3@3.12"]
    assert [in_cell.with_tool("ruff"), in_cell.in_cell("3.9")] == [".:lint:ruff@3.12", ".:lint@3.9"]
    assert [plain.twin, in_cell.twin] == [".:lint@base", ".:lint@3.12+base"]
    assert in_cell.variant("again-2").is_variant_of(in_cell, "again-")
    assert not in_cell.variant("again-2").is_variant_of(plain, "again-")


def test_a_plain_string_becomes_an_id_and_is_stored_as_a_string():
    step = Step(".:tests@3.12", ".", Kind.TESTS, "true")
    stored = json.loads(json.dumps(asdict(step)))
    assert stored["id"] == ".:tests@3.12"
    assert TypeAdapter(Step).validate_python(stored).id.cell == step.id.cell == "3.12"
    assert replace(step, id=".:tests@3.9").id.cell == "3.9"


@pytest.mark.slow
def test_a_type_checker_accepts_a_plain_string_for_an_id(tmp_path):
    program = """
from sealrun import Kind, Result, Status, Step
stem: str = Step(".:tests", ".", Kind.TESTS, "true").id.stem
cell: str = Result(".:tests", ".", Kind.TESTS, True, Status.PASSED).id.cell
"""
    (tmp_path / "user.py").write_text(program)
    command = [sys.executable, "-m", "mypy", tmp_path / "user.py"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
