"""The configuration's settings on a plan that has steps of CI."""

from dataclasses import replace

import pytest

from sealrun.model.ci import Reach
from sealrun.model.plan import Environment, ImageSpec, Kind, Step, Toolchain
from tests.planning.plans import PYTHON, Defaults

JOB = Environment("ci.yml:test", ".", ImageSpec((Toolchain("python", ("3.13",)),)))


def ci_step(name, command, *kinds):
    step = Step(name, ".", kinds[0], command, "ci.yml:1", environment=JOB.id)
    return replace(step, job=JOB.id, kinds=kinds, reach=Reach.REGISTRIES)


STEPS = (
    ci_step(".:deps:pip", "pip install .", Kind.DEPS),
    ci_step(".:types", "mypy .", Kind.TYPES),
    ci_step(".:tests@3.13", "pytest; ruff check", Kind.TESTS, Kind.LINT),
    Step(".:lint@3.13", ".", Kind.LINT, "pytest; ruff check", environment=JOB.id, part_of=".:tests@3.13"),
    Step(".:types:mypy", ".", Kind.TYPES, "mypy .", environment=JOB.id, part_of=".:types"),
)


def with_job(plan):
    return replace(plan, environments=(*plan.environments, JOB), steps=(*plan.steps, *STEPS))


def finished(repo, settings, **options):
    scripts = [step.command for step in STEPS]
    return Defaults(repo, PYTHON, {".sealrun.yml": settings}, ci=scripts, add=with_job, **options).steps


@pytest.mark.parametrize(("skip", "runs"), [(["tests"], True), (["lint"], True), (["tests", "lint"], False)])
def test_a_step_is_skipped_only_if_all_of_its_kinds_are(repo, skip, runs):
    assert (".:tests@3.13" in finished(repo, {"verify": {"skip": skip}})) is runs
    assert (".:tests@3.13" in finished(repo, {"projects": {".": {"skip": skip}}})) is runs


@pytest.mark.parametrize("name", ["tests", "lint", ".:tests", ".:lint", ".:lint@3.13"])
def test_a_setting_reaches_the_step_that_holds_the_check(repo, name):
    steps = finished(repo, {"checks": {name: {"timeout": 7}}})
    assert (steps[".:tests@3.13"].timeout, steps[".:types"].timeout) == (7, None)


@pytest.mark.parametrize(
    ("names", "required"), [(["lint"], True), ([".:lint"], True), ([".:lint", "tests"], False), ([".:tests"], True)]
)
def test_an_optional_linter_does_not_make_the_tests_beside_it_optional(repo, names, required):
    steps = finished(repo, {"checks": {name: {"required": False} for name in names}})
    assert steps[".:tests@3.13"].required is required


@pytest.mark.parametrize("name", ["types", ".:types", ".:types:mypy"])
def test_a_step_and_its_second_name_are_optional_together(repo, name):
    steps = finished(repo, {"checks": {name: {"required": False}}})
    assert (steps[".:types"].required, steps[".:types:mypy"].required) == (False, False)


@pytest.mark.parametrize("name", ["types", ".:types", ".:types:mypy"])
def test_a_command_replaces_a_script_and_gets_no_network(repo, name):
    steps = finished(repo, {"checks": {name: "pyright"}})
    step = steps[".:types"]
    assert steps[".:types:mypy"].part_of == ".:types"
    assert (step.command, step.job, step.reach) == ("pyright", JOB.id, Reach.NOTHING)


@pytest.mark.parametrize(
    ("name", "own"), [("lint", ".:lint@3.13"), ("tests", ".:tests@3.13"), (".:tests", ".:tests@3.13")]
)
def test_a_command_for_one_of_a_steps_kinds_is_a_check_of_its_own(repo, name, own):
    steps = finished(repo, {"checks": {name: "true"}})
    assert (steps[own].command, steps[own].environment, steps[own].part_of) == ("true", ".:deps", None)
    (whole,) = [step for step in steps.values() if step.job and step.kind is Kind.TESTS]
    assert (whole.command, steps[".:deps"].required) == ("pytest; ruff check", True)


def test_the_parts_of_a_replaced_script_do_not_pass_with_it(repo):
    whole = replace(STEPS[2], id=".:tests:tox")

    def add(plan):
        plan = replace(plan, environments=(*plan.environments, JOB))
        return replace(plan, steps=(*plan.steps, whole, replace(STEPS[3], part_of=whole.id)))

    settings = {".sealrun.yml": {"checks": {whole.id: "true"}}}
    steps = Defaults(repo, PYTHON, settings, ci=[whole.command], add=add).steps
    assert (steps[whole.id].command, steps[whole.id].kinds) == ("true", (Kind.TESTS,))
    assert ".:lint@3.13" not in steps


def test_cis_install_is_a_step_like_another_and_stages_leave_a_job_alone(repo):
    stages = {"verify": {"parallel": {"stage2": ["lint", "tests"]}}}
    steps = finished(repo, {**stages, "checks": {".:deps:pip": "true"}})
    assert (steps[".:deps:pip"].command, steps[".:deps:pip"].required, steps[".:deps"].required) == (
        "true",
        True,
        False,
    )
    assert not any(step.needs for step in steps.values())
