"""Projects in languages that have no default checks."""

import pytest

from tests.planning.plans import PYTHON, Planned, node, under
from tests.support import config, workflow

LARAVEL = {"composer.json": {}, "app/Item.php": "", **node(test="node --test")}
SBT = {"build.sbt": "", "core/build.sbt": "", "core/src/test/ItemTest.scala": ""}
CMAKE = {"CMakeLists.txt": "", "tests/item.cpp": ""}


def waivers(repo, *files, **request):
    return [step.waiver for step in Planned(repo, *files, **request).steps.values() if step.unsupported]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (LARAVEL, ["composer.json:php"]),
        (LARAVEL | workflow("npm test"), ["composer.json:php"]),
        (LARAVEL | workflow("npm test", "vendor/bin/phpunit"), []),
        (LARAVEL | workflow("composer test"), []),
        (LARAVEL | workflow("composer test", **{"runs-on": "windows-latest"}), ["composer.json:php"]),
        (LARAVEL | workflow("php --version", "composer install", "npm test"), ["composer.json:php"]),
        (CMAKE | workflow({"uses": "lukka/get-cmake@latest"}, "echo done"), ["CMakeLists.txt:c"]),
        (LARAVEL | config({"test": "./check"}) | {"check": "#!/bin/sh\nphp artisan test"}, []),
        (LARAVEL | {".sealrun.yml": {"ci": {"waive": {"composer.json:php": "checked elsewhere"}}}}, []),
        (node(test="node --test") | {"composer.json": {}}, []),
        (PYTHON | under("server", SBT), ["server/build.sbt:jvm"]),
        (PYTHON | under("examples/server", SBT), []),
        (PYTHON | {"android/build.gradle": "", "android/Main.kt": ""}, []),
        (under("web", PYTHON) | {"api/mix.exs": "", "api/lib/api.ex": ""}, ["api/mix.exs:elixir"]),
        (
            under("a", SBT) | under("b", SBT) | workflow({"run": "sbt test", "working-directory": "a"}),
            ["b/build.sbt:jvm"],
        ),
        (PYTHON | CMAKE, ["CMakeLists.txt:c"]),
        (PYTHON | CMAKE | {"setup.py": "import skbuild"}, []),
    ],
)
def test_a_manifest_that_nothing_checks_is_unsupported(repo, files, expected):
    assert waivers(repo, files) == expected


def test_an_untrusted_change_cannot_waive_it(repo):
    repo.commit(LARAVEL).branch("change")
    waived = {".sealrun.yml": {"ci": {"waive": {"composer.json:php": "no need"}}}}
    assert waivers(repo, waived, base="main", untrusted=True, full=True) == ["composer.json:php"]


def test_one_job_that_is_asked_for_is_all_that_counts(repo):
    assert waivers(repo, LARAVEL, workflow("npm test"), ci_job="test") == []


@pytest.mark.engine
def test_the_run_is_incomplete_until_the_waiver_that_it_names_is_given(repo):
    run = repo.commit({"composer.json": {}, "app/Item.php": "", **config({"test": "true"})}).run()
    assert (run.code, run.statuses[".:tests"]) == (3, "passed"), run
    assert '{"composer.json:php": "REASON"}' in run.check(".:tests:php")["hint"]
    run = repo.commit(config({"test": "true"}, ci={"waive": {"composer.json:php": "checked elsewhere"}})).run()
    assert run.code == 0, run
    assert [note for note in run.json["notes"] if "composer.json" in note] == [
        "Nothing checks composer.json, which is waived: checked elsewhere"
    ]
