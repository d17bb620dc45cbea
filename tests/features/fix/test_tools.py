"""Each tool's own fixer, for real."""

from pathlib import Path

import pytest

from tests.end_to_end.projects import GO, NODE, PYTHON, RUBY, RUST
from tests.support import config, workflow

pytestmark = pytest.mark.engine
slow = pytest.mark.slow


def repaired(repo, *flags):
    """The fixers whose changes were kept, once the patch has been applied."""
    done = repo.sealrun("fix", "--json", "--apply", *flags)
    assert (done.code, done.json["applied"]) == (0, True), done.out
    return [each["fixer"] for each in done.json["attempts"] if each["kept"]]


def text(repo, path):
    return (repo.path / path).read_text()


def test_ruff_lints_and_then_tidies_what_that_left_unformatted(repo):
    test = "def test_it():\n    assert  'a'  ==  ('a')\n"
    repo.commit(PYTHON | {"src/demo/unused.py": "import os\n\nA = 1\n", "tests/test_ugly.py": test})
    assert repaired(repo, "--only", "lint,format") == ["ruff check", "ruff format"]
    assert text(repo, "src/demo/unused.py") == "A = 1\n"
    assert text(repo, "tests/test_ugly.py") == 'def test_it():\n    assert "a" == ("a")\n'


@slow
def test_a_lint_fix_that_only_upsets_the_formatter_is_tidied_and_kept(repo):
    repo.commit(PYTHON | {"src/demo/unused.py": "import os\n\n\nA = 1\n"})
    assert repaired(repo) == ["ruff check", "ruff format"]


@slow
def test_a_tools_change_to_an_assertion_is_refused_and_the_rest_is_kept(repo):
    repo.commit(PYTHON | {"src/demo/f.py": 'A = f"a"\n', "tests/test_f.py": "def test_it():\n    assert 1 is not 2\n"})
    done = repo.sealrun("fix", "--json", "--only", "lint")
    assert done.code == 1, done.out
    assert [(each["guardrail"], each["kept"]) for each in done.json["attempts"]][:2] == [
        ("test_assertions", False),
        (None, True),
    ]
    assert done.json["files"] == ["src/demo/f.py"] and "test_f" not in Path(done.json["patch"]).read_text()


@slow
def test_black_and_isort_under_pre_commit(repo):
    common = {"language": "python", "types": ["python"]}
    own = [
        {"id": name, "name": name, "entry": name, "additional_dependencies": [f"{name}=={version}"], **common}
        for name, version in (("black", "25.1.0"), ("isort", "6.0.1"))
    ]
    hooks = {"repos": [{"repo": "local", "hooks": own}]}
    repo.commit(
        PYTHON | {".pre-commit-config.yaml": hooks, "src/demo/ugly.py": "import sys\nimport os\n\nA  =  os, sys\n"}
    )
    assert sorted(repaired(repo, "--only", "format")) == ["black", "isort"]


@slow
@pytest.mark.parametrize("script", ["uv run ruff check a.py", "pip install tox\ntox -e lint", "uv run make lint"])
def test_ruff_as_a_job_of_ci_has_it(repo, script):
    files = {
        "pyproject.toml": '[project]\nname = "demo"\nversion = "1"\n[dependency-groups]\ndev = ["ruff"]\n',
        "tox.ini": "[testenv:lint]\nskip_install = true\ndeps = ruff\ncommands = ruff check a.py\n",
        "Makefile": "lint:\n\truff check a.py\n",
        "a.py": "import os\n\nA = 1\n",
    }
    repo.commit(files | workflow("pip install uv", script, setup={"uses": "actions/checkout@v4"}))
    assert repaired(repo, "--only", "lint") == ["ruff check"]
    assert text(repo, "a.py").strip() == "A = 1"


@slow
def test_eslint_and_prettier_behind_one_script(repo):
    package = NODE["package.json"] | {"scripts": {"test": "node --test", "lint": "eslint . && prettier -c ."}}
    files = {
        "package.json": package,
        "eslint.config.js": 'export default [{ rules: { "prefer-const": "error" } }];\n',
        "a.js": "let a = 1;\nexport default a;\n",
        "test/ugly.test.js": "import assert from 'node:assert'\nassert.ok([1].map(x=>x))\n",
    }
    assert repaired(repo.commit(NODE | files), "--only", "lint") == ["eslint", "prettier"]
    assert text(repo, "a.js").startswith("const a")


@slow
def test_biome(repo):
    files = {
        "package.json": {"name": "demo", "devDependencies": {"@biomejs/biome": "1.9.4"}},
        "biome.json": {"formatter": {"indentStyle": "space"}, "files": {"include": ["*.js"]}},
        "a.js": "let a = 1;\nexport default   a;\n",
    }
    assert repaired(repo.commit(files), "--only", "lint,format") == ["biome lint", "biome format"]


@slow
def test_cargo_fmt_clippy_and_rustcs_suggestions(repo):
    broken = "pub fn one() -> u8 {\n    let value = 1;\n    value += 1;\n    return value;\n}\n"
    repo.commit(RUST | {"src/extra.rs": broken, "src/ugly.rs": "pub const  A: u8 = 1;\n"})
    assert repaired(repo) == ["cargo fix", "cargo clippy", "cargo fmt"]
    assert text(repo, "src/extra.rs") == broken.replace("let", "let mut").replace("return value;", "value")


@slow
def test_go_mod_tidy_goimports_and_gofmt(repo):
    files = {name: GO[name] for name in ("go.mod", "demo.go", "demo_test.go")}
    files["more.go"] = 'package demo\n\nimport "os"\n\nfunc Up() string { return strings.ToUpper("a") }\n'
    files["ugly.go"] = "package demo\n\nconst  A = 1\n"
    assert repaired(repo.commit(files)) == ["go mod tidy", "goimports", "gofmt"]
    assert "github.com/google/uuid" in text(repo, "go.sum") and '"strings"' in text(repo, "more.go")


@slow
def test_rubocops_safe_corrections(repo):
    files = {"Gemfile": "", ".rubocop.yml": RUBY[".rubocop.yml"] + "Style/Semicolon:\n  Enabled: true\n"}
    repo.commit(files | {"lib/ugly.rb": "A = 1;\nputs(A)    if A\n"})
    assert repaired(repo, "--only", "lint,format") == ["rubocop", "rubocop"]
    assert text(repo, "lib/ugly.rb") == "A = 1\nputs(A) if A\n"


_EMPTY_NPM = {"name": "demo", "lockfileVersion": 3, "requires": True, "packages": {"": {"name": "demo"}}}
_PACKAGE = {"name": "demo", "dependencies": {"is-number": "7.0.0"}, "scripts": {"test": "node -r is-number -e 0"}}
_PYPROJECT = '[project]\nname = "demo"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["six"]\n'
STALE = {
    "npm": ("package-lock.json", _EMPTY_NPM, {"package.json": _PACKAGE}),
    "pnpm": ("pnpm-lock.yaml", "lockfileVersion: '9.0'\nimporters:\n  .: {}\n", {"package.json": _PACKAGE}),
    "yarn": ("yarn.lock", "# yarn lockfile v1\n", {"package.json": _PACKAGE}),
    "uv": (
        "uv.lock",
        'version = 1\nrequires-python = ">=3.10"\n'
        '[[package]]\nname = "demo"\nversion = "1"\nsource = { virtual = "." }\n',
        {"pyproject.toml": _PYPROJECT} | config({"test": "python -c 'import six'"}),
    ),
    "poetry": (
        "poetry.lock",
        'package = []\n[metadata]\nlock-version = "2.1"\npython-versions = ">=3.10"\ncontent-hash = "0"\n',
        {"pyproject.toml": _PYPROJECT + "[tool.poetry]\npackage-mode = false\n"}
        | config({"test": "python -c 'import six'"}),
    ),
    "cargo": (
        "Cargo.lock",
        'version = 3\n[[package]]\nname = "demo"\nversion = "1.0.0"\n',
        RUST | workflow("cargo build --locked", "cargo test --locked"),
    ),
    "bundler": (
        "Gemfile.lock",
        "GEM\n  specs:\n\nPLATFORMS\n  ruby\n\nDEPENDENCIES\n",
        {"Gemfile": 'gem "rake"\n', ".bundle/config": '---\nBUNDLE_FROZEN: "true"\n'}
        | config({"test": "bundle exec rake --version"}),
    ),
}


@slow
@pytest.mark.parametrize("manager", STALE)
def test_a_stale_lock_file(repo, manager):
    lock, stale, files = STALE[manager]
    assert repaired(repo.commit(files | {lock: stale})) == [f"{manager} lock"]
    assert repo.git("status", "--porcelain") == f"M {lock}"
