"""The benchmark that plants faults: what it reads, what it plants, and how it scores."""

import json
import subprocess
import sys

import pytest

from benchmarks.faults.__main__ import main
from benchmarks.faults.checkout import Checkout
from benchmarks.faults.expressions import Unreadable, holds, render
from benchmarks.faults.guards import commands, guards
from benchmarks.faults.planters import LANGUAGES, candidates
from benchmarks.faults.planters.site import Site
from benchmarks.faults.records import Fault, Records
from benchmarks.faults.running import Answer, FaultResult, RepositoryResult, read_report
from benchmarks.faults.scoring import missed_targets, report
from benchmarks.faults.scripts import CannotRun, script_for
from benchmarks.faults.toolchains import Store, toolchain_of
from benchmarks.faults.workflows import Cell, Step, read_jobs
from tests.support import ROOT, Repo

WORKFLOW = """
    on: [pull_request]
    jobs:
      test:
        runs-on: ${{ matrix.os || 'ubuntu-latest' }}
        strategy:
          matrix:
            python: [3.9, '3.10', pypy3.11]
            exclude: [{python: 3.9}]
            include: [{python: '3.14', os: windows-latest}, {python: '3.10', extra: slow}]
        steps:
          - uses: actions/setup-python@v5
            with: {python-version: "${{ matrix.python }}"}
          - run: tox -e ${{ format('py{0}', matrix.python) }}
          - run: echo slow
            if: matrix.extra == 'slow'
      release:
        if: github.event_name == 'push'
        runs-on: ubuntu-latest
        steps: [{run: pytest}]
"""
STEP = ".github/workflows/ci.yml:13"


def test_it_reads_ci_without_sealrun():
    code = "import sys, benchmarks.faults.__main__; print('sealrun' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "False\n"


def test_it_reads_the_linux_cells_that_gate_a_change(repo):
    labelled = WORKFLOW.replace("[pull_request]", "{pull_request: {types: [labeled]}}")
    repo.commit({".github/workflows/ci.yml": WORKFLOW, ".github/workflows/labelled.yml": labelled})
    [job] = read_jobs(Checkout(repo.path))
    assert [[step.run for step in cell.steps] for cell in job.cells] == [
        ["", "tox -e py3.10", "echo slow"],
        ["", "tox -e pypypy3.11"],
    ]
    assert [toolchain_of(cell).numbers for cell in job.cells] == [(3, 10), ()]
    assert job.cells[0].steps[1].source == STEP


def test_an_expression_is_evaluated_or_refused():
    assert render("${{ matrix.a && 'x' || 'it''s' }}", {"matrix.a": "false"}) == "it's"
    assert holds("${{ !cancelled() && (matrix.a != 1.2) }}", {})
    with pytest.raises(Unreadable):
        render("${{ toJSON(needs) }}", {})


@pytest.mark.parametrize(
    ("script", "kinds"),
    [
        ("npm run check", {"types", "format"}),
        ("npm run fix", set()),
        ("pip install mypy pytest", set()),
        ("tox -e docs", {"docs"}),
        ("make lint", {"tidy", "generated"}),
        ("make test", {"suite", "test", "oldest", "doctest", "nested-test"}),
        ("pre-commit run -a", {"whitespace"}),
        ("cargo fmt --manifest-path inner/Cargo.toml --check", {"nested-format"}),
    ],
)
def test_it_follows_a_step_to_what_it_guards(repo, script, kinds):
    scripts = {"check": "npm run types && prettier -c .", "types": "tsc", "fix": "eslint --fix . && prettier -w ."}
    files = {
        "package.json": {"scripts": scripts},
        "tox.ini": "[testenv]\ncommands = pytest\n[testenv:docs]\ncommands = sphinx-build -W . out\n",
        "Makefile": b"D = . ./inner\nlint: tidy\ntidy:\n\tgo mod tidy && git diff --exit-code\n"
        b"test:\n\t$(foreach d,$(D),(cd $(d) && go test ./...) &&) true\n",
        ".pre-commit-config.yaml": "repos: [{hooks: [{id: trailing-whitespace}]}]\n",
        "inner/go.mod": "module inner\n",
        "untested/go.mod": "module untested\n",
    }
    step = Step(STEP, run=script)
    found = guards(Checkout(repo.commit(files).path), Cell({}, (step,)), step)
    assert sorted(guard.name for guard in found) == sorted(kinds)


def test_a_step_that_needs_more_than_the_registries_is_not_run(repo, tmp_path):
    checkout = Checkout(repo.commit({"Makefile": b"tool:\n\tcurl -O example.invalid/tool\n"}).path)
    step = Step(STEP, run="make tool")
    with pytest.raises(CannotRun, match="curl"):
        script_for(step, commands(checkout, step), checkout, Store(tmp_path / "tools"))


@pytest.mark.parametrize(
    ("language", "version"), [("python", (3, 8)), ("node", (18,)), ("go", (1, 19)), ("rust", (1, 56)), ("ruby", ())]
)
def test_every_planter_makes_a_patch_that_git_applies(repo, language, version):
    files = {
        "src/p/core.py": "# A licence\n\ndef f(a):\n    return a == 1",
        "tests/test_core.py": "def test_f(): ...\n",
        "pyproject.toml": '[project]\nreadme = "README.md"\n[dependency-groups]\n',
        "docs/index.rst": "Title\n",
        "index.js": "function f(a) {\n  return a === 1;\n}\n",
        "test/test.js": "it('works', () => {});\n",
        "package.json": {"devDependencies": {"mocha": "1"}},
        "p.go": "package p\n\nfunc F() bool {\n\treturn a == 1\n}\n",
        "go.sum": "m v1.0.0 h1:x\n",
        "Cargo.toml": '[features]\ndefault = ["std"]\n',
        "src/main.rs": "fn main() {\n    if a == 1 {}\n}\n",
        "lib/p.rb": "def f(a)\n  return 1 unless a\nend\n",
        "test/test_p.rb": "class TestP < Test::Unit::TestCase\nend\n",
    }
    site = Site(Checkout(repo.commit(files).path), commands="--no-default-features", version=version)
    for kind in LANGUAGES[language].PLANTERS:
        change = next(candidates(language, kind, site))
        repo.git("apply", "--index", stdin=change.patch.encode())
        assert (repo.path / change.path).read_text() == change.after != change.before, kind
        repo.git("reset", "--hard")


def _judgement(tmp_path, clean, answers, by_hand=0, waits_for=""):
    records = Records(tmp_path / "project")
    records.facts = {"clean": [{"step": STEP, "exit_code": by_hand}]}
    fault = Fault("project", "test", "ci.yml:test", STEP, "pytest", {}, False, 0, 1, 1.0, "", waits_for)
    return RepositoryResult(records, clean, [FaultResult(fault, answer, clean) for answer in answers])


PASS, INCOMPLETE, FAIL = Answer("pass"), Answer("incomplete"), Answer("fail", failed={".:tests": [STEP]})


@pytest.mark.parametrize(
    ("clean", "answers", "options", "missed"),
    [
        (PASS, [FAIL] * 72 + [INCOMPLETE] * 8, {}, []),
        (PASS, [FAIL] * 71 + [INCOMPLETE] * 9, {}, ["71 of 80 is less than 90%"]),
        (PASS, [FAIL] * 79, {}, ["there are 79 faults, and at least 80 are needed"]),
        (PASS, [FAIL] * 99 + [PASS], {}, ["1 of the faults passed"]),
        (PASS, [FAIL] * 99 + [Answer("error")], {}, ["1 of the faults got no verdict"]),
        (INCOMPLETE, [INCOMPLETE] * 79 + [PASS], {"waits_for": "a/b/c.yml@main"}, ["1 of the faults passed"]),
        (FAIL, [FAIL] * 80, {"by_hand": 1}, ["0 of 80 is less than 90%"]),
        (
            FAIL,
            [Answer("fail", failed={".:lint": []})] * 80,
            {},
            ["project: the clean commit fails in .:tests, which passes by hand"],
        ),
    ],
)
def test_the_targets(tmp_path, clean, answers, options, missed):
    assert list(missed_targets([_judgement(tmp_path, clean, answers, **options)], whole_corpus=True)) == missed


def test_the_table_tells_a_catch_from_a_failure_that_was_already_there(tmp_path):
    def answer(*failed):
        checks = [{"id": name, "status": "failed", "required": name != "optional"} for name in failed]
        entries = [{"source": STEP, "check": "tests"}]
        return read_report({"verdict": "fail", "checks": checks, "ci": entries, "run_dir": ""}, [], 0)

    answers = [answer("lint", "tests"), answer("types"), answer("lint", "optional"), PASS]
    lines = list(report([_judgement(tmp_path, answer("lint"), answers)]))
    assert lines[0].split()[1:7] == ["faults", "fail", "incomplete", "pass", "masked", "error"]
    assert lines[1].split() == ["project", "4", "2", "0", "1", "1", "0", "1", "fail"]


def test_a_wrong_folder_is_named(tmp_path, capsys):
    assert main(["judge", str(tmp_path)]) == 2
    assert f"{tmp_path} holds no output of `plant`" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.engine
def test_only_faults_that_the_step_catches_are_kept_and_sealrun_catches_them(tmp_path, capsys):
    workflow = """
        on: [push]
        jobs:
          test:
            runs-on: ubuntu-latest
            steps:
              - uses: actions/checkout@v4
              - uses: actions/setup-node@v4
              - run: node --test
    """
    files = {
        ".github/workflows/ci.yml": workflow,
        # No test calls this, so inverting its condition goes unnoticed.
        "index.js": "exports.one = (a) => {\n  return a === 1;\n};\n",
        "test/test.js": "const { test } = require('node:test');\ntest('works', () => {});\n",
    }
    Repo(tmp_path / "corpus/project").commit(files)
    out = tmp_path / "out"
    plant = ["plant", str(tmp_path / "corpus"), "--out", str(out)]
    assert main(plant) == 0
    [record] = (json.loads(file.read_text()) for file in out.glob("project/faults/*.json"))
    assert (record["kind"], record["step"], record["fault_exit_code"]) == ("test", ".github/workflows/ci.yml:8", 1)
    capsys.readouterr()
    assert main(plant) == 0
    assert capsys.readouterr().out == "project: 1 faults\n"
    assert main(["judge", str(out), "--only", "project"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == ["project", "1", "1", "0", "0", "0", "0", "1", "pass"]
