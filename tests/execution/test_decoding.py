import json
from dataclasses import asdict

import pytest

from sealrun.execution.cache.decoding import decode
from sealrun.model.plan import Plan, Step
from tests.planning.plans import PYTHON
from tests.support import workflow


def test_a_plan_comes_back_equal_and_with_typed_ids(repo):
    matrix = {"matrix": {"python": ["3.12", "3.13"], "odd": [{"nested": [1, None]}]}}
    plan = repo.commit(PYTHON | workflow("pytest", strategy=matrix)).planned(full=True, cells="all").plan
    read = decode(Plan, json.loads(json.dumps(asdict(plan))))
    assert json.dumps(asdict(read)) == json.dumps(asdict(plan))
    assert read.steps == plan.steps
    assert any(step.id.cell for step in read.steps)


@pytest.mark.parametrize("damage", [{"id": 3}, {"kind": "unknown"}, {"required": "yes"}, {"needs": None}])
def test_a_damaged_value_is_refused(damage):
    with pytest.raises(ValueError, match=next(iter(damage))):
        decode(Step, {"id": ".:tests", "project": ".", "kind": "tests", "command": "true"} | damage)
