"""Each real runner fails, names the test, and then runs only that test when narrowed to the name."""

from dataclasses import replace

import pytest

from sealrun.execution.context import Silent
from sealrun.features.shared.trials import trials
from sealrun.model.run import Status
from sealrun.planning.narrowing import narrow, pick_named
from sealrun.verify.request import Request
from tests.support import workflow

pytestmark = [pytest.mark.engine, pytest.mark.slow]

PYPROJECT = '[project]\nname = "demo"\nversion = "1"\n'
JS_TESTS = (
    'describe("sums", () => {\n  it("adds", () => {});\n  it("breaks (1+1)", () => { throw Error("no"); });\n});\n'
)
RUBY_TESTS = "class DemoTest < {}\n  def test_adds; end\n  def test_breaks\n    flunk\n  end\nend\n"
RAKEFILE = {"Rakefile": 'require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/test_*.rb" }\n'}
MINITEST = {"Gemfile": "", "test/test_a.rb": 'require "minitest/autorun"\n' + RUBY_TESTS.format("Minitest::Test")}


def node(script, **tools):
    package = {"name": "demo", "scripts": {"test": script}, "devDependencies": tools}
    return {"package.json": package, "test/a.test.js": JS_TESTS}


PROJECTS = {
    "pytest": {
        "pyproject.toml": PYPROJECT,
        "tests/test_a.py": "def test_adds(): ...\nclass TestSums:\n    def test_breaks(self):\n        assert 0\n",
    },
    "unittest": {
        "pyproject.toml": PYPROJECT,
        "tests/test_a.py": "import unittest\nclass Sums(unittest.TestCase):\n    def test_adds(self): ...\n"
        "    def test_breaks(self):\n        self.fail()\n",
    },
    "node": node("node --test")
    | {
        "test/a.test.js": 'const it = require("node:test");\nit("adds", () => {});\nit("breaks", () => { throw 1; });\n'
    },
    "jest": node("jest", jest="29.7.0"),
    "vitest": node("vitest run --globals", vitest="3.2.4"),
    "mocha": node("mocha test/", mocha="11.1.0"),
    "go": {
        "go.mod": "module example.invalid/demo\n\ngo 1.21\n",
        "inner/a_test.go": 'package inner\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) {}\n'
        "func TestBreaks(t *testing.T) { t.Fail() }\n",
    },
    "cargo": {
        "Cargo.toml": '[package]\nname = "demo"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": "#[test]\nfn adds() {}\n",
        "tests/outer.rs": "#[test]\nfn sums() {}\n#[test]\nfn breaks() { panic!() }\n",
    },
    "rspec": {"Gemfile": "", "spec/a_spec.rb": 'describe "a sum" do\n  it("adds") {}\n  it("breaks") { raise }\nend\n'},
    "minitest": MINITEST,
    "rake": MINITEST | RAKEFILE,
    "test-unit": MINITEST
    | RAKEFILE
    | {"test/test_a.rb": 'require "test/unit"\n' + RUBY_TESTS.format("Test::Unit::TestCase")},
}
CHECKOUT = {"uses": "actions/checkout@v4"}
TOX = {"tox.ini": "[testenv]\nskip_install = true\ndeps = pytest\ncommands = pytest {posargs:tests}\n"}
PROJECTS |= {
    "pytest in CI": PROJECTS["pytest"] | workflow("set -e  # stop early\npip install pytest\npytest", setup=CHECKOUT),
    "tox in CI": PROJECTS["pytest"] | TOX | workflow("pip install tox", "tox -e py", setup=CHECKOUT),
    "mocha in CI": PROJECTS["mocha"] | workflow("npm install", "npm test", setup=CHECKOUT),
    "go in CI": PROJECTS["go"] | workflow("go test ./...", setup=CHECKOUT),
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_only_the_failing_test_runs_again(repo, runner):
    repo.commit(PROJECTS[runner])
    with trials(Request(repo.path, only=("tests",)), Silent()) as session:
        planned = session.plan()
        whole = next(each for each in session.run(planned).checks if each.id == ".:tests")
        assert whole.tests.passed, whole
        picks = [pick_named(name, planned.tree) for name in whole.failed_tests]
        steps = [narrow(step, planned.tree, picks) if step.id == ".:tests" else step for step in planned.plan.steps]
        run = session.run(replace(planned, plan=replace(planned.plan, steps=tuple(steps))))
    part = next(each for each in run.checks if each.id == ".:tests")
    assert (part.status, part.failed_tests) == (Status.FAILED, whole.failed_tests), part
    assert (part.tests.passed, part.tests.failed) == (0, 1)
