import json
import tomllib

import pytest

from sealrun.planning.check_config_diff import diff_check_config
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import commit_with
from tests.planning.plans import GO, PYPROJECT, PYTHON, RUBY, RUST, node
from tests.support import config, workflow

RUFF = {**PYTHON, "pyproject.toml": PYPROJECT + '[tool.ruff]\nlint.select = ["F"]\n'}


def untrusted(repo, base, change):
    return repo.commit(base).branch("change").commit(change).planned(untrusted=True, base="main")


def twins(planned):
    return {step.id: step.command for step in planned.plan.steps if step.base_settings and step.kind != "deps"}


def changes(planned):
    return [(each.path, each.category, each.change, each.detail) for each in planned.config_changes]


def test_an_ordinary_change_runs_each_check_once(repo):
    planned = untrusted(repo, RUFF, {"a.py": "A = 1\n", "pyproject.toml": RUFF["pyproject.toml"].replace('"1"', '"2"')})
    assert (twins(planned), changes(planned), planned.base_settings_tree) == ({}, [], None)


def test_the_configuration_is_the_bases(repo):
    planned = untrusted(
        repo,
        config({"test": "make test"}),
        config({"test": "true"}, image="theirs", packages=["theirs"], network={"allow": "theirs"}),
    )
    assert "theirs" not in repr((planned.plan, planned.access))
    assert [step.command for step in planned.plan.steps if step.runs] == ["make test"]


def test_the_plans_are_joined(repo):
    planned = untrusted(repo, {**PYTHON, **workflow("mypy .", "pytest")}, workflow("flake8", "pytest -k nothing"))
    assert twins(planned) == {".:types@base": "mypy .", ".:tests@base": "pytest"}
    assert ".:lint" in [step.id for step in planned.plan.steps if step.runs]


def test_a_variable_from_the_heads_ci_does_not_reach_the_bases_check(repo):
    planned = untrusted(repo, {**PYTHON, **workflow("pytest")}, workflow("pytest", env={"PYTEST_ADDOPTS": "--co"}))
    assert [step.env for step in planned.plan.steps if step.id == ".:tests@base"] == [{}]


@pytest.mark.parametrize(
    ("base", "path", "category", "twin"),
    [
        (RUFF, "sub/ruff.toml", "settings", ".:lint@base"),
        (RUFF, ".gitignore", "ignore", ".:lint@base"),
        (PYTHON, "tests/conftest.py", "conftest", ".:tests@base"),
        (PYTHON, "pytest.py", "script", ".:tests@base"),
        (node(test="jest"), ".npmrc", "settings", ".:tests@base"),
        ({**node(test="sh tools/run"), "tools/run": "jest\n"}, "tools/run", "script", ".:tests@base"),
        ({**config({"test": "bash -euo pipefail run"}), "run": "exit 1\n"}, "run", "script", ".:tests@base"),
        (
            {**config({"test": "sh a.sh"}), "a.sh": 'for f in *.sh; do sh "$f"; done', "b.sh": ""},
            "b.sh",
            "script",
            ".:tests@base",
        ),
        (
            {**config({"test": "make"}), "Makefile": "include a.make\n", "a.make": ""},
            "a.make",
            "script",
            ".:tests@base",
        ),
        ({**node(test="node ./runner"), "runner.js": "x\n"}, "runner.js", "script", ".:tests@base"),
        ({**node(test="node test/run.js"), "test/run.js": "x\n"}, "test/run.js", "script", ".:tests@base"),
        (RUST, ".cargo/config.toml", "settings", ".:tests@base"),
        (RUBY, ".rspec", "settings", ".:tests@base"),
    ],
)
def test_a_change_to_the_check_configuration_is_listed_and_the_check_also_runs_without_it(
    repo, base, path, category, twin
):
    planned = untrusted(repo, base, {path: "# gutted\n"})
    assert [each[:2] for each in changes(planned)] == [(path, category)]
    assert twin in twins(planned)
    assert (planned.base_tests_tree or planned.base_settings_tree).commit.tree == repo.git("rev-parse", "main^{tree}")


def test_a_manifest_keeps_the_heads_dependencies_under_the_bases_settings(repo):
    repo.commit({**RUFF, **node(test="jest"), "setup.cfg": "[options]\nzip_safe = 0\n[flake8]\nselect = E\n"})
    base_plan = repo.planned().plan
    package = {"scripts": {"test": "true"}, "dependencies": {"new": "1"}}
    repo.commit(
        {
            "pyproject.toml": PYPROJECT + 'dependencies = ["new"]\n',
            "package.json": package,
            "setup.cfg": "[options]\nzip_safe = 1\n",
        }
    )
    with repo.tree() as head:
        diff = diff_check_config(Tree(head.repository, head.repository.commit("HEAD~")), head, base_plan)
        restored = Tree(head.repository, commit_with(head.repository, head.commit, diff.restored, "restored"))
        assert json.loads(restored.text("package.json")) == package | {"scripts": {"test": "jest"}}
        pyproject = tomllib.loads(restored.text("pyproject.toml"))
        assert (pyproject["project"]["dependencies"], pyproject["tool"]["ruff"]) == (
            ["new"],
            {"lint": {"select": ["F"]}},
        )
        assert restored.text("setup.cfg").split() == ["[options]", "zip_safe", "=", "1", "[flake8]", "select", "=", "E"]


@pytest.mark.parametrize(
    ("base", "path", "kept", "removed", "skipped"),
    [
        (
            PYTHON,
            "tests/test_b.py",
            "def test_kept(): pass\n",
            "def test_gone(): pass\n",
            "@pytest.mark.skip\ndef test_kept(): pass\n",
        ),
        (
            node(test="jest"),
            "b.test.js",
            "it('kept', () => {})\n",
            "test('gone', () => {})\n",
            "it.skip('kept', () => {})\n",
        ),
        (GO, "b_test.go", "func TestKept() {\n}\n", "func Test_gone() {}\n", "func TestKept() {\nt.Skip()\n}\n"),
        (RUST, "src/b.rs", "#[test]\nfn kept() {}\n", "#[test]\nfn gone() {}\n", "#[test]\n#[ignore]\nfn kept() {}\n"),
        (RUBY, "spec/b_spec.rb", "it 'kept' do\nend\n", "it 'gone' do\nend\n", "xit 'kept' do\nend\n"),
    ],
)
def test_tests_removed_or_newly_skipped(repo, base, path, kept, removed, skipped):
    gone, skip = changes(untrusted(repo, {**base, path: kept + removed}, {path: skipped}))
    assert (gone[:3], gone[3].endswith("gone")) == ((path, "test", "removed"), True)
    assert (skip[:3], "kept" in skip[3].lower()) == ((path, "test", "skipped"), True)


def test_a_moved_test_and_one_that_the_base_gained_later_are_not_removed(repo):
    repo.commit(PYTHON).branch("change").commit({"tests/test_a.py": None, "tests/test_b.py": PYTHON["tests/test_a.py"]})
    repo.git("checkout", "-q", "main")
    repo.commit({"tests/test_later.py": "def test_later(): pass\n"})
    assert changes(repo.planned(revision="change", untrusted=True, base="main")) == []


def test_a_new_skip_after_many_old_ones_is_listed(repo):
    old = "".join(f"@pytest.mark.skip\ndef test_{n}(): pass\n" for n in range(1100))
    before, after = (f"{old}{mark}def test_last(): pass\n" for mark in ("", "@pytest.mark.skip\n"))
    (change,) = changes(untrusted(repo, {**PYTHON, "tests/test_b.py": before}, {"tests/test_b.py": after}))
    assert change[2:] == ("skipped", "test_last: @pytest.mark.skip")


def test_the_files_of_every_task_runner_and_linter_are_compared(repo):
    tables = ("tool.hatch.envs", "tool.pdm.scripts", "tool.poe", "tool.taskipy", "tool.codespell", "tool.ty")
    files = ("Taskfile.yml", "hatch.toml", "poe_tasks.toml", ".shellcheckrc", "staticcheck.conf", "Pipfile")
    base_plan = repo.commit(PYTHON).planned().plan
    changed = PYPROJECT + "".join(f'[{name}]\nlint = "true"\n' for name in tables)
    repo.commit({"pyproject.toml": changed} | dict.fromkeys(files, '[scripts]\nlint = "true"\n'))
    with repo.tree() as head:
        diff = diff_check_config(Tree(head.repository, head.repository.commit("HEAD~")), head, base_plan)
    assert {each.detail for each in diff.changes if each.path == "pyproject.toml"} == set(tables)
    assert diff.restored.keys() == {"pyproject.toml", *files}
