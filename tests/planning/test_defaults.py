"""Which default checks run beside a CI, and which of a project's own targets run without one."""

import pytest

from sealrun.ci.inspection import Label
from sealrun.model.ci import Reach
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind
from sealrun.planning.defaults import NoProjectError, owner
from tests.planning.plans import GO, PYPROJECT, PYTHON, RUBY, RUST, Defaults, node, under
from tests.support import config

PACKAGE = {**PYTHON, "pyproject.toml": PYPROJECT + '[build-system]\nrequires = ["flit_core"]\n[tool.ruff]\n'}
GEM = {**RUBY, "a.gemspec": "", "Rakefile": 'require "bundler/gem_tasks"\n', ".rubocop.yml": ""}
GO_WORKSPACE = {"go.work": "go 1.22\nuse ./a\nuse ./b\n", **under("a", GO), **under("b", GO)}
TOX = """[tox]
envlist = py313, lint
[testenv]
deps = pytest
commands = pytest
[testenv:lint]
commands =
    ruff check .
    ruff format --check .
"""


@pytest.mark.parametrize(
    ("files", "script"),
    [
        (PACKAGE, "pytest"),
        (node(build="tsup", test="jest"), "npm test"),
        (RUST, "cargo test"),
        (GO, "go test ./..."),
        (GEM, "bundle exec rspec"),
    ],
)
def test_a_project_that_ci_tests_has_only_an_optional_build(repo, files, script):
    planned = Defaults(repo, files, ci=[script])
    assert (list(planned.steps), planned.required) == ([".:deps", ".:build"], [])
    assert [step.id for step in planned.plan.steps if not step.command] == [".:types", ".:lint", ".:format"]


def test_a_project_that_ci_only_lints_gets_the_default_tests(repo):
    planned = Defaults(repo, RUST, ci=["cargo clippy"])
    assert planned.required == [".:deps", ".:build", ".:tests"]
    assert ".:lint" not in [step.id for step in planned.plan.steps]


def test_each_project_and_language_is_covered_apart(repo):
    files = [under("a", PYTHON), under("a", node(test="jest")), under("b", PYTHON), under("b/examples/c", PYTHON)]
    planned = Defaults(repo, *files, ci=["cd a && pytest", "cd b/examples/c && pytest"])
    assert planned.commands == {"a:tests:jest": "npm test", "b:tests": "python -m pytest --ignore=examples/c"}
    assert planned.required == ["a:deps:node", "a:tests:jest", "b:deps", "b:tests"]
    assert "a:deps:python" in planned.steps


def test_each_module_of_a_go_workspace_is_covered_apart(repo):
    assert Defaults(repo, GO_WORKSPACE, ci=["cd a && go test ./..."]).required == [".:deps", "b:build", "b:tests"]


def test_a_label_belongs_to_the_nearest_project_of_its_language(repo):
    plan = Defaults(repo, under("go", GO_WORKSPACE), under("app", PYTHON), under("app/web", node(test="jest"))).plan
    places = [("app/web/src", "node"), ("app/web", "python"), ("app/web", ""), ("go/a/x", "go"), ("docs", "")]
    with repo.tree() as tree:
        owners = [owner(plan, tree, Label(Kind.LINT, "tool", *each)) for each in places]
    assert owners == ["app/web", "app", "app/web", "go/a", "."]


def test_a_hook_stands_only_for_its_own_languages_default(repo):
    hooks = [Label(Kind.FORMAT, "trailing-whitespace", "."), Label(Kind.TYPES, "vet", ".", "go")]
    assert list(Defaults(repo, under("a", GO), hooks=hooks).commands) == ["a:build", "a:format", "a:tests"]


def test_tests_get_a_build_of_their_own_where_cis_is_in_another_job(repo):
    files = node(build="tsup", test="jest")
    assert Defaults(repo, files, ci=["npm run build", "npm test"]).commands == {}
    planned = Defaults(repo, ci=["npm run build"])
    assert (planned.steps[".:tests"].builds_on, planned.required) == (".:build:local", [".:deps", ".:tests"])


@pytest.mark.parametrize(
    ("tested", "chosen"), [(["3.9", "3.10", "3.15-dev"], "3.10"), (["3.12", "3.13", "3.14"], "3.13")]
)
def test_the_projects_environment_is_on_cis_default_or_newest_version(repo, tested, chosen):
    planned = Defaults(repo, PYTHON, ci=["pytest"], versions=[{"python": each} for each in tested])
    assert planned.versions(".:deps") == {"python": chosen}


def test_a_configured_check_makes_the_install_required(repo):
    planned = Defaults(repo, PYTHON, config({"lint": "pylint demo"}), ci=["pytest"])
    assert (planned.required, planned.steps[".:lint"].reach) == ([".:deps", ".:lint"], Reach.NOTHING)


def test_ci_or_hooks_suffice_without_a_known_language(repo):
    assert Defaults(repo, {"a.c": ""}, ci=["pytest"], matrix={"python": ["3.12"]}).plan.steps == ()
    assert Defaults(repo, hooks=[Label(Kind.LINT, "typos", ".")]).plan.steps == ()
    with pytest.raises(UsageError, match="--matrix names go"):
        Defaults(repo, ci=["pytest"], matrix={"go": ["1.25"]})
    with pytest.raises(NoProjectError):
        Defaults(repo)


def test_tox_runs_as_itself_and_its_install_makes_its_environments(repo):
    planned = Defaults(repo, PYTHON, {"tox.ini": TOX})
    tests, lint, part = (planned.steps[f".:{kind}"] for kind in ("tests", "lint", "format"))
    assert (tests.command, tests.environment, tests.reach) == ("tox -e py313", ".:deps:tox", Reach.REGISTRIES)
    assert (lint.command, lint.kinds, part.part_of) == ("tox -e lint", (Kind.LINT, Kind.FORMAT), ".:lint")
    assert planned.install().fetch.endswith(" tox")
    assert all(f"tox -e {name} --notest" in planned.install().setup for name in ("py313", "lint"))
    assert Defaults(repo, ci=["pytest"]).commands == {}
    assert Defaults(repo, ci=["mypy ."]).commands == {".:tests": "tox -e py313"}


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"Makefile": "test:\n\tpython run.py\n"}, {".:tests": "make test"}),
        ({"justfile": "test *flags:\n    pytest {{flags}}\n"}, {".:tests": "just test"}),
        (
            {"Makefile": "test:\n\tpytest\ntypes:\n\tmypy .\ncheck:\n\tpytest\n\tmypy .\n"},
            {".:types": "make types", ".:tests": "make test"},
        ),
        ({"Makefile": "test:\n\tdocker compose run tests pytest\n"}, {".:tests": "python -m pytest"}),
        ({"Makefile": "test:\n\tpytest\n", **config({"test": "pytest -q"})}, {".:tests": "pytest -q"}),
    ],
)
def test_make_and_just_run_in_the_projects_environment(repo, files, commands):
    planned = Defaults(repo, PYTHON, files)
    assert planned.commands == commands
    assert {planned.steps[name].environment for name in commands} == {".:deps"}
    assert ("just" in planned.environment().image.packages) == ("justfile" in files)


def test_a_target_gets_its_tools_and_the_dependencies_of_each_project_that_it_checks(repo):
    makefile = {"Makefile": "test:\n\tpytest --cov\n\tcd web && npm test\n"}
    planned = Defaults(repo, PYTHON, under("web", node(test="jest")), makefile)
    assert planned.versions().keys() == {"python", "node"}
    assert "pytest-cov" in planned.install().fetch
