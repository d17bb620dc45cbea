"""Files that unfold without end give a plan, and a message that names them."""

import pytest

from sealrun.model.errors import SealrunError
from sealrun.tools.tasks import shared_budget
from sealrun.tools.tasks.task import Budget
from tests.support import workflow

NOTE = "Not fully analysed, as it calls itself or expands too far: "
LEVELS = range(40)


def doubling(line):
    return "".join(line.format(this=f"x{n}", next=f"x{n + 1}") + "\n" for n in LEVELS)


SIX = {"scripts": dict.fromkeys(["test", *"abcde"], " && ".join(["jest", *(f"npm run {each}" for each in "abcde")]))}
VARIABLES = "include Makefile\n" + doubling("{this} = $({next})$({next})$({next})$({next})")
RUNAWAYS = {
    "npm test": ("package.json", SIX),
    "make test": ("Makefile", f"{VARIABLES}test:\n\tpytest\n\techo $(x0)\n"),
    "just x0": ("justfile", doubling("{this}:\n    just {next}; just {next}")),
    "task x0": ("Taskfile.yml", "tasks:\n" + doubling("  {this}: {{deps: [{next}, {next}]}}")),
    "poe x0": ("pyproject.toml", "[tool.poe.tasks]\n" + doubling('{this} = ["{next}", "{next}"]')),
    "tox": (
        "tox.ini",
        "[testenv]\ncommands =\n {[x0]a}\n tox\n" + doubling("[{this}]\na = {{[{next}]a}}{{[{next}]a}}"),
    ),
    "nox": ("noxfile.py", "@nox.session\ndef tests(session):\n    session.run('nox')\n"),
    "sh check.sh": ("check.sh", "echo a\nsh check.sh a$1; sh check.sh b$1\n"),
}


@pytest.mark.parametrize("command", RUNAWAYS)
def test_the_step_runs_as_written_and_the_plan_says_what_was_not_followed(repo, command):
    name, content = RUNAWAYS[command]
    plan = repo.commit({name: content, **workflow(command)}).planned().plan
    assert [step.required for step in plan.steps if step.job and step.command == command][:1] == [True]
    (note,) = (each for each in plan.notes if each.startswith(NOTE))
    assert name in note or f"`{command}`" in note


def test_without_ci_scripts_that_call_each_other_are_still_the_tests(repo):
    plan = repo.commit({"package.json": SIX}).planned().plan
    assert next(step.command for step in plan.steps if step.id == ".:tests") == "npm test"
    assert any(note.startswith(f"{NOTE}package.json") for note in plan.notes)


def test_many_costly_steps_share_one_allowance(repo, monkeypatch):
    budgets = []
    monkeypatch.setattr(shared_budget, "Budget", lambda work: budgets.append(Budget(work)) or budgets[-1])
    steps = [f"make test N={n}" for n in range(60)]
    files = {"Makefile": f"A = {'a' * 4000}\ntest:\n\techo {'$(A)' * 400}\n", **workflow(*steps, "pytest")}
    plan = repo.commit(files).planned().plan
    assert sum(each.spent for each in budgets) < 12 * shared_budget.WORK
    assert next(step.command for step in plan.steps if step.id == ".:tests") == "pytest"


ALIASES = "x: &x40 [a, a]\n" + "".join(f".x{n}: &x{n} [*x{n + 1}, *x{n + 1}]\n" for n in reversed(LEVELS))
AXES = {f"k{n}": ["a", "b"] for n in LEVELS}
TOO_LARGE = {
    "GitHub's aliases": {".github/workflows/ci.yml": ALIASES},
    "GitHub's matrix": workflow("true", strategy={"matrix": AXES}),
    "GitLab's aliases": {".gitlab-ci.yml": ALIASES + "test: {script: *x0}\n"},
    "GitLab's matrix": {".gitlab-ci.yml": {"test": {"script": "a", "parallel": {"matrix": [AXES]}}}},
    "CircleCI's matrix": {
        ".circleci/config.yml": {
            "version": 2.1,
            "jobs": {"a": {"docker": [{"image": "cimg/base:stable"}], "steps": [{"run": "true"}]}},
            "workflows": {"a": {"jobs": [{"a": {"matrix": {"parameters": AXES}}}]}},
        }
    },
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_ci_that_unfolds_too_far_is_no_pass_and_names_a_limit(repo, kind):
    steps = repo.commit(TOO_LARGE[kind]).planned().plan.steps
    (reason,) = {reason for step in steps if (reason := step.unsupported or step.rejected)}
    assert "limit" in reason or "more than" in reason


def test_a_key_with_very_many_parts_and_a_path_that_git_could_not_check_out_are_refused(repo):
    plan = repo.commit({"pyproject.toml": f"[{'a.' * 100}a]\n"}).planned().plan
    assert any("a key has more than 100 parts" in note for note in plan.notes)
    repo.git(
        "update-index",
        "--add",
        "--cacheinfo",
        f"100644,{repo.git('rev-parse', 'HEAD:pyproject.toml')},{'d/' * 20 + 'd' * 4100}",
    )
    repo.git("commit", "-qm", "deep")
    with pytest.raises(SealrunError, match="more than 4,096 characters"):
        repo.planned()
