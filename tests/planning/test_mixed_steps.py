"""Flags and settings for one kind of check, where a step of CI holds several or covers a default check."""

import pytest

from sealrun.model.errors import UsageError
from tests.planning.plans import GO, PYTHON, Planned
from tests.planning.workflows import CHECKOUT, job, setup_python, workflows
from tests.support import workflow

INSTALL, LINT, TESTS = "pip install pytest ruff", "ruff check .", "python -m pytest"
MIXED = PYTHON | workflow(f"{INSTALL}\n{LINT}\n{TESTS}\n")


def scripts(planned):
    return {name: step.command.splitlines() for name, step in planned.steps.items() if step.job}


def settings(**values):
    return {".sealrun.yml": values}


@pytest.mark.parametrize("flags", [{"quick": True}, {"only": ("build",)}, {"skip": ("tests",)}])
def test_a_default_check_decides_once_cis_tests_are_left_out(repo, flags):
    assert not Planned(repo, GO, workflow("go test ./...")).steps[".:build"].required
    assert Planned(repo, **flags).steps[".:build"].required
    assert not Planned(repo, settings(checks={"build": {"required": False}}), **flags).steps[".:build"].required


def test_a_default_check_decides_once_the_configuration_skips_cis_tests(repo):
    assert Planned(repo, GO, workflow("go test ./..."), settings(verify={"skip": ["tests"]})).steps[".:build"].required


def test_the_install_decides_when_it_is_all_that_runs(repo):
    assert not Planned(repo, MIXED, skip=("lint",)).steps[".:deps"].required
    assert Planned(repo, only=("deps",)).steps[".:deps"].required


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("lint", {".:tests": [INSTALL, TESTS]}),
        (".:lint", {".:tests": [INSTALL, TESTS]}),
        ("tests", {".:lint": [INSTALL, LINT]}),
        (".:tests", {".:lint": [INSTALL, LINT]}),
    ],
)
def test_a_skip_takes_only_its_own_commands_out_of_a_step(repo, name, left):
    planned = Planned(repo, MIXED, skip=(name,))
    assert scripts(planned) == left
    assert [each.check for each in planned.plan.ci] == list(left)
    assert [each.id for each in planned.plan.steps if each.skipped] == [f".:{name.removeprefix('.:')}"]
    assert scripts(Planned(repo, settings(verify={"skip": [name.removeprefix(".:")]}))) == left


def test_an_install_stays_for_the_steps_after_it(repo):
    planned = Planned(repo, PYTHON, workflow(f"{INSTALL}\n{LINT}", TESTS), skip=("lint",))
    assert list(scripts(planned).values()) == [[INSTALL], [TESTS]]


@pytest.mark.parametrize("tests", [f'{TESTS} -k "not (slow or a#b)"', f"{TESTS} \\\n  -x"])
@pytest.mark.parametrize("between", ["  # style\n", " && "])
def test_quotes_comments_and_continued_lines_do_not_prevent_a_split(repo, tests, between):
    planned = Planned(repo, PYTHON, workflow(f"{LINT}{between}{tests}\n"), skip=("lint",))
    assert scripts(planned) == {".:tests": tests.splitlines()}


@pytest.mark.parametrize("line", ["cat <<EOF\ntext\nEOF", "echo $?", "sleep 1 &", "echo $(date)", "true && true"])
def test_a_line_that_does_not_stand_alone_prevents_a_split(repo, line):
    script = f"{LINT}\n{line}\n{TESTS}"
    assert scripts(Planned(repo, PYTHON, workflow(script), skip=("lint",))) == {".:tests": script.splitlines()}


@pytest.mark.parametrize(
    "script", [f"{LINT}; {TESTS}", f"set +e\n{LINT}\n{TESTS}", f"if true\nthen\n{LINT}\nfi\n{TESTS}"]
)
@pytest.mark.parametrize("name", ["lint", ".:tests"])
def test_a_step_that_cannot_be_split_runs_whole_and_says_so(repo, script, name):
    planned = Planned(repo, PYTHON, workflow(script), skip=(name,))
    assert scripts(planned) == {".:tests": script.splitlines()}
    assert planned.plan.notes[-1].startswith(f"`--skip {name}` is not applied to .:tests")


@pytest.mark.parametrize(
    "values",
    [
        {"checks": {"tests": "pytest -x"}},
        {"checks": {".:tests": "pytest -x"}},
        {"verify": {"commands": {"test": "pytest -x"}}},
    ],
)
def test_a_command_takes_the_id_and_leaves_the_rest_of_the_step(repo, values):
    planned = Planned(repo, MIXED, settings(**values))
    assert scripts(planned) == {".:lint": [INSTALL, LINT]}
    assert (planned.commands[".:tests"], planned.steps[".:tests"].environment) == ("pytest -x", ".:deps")


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("lint", {".:tests": [INSTALL, f"{LINT} || true", TESTS]}),
        (".:tests", {".:lint": [INSTALL, LINT, f"{TESTS} || true"]}),
    ],
)
def test_an_optional_check_cannot_fail_its_step(repo, name, left):
    planned = Planned(repo, MIXED, settings(checks={name: {"required": False}}))
    assert scripts(planned) == left
    assert planned.steps[next(iter(left))].required
    assert planned.plan.notes[-1].endswith(f"appear only in its log: {name.removeprefix('.:')}.")
    assert f".:{name.removeprefix('.:')}" not in planned.steps


def test_skipped_hooks_join_those_that_ci_skips(repo):
    entries = {"lint": LINT, "style": "ruff format", "slow": "mypy ."}
    hooks = [{"id": name, "name": name, "entry": entry, "language": "system"} for name, entry in entries.items()]
    files = workflow({"run": "pre-commit run --all-files", "env": {"SKIP": "slow"}})
    files[".pre-commit-config.yaml"] = {"repos": [{"repo": "local", "hooks": hooks}]}
    planned = Planned(repo, PYTHON, files, skip=("format",))
    assert (planned.steps[".:lint"].env["SKIP"], ".:format" in planned.steps) == ("slow,style", False)


def test_each_call_of_a_tool_has_an_id(repo):
    planned = Planned(repo, PYTHON, workflow("mypy\npyright\npyright --verifytypes demo"))
    assert [name for name, step in planned.steps.items() if step.part_of] == [
        ".:types:mypy",
        ".:types:pyright",
        ".:types:pyright-2",
    ]


def test_the_install_of_a_tool_that_ci_installs_may_be_named(repo):
    planned = Planned(repo, MIXED, settings(checks={".:deps:ruff": {"timeout": 7}}), skip=(".:deps:black",))
    assert [note.split("`")[1] for note in planned.plan.notes[-2:]] == [".:deps:ruff", ".:deps:black"]
    with pytest.raises(UsageError, match="no check has the id"):
        Planned(repo, skip=(".:deps:rough",))


def test_ci_job_numbers_actions_and_names_the_install(repo):
    upload = {"uses": "actions/upload-artifact@v4", "with": {"path": "a"}}
    steps = [CHECKOUT, INSTALL, LINT, upload, upload | {"if": "github.event_name == 'release'"}, "./after"]
    planned = Planned(repo, PYTHON, workflow(*steps), ci_job="test", skip=(".:custom:2-ruff-check",))
    assert list(planned.steps) == [".:custom:1-pip-install-pytest-ruff", ".:deps", ".:custom:4-after"]


def test_matrix_only_adds_the_cell_to_an_id(repo):
    files = workflows(test=job(setup_python("3.13"), INSTALL, TESTS))
    plain = list(Planned(repo, PYTHON, files).steps)
    assert list(Planned(repo, matrix={"python": ["3.12"]}).steps) == [f"{name}@python-3.12" for name in plain]
