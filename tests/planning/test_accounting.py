"""Every step that is read has one disposition in each cell."""

import itertools
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.planning.workflows import CHECKOUT, job, setup_python, workflows
from tests.support import Repo

ACTION = {"runs": {"using": "composite", "steps": [{"run": f"./{name}", "shell": "bash"} for name in "ab"]}}
STEPS = st.builds(
    lambda step, condition, tolerated: step | condition | tolerated,
    st.sampled_from(
        [
            CHECKOUT,
            setup_python(),
            setup_python("pypy-3.9"),
            {"run": "pytest"},
            {"run": "./script"},
            {"uses": "./action"},
            {"uses": "some/action@v1"},
            {"uses": "codecov/codecov-action@v5"},
            {"uses": "github/codeql-action/analyze@v3"},
        ]
    ),
    st.sampled_from([{}, *({"if": each} for each in ("false", "failure()", "env.A == 1", "matrix.python == '3.11'"))]),
    st.sampled_from([{}, {"continue-on-error": True}]),
)
JOBS = st.tuples(
    st.lists(STEPS, min_size=1, max_size=4),
    st.sampled_from([["3.13"], ["3.10", "3.11", "3.13", "pypy-3.10"]]),
    st.sampled_from([["ubuntu-latest"], ["ubuntu-latest", "macos-latest"]]),
)
NUMBERS = itertools.count()


@settings(max_examples=25)
@given(st.lists(JOBS, min_size=1, max_size=3), st.sampled_from(["all", "ends", "one"]), st.booleans())
def test_each_step_stands_once_in_each_cell(tmp_path, jobs, cells, waive):
    written = {
        f"job{number}": job(*steps, strategy={"matrix": {"python": versions, "os": systems}})
        | {"runs-on": "${{ matrix.os }}"}
        for number, (steps, versions, systems) in enumerate(jobs)
    }
    waivers = {".sealrun.yml": {"ci": {"waive": {"ci.yml:job0:1": "why"} if waive else {}}}}
    files = {**workflows(**written), "action/action.yml": ACTION, **waivers, "verify.py": "", "go.mod": "module a\n"}
    plan = Repo(tmp_path / str(next(NUMBERS))).commit(files).planned(cells=cells).plan
    found = Counter((each.job, each.cell, each.position) for each in plan.ci if "." not in each.position)
    expected = {
        (f"ci.yml:job{number}", f"{version}, {system}", str(position))
        for number, (steps, versions, systems) in enumerate(jobs)
        for version, system, position in itertools.product(versions, systems, range(1, len(steps) + 1))
    }
    assert (set(found), set(found.values())) == (expected, {1})
    checks = {step.id: step for step in plan.steps}
    assert len(checks) == len(plan.steps)
    for entry in plan.ci:
        if entry.disposition == "run" and entry.step != "./action":
            assert checks[entry.check].runs
        if entry.disposition == "unsupported":
            assert entry.waiver
            assert any(step.job == entry.job_id and step.unsupported and step.required for step in plan.steps)
