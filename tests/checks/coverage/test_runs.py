"""Coverage with the real tools. Those that need an image of their own, or a download, are slow."""

from pathlib import Path

import pytest

from tests.checks import samples
from tests.checks.samples import missing, shares, thresholds
from tests.support import workflow

pytestmark = pytest.mark.engine
slow = pytest.mark.slow
LCOV = "SF:src/a.c\\nDA:1,1\\nDA:2,0\\nDA:3,4\\nDA:4,1\\nend_of_record\\n"


def test_ruby_against_targets_and_a_base(repo):
    base = repo.commit({**samples.RUBY, "lib/unused.rb": "", **thresholds(coverage={"line": 50, "changed": 80})}).head
    run = repo.commit(samples.RUBY).run("--base", base)
    assert (run.code, run.statuses[".:tests"], run.statuses[".:coverage"]) == (1, "passed", "failed"), run
    assert shares(run) == {"line": (3, 6), "branch": (1, 2), "function": (1, 2), "changed": (0, 2)}
    check = run.check(".:coverage")
    assert (check["reason"], check["novelty"]) == ("changed coverage is 0%, below 80%", "new")
    assert run.places(".:coverage") == ["lib/unused.rb:1"]
    assert "lib/unused.rb:1" in run.log(".:coverage").split("\n")[check["findings"][0]["log_line"] - 1]
    assert "SF:lib/sign.rb" in Path(run.json["run_dir"], check["artifacts"][0]["file"]).read_text()
    assert (run.check(".:tests")["command"], run.log(".:tests").count("1 example")) == ("rspec", 1)
    assert repo.sealrun("evidence", "verify").code == 0


def test_the_projects_own_report_counts_only_if_this_run_wrote_it(repo):
    settings = {"coverage": {"line": 75, "branch": 90, "reports": "out/*.info"}}
    writes = thresholds({"test": f"mkdir -p out; printf '{LCOV}' > out/lcov.info"}, **settings)
    run = repo.commit({"src/a.c": "1\n2\n3\n4\n", **writes}).run()
    assert (run.code, shares(run)["line"], shares(run)["branch"]) == (0, (3, 4), None), run

    stale = repo.commit({"out/lcov.info": LCOV.replace("\\n", "\n"), **thresholds({"test": "true"}, **settings)}).run()
    assert (stale.code, stale.statuses[".:coverage"]) == (3, "error"), stale


@slow
@pytest.mark.parametrize(
    ("files", "tool", "expected", "unrun"),
    [
        (samples.PYTHON, "coverage.py", ((3, 6), (1, 2), (1, 2)), {"demo/__init__.py": 3, "demo/unused.py": 1}),
        (samples.NODE, "c8", ((5, 10), (2, 4), (1, 2)), {"src/sign.js": 3, "src/unused.js": 1}),
        (samples.JEST, "jest", ((3, 5), (1, 2), (1, 2)), {"src/sign.js": 3, "src/unused.js": 2}),
        (samples.VITEST, "vitest", ((4, 9), (1, 3), (1, 2)), {"src/sign.js": 3, "src/unused.js": 1}),
        (samples.GO, "go test -cover", ((2, 4), None, (1, 2)), {"sign.go": 5, "inner/unused.go": 3}),
        (samples.RUST, "cargo-llvm-cov", ((5, 9), None, (1, 2)), {"src/lib.rs": 5, "src/unused.rs": 1}),
    ],
    ids=["python", "c8", "jest", "vitest", "go", "rust"],
)
def test_each_tool(repo, files, tool, expected, unrun):
    run = repo.commit({**files, **thresholds(coverage={"line": 80, "branch": 20})}).run("--only", "coverage")
    check = run.check(".:coverage")
    assert (run.code, run.statuses[".:tests"], check["status"]) == (1, "passed", "failed"), run
    assert check["measured"]["tools"] == [tool]
    assert tuple(shares(run)[name] for name in ("line", "branch", "function")) == expected
    assert {path: ranges[0][0] for path, ranges in missing(run).items()} == unrun
    assert "branch" not in check["reason"]
    assert not list(Path(run.json["run_dir"]).glob("logs/*.watched.log"))


@slow
def test_jest_keeps_its_own_threshold_and_an_unloaded_file_still_counts(repo):
    def limited(lines):
        own = {"collectCoverage": True, "coverageThreshold": {"global": {"lines": lines}}}
        return {"jest.config.json": own}

    run = repo.commit({**samples.JEST, **limited(75)}).run("--only", "coverage")
    assert (run.code, run.check(".:tests")["notes"], missing(run)["src/unused.js"]) == (0, [], [[1, 3]]), run
    assert repo.commit(limited(76)).run("--only", "coverage").statuses[".:tests"] == "failed"


@slow
def test_a_warm_build_folder_brings_no_earlier_counts(repo):
    more = {"tests/more.rs": "#[test]\nfn more() {\n    assert_eq!(demo::unused::unused(), 0);\n}\n"}
    assert shares(repo.commit({**samples.RUST, **more}).run("--only", "coverage"))["function"] == (2, 2)
    assert shares(repo.commit({"tests/more.rs": None}).run("--only", "coverage"))["function"] == (1, 2)


@slow
def test_pytest_cov_is_read_and_keeps_its_own_limit(repo):
    files = {**samples.PYTHON, "requirements.txt": "pytest\npytest-cov\n"}
    run = repo.commit({**files, **thresholds({"test": "python -m pytest --cov=demo"})}).run("--only", "coverage")
    assert shares(run) == {"line": (3, 6), "branch": (1, 2), "function": (1, 2), "changed": None}, run
    assert "the data of the project" in run.log(".:coverage")

    strict = thresholds({"test": "python -m pytest --cov=demo --cov-fail-under=50"}, coverage={"branch": 10})
    run = repo.commit(strict).run("--only", "coverage")
    assert (run.code, run.statuses[".:tests"]) == (3, "passed"), run
    assert "--cov-branch" in run.check(".:coverage")["hint"]


@slow
def test_suites_and_their_subprocesses_are_joined(repo):
    other = "import subprocess, sys\n\n\ndef test_it():\n"
    other += "    subprocess.run([sys.executable, '-c', 'import demo; demo.sign(-1)'], check=True, env={})\n"
    steps = workflow("pip install -r requirements.txt", "python -m pytest tests", "python -m pytest e2e")
    targets = thresholds(coverage={"line": 100, "branch": 100, "exclude": "**/unused.py"})
    run = repo.commit({**samples.PYTHON, "e2e/test_it.py": other, **steps, **targets}).run("--only", "coverage")
    assert [each["status"] for each in run.json["checks"] if each["kind"] == "tests"] == ["passed"] * 2, run
    assert (run.code, shares(run)["line"], shares(run)["branch"]) == (0, (4, 4), (2, 2)), run


@slow
def test_measuring_never_fails_the_tests(repo):
    shy = "import sys\n\n\ndef test_untraced():\n    assert 'coverage' not in sys.modules\n"
    run = repo.commit({**samples.PYTHON, "tests/test_shy.py": shy, **thresholds(coverage={"line": 90})}).run()
    assert (run.code, run.statuses[".:tests"], run.statuses[".:coverage"]) == (3, "passed", "error"), run
    assert "watched.log" in run.check(".:tests")["notes"][0]

    red = repo.commit({"tests/test_shy.py": "def test_bad():\n    assert False\n"}).run()
    assert (red.code, red.statuses[".:tests"], red.statuses[".:coverage"]) == (1, "failed", "blocked"), red


@slow
def test_the_projects_own_simplecov_sees_what_it_would(repo):
    helper = 'require "simplecov"\nSimpleCov.start { add_filter "unused"; add_filter "spec"; minimum_coverage %d }\n'
    files = {**samples.RUBY, ".rspec": "--require helper\n", "spec/helper.rb": helper % 75}
    run = repo.commit(files).run("--only", "coverage")
    assert (run.code, shares(run)["line"], run.check(".:tests")["notes"]) == (0, (3, 4), []), run
    assert repo.commit({"spec/helper.rb": helper % 76}).run("--only", "coverage").statuses[".:tests"] == "failed"


@slow
def test_go_through_make_with_its_own_profile(repo):
    makefile = "test:\n\tgo test -v -coverprofile c.out ./...\n\tgrep -q sign.go c.out\n"
    run = repo.commit({**samples.GO, "Makefile": makefile, **thresholds({"test": "make test"})}).run(
        "--only", "coverage"
    )
    assert (run.code, shares(run)["line"], run.check(".:tests")["notes"]) == (0, (2, 4), []), run


@slow
def test_a_replay_measures_again(repo):
    first = repo.commit({**samples.RUBY, **thresholds(coverage={"line": 90})}).run()
    again = repo.sealrun("replay", first.json["run_id"], "--json")
    assert (again.statuses[".:coverage"], shares(again)) == ("failed", shares(first)), again
