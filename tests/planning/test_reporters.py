"""Which test runners a check is sure to start."""

import pytest

from tests.support import config, workflow

FILES = {
    "Makefile": "test:\n\tpytest\nmaybe:\n\t-pytest\n",
    "tox.ini": "[tox]\nenv_list = py\n[testenv]\ncommands = python -m unittest\n",
    "manage.py": "",
}
COMMANDS = {
    "pytest": ("pytest",),
    "PYTHONPATH=src uv run coverage run -m pytest | tee log": ("pytest",),
    "make test && tox": ("pytest", "unittest"),
    "python manage.py test": ("unittest",),
    "test -d tests || exit 1; pytest": ("pytest",),
    "python manage.py check": (),
    "pytest --version; pytest --co; pytest --help": (),
    "pytest || true": (),
    "make maybe": (),
    "if [ -f absent ]; then pytest; fi": (),
    "if pytest; then echo ok; fi": (),
    "[ -f absent ] && exit 0; pytest": (),
    "run() { [ -f absent ] || return 0; pytest; }; run": (),
    "./unknown": (),
}


@pytest.mark.parametrize("as_file", [workflow, lambda command: config({"test": command})], ids=["ci", "configured"])
@pytest.mark.parametrize("command", COMMANDS)
def test_only_a_runner_that_surely_runs_tests_must_report(repo, as_file, command):
    plan = repo.commit(FILES | as_file(command)).planned().plan
    assert next(each for each in plan.steps if each.command == command and each.can_run).reporters == COMMANDS[command]


def test_a_command_that_replaces_cis_has_its_own_runners(repo):
    files = workflow("pytest") | {".sealrun.yml": {"checks": {"tests": {"command": "python -m unittest"}}}}
    assert repo.commit(files).planned().plan.by_id[".:tests"].reporters == ("unittest",)
