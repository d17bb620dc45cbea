import pytest

from sealrun.model.plan import Kind, Step
from sealrun.planning.narrowing import Pick, is_declared, narrow, pick_named

FILES = {
    "tests/test_a.py": "def test_one(): ...\n\nclass TestGroup:\n    def test_two(self): ...\n",
    "pkg/__init__.py": "",
    "pkg/test_b.py": "class Case:\n    def test_three(self): ...\n",
    "test/a.test.js": 'describe("sums", () => { it("adds (1+1)", () => {}); });\n',
    "inner/a_test.go": "package inner\n\nfunc TestOne(t *testing.T) {}\n\nfunc TestTwo(t *testing.T) {}\n",
    "Cargo.toml": "[package]\n",
    "tests/outer.rs": "#[test]\nfn from_outside() {}\n",
    "src/lib.rs": "pub fn text() {}\nmod tests {\n    #[test]\n    fn from_inside() {}\n}\n",
    "spec/a_spec.rb": 'describe "a sum" do\n  it "adds up" do\n  end\nend\n',
    "test/test_c.rb": "class C < Minitest::Test\n  def test_four; end\nend\n",
    "Rakefile": "Rake::TestTask.new(:unit)\nRSpec::Core::RakeTask.new\n",
    "package.json": {
        "scripts": {
            "pretest": "npm run build",
            "build": "tsc",
            "lint": "eslint .",
            "test": "npm run lint && prettier -c . && cross-env TZ=UTC c8 --100 mocha -r test/a.test.js test/ && tsd",
            "piped": "tape test/*.js | tap-spec",
            "loop": "npm run loop",
        }
    },
}
ADDS = r"(^| )(adds \(1\+1\))( |$)"
NARROWED = [
    ("pytest -q tests", "tests/test_a.py::test_one[1-2]", "pytest -q 'tests/test_a.py::test_one[1-2]'"),
    ("python -m pytest", "test_two", "python -m pytest tests/test_a.py::TestGroup::test_two"),
    ("pytest --cov pkg tests", "tests/", None),  # the folder also holds Rust
    ("pytest --cov pkg tests", "pkg/", "pytest --cov pkg --no-cov pkg/test_b.py"),
    (
        "./prepare && python -m coverage run -m pytest\ncoverage report --fail-under=99",
        "tests/test_a.py",
        "./prepare\npython -m coverage run -m pytest tests/test_a.py",
    ),
    ("python -m unittest -v", "pkg.test_b.Case.test_three", "python -m unittest -v pkg.test_b.Case.test_three"),
    (
        "python -m unittest discover -s tests",
        "unittest.loader._FailedTest.test_a",
        "export PYTHONPATH=tests${PYTHONPATH:+:$PYTHONPATH}\npython -m unittest test_a",
    ),
    ("python manage.py test pkg", "test_three", "python manage.py test pkg.test_b.Case.test_three"),
    (
        "npm test",
        "adds (1+1)",
        f"npm run build\ncross-env TZ=UTC mocha -r test/a.test.js '--grep={ADDS}' test/a.test.js",
    ),
    ("yarn run jest --coverage", "test/a.test.js", "yarn run jest --coverage=false test/a.test.js"),
    (
        "pnpm vitest run",
        "test/a.test.js > sums > adds (1+1)",
        f"pnpm vitest run --coverage.enabled=false '--testNamePattern={ADDS}' test/a.test.js",
    ),
    ("node --test dist/*.js", "adds (1+1)", f"node --test '--test-name-pattern={ADDS}' dist/*.js"),
    ("node --test dist/*.js", "test/a.test.js", None),
    ("go test -v -run X ./...", "TestOne/a_case", "go test -v '-run=^(TestOne)$' ./inner"),
    ("go test ./...", "inner/a_test.go", "go test '-run=^(TestOne|TestTwo)$' ./inner"),
    ("cargo test --all-targets", "from_outside", "cargo test --test=outer -- from_outside"),
    ("cargo test -- --nocapture old", "tests::from_inside", "cargo test -- --nocapture tests::from_inside"),
    ("cargo test", "src/lib.rs", "cargo test -- from_inside"),
    ("cargo test", "src/lib.rs - text (line 5)", "cargo test -- text"),
    ("bundle exec rspec spec", "a sum adds up", "bundle exec rspec '--example=a sum adds up' spec/a_spec.rb"),
    ("rspec", "spec/a_spec.rb > a sum > adds up", "rspec '--example=adds up' spec/a_spec.rb"),
    ("bundle exec rake", "spec/a_spec.rb", "bundle exec rspec spec/a_spec.rb"),
    ("cd test && mocha", "test/a.test.js", "cd test\nmocha a.test.js"),
    ("rake", "test/test_c.rb", "rake unit TEST=test/test_c.rb"),
    *(
        (command, "test/a.test.js", None)
        for command in ("make test", "npm run piped", "npm run loop", "cd $A && mocha", "mocha || true", "pytest")
    ),
]


def test_each_runner_is_given_only_the_picked_tests(repo):
    with repo.commit(FILES).tree() as tree:
        for command, name, expected in NARROWED:
            step = narrow(Step(".:tests", ".", Kind.TESTS, command), tree, [pick_named(name, tree)])
            assert (step and step.command) == expected, (command, name)


CI_FILES = FILES | {
    "tox.ini": """
        [testenv]
        commands = pytest -v {posargs:tests}
        [testenv:fixed]
        commands = pytest tests {posargs}
        [testenv:closed]
        commands = pytest
        [testenv:floor]
        commands =
            coverage run -m pytest {posargs}
            coverage report --fail-under=90
        [testenv:cov]
        commands = pytest --cov=pkg {posargs}
        [testenv:moved]
        change_dir = tests
        commands = pytest {posargs}
    """,
    "noxfile.py": "@nox.session\ndef tests(s):\n    s.install('.')\n    s.run('pytest', *s.posargs)\n"
    "@nox.session\ndef closed(s):\n    s.run('pytest')\n",
    "pyproject.toml": "[tool.hatch.envs.default.scripts]\ntest = 'pytest {args:tests}'\nclosed = 'pytest'\n",
}
ONE = "tests/test_a.py::test_one"
AS_WRITTEN = {
    "set -e  # stop early\n# it's needed\npip install .\nruff check\nuv run pytest -q 2>&1 | tee log\necho done": (
        f"set -e\npip install .\nuv run pytest -q {ONE}"
    ),
    "if [ -f a ]; then\n  ./a\nfi\ncat > b <<EOF\npytest\nEOF\n./serve &\nA=1 pytest \\\n  tests": (
        f"if [ -f a ]; then\n  ./a\nfi\ncat > b <<EOF\npytest\nEOF\n./serve &\nA=1 pytest {ONE}"
    ),
    "pytest --version\npytest": f"pytest --version\npytest {ONE}",
    "uvx tox run -e py,py312": f"uvx tox run -e py,py312 -- {ONE}",
    "tox -e py -- -x tests": f"tox -e py -- -x {ONE}",
    "tox -e cov": f"tox -e cov -- --no-cov {ONE}",
    "nox -s tests": f"nox -s tests -- {ONE}",
    "hatch run test -x": f"hatch run test -x {ONE}",
    "hatch test": f"hatch test {ONE}",
    **dict.fromkeys(("tox -e fixed", "tox -e closed", "tox -e floor", "tox -e moved", "tox -e py,closed")),
    **dict.fromkeys(("nox -s closed", "nox", "hatch run closed", "hatch test tests", "pytest tests; pytest pkg")),
    **dict.fromkeys(("pytest ${{ steps.a.outputs.b }}", "if ./a; then pytest; fi", "ls | xargs pytest", "pytest &")),
}


def test_a_step_of_ci_is_narrowed_as_it_is_written(repo):
    def narrowed(command, name=ONE):
        step = narrow(Step(".:tests", ".", Kind.TESTS, command, job="ci.yml:test"), tree, [pick_named(name, tree)])
        return step and step.command

    with repo.commit(CI_FILES).tree() as tree:
        assert {command: narrowed(command) for command in AS_WRITTEN} == AS_WRITTEN
        assert narrowed("cargo +1.80 test", "src/lib.rs") == "cargo +1.80 test -- from_inside"
        assert narrowed("npm ci\nnpm test", "test/a.test.js").splitlines() == [
            "npm ci",
            'export PATH="$PWD/node_modules/.bin:$PATH"',
            "npm run build",
            "cross-env TZ=UTC mocha -r test/a.test.js test/a.test.js",
        ]


def test_a_name_from_a_log_is_never_run(repo):
    with repo.commit(FILES).tree() as tree:
        step = narrow(Step(".:tests", ".", Kind.TESTS, "rspec"), tree, [Pick(name="$(touch x); y")])
    assert step.command == "rspec '--example=$(touch x); y'"


def test_paths_start_at_the_steps_folder(repo):
    with repo.commit({"api/tests/test_a.py": "def test_one(): ...\n", "web/test_b.py": ""}).tree() as tree:
        step = Step("api:tests", "api", Kind.TESTS, "pytest", directory="api")
        pick = pick_named("tests/test_a.py::test_one", tree, "api")
        assert pick == Pick("api/tests/test_a.py", "test_one")
        assert narrow(step, tree, [pick]).command == "pytest tests/test_a.py::test_one"
        assert narrow(step, tree, [Pick("web/test_b.py")]) is None


@pytest.mark.parametrize(
    ("name", "declared"),
    [("test_one", True), ("test_on", False), ("C#test_four", True), ("test_four(C)", True), ("tests/gone.py", False)],
)
def test_declared(repo, name, declared):
    with repo.commit(FILES).tree() as tree:
        assert is_declared(pick_named(name, tree), tree) is declared
