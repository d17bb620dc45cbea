"""Each major version of each package manager, behind a mirror that its lock file does not know.

A project stands twice in its repository: in `ci`, which a job tests, and in `plain`, which gets the default checks.
"""

import pytest

from sealrun.languages.python.install import MANAGERS
from tests.engines import lock
from tests.registries import redirecting, registry
from tests.support import workflow

pytestmark = [pytest.mark.engine, pytest.mark.slow]
PROJECT = '[project]\nname = "demo"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["six==1.17.0"]\n'
POETRY = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.10"\nsix = "1.17.0"\n'
PYTHON_TEST = "import six, unittest\nclass A(unittest.TestCase):\n    def test_a(self): assert six.PY3\n"


@pytest.fixture(scope="module")
def mirror():
    """One for all, so that its registries are learned once."""
    with registry() as made:
        yield made


def twice(files):
    return {f"{folder}/{name}": content for folder in ("ci", "plain") for name, content in files.items()}


def locked(repo, language, files, command, name):
    return lock(repo.commit(twice(files)), language, f"cd ci; {command}; cp {name} ../plain", *twice({name: ""}))


def both_pass(repo, steps, env, setup=None):
    job = workflow(*steps, "git diff --exit-code", setup=setup, defaults={"run": {"working-directory": "ci"}})
    result = repo.commit(job).run("--skip", "build", env=env)
    suites = [status for name, status in result.statuses.items() if name.endswith(":tests")]
    assert (result.code, suites) == (0, ["passed", "passed"]), result
    return result


def node_project(manager, **package):
    scripts = {"postinstall": "node generate.js", "test": f"{manager.partition('@')[0]} --version && node a.js"}
    return {
        "package.json": {"name": "demo", "packageManager": manager, "scripts": scripts, **package},
        "generate.js": 'require("fs").writeFileSync("generated", "");\n',
        "a.js": 'require("is-number"); require("fs").readFileSync("generated");\n',
    }


@pytest.mark.parametrize(
    "manager",
    [
        *(f"npm@{each}" for each in ("8.19.4", "9.9.4", "10.9.2", "11.13.0", "12.2.3")),
        *(f"pnpm@{each}" for each in ("7.33.7", "8.15.9", "9.15.9", "10.28.0", "11.29.1", "12.31.0")),
        *(f"yarn@{each}" for each in ("1.22.22", "2.4.2", "3.8.7", "4.9.2")),
        *(f"bun@{each}" for each in ("1.1.38", "1.5.0")),
    ],
)
def test_node(repo, mirror, manager):
    name, version = manager.split("@")
    berry = name == "yarn" and version > "2"
    lock_file = {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock"}[name]
    command = f"npx -y -p {f'@yarnpkg/cli-dist@{version}' if berry else manager} {name} install"
    files = node_project(manager, dependencies={"is-number": "7.0.0"})
    locked(repo, "node", files, command, lock_file + "b" * (manager < "bun@1.2"))
    frozen = "npm ci" if name == "npm" else f"{name} install --{'immutable' if berry else 'frozen-lockfile'}"
    get = "corepack enable" if name in ("pnpm", "yarn") else f"npm install --global {manager}"
    again = f"{name} install" + " --lockfile-only" * (lock_file == "bun.lock" and version >= "1.2")
    result = both_pass(repo, [get, frozen, again, f"{name} run test"], redirecting(mirror).as_mirror("node"))
    assert [f"{version}\n" in result.log(f"{each}:tests") for each in ("ci", "plain")] == [True, True]


PYTHON = {
    **{
        f"uv=={version}": ({"pyproject.toml": PROJECT}, "uv.lock", "uv lock", "uv lock --check; uv sync --locked")
        for version in ("0.5.31", "0.9.0", "0.13.15")
    },
    "poetry==1.8.5": ({"pyproject.toml": POETRY}, "poetry.lock", "poetry lock", "poetry check --lock; poetry install"),
    MANAGERS["poetry"]: ({"pyproject.toml": POETRY}, "poetry.lock", "poetry lock", "poetry check --lock; poetry sync"),
    MANAGERS["pdm"]: (
        {"pyproject.toml": f"{PROJECT}[tool.pdm]\ndistribution = false\n"},
        "pdm.lock",
        "pdm lock --strategy static_urls",
        "pdm lock --check; pdm sync",
    ),
    # With no source of its own, a Pipfile would take pip's.
    MANAGERS["pipenv"]: (
        {"Pipfile": '[packages]\nsix = "==1.17.0"\n'},
        "Pipfile.lock",
        "pipenv lock",
        "pipenv verify; pipenv install --deploy",
    ),
}


@pytest.mark.parametrize("manager", PYTHON, ids=lambda each: each.split()[0])
def test_python(repo, mirror, manager):
    files, lock_file, command, install = PYTHON[manager]
    locked(repo, "python", files | {"test_a.py": PYTHON_TEST}, f"uvx --from {manager} {command}", lock_file)
    name = command.split()[0]
    get = f"pip install {manager}" if name == "uv" else f"uv tool install {manager}"
    again = [command] * (name in ("uv", "pdm")) + ["uv lock --upgrade"] * (name == "uv")
    both_pass(repo, [get, install, *again, f"{name} run python -m unittest"], redirecting(mirror).as_mirror("python"))


def test_pip_with_a_pylock_file(repo, mirror):
    files = {"requirements.txt": "six==1.17.0\n", "test_a.py": PYTHON_TEST}
    command = "uv pip compile --quiet requirements.txt -o pylock.toml"
    locked(repo, "python", files, command, "pylock.toml")
    steps = ["pip install -r requirements.txt", "uv pip install --system -r pylock.toml", f"rm pylock.toml; {command}"]
    both_pass(repo, [*steps, "python -m unittest"], redirecting(mirror).as_mirror("python"))


def test_cargo(repo):
    manifest = '[package]\nname = "demo"\nedition = "2021"\n\n[dependencies]\nserved = "1"\n'
    files = {"Cargo.toml": manifest, "src/lib.rs": "#[test]\nfn a() {\n    served::call();\n}\n"}
    with registry() as first, registry() as second, pytest.MonkeyPatch.context() as patch:
        for each in (first, second):
            each.add_crate("served", {"src/lib.rs": "pub fn call() {}"})
        patch.setenv(*next(iter(first.as_mirror("rust").items())))
        locked(repo, "rust", files, "cargo generate-lockfile", "Cargo.lock")
        both_pass(repo, ["cargo update --workspace --locked", "cargo test --lib"], second.as_mirror("rust"))


def test_bundler(repo):
    files = {"Gemfile": 'source "https://gems.invalid"\ngem "served"\n', "test/a_test.rb": 'require "served"\n'}
    with registry() as first, registry() as second, pytest.MonkeyPatch.context() as patch:
        for each in (first, second):
            each.add_gem("served")
        patch.setenv(*next(iter(first.as_mirror("ruby").items())))
        locked(repo, "ruby", files, "bundle lock", "Gemfile.lock")
        steps = ["bundle install", {"name": "test", "run": "bundle exec ruby test/a_test.rb"}]
        both_pass(repo, steps, second.as_mirror("ruby"))


ADDON = {
    "package.json": {"name": "demo", "scripts": {"test": "node a.js"}},
    "binding.gyp": {"targets": [{"target_name": "addon", "sources": ["addon.c"]}]},
    "addon.c": """
        #include <node_api.h>
        #include <node_version.h>
        #include <uv.h>
        NAPI_MODULE_INIT() { napi_value major; napi_create_int32(env, NODE_MAJOR_VERSION, &major); return major; }
    """,
    "a.js": 'require("assert").equal(require("./build/Release/addon"), parseInt(process.versions.node));\n',
}


@pytest.mark.parametrize("version", ["18", "24"])
def test_a_native_addon_builds_against_the_installed_headers(repo, version):
    repo.commit(twice(ADDON | {".nvmrc": version}))
    setup = {"uses": "actions/setup-node@v4", "with": {"node-version": version}}
    # With this, a download of headers would fail without leaving the sandbox.
    repo.commit(twice({".npmrc": "disturl=file:///nowhere\n"}))
    both_pass(repo, ["npm install", "npm test"], {}, setup)
