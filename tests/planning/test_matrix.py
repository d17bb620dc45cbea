"""Which cells of a matrix run."""

import pytest

from sealrun.reports.ci import not_covered
from tests.planning.plans import PYTHON, Planned
from tests.planning.workflows import job, setup_python, workflows

VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13"]


def planned_for(repo, axes, *steps, **request):
    test = job(setup_python(), *(steps or ["pytest"]), strategy={"matrix": axes})
    test["runs-on"] = "${{ matrix.os || 'ubuntu-latest' }}"
    return Planned(repo, PYTHON, workflows(test=test), **request)


def suites(planned):
    return {name: planned.versions(name)["python"] for name in planned.steps if name.startswith(".:tests")}


def test_an_axis_of_versions_is_thinned_to_the_ends_that_can_be_had(repo):
    matrix = {"os": ["ubuntu-latest", "windows-latest"], "python": [*VERSIONS, "pypy-3.11"]}
    planned = planned_for(repo, matrix)
    assert suites(planned) == {".:tests": "3.13", ".:tests@python-3.9": "3.9"}
    assert not_covered(planned.plan.ci) == "Windows, Python pypy-3.11, Python 3.10 to 3.12"


@pytest.mark.parametrize(("cells", "count"), [("one", 1), ("ends", 2), ("all", 5)])
def test_the_flag_chooses_over_the_configuration(repo, cells, count):
    repo.write({".sealrun.yml": {"ci": {"matrix": "one"}}})
    assert len(suites(planned_for(repo, {"python": VERSIONS}, cells=cells))) == count
    assert len(suites(Planned(repo))) == 1


def test_every_value_of_another_axis_runs(repo):
    planned = planned_for(repo, {"python": VERSIONS, "db": ["a", "b"]}, "pytest --db ${{ matrix.db }}")
    assert sorted(suites(planned)) == [".:tests", ".:tests@b", ".:tests@python-3.9", ".:tests@python-3.9+b"]


@pytest.mark.parametrize(
    "step",
    [
        {"run": "./check", "if": "matrix.python == '3.11'"},
        {"run": '[ "${{ matrix.python }}" != 3.11 ] || ./check'},
        {"run": "./check", "env": {"STRICT": "${{ matrix.python == '3.11' }}"}},
    ],
)
def test_a_version_with_work_of_its_own_runs(repo, step):
    assert set(suites(planned_for(repo, {"python": VERSIONS}, "pytest", step)).values()) == {"3.9", "3.11", "3.13"}


def test_a_value_that_only_spells_the_version_makes_no_axis(repo):
    cells = [{"name": f"v{each}", "python": each, "tox": f"py{each.replace('.', '')}"} for each in VERSIONS]
    assert len(suites(planned_for(repo, {"include": cells}, "tox -e ${{ matrix.tox }}"))) == 2


def test_a_missing_version_with_steps_of_its_own_is_unsupported(repo):
    special = {"run": "./jit", "if": "startsWith(matrix.python, 'pypy')"}
    planned = planned_for(repo, {"python": ["3.13", "pypy-2.7", "pypy-3.11"]}, "pytest", special)
    assert {each.waiver for each in planned.plan.ci if each.disposition == "unsupported"} == {"ci.yml:test@pypy-2.7"}
    assert planned.versions(".:tests@python-pypy-3.11") == {"python": "pypy3.11"}


def test_an_end_that_only_an_installer_has_is_tried_beside_the_sure_ones(repo):
    setup = {"uses": "dtolnay/rust-toolchain@master", "with": {"toolchain": "${{ matrix.rust }}"}}
    matrix = {"rust": ["nightly", "beta", "stable", "1.85", "1.80", "1.52", "1.31"]}
    planned = Planned(repo, workflows(test=job(setup, "cargo test", strategy={"matrix": matrix})))
    running = {each.cell: each.spare for each in planned.plan.jobs if not each.ruling}
    assert running == {"stable": "", "1.80": "", "nightly": "Rust nightly", "1.31": "Rust 1.31"}


@pytest.mark.parametrize("named", [None, "test"])
@pytest.mark.parametrize("version", ["3.14", "3.14t"])
def test_a_free_threaded_version_can_be_named(repo, named, version):
    test = job(setup_python("${{ matrix.python-version }}"), "pytest")
    test["strategy"] = {"matrix": {"python-version": ["3.14t", "3.13", "3.14"]}}
    planned = Planned(repo, PYTHON, workflows(test=test), matrix={"python": [version]}, ci_job=named)
    assert [(each.cell, each.versions) for each in planned.plan.jobs if not each.ruling] == [(version, {})]
    named_job = ["--ci-job", named] if named else []
    assert repo.sealrun("plan", "--matrix", f"python={version}", *named_job).code == 0


def test_named_versions_take_cis_own_cell_or_override_one(repo):
    planned = planned_for(repo, {"python": ["3.9", "3.13"]}, matrix={"python": ["3.9", "3.12"]})
    assert suites(planned) == {".:tests@python-3.9": "3.9", ".:tests@python-3.12": "3.12"}


def test_a_version_on_which_tox_does_more_is_kept(repo):
    tox = "[gh-actions]\npython =\n 3.9: py39\n 3.10: py310\n 3.11: py311, lint\n 3.12: py312\n 3.13: py313\n"
    tox += "[tox]\nenvlist = py{39,310,311,312,313}, lint\n"
    repo.write({"tox.ini": f"{tox}[testenv]\ncommands = pytest\n[testenv:lint]\ncommands = flake8\n"})
    planned = planned_for(repo, {"python": VERSIONS}, "pip install tox tox-gh-actions", "tox")
    assert sorted(suites(planned).values()) == ["3.11", "3.13", "3.9"]


def test_the_one_version_on_which_a_step_counts_is_kept(repo):
    types = {"run": "mypy .", "continue-on-error": "${{ matrix.python != '3.11' }}"}
    assert sorted(suites(planned_for(repo, {"python": VERSIONS}, "pytest", types)).values()) == ["3.11", "3.13", "3.9"]


def test_a_version_whose_tests_may_fail_is_no_end(repo):
    tests = {"run": "pytest", "continue-on-error": "${{ matrix.python == '3.9' }}"}
    assert sorted(suites(planned_for(repo, {"python": VERSIONS}, tests)).values()) == ["3.10", "3.13", "3.9"]


@pytest.mark.parametrize(
    ("action", "written", "values", "kept"),
    [
        ("actions/setup-node", "{}", ["24.x", "22.x", "18.x", "18.18.0"], ["18.18.0", "24.x"]),
        ("actions/setup-go", "1.{}.x", ["21", "22", "23", "24"], ["21", "24"]),
        ("ruby/setup-ruby", "{}", ["3.1", "3.2", "3.3", "ruby-head"], ["3.1", "3.3"]),
    ],
)
def test_versions_are_known_however_they_are_written(repo, action, written, values, kept):
    version = {f"{action.rpartition('-')[2]}-version": written.format("${{ matrix.v }}")}
    test = job({"uses": f"{action}@v1", "with": version}, "./check", strategy={"matrix": {"v": values}})
    plan = Planned(repo, workflows(test=test)).plan
    assert sorted(each.cell for each in plan.jobs if not each.ruling) == kept


def test_an_upload_is_no_reason_to_keep_a_version_that_cannot_be_had(repo):
    planned = planned_for(repo, {"python": ["3.13", "3.13t"]}, "pytest", {"uses": "codecov/codecov-action@v5"})
    assert (suites(planned), not_covered(planned.plan.ci)) == ({".:tests": "3.13"}, "Python 3.13t")
    assert not any(each.unsupported for each in planned.plan.steps)
