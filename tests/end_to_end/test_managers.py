"""Package managers, toolchain pins and mixed projects, each for real."""

import pytest

from sealrun.languages.python.install import MANAGERS
from tests.engines import lock

pytestmark = pytest.mark.engine
PYTHON_SOURCES = {
    "demo/__init__.py": "import six\n",
    "tests/test_demo.py": "import demo\n\ndef test_it():\n    assert demo.six.PY3\n",
}
PROJECT = '[project]\nname = "demo"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["six"]\n'


def passes_one_test(repo, *phases):
    result = repo.run("--only", "tests")
    assert result.code == 0, result
    assert result.check(".:tests")["tests"]["passed"] == 1
    assert tuple(each["name"] for each in result.check(".:deps")["phases"]) == phases, result.log(".:deps")
    return result


@pytest.mark.slow
def test_poetry(repo):
    pyproject = """
        [tool.poetry]
        name = "demo"
        version = "1"
        [tool.poetry.dependencies]
        python = "^3.10"
        six = "*"
        [tool.poetry.group.dev.dependencies]
        pytest = "*"
        [build-system]
        requires = ["poetry-core"]
        build-backend = "poetry.core.masonry.api"
    """
    lock(
        repo.commit({**PYTHON_SOURCES, "pyproject.toml": pyproject}),
        "python",
        f"uvx --from {MANAGERS['poetry']} poetry lock",
        "poetry.lock",
    )
    passes_one_test(repo, "fetch", "setup")


@pytest.mark.slow
def test_pdm(repo):
    pyproject = (
        PROJECT + '[dependency-groups]\ntest = ["pytest"]\n[build-system]\nrequires = '
        '["pdm-backend"]\nbuild-backend = "pdm.backend"\n'
    )
    lock(
        repo.commit({**PYTHON_SOURCES, "pyproject.toml": pyproject}),
        "python",
        f"uvx --from {MANAGERS['pdm']} pdm lock",
        "pdm.lock",
    )
    passes_one_test(repo, "fetch", "setup")


@pytest.mark.slow
def test_pipenv(repo):
    repo.commit({**PYTHON_SOURCES, "Pipfile": '[packages]\nsix = "*"\n[dev-packages]\npytest = "*"\n'})
    passes_one_test(lock(repo, "python", f"uvx --from {MANAGERS['pipenv']} pipenv lock --dev", "Pipfile.lock"), "fetch")


def test_setup_py_with_a_c_extension_and_a_version_from_a_tag(repo):
    repo.commit(
        {
            "pyproject.toml": '[build-system]\nrequires = ["setuptools", "setuptools-scm"]\n',
            "setup.py": """
                from setuptools import Extension, setup
                setup(name="demo", use_scm_version=True, ext_modules=[Extension("fast", ["fast.c"])], py_modules=[],
                      extras_require={"test": ["six"]})
            """,
            "fast.c": """
                #include <Python.h>
                static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
                PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
            """,
            "tests/test_fast.py": """
                import importlib.metadata, unittest
                import fast, six
                class Fast(unittest.TestCase):
                    def test_version(self):
                        self.assertTrue(importlib.metadata.version("demo").startswith("2.4.dev1"))
            """,
        }
    ).git("tag", "v2.3")
    result = passes_one_test(repo.commit(), "fetch", "install")
    assert "unittest" in result.check(".:tests")["command"]


@pytest.mark.parametrize(
    ("manager", "command", "lock_file"),
    [
        ("npm@10.9.2", "npm install", "package-lock.json"),
        ("pnpm@10.28.0", "npx -y pnpm@10.28.0 install", "pnpm-lock.yaml"),
        pytest.param("yarn@1.22.22", "yarn install", "yarn.lock", marks=pytest.mark.slow),
        pytest.param(
            "yarn@4.9.2",
            "npx -y -p @yarnpkg/cli-dist@4.9.2 yarn install --no-immutable",
            "yarn.lock",
            marks=pytest.mark.slow,
        ),
        pytest.param("bun@1.2.20", "npx -y bun@1.2.20 install", "bun.lock", marks=pytest.mark.slow),
    ],
)
def test_node_managers_install_a_workspace_once_and_run_its_install_scripts(repo, manager, command, lock_file):
    name, version = manager.split("@")
    scripts = {"postinstall": "node generate.js", "test": f"{name} --version && node --test"}
    repo.commit(
        {
            "package.json": {
                "name": "root",
                "private": True,
                "packageManager": manager,
                "workspaces": ["packages/*"],
                "scripts": scripts,
                "dependencies": {"is-number": "7.0.0"},
            },
            "pnpm-workspace.yaml": "packages: [packages/*]\n",
            "packages/a/package.json": {"name": "a", "version": "1.0.0"},
            "generate.js": 'require("fs").appendFileSync("generated", "x");\n',
            "a.test.js": 'require("node:test")("a", () => { require("is-number"); '
            'require("fs").readFileSync("generated"); });\n',
        }
    )
    result = passes_one_test(lock(repo, "node", command, lock_file), "fetch", "setup")
    assert f"{version}\n" in result.log(".:tests")


@pytest.mark.parametrize(
    ("name", "version", "phases"), [("is-number", "7.0.0", ["fetch"]), ("es5-ext", "0.10.64", ["fetch", "setup"])]
)
def test_npm_with_no_lock_is_set_up_only_if_a_dependency_has_an_install_script(repo, name, version, phases):
    package = {"name": "demo", "scripts": {"test": "node --test"}, "dependencies": {name: version}}
    repo.commit({"package.json": package, "a.test.js": f'require("node:test")("a", () => require("{name}"));\n'})
    passes_one_test(repo, *phases)


@pytest.mark.slow
def test_a_matrix_runs_each_version(repo):
    test = (
        "import sys, unittest\nclass V(unittest.TestCase):\n    def test_new(self):\n        "
        "self.assertGreater(sys.version_info, (3, 12))\n"
    )
    result = repo.commit({"requirements.txt": "", "test_version.py": test}).run("--matrix", "python=3.11,3.13")
    assert (result.statuses[".:tests@python-3.11"], result.statuses[".:tests@python-3.13"]) == ("failed", "passed"), (
        result
    )
    assert result.check(".:tests@python-3.11")["toolchains"]["python"].startswith("3.11.")


def test_a_pin_that_cannot_be_had_is_reported(repo):
    repo.commit({"package.json": {"scripts": {"test": "node -v"}}, ".nvmrc": "99\n"})
    result = repo.run()
    assert (result.code, result.statuses[".:deps"]) == (3, "error"), result
    assert "node 99 is not available" in result.check(".:deps")["reason"]
    result = repo.commit({".nvmrc": "v24.99.0\n"}).run()
    assert result.code == 0, result
    assert ".nvmrc asks for node 24.99.0, which is not available; 24." in result.check(".:tests")["notes"][0]


def test_a_monorepo_with_several_languages_under_one_verify_script(repo):
    repo.commit(
        {
            "api/requirements.txt": "six\n",
            "api/app.py": "import six\n",
            "web/package.json": {"dependencies": {"is-number": "7.0.0"}},
            "scripts/verify.sh": "python api/app.py\ncd web\nnode -p 'require(\"is-number\")(1)'\n",
        }
    )
    result = repo.run()
    assert result.statuses == {".:deps": "passed", ".:custom": "passed"}, result
    assert (result.code, result.log(".:custom")) == (0, "true\n")


def test_a_broken_dependency_fails_only_after_the_whole_snapshot_was_tried(repo):
    result = repo.commit({"requirements.txt": "six==1.16.0\nsix==1.15.0\n", "test_a.py": "def test_a(): pass\n"}).run()
    assert (result.code, result.statuses) == (1, {".:deps": "failed", ".:tests": "blocked"}), result
    assert [each["name"] for each in result.check(".:deps")["phases"]] == ["fetch", "whole"]
