"""Following a project's automation down to its checks."""

import pytest

from tests.stacks.plans import GO, PYPROJECT, PYTHON, RUST, Planned
from tests.support import workflow

HATCH = """
[project.optional-dependencies]
fast = ["speedy"]
[tool.hatch.envs.default]
dependencies = ["pytest", "helper"]
features = ["fast"]
scripts = {unit = "pytest {args:tests}", all = ["unit -x", "- mypy ."]}
[tool.hatch.envs.style]
detached = true
scripts.check = "black {args:src}"
"""
NOXFILE = """
import nox
FLAGS = ["-x"]
@nox.session(name="unit")
def run_unit(session):
    session.install("-e.[fast]", *nox.project.dependency_groups(PYPROJECT, "own"))
    if session.posargs:
        session.run("pytest", "--pdb")
    else:
        session.run("pytest", *FLAGS, *(session.posargs or ["tests"]))
"""


def setup(version):
    return {"uses": "actions/setup-python@v5", "with": {"python-version": version}}


def pyproject(text):
    return {"pyproject.toml": PYPROJECT + text}


@pytest.mark.parametrize(
    ("run", "files", "command"),
    [
        ('ON="tests -x"\n${BIN:-}pytest $ON', {}, "pytest tests -x"),
        ('bash -c "pytest -x"', {}, "pytest -x"),
        ("timeout 5m pytest -x", {}, "pytest -x"),
        ("poetry --ansi run pytest -x", {}, "pytest -x"),
        ("./go.sh -x tests", {"go.sh": 'pip install a\npytest "${1:--q}" "$2"\n'}, "pytest -x tests"),
        ("./go.sh -x tests", {"go.sh": 'pip install a\npytest "$@"\n'}, "pytest -x tests"),
        ("just t", {"justfile": 't *a="-x tests":\n  uv run {{ f() }} --with b pytest {{a}}\n'}, "pytest -x tests"),
        ("just t -q", {"justfile": 't *a="-x":\n  uv run --with b pytest {{a}}\n'}, "pytest -q"),
        ("pdm run t", pyproject('[tool.pdm.scripts]\nt.composite = ["u"]\nu = "pytest {args:-x}"'), "pytest -x"),
        ("poetry run poe t -x", pyproject('[tool.poe.tasks]\nt.cmd = "pytest"'), "pytest -x"),
        ("pipenv run t", {"Pipfile": '[scripts]\nt = "pytest -x"'}, "pytest -x"),
        ("task t", {"Taskfile.yml": {"tasks": {"t": {"deps": ["u"]}, "u": "pytest -x {{.CLI_ARGS}}"}}}, "pytest -x"),
        ("hatch run all", pyproject(HATCH), "pytest -x"),
        ("hatch test --cover", {}, "pytest tests"),
        ("nox -s unit", {"noxfile.py": NOXFILE}, "pytest -x tests"),
    ],
)
def test_the_command_behind_a_script_or_a_task_is_found(repo, run, files, command):
    assert Planned(repo, PYTHON, files, workflow(run)).commands[".:tests"] == command


@pytest.mark.parametrize(
    ("script", "runs"),
    [
        ('if [ "a" = "b" ]; then mypy; fi', False),
        ('if [[ "ab" == a* ]]; then mypy; fi', True),
        ("if [ a = a ]; then true; elif [ $X = 1 ]; then mypy; else mypy; fi", False),
        ("if [ a = b ]; then true; else mypy; fi", True),
        ('if [[ "$CHANNEL" == nightly* ]]; then mypy; fi', False),
        ('if [ "$UNSET" = yes ]; then mypy; fi', True),
        ('if [ "${CI:-no}" = true ]; then mypy; fi', True),
        ("A=0\nif [ -f x ]; then A=1; fi\nif [ $A = 1 ]; then mypy; fi", True),
    ],
)
def test_a_branch_counts_unless_it_is_known_not_to_run(repo, script, runs):
    assert (".:types" in Planned(repo, PYTHON, workflow(f"{script}\npytest")).commands) is runs


def test_hatch_environments_bring_their_own_dependencies(repo):
    planned = Planned(repo, PYTHON, pyproject(HATCH), workflow("hatch run all", "hatch run style:check"))
    assert planned.commands == {".:format": "black --check --diff src", ".:tests": "pytest -x"}
    assert "--extra fast pytest helper" in planned.install().fetch
    assert "helper" not in planned.install(".:format").fetch


def test_a_computed_matrix_runs_the_usual_sessions(repo):
    ci = workflow('nox -s "${{ matrix.session }}"', strategy={"matrix": {"include": "${{ fromJson(needs.a.b) }}"}})
    sets = pyproject('optional-dependencies.fast = ["a"]\n[dependency-groups]\nown = ["pytest"]\n')
    assert "--extra fast --group own" in Planned(repo, PYTHON, sets, {"noxfile.py": NOXFILE}, ci).install().fetch


def test_tox_runs_the_fullest_environment_of_the_version_under_test(repo):
    tox = "[tox]\nenvlist = py{39,312}-{fast,bare}\n[testenv]\nextras =\n  fast: fast\ncommands = pytest\n"
    steps = (setup("${{ matrix.python }}"), "tox -f py$(echo ${{ matrix.python }} | tr -d .)", setup("3.9"))
    ci = workflow(*steps, strategy={"matrix": {"python": ["3.9", "3.12"]}})
    planned = Planned(repo, PYTHON, pyproject('optional-dependencies.fast = ["a"]\n'), {"tox.ini": tox}, ci)
    assert (planned.versions(), "--extra fast" in planned.install().fetch) == ({"python": "3.12"}, True)


def test_a_toolchain_set_up_for_a_later_helper_is_not_the_one_under_test(repo):
    ci = workflow(setup("${{ matrix.python }}"), "pytest", setup("3.9"), strategy={"matrix": {"python": ["3.12"]}})
    assert Planned(repo, PYTHON, ci).versions() == {"python": "3.12"}


def test_what_ci_prepares_before_tox_is_prepared(repo):
    files = {"tox.ini": "[testenv]\ncommands = pytest\n", "bin/generate.sh": "msgfmt -o $(basename a).mo a.po\n"}
    planned = Planned(repo, PYTHON, files, workflow("sudo apt install -y pandoc ubuntu-only", "bin/generate.sh", "tox"))
    assert planned.commands[".:tests"] == "bin/generate.sh\npytest"
    assert planned.environment().image.packages == ("pandoc",)


def test_each_part_of_a_suite_that_the_matrix_splits_runs_once(repo):
    matrix = {"part": ["a", "b"], "report": ["xml", "term"]}
    ci = workflow("pytest tests/${{ matrix.part }} --cov-report=${{ matrix.report }}", strategy={"matrix": matrix})
    assert [each.split()[1] for each in Planned(repo, PYTHON, ci).commands.values()] == ["tests/a", "tests/b"]


def test_the_plainly_named_job_is_the_main_suite(repo):
    planned = Planned(repo, PYTHON, workflow("pytest -k old", job="test-old"), workflow("pytest"))
    assert planned.commands == {".:tests": "pytest"}


def test_commands_outside_the_checkout_are_another_repositorys(repo):
    ci = workflow({"uses": "actions/checkout@v4", "with": {"path": "own"}}, "mypy", "cd own && pytest -x")
    assert Planned(repo, PYTHON, ci).commands == {".:tests": "pytest -x"}


def test_a_variable_that_a_step_exports_reaches_the_later_ones(repo):
    ci = workflow('echo "MODE=full" >> "$GITHUB_ENV"', "pytest")
    assert Planned(repo, PYTHON, ci).steps[".:tests"].env == {"MODE": "full"}


def test_the_projects_own_test_target_stands_in_where_ci_names_only_other_checks(repo):
    tox = "[testenv]\ndeps =\n  pytest\n  helper\ncommands =\n  pytest -x\n  flake8\n"
    planned = Planned(repo, PYTHON, {"tox.ini": tox}, workflow("mypy"))
    assert planned.commands == {".:types": "mypy", ".:tests": "pytest -x"}
    assert "helper" in planned.install().fetch


@pytest.mark.parametrize(
    "files",
    [
        {".travis.yml": {"language": "go", "script": ["go test -race ./..."]}},
        {".circleci/config.yml": {"jobs": {"a": {"steps": ["checkout", {"run": {"command": "go test -race ./..."}}]}}}},
    ],
)
def test_circleci_and_travis_count_where_they_are_the_only_ci(repo, files):
    commands = Planned(repo, GO, files).commands
    assert (commands.keys(), "-race" in commands[".:tests"]) == ({".:build", ".:tests"}, True)
    assert "-race" not in Planned(repo, workflow("go test ./...")).commands[".:tests"]


def test_what_ci_requires_and_no_check_stands_for_is_named(repo):
    remote = {".github/workflows/b.yml": {"on": ["push"], "jobs": {"a": {"uses": "them/ci/all.yml@v1"}}}}
    ci = workflow("cargo install cargo-deny", "cargo test", "cargo deny check", "cargo audit || true", "echo test")
    assert Planned(repo, RUST, ci, remote).plan.notes == (
        "CI also runs these, and no check here stands for them: `cargo deny check`.",
        "CI calls workflows of other repositories, which cannot be read: them/ci/all.yml.",
    )


def test_tasks_that_call_each_other_without_end_are_cut_short(repo):
    taskfile = {"Taskfile.yml": {"tasks": {"a": {"cmds": ["pytest -x", *[{"task": "a"}] * 3]}}}}
    assert Planned(repo, PYTHON, taskfile, workflow("task a")).commands == {".:tests": "pytest -x"}


def test_tox_ranges_and_references_to_references(repo):
    tox = "[tox]\nenvlist = py3{9-12}\n[a]\ndeps = deep\n[b]\ndeps = {[a]deps}\n[testenv]\ndeps = {[b]deps}\n"
    planned = Planned(repo, PYTHON, {"tox.ini": tox + "commands = pytest\n"})
    assert (planned.versions(), "deep" in planned.install().fetch) == ({"python": "3.12"}, True)


def test_a_called_workflow_may_call_another(repo):
    inner = {"on": {"workflow_call": {}}, "jobs": {"a": {"steps": [{"run": "pytest -x"}]}}}
    files = {
        ".github/workflows/a.yml": {"on": ["push"], "jobs": {"a": {"uses": "./.github/workflows/b.yml"}}},
        ".github/workflows/b.yml": {**inner, "jobs": {"a": {"uses": "./.github/workflows/c.yml"}}},
        ".github/workflows/c.yml": inner,
    }
    assert Planned(repo, PYTHON, files).commands == {".:tests": "pytest -x"}
