"""What the inspector says of a step's script."""

import os
import random
import subprocess

import pytest

from sealrun.ci.inspection import inspect
from sealrun.ci.inspection.gather import script_calls
from sealrun.model.ci import Reach
from sealrun.tools.calls import UNKNOWN, Call, Job
from sealrun.tools.shell.commands import split
from sealrun.tools.tasks.local_commands import local_commands
from tests.support import Repo

TOX = """
[tox]
env_list = py{39,312}, py312-mindeps, lint, docs
[testenv]
commands = pytest {posargs:tests}
[testenv:py{39,312}-own]
commands = python check.py
[testenv:lint]
commands =
    ruff check .
    - pylint src
[testenv:hooks]
commands = pre-commit run --all-files
[testenv:docs]
commands = sphinx-build docs out
"""
NOXFILE = """
import nox

def _check(session):
    session.run("mypy", "src")

@nox.session(python=["3.9", "3.12"])
def tests(session):
    session.install(".")
    session.run("pytest", *(session.posargs or ["tests"]))

@nox.session(name="typing", tags=["static"])
def types(session):
    _check(session)

@nox.session(default=False)
def lint(session):
    session.run("flake8")
"""
PYPROJECT = """
[tool.hatch.envs.types.scripts]
check = ["strict", "- pyright"]
strict = "mypy {args:src}"
[tool.poe.tasks]
style = "black --check ."
all = ["style", {cmd = "pytest"}]
"""
MAKEFILE = """
include rules.mk
PYTEST ?= pytest
check: lint test
lint:
\t@$(RUFF) check .
\t-pylint src
test:
\t./harness --all
unit:
\t$(PYTEST) -q
\t$(MAKE) -C api vet
install:
\tpip install -e .
"""
HOOKS = """
repos:
- repo: https://example.invalid/a
  hooks: [{id: ruff}, {id: ruff-format}, {id: end-of-file-fixer}, {id: mypy, stages: [manual]}]
- repo: https://example.invalid/b
  hooks: [{id: prettier}]
- repo: local
  hooks: [{id: own, entry: ./own, language: golang}]
"""
SCRIPTS = {
    "test": "npm run lint && cross-env TZ=UTC c8 --100 mocha",
    "lint": "eslint . && prettier -c .",
    "build": "tsc",
    "all": "run-s lint check:*",
    "check:types": "tsc --noEmit",
    "test:own": "node check.js",
}
FILES = {
    "tox.ini": TOX,
    "noxfile.py": NOXFILE,
    "pyproject.toml": PYPROJECT,
    "Makefile": MAKEFILE,
    "rules.mk": "RUFF := uv run ruff\n",
    "justfile": "test *args: lint\n    cargo test {{args}}\nlint:\n    cargo clippy\n",
    "Taskfile.yml": "tasks:\n  ci: {deps: [lint], cmds: [go test ./...]}\n  lint: {cmds: [golangci-lint run]}\n",
    "Rakefile": "RSpec::Core::RakeTask.new\ntask default: %i[rubocop spec]\n",
    ".pre-commit-config.yaml": HOOKS,
    "package.json": {"scripts": SCRIPTS, "devDependencies": {"typescript": "5"}, "workspaces": ["packages/*"]},
    "packages/a/package.json": {"name": "a", "scripts": {"test": "jest"}},
    "packages/b/package.json": {"name": "b", "scripts": {"test": "vitest run"}},
    "scripts/test.sh": 'out=$(./program)\n[ "$out" = 3 ]\n',
    "scripts/ci.sh": 'types() { mypy "$@"; }\nunused() { pylint; }\ncase "$1" in\na) types src;;\n*) ./b;;\nesac\n',
    "Cargo.toml": "[package]\n",
    "fuzz/Cargo.toml": "[package]\n",
    "api/go.mod": "module example.invalid/api\n",
    "api/Makefile": "vet:\n\tgo vet ./...\n",
    "work/go.work": "",
    "work/go.mod": "",
    "service/pyproject.toml": "",
    "service/tests/test_a.py": "",
}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    with Repo(tmp_path_factory.mktemp("inspection") / "repo").commit(FILES).tree() as found:
        yield found


def labels(tree, script, name="", env=None):
    found = inspect(tree, script, ".", env or {}, name).labels
    return " ".join(f"{each.directory}/".removeprefix("./") + f"{each.kind}:{each.tool}" for each in found)


LABELS = {
    "# comment\nset -e\necho hi | tee log; mkdir -p out": "",
    "pip install -e . && python -m pytest": "deps:pip tests:pytest",
    "uv run --frozen ruff format --check; uvx ruff@0.5 check": "format:ruff lint:ruff",
    "coverage run -m pytest service/tests": "service/tests:pytest",
    "cd api && go vet ./... && test -z $(gofmt -l .)": "api/types:vet api/format:gofmt api/custom:test",
    "cargo doc\nRUSTDOCFLAGS=-Dwarnings cargo +stable doc": "custom:rustdoc lint:rustdoc",
    "cargo check --manifest-path fuzz/Cargo.toml --target wasm32-wasip1": "fuzz/types:cargo",
    "for each in api work; do (cd $each && go test); done": "api/tests:go work/tests:go",
    "a=1 | cat | cat\nmypy src\npytest 2>&1": "types:mypy tests:pytest",
    "cat > notes <<'EOF'\npytest $(mypy)\nEOF\nflake8": "lint:flake8",
    'if [ "$CI" = true ]; then mypy; else pylint; fi': "types:mypy",
    "if grep -q a b; then echo found; fi": "",
    "grep -q a b; git diff --exit-code; exit 1": "custom:grep custom:git custom:exit",
    "pytest || true": "custom:pytest",
    "pytest\nif then": "tests:pytest custom:sh",
    "bash -ec 'black --check .'": "format:black",
    "bash scripts/ci.sh a": "types:mypy",
    "./scripts/test.sh": "tests:test.sh",
    "make": "lint:ruff custom:pylint tests:make",
    "make unit": "tests:pytest api/types:vet",
    "make unit PYTEST=ward": "tests:make api/types:vet",
    "just test --all": "lint:cargo tests:cargo",
    "task ci": "lint:golangci-lint tests:go",
    "bundle exec rake": "lint:rubocop tests:rspec",
    "npm test": "lint:eslint format:prettier tests:mocha",
    "yarn build && pnpm run all": "build:build lint:eslint format:prettier types:tsc",
    "npm run test:own": "tests:test-own",
    "pnpm -r test": "packages/a/tests:jest packages/b/tests:vitest",
    "npm test -w b": "packages/b/tests:vitest",
    "npx turbo run test --filter=a": "packages/a/tests:jest",
    "yarn eslint .": "lint:eslint",
    "tox -e py39,docs": "tests:pytest custom:sphinx-build",
    "tox run -e py312-own": "tests:tox",
    "tox -e py39 --notest": "deps:tox",
    "nox": "tests:pytest types:mypy",
    "nox -t static": "types:mypy",
    "pipx run nox -s lint 'tests-3.9'": "lint:flake8 tests:pytest",
    "hatch run types:check": "types:mypy custom:pyright",
    "hatch test -py 3.12": "tests:pytest",
    "poe all": "format:black tests:pytest",
    "pre-commit run --all-files": "lint:ruff format:ruff lint:pre-commit format:prettier",
    "pre-commit run mypy --hook-stage manual": "types:mypy",
    "corepack enable && python -mpip install .": "deps:corepack deps:pip",
    "TOX_ENV=lint tox": "lint:ruff custom:pylint",
    "./mvnw -B test": "tests:mvnw",
}


def test_labels(tree):
    assert {script: labels(tree, script) for script in LABELS} == LABELS


def test_a_name_makes_tests_only_of_what_could_be_a_suite(tree):
    for name in ("Run tests", "Test", "Unit tests (3.12)", "Test with ward"):
        assert labels(tree, "ward", name) == "tests:ward", name
    for name in ("Upload test results", "Install test dependencies", "Build tests", "Test the docs", "Generate tests"):
        assert labels(tree, "ward", name) == "custom:ward", name
    no_suites = ("pytest --version", "pytest --collect-only", "go test -c", "cargo test --no-run", "tox -l", "mypy")
    for script in (*no_suites, "echo none", "pytest || true", "tox -e py39 -- --co", "npm test -- --list"):
        assert "tests:" not in labels(tree, script, "Run tests"), script


def test_another_shell_is_not_read(tree):
    found = inspect(tree, "pytest", ".", {}, shell="python {0}")
    assert ([each.kind for each in found.labels], found.reach) == (["custom"], Reach.REGISTRIES)
    assert inspect(tree, "pytest", ".", {}, shell="/bin/bash -e {0}").reach is Reach.NOTHING


REACHES = {
    Reach.NOTHING: (
        "echo hi", "python -m pytest\ncoverage report --fail-under=90", "poetry run mypy .", "npm test", "npx tsc",
        "cargo fmt --check && cargo test", "cd api; go test ./...", "cd api && golangci-lint run",
        "git diff --exit-code",
    ),
    Reach.REGISTRIES: (
        "uv run pytest", "npx eslint", "npx tsc@4", "go run example.invalid/x@v1", "mypy --install-types", "pyright",
        "python -m build", "tox", "make unit", "./scripts/test.sh", "npm run test:own", "pre-commit run -a",
        "cargo update && cargo test", "cd work && go test", "echo $(./a)", "find . -exec ./a {} +", f"{UNKNOWN} a",
        "cat <<EOF\n$(./a)\nEOF", "f() { ./a; }; f", "trap ./a EXIT", "git fetch",
    ),
    Reach.INSTALL: ("npm ci", "yarn", "make install", "pip3 install . && pytest", "sudo apt-get update"),
}  # fmt: skip


def test_reach(tree):
    expected = {script: reach for reach, scripts in REACHES.items() for script in scripts}
    assert {script: inspect(tree, script, ".", {}).reach for script in expected} == expected


def test_only_a_pure_install_may_have_the_secrets(tree):
    for script in ("python -m venv v\n. v/bin/activate\npip install -r r.txt\npip list", "uv sync --locked"):
        assert inspect(tree, script, ".", {}).only_installs, script
    for script in ("npm ci; npm test", "npm ci; ./a || true", "pip install $(./a)", "npm ci; git diff --quiet", "ls"):
        assert not inspect(tree, script, ".", {}).only_installs, script


PREPARED = {
    "cargo +1.80 test --locked\ncargo +1.80 doc": "cargo +1.80 fetch --locked",
    "cargo build --manifest-path fuzz/Cargo.toml": "cargo fetch --manifest-path fuzz/Cargo.toml",
    "cd fuzz && A='b c' cargo test -- --locked": "(cd ./fuzz && export A='b c' && cargo fetch)",
    "uvx --with tox-uv tox run -e py39 -- -k a": "uvx --with tox-uv tox run -e py39 --notest",
    "nox -r -s tests": "nox -r -s tests --install-only",
    "python -m pre_commit run -a": "python -m pre_commit install-hooks",
    **dict.fromkeys(
        (
            "cargo generate-lockfile; cargo test", "rm Cargo.lock; cargo test", "echo a >> Cargo.toml; cargo test",
            "cargo test --frozen", f"cargo test {UNKNOWN}", "if ./a; then cargo test; fi", "cargo test ${FLAGS:-}",
            "F=; if [ -f a ]; then F=--locked; fi; cargo test $F", "cd $SOMEWHERE; cargo test", "make unit",
            "tox -r", "nox -s tests", "pre-commit run ruff", "SKIP=prettier pre-commit run -a",
        ),
        "",
    ),
}  # fmt: skip


def test_prepare(tree):
    assert {script: inspect(tree, script, ".", {}).prepare for script in PREPARED} == PREPARED


def test_go_downloads_for_copies_of_its_files(tree, tmp_path):
    """This `go` does what the real one may: it adds to the files that it is given."""
    (tmp_path / "api").mkdir()
    (tmp_path / "api/go.mod").write_text("module a\n")
    (tmp_path / "go").write_text('#!/bin/sh\nfile=${3#-modfile=}\necho more >> "${file:-go.mod}"\ncat "$file"\n')
    (tmp_path / "go").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    script = inspect(tree, "go -C api test ./...", ".", {}).prepare
    assert subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=env) == b"module a\nmore\n"
    assert [each.read_text() for each in (tmp_path / "api").iterdir()] == ["module a\n"]


def test_go_names_its_tests_unless_its_output_is_read(tree):
    assert inspect(tree, "go test ./...", "api", {}).env == {"GOFLAGS": "-v"}
    assert inspect(tree, "go test ./...", "api", {"GOFLAGS": "-tags=a"}).env == {"GOFLAGS": "-tags=a -v"}
    assert inspect(tree, "go test ./...", "api", {"GOFLAGS": UNKNOWN}).env == {}
    for script in ("go test -json", "go test | grep ok", "go test > out", "go build && go test", "GOFLAGS=-x go test"):
        assert inspect(tree, script, "api", {}).env == {}, script


def test_what_a_step_needs_of_the_machine(tree):
    script = "sudo apt-get -o A=b install -y libpq-dev jq=1.7 ./a.deb $MORE\nrustup default 1.80\ntox -e py39,hooks"
    found = inspect(tree, script, ".", {})
    assert found.packages == ("libpq-dev", "jq")
    assert found.versions == (("rust", "1.80"), ("python", "3.9"))
    assert {"sudo", "tox", "pytest", "pre-commit", "node", "go"} <= found.programs
    assert inspect(tree, "uv run -p 3.10 nox -s tests-3.11", ".", {}).versions == (
        ("python", "3.10"),
        ("python", "3.11"),
    )


def test_only_a_run_of_every_hook_counts(tree):
    every = ("pre-commit run --all-files --color always", "tox -e hooks", "uvx prek run -a", "pre-commit run --files a")
    some = (
        "pre-commit run ruff -a",
        "pre-commit run --hook-stage push",
        "pre-commit install",
        "if ./a; then pre-commit run -a; fi",
        "pre-commit run || true",
    )
    assert [script for script in (*every, *some) if inspect(tree, script, ".", {}).runs_hooks] == list(every)


def test_calls_belong_to_the_job_that_is_given(tree):
    for job in (Job("a"), Job("b")):
        calls = inspect(tree, "make unit", ".", {}, job=job).calls
        assert [(call.program, call.job) for call in calls] == [
            (name, job) for name in ("make", "pytest", "make", "go")
        ]
    assert [call.origin for call in script_calls(tree, "make unit", ".")] == [
        "",
        "Makefile",
        "Makefile",
        "api/Makefile",
    ]


def test_past_the_budget_a_step_is_custom(repo):
    every = " && ".join(f"npm run {name}" for name in "abcdef")
    doubling = "".join(f"V{at} = $(V{at + 1})$(V{at + 1})$(V{at + 1})$(V{at + 1})\n" for at in range(30))
    files = {
        "package.json": {"scripts": dict.fromkeys("abcdef", f"jest && {every}")},
        "Makefile": f"include Makefile Makefile\n{doubling}A = $(A) $(A) $(A) $(A)\ntest:\n\tpytest $(A) $(V0)\n",
        "again.sh": 'pytest\nbash again.sh "$1"a\nbash again.sh "$1"b\nbash again.sh "$1"c\n',
    }
    deep = "cd //; pytest", f"npm --prefix {'a/' * 2000} test"
    loops = "for a in 1 2 3 4 5 6 7 8 9; do " * 12 + "a=b; " + "done; " * 12
    with repo.commit(files).tree() as tree:
        for script in (
            "npm run a",
            "make test",
            "bash again.sh",
            *deep,
            loops,
            "a|" * 50_000,
            "$(" * 50_000,
            "a " * 200_000,
        ):
            found = inspect(tree, script, ".", {})
            assert ({each.kind for each in found.labels}, found.reach) == ({"custom"}, Reach.REGISTRIES), script[:20]


def test_any_text_can_be_inspected(tree):
    pieces = [*" ".join([*LABELS, *PREPARED, *REACHES[Reach.REGISTRIES]]).split(" "), *"\n;|&(){}'\"`\\$<>", "", "''"]
    chance = random.Random(15)
    for _ in range(600):
        script = " ".join(chance.choices(pieces, k=chance.randint(1, 5)))
        found = inspect(tree, script, ".", {})
        assert all(each.tool for each in found.labels), script
        assert found.reach is Reach.INSTALL or not found.only_installs, script


def test_a_script_is_split_into_the_commands_that_bash_runs():
    script = """
    A=one; B="$A two"  # a comment
    say() { printf '%s\\n' "$@"; }
    for each in $B; do say $each; done
    if [ "$A" = other ]; then say no; elif [ -n "$A" ]; then say "is"-$A; fi
    case $A in (two|three) say no ;; o*) printf '%s\\n' '$A' \\
      "a b" ;; esac
    : <<-EOF
    say no
EOF
    { say last; } 2>&1
    """
    calls = split(script, Call((), ".", "", Job("")))
    printed = [word for call in calls if call.program == "printf" for word in call.arguments[1:]]
    assert printed == subprocess.check_output(["bash", "-c", script], text=True).splitlines()


def test_local_commands(tree):
    assert local_commands(tree, ".", {"python": "3.13"}) == [
        ("tox -e py313", "tox.ini"),
        ("tox -e lint", "tox.ini"),
        ("nox -s tests --force-python 3.13", "noxfile.py"),
        ("nox -s typing", "noxfile.py"),
        ("hatch run types:check", "pyproject.toml"),
        ("make lint", "Makefile"),
        ("make test", "Makefile"),
        ("just test", "justfile"),
        ("just lint", "justfile"),
    ]
    assert local_commands(tree, "service", {"python": "3.13"}) == []
