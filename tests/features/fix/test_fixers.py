"""The commands that repair what a step of CI reports."""

import pytest

from sealrun.features.fix.fixers.locks import lock_fixers
from sealrun.features.fix.fixers.rewriters import rewriters
from sealrun.model.plan import Environment, ImageSpec, Kind, Step
from tests.support import Repo

FILES = {
    "tox.ini": "[testenv:lint]\ncommands = ruff check src\n[testenv:style]\ncommands = pre-commit run -a\n",
    "noxfile.py": "@nox.session\ndef lint(session):\n    session.run('black', '--check', '.')\n",
    "pyproject.toml": "[tool.hatch.envs.lint.scripts]\ncheck = 'isort -c .'\n",
    "Makefile": "lint:\n\tblack --check .\nvet: tools\n\tgofumpt -l .\ntools:\n\tgo install a.invalid/gofumpt@v1\n",
    ".pre-commit-config.yaml": "repos: [{repo: local, hooks: [{id: tidy, entry: ruff format}]}]\n",
    "web/package.json": {"scripts": {"lint": "eslint ."}},
    "web/poetry.lock": "",
}
FIX = "check --fix --no-unsafe-fixes"
FIXERS = {
    "uv run --frozen ruff check --no-fix": ("ruff check", f"uv run --frozen ruff {FIX}"),
    "uvx ruff@0.5 --version\nuvx ruff@0.5 format --diff": (
        "ruff format",
        'set +e\nstep=$PWD\nuvx ruff@0.5 --version\ncd "$step"/.\nuvx ruff@0.5 format',
    ),
    "python -m tox -e lint": ("ruff check", f"python -m tox exec -e lint -- ruff {FIX} src"),
    "tox -e style": ("pre-commit", "tox exec -e style -- pre-commit run -a"),
    "pre-commit run tidy --all-files": ("tidy", "pre-commit run tidy --all-files"),
    "hatch run lint:check": ("isort", "hatch -e lint run isort ."),
    "hatch fmt --check": ("hatch fmt", "hatch fmt"),
    "poetry run make lint": ("black", "poetry run black ."),
    "git ls-files | xargs -n 9 gofmt -l": ("gofmt", "gofmt -w ./a.go"),
    "cargo +1.80 fmt --all -- --check": ("cargo fmt", "cargo +1.80 fmt --all --"),
    "set -e\npip install black\nmypy\nblack --check .": (
        "black",
        'set +e\nstep=$PWD\npip install black\ncd "$step"/.\nblack .',
    ),
    "make vet": (
        "gofumpt",
        'set +e\nstep=$PWD\n(cd "$step"/. && go install a.invalid/gofumpt@v1)\ncd "$step"/.\ngofumpt -w .',
    ),
}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    with Repo(tmp_path_factory.mktemp("fixers") / "repo").commit(FILES).tree() as found:
        yield found


def step(command):
    return Step(".:lint", ".", Kind.LINT, command, job="ci.yml:lint")


def test_the_tool_is_started_as_the_step_starts_it(tree):
    found = {script: [(e.name, e.command) for e in rewriters(tree, step(script), "", ["a.go"])] for script in FIXERS}
    assert found == {script: [fixer] for script, fixer in FIXERS.items()}


def test_a_packages_tool_runs_in_its_folder(tree):
    (fixer,) = rewriters(tree, step("cd web && npm run lint"), "", [])
    path = 'export PATH="$PWD/node_modules/.bin:$PWD/../node_modules/.bin:$PATH"'
    assert (fixer.directory, fixer.command) == (".", f"cd ./web\n{path}\neslint --fix .")


def test_a_lock_is_mended_with_the_manager_that_the_step_gets(tree):
    failed = step("pipx install poetry==1.8\ncd web\npoetry install")
    (fixer,) = lock_fixers(tree, failed, Environment("job", ".", ImageSpec()), "poetry.lock is not consistent")
    assert fixer.lock_files == ("web/poetry.lock",)
    assert fixer.command.splitlines()[2:5] == ["pipx install poetry==1.8", "cd web", 'cd "$step"/web']
