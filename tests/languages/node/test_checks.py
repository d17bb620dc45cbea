import pytest

from tests.planning.plans import Defaults, Planned, node


@pytest.mark.parametrize(
    ("files", "install", "test"),
    [
        ({}, "npm install", "npm test"),
        ({"package-lock.json": "{}"}, "npm ci", "npm test"),
        ({"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "pnpm@8\npnpm install --frozen-lockfile", "pnpm test"),
        ({"yarn.lock": "# yarn lockfile v1\n"}, "yarn install --non-interactive --frozen-lockfile", "yarn test"),
        ({"yarn.lock": "__metadata:\n  version: 8\n"}, "cli-dist@4\nyarn install --immutable", "yarn test"),
        ({"bun.lock": ""}, "bun install --frozen-lockfile", "bun run test"),
        (
            {"package.json": {"packageManager": "pnpm@9.1.0+sha512.abc", "scripts": {"test": "jest"}}},
            "pnpm@9.1.0\npnpm install --no-frozen",
            "pnpm test",
        ),
    ],
)
def test_managers(repo, files, install, test):
    planned = Planned(repo, node(test="jest"), files)
    assert install in planned.install().whole
    assert planned.commands == {".:tests": test}


def test_a_script_is_what_it_does_and_not_what_it_is_called(repo):
    scripts = node(check_a="tsc -p .", check_b="eslint .", check_c="prettier -c src", unit="c8 --all mocha")
    assert Planned(repo, scripts).commands == {
        ".:types": "npm run check:a",
        ".:lint": "npm run check:b",
        ".:format": "npm run check:c",
        ".:tests": "npm run unit",
    }


@pytest.mark.parametrize(
    "script", ['echo "Error: no test specified" && exit 1', "true", "echo skipped", "eslint .", "npm test"]
)
def test_a_test_script_that_runs_no_test_is_none(repo, script):
    assert ".:tests" not in Planned(repo, node(test=script)).commands


@pytest.mark.parametrize(
    ("test", "command"), [("npm run tidy && ava", "npm run tidy"), ("ava && prettier --write .", "prettier --write .")]
)
def test_a_rewrite_inside_the_test_script_is_a_check_of_its_own(repo, test, command):
    assert Planned(repo, node(test=test, tidy="prettier --write .")).commands[".:format"] == command


def test_a_part_that_follows_the_tests_stays_inside_them(repo):
    scripts = node(test="vitest run && npm run flow", flow="flow check")
    assert Defaults(repo, scripts, ci=["eslint ."]).required == [".:deps", ".:tests"]


def test_a_script_that_ci_leaves_out_is_not_required(repo):
    planned = Defaults(repo, node(test="jest", lint="eslint ."), ci=["npm test"])
    assert (planned.commands, planned.required) == ({".:lint": "npm run lint"}, [])


def test_tools_with_settings_and_no_script(repo):
    package = {"package.json": {"devDependencies": dict.fromkeys(["typescript", "@biomejs/biome", "vitest"], "1")}}
    files = {
        "tsconfig.json": b'\xef\xbb\xbf{/* c */ "references": [{"path": "a//b"},], // c\r\n}',
        "biome.json": "{}",
        "a.test.ts": "",
    }
    assert Planned(repo, package, files).commands == {
        ".:types": "tsc -b",
        ".:lint": "biome lint .",
        ".:format": "biome format .",
        ".:tests": "vitest run",
    }


def test_tests_of_the_sources_run_even_if_the_build_fails(repo):
    files = {**node(build="tsup", test="jest"), "tsconfig.json": "{}"}
    from_source = Planned(repo, files, {"tests/a.test.ts": "import a from '../src'"}).steps[".:tests"]
    assert (from_source.builds_on, from_source.needs) == (".:build", ())
    assert Planned(repo, {"tests/b.test.ts": "import a from '../dist/a'"}).steps[".:tests"].needs == (".:build",)


def test_a_workspace_is_installed_once_and_built_in_order(repo):
    member = {"scripts": {"build": "tsc", "test": "jest"}}
    files = {
        "package.json": {"workspaces": ["p/*"]},
        "p/a/package.json": {**member, "dependencies": {"b": "*"}},
        "p/b/package.json": {**member, "name": "b"},
    }
    planned = Planned(repo, files)
    assert planned.steps.keys() == {".:deps", ".:build", "p/a:tests", "p/b:tests"}
    assert planned.commands[".:build"] == "(cd p/b && npm run build)\n(cd p/a && npm run build)"
    recursive = {"package.json": {"workspaces": ["p/*"], "scripts": {"test": "npm test --workspaces"}}}
    assert Planned(repo, recursive).commands.keys() == {".:build", ".:tests"}


def test_a_dependency_on_a_folder_is_installed_with_the_whole_tree(repo):
    assert (
        Planned(repo, {"package.json": {"scripts": {"test": "jest"}, "dependencies": {"a": "file:a"}}}).install().fetch
        is None
    )


def test_an_audit_or_an_upload_is_left_out_of_a_script(repo):
    scripts = node(pretest="node make.js", test="tape && cat lcov | coveralls", posttest="npm audit")
    assert Planned(repo, scripts).commands[".:tests"] == "node make.js && tape"


def test_a_script_that_watches_gives_way(repo):
    assert Planned(repo, node(test="jest --watch", test_ci="jest")).commands[".:tests"] == "npm run test:ci"


def test_a_script_named_as_a_check_is_no_default_unless_its_tool_is_known(repo):
    assert ".:lint" not in Planned(repo, node(test="jest", check_links="node links.js")).commands


def test_dev_engines_name_the_manager(repo):
    manifest = {"scripts": {"test": "jest"}, "devEngines": {"packageManager": {"name": "pnpm", "version": "^10.1.0"}}}
    assert "pnpm@10.1.0" in Planned(repo, {"package.json": manifest}).install().fetch
