import re

import pytest

from sealrun.model.errors import UsageError
from tests.planning.plans import GO, PYPROJECT, PYTHON, RUBY, RUST, Planned, node, under
from tests.support import config

NODE = node(test="jest")
NODE_22 = {"name": "node", "version": "22.x"}
LANGUAGES = {"python": PYTHON, "node": NODE, "rust": RUST, "go": GO, "ruby": RUBY}


@pytest.mark.parametrize(
    ("language", "files", "version"),
    [
        ("python", {".python-version": b"\xef\xbb\xbf3.10\r\n"}, "3.10"),
        ("python", {".python-version": "pypy3.10\n"}, "pypy3.10"),
        ("python", {"pyproject.toml": PYPROJECT + 'requires-python = ">=3.8"\n'}, "3.13"),
        ("python", {"pyproject.toml": PYPROJECT + 'requires-python = ">=3.9,<3.12"\n'}, "3.11"),
        ("python", {"pyproject.toml": PYPROJECT + 'requires-python = ">=3.99"\n'}, "3.99"),
        ("python", {"pyproject.toml": PYPROJECT + '[tool.poetry.dependencies]\npython = "~3.10"\n'}, "3.10"),
        ("python", {"tox.ini": "[tox]\nenvlist = py39,py311\n[testenv]\ncommands = pytest\n"}, "3.11"),
        ("python", {"mise.toml": '[tools]\npython = ["3.12", "3.11"]\n'}, "3.12"),
        ("python", {".python-version": "3.10", ".sealrun.yml": "toolchains: {python: 3.12}"}, "3.12"),
        ("python", {"runtime.txt": b"\xef\xbb\xbfpython-3.11.4\r\n"}, "3.11.4"),
        ("python", {"runtime.txt": "# For the host.\n3.9\n"}, "3.9"),
        ("python", {"runtime.txt": "r-4.1-2021-10-01\n"}, "3.13"),
        ("python", {"runtime.txt": "python-3.9", ".python-version": "3.12.1/envs/app"}, "3.12.1"),
        ("python", {"runtime.txt": "python-3.9", ".python-version": "# none\n"}, "3.9"),
        ("python", {".python-versions": "3.14t\n3.12\n"}, "3.14t"),
        ("python", {"app.yaml": "runtime: python312\n"}, "3.12"),
        ("python", {"environment.yml": "dependencies: [python-dateutil=2.9, python=3.10.*, {pip: [a]}]"}, "3.10"),
        ("python", {"environment.yml": "dependencies: ['python>=3.9']"}, "3.13"),
        ("python", {"pixi.toml": '[dependencies]\npython = "3.11.*"\n'}, "3.11"),
        ("python", {"devbox.json": {"packages": ["go@1.22", "python@3.10"]}}, "3.10"),
        ("python", {".mise/config.toml": '[tools]\npython = {version = "3.12"}\n'}, "3.12"),
        ("node", {".npmrc": "fund=false\nuse-node-version=20.9.0\n"}, "20.9.0"),
        ("node", {"pnpm-workspace.yaml": "useNodeVersion: '22.1.0'\n"}, "22.1.0"),
        ("node", {".prototools": 'node = "~20"\n'}, "20"),
        ("node", {"devbox.json": {"packages": {"nodejs": {"version": "18"}}}}, "18"),
        ("node", {"package.json": {"scripts": {"test": "jest"}, "devEngines": {"runtime": NODE_22}}}, "22"),
        ("python", {"runtime.txt": "3.8", "pyproject.toml": PYPROJECT + 'requires-python = ">=3.10"\n'}, "3.13"),
        ("ruby", {".ruby-version": "3.2.2@app\n"}, "3.2.2"),
        ("ruby", {".rvmrc": "rvm use --create ruby-3.1.4@app\n"}, "3.1.4"),
        ("rust", {"rust-toolchain": "nightly-2025-01-01-x86_64-unknown-linux-gnu"}, "nightly-2025-01-01"),
        ("python", {".sealrun.yml": "toolchains: {python: pypy-3.11}"}, "pypy3.11"),
        ("node", {".nvmrc": "v20.11.0\n"}, "20.11.0"),
        ("node", {".nvmrc": "lts/*\n"}, "26"),
        ("node", {".nvmrc": "lts/Iron\n"}, "20"),
        ("node", {".node-version": "22\n"}, "22"),
        ("node", {".tool-versions": "python 3.9\nnodejs 18.20.0 # old\n"}, "18.20.0"),
        ("node", {"package.json": {"scripts": {"test": "jest"}, "engines": {"node": ">= 18"}}}, "24"),
        ("node", {"package.json": {"scripts": {"test": "jest"}, "engines": {"node": "^18 || ^20"}}}, "20"),
        ("rust", {"rust-toolchain": "1.85.0\n"}, "1.85.0"),
        ("rust", {"rust-toolchain.toml": '[toolchain]\nchannel = "nightly"\n'}, "nightly"),
        ("rust", {"rust-toolchain.toml": '[toolchain]\ncomponents = ["rust-src"]\n'}, "1.96"),
        ("rust", {"Cargo.toml": '[package]\nrust-version = "1.60"\n'}, "1.96"),
        ("go", {}, "1.26"),
        ("go", {"go.mod": "module demo\n"}, "1.26"),
        ("go", {"go.mod": "module demo\ngo 1.99.1\n"}, "1.99"),
        ("go", {".tool-versions": "golang 1.22.5\n"}, "1.22.5"),
        ("ruby", {".ruby-version": "ruby-3.4.1\n"}, "3.4.1"),
        ("ruby", {"a.gemspec": 's.required_ruby_version = ">= 3.4"\n'}, "4.0"),
    ],
)
def test_toolchain_versions(repo, language, files, version):
    assert Planned(repo, LANGUAGES[language], files).versions() == {language: version}


def test_rust_gets_the_target_and_sources_that_cargos_settings_need(repo):
    settings = '[build]\ntarget = ["wasm32-wasip1", "own.json"]\n'
    planned = Planned(repo, RUST, {".cargo/config.toml": settings, "rust-toolchain": "nightly"})
    assert list(planned.versions()) == ["rust", "rust-nightly-std-wasm32-wasip1"]
    planned = Planned(repo, {".cargo/config.toml": f'{settings}[unstable]\nbuild-std = ["core"]\n'})
    assert list(planned.versions()) == ["rust", "rust-nightly-src"]


def test_a_matrix_repeats_only_its_own_language(repo):
    planned = Planned(repo, under("api", PYTHON), under("web", NODE), matrix={"python": ["3.11", "3.13"]})
    assert list(planned.commands) == ["api:tests@python-3.11", "api:tests@python-3.13", "web:tests"]
    assert planned.versions("api:tests@python-3.11") == {"python": "3.11"}


def test_a_project_a_directory_and_what_is_none(repo):
    others = [under(folder, PYTHON) for folder in ("examples/a", "api/tests/fixtures/b", "docs", "vendor/c", "website")]
    planned = Planned(repo, *(under(name, files) for name, files in LANGUAGES.items()), under("api", PYTHON), *others)
    assert planned.projects == ["api", "go", "node", "python", "ruby", "rust"]
    assert "docs/pyproject.toml" in planned.plan.notes[0]


@pytest.mark.parametrize("projects", ["[examples/a]", "examples/a", "{examples/a: }", "[{path: examples/a}]"])
def test_projects_overrides_the_guess(repo, projects):
    assert Planned(repo, NODE, under("examples/a", PYTHON), {".sealrun.yml": f"projects: {projects}"}).projects == [
        "examples/a"
    ]


def test_commands_come_from_the_configuration_then_verify_sh_then_defaults(repo):
    assert Planned(repo, PYTHON).commands == {".:tests": "python -m pytest"}
    scripted = Planned(repo, {"scripts/verify.sh": "#!/bin/sh\nmypy .\n"})
    assert (scripted.commands, list(scripted.steps)) == ({".:custom": "./scripts/verify.sh"}, [".:deps", ".:custom"])
    assert " mypy" in scripted.install(".:custom").fetch
    configured = Planned(repo, config({"test": "pytest -q"}))
    assert (configured.commands, configured.steps[".:tests"].origin) == ({".:tests": "pytest -q"}, ".sealrun.yml")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("projects: [absent]", "no such folder"),
        ("projects: {.: {stack: pyton}}", "Did you mean `python`?"),
        ("checks: {tets: {timeout: 5}}", "names no check"),
        ("toolchains: {nod: 20}", "Did you mean `node`?"),
        ("verify: {commands: {build: a, test: b}, parallel: {stage2: [tests, build]}}", "List `build` first"),
    ],
)
def test_settings_that_do_not_fit_the_tree(repo, settings, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        Planned(repo, PYTHON, {".sealrun.yml": settings})


@pytest.mark.parametrize("value", ["1", '"text"', "[1, {}]", "{}", "true"])
def test_manifests_of_the_wrong_shape_do_not_stop_the_planner(repo, value):
    keys = [
        "project",
        "dependency-groups",
        "build-system",
        "tool.poetry",
        "tool.tox",
        "tool.uv",
        "tool.pytest",
        "workspace",
        "package",
        "dependencies",
    ]
    toml = "tool.mypy = " + value + "\n" + "".join(f"{key} = {value}\n" for key in keys)
    package = (
        "{"
        + ", ".join(
            f'"{key}": {value}' for key in ("scripts", "engines", "workspaces", "dependencies", "packageManager")
        )
        + "}"
    )
    files = {
        "pyproject.toml": toml,
        "Cargo.toml": toml,
        "package.json": package,
    }
    assert Planned(repo, PYTHON, files).commands[".:tests"] == "python -m pytest"


def test_a_broken_manifest_is_still_installed_so_that_its_manager_can_fail(repo):
    planned = Planned(repo, PYTHON, {"package.json": "{broken"})
    assert ".:deps:node" in planned.steps
    assert "package.json cannot be parsed" in planned.plan.notes[0]
