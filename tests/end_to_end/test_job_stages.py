"""A job's installs are cached, and its checks run apart. Each step still finds what it would have found in CI."""

import pytest

from tests.support import another_machine, workflow

pytestmark = pytest.mark.engine
CHECKOUT = {"uses": "actions/checkout@v4"}


def project(install="", lint="true", test="true", more=(), **settings):
    """An unknown program takes the kind of its script's name. Nothing is downloaded."""
    scripts = {"postinstall": "sh install.sh", "lint": "factor 1 && sh lint.sh", "test": "factor 1 && sh test.sh"}
    return {
        **workflow(CHECKOUT, "npm install --no-audit --no-package-lock", "npm run lint", "npm test", *more, **settings),
        "package.json": {"name": "demo", "scripts": scripts},
        ".gitignore": "node_modules\n",
        "install.sh": f"set -e; mkdir -p node_modules; cat wanted > node_modules/installed\n{install}",
        "lint.sh": f"set -e; cat README\n{lint}",
        "test.sh": f"set -e; echo seen $(cat node_modules/installed source)\n{test}",
        **dict.fromkeys(("wanted", "README", "source"), "one"),
    }


def ran(result):
    assert result.code == 0, result
    checks = (each for each in result.json["checks"] if each["job"] and each["evidence"] and not each["part_of"])
    return [each["kind"] for each in checks if not each["reused"]]


def test_each_stage_runs_only_for_what_it_read(repo, tmp_path):
    test = (
        'test "$(git rev-parse HEAD)" = "$GITHUB_SHA"; git status --porcelain; git config core.hooksPath; cat changed'
    )
    files = project("echo by the install > changed; git config core.hooksPath hooks") | {"changed": "tracked"}
    assert ran(repo.commit(files).run()) == ["deps", "lint", "tests"]
    assert ran(repo.commit({"README": "two"}).run()) == ["lint"]
    edited = repo.commit({"source": "two", "test.sh": files["test.sh"] + f"\n{test}"}).run()
    assert ran(edited) == ["tests"]
    assert edited.log(".:tests").endswith("seen onetwo\n M changed\nhooks\nby the install\n")
    assert repo.sealrun("evidence", "export", "-o", tmp_path / "bundle").code == 0
    assert repo.sealrun("replay", tmp_path / "bundle", env=another_machine(tmp_path)).code == 0
    installed = repo.commit({"wanted": "two"}).run()
    assert (ran(installed), "seen twotwo" in installed.log(".:tests")) == (["deps", "lint", "tests"], True)


LEFTOVERS = [
    ("sleep 509 > /dev/null 2>&1 &", "pgrep -f 'slee[p] 509'"),
    ("touch left", "test -e left"),
    ("touch /tmp/left", "test -e /tmp/left"),
    ("echo LEFT=1 >> $GITHUB_ENV", 'test "$LEFT" = 1'),
]


@pytest.mark.parametrize(
    ("by", "leave", "find"),
    [
        pytest.param(by, *each, marks=() if number == quick else pytest.mark.slow)
        for quick, by in enumerate(["install", "lint"])
        for number, each in enumerate(LEFTOVERS)
    ],
)
def test_a_later_step_finds_what_an_earlier_one_left(repo, by, leave, find):
    assert ran(repo.commit(project(**{by: leave}, test=find)).run()) == ["deps", "lint", "tests"]
    assert "tests" in ran(repo.commit({"source": "two"}).run())


def test_a_failure_blocks_what_had_begun_or_was_on_record(repo):
    after = {"name": "after", "run": "cat findings", "if": "failure()"}
    assert ran(repo.commit(project(lint="grep -q one README || { echo two > findings; false; }", more=[after])).run())
    for changes in ({"README": "two"}, {"source": "two"}):
        failed = repo.commit(changes).run()
        assert (failed.code, failed.statuses[".:tests"], failed.check(".:tests")["evidence"]) == (1, "blocked", None)
        assert [failed.log(name) for name in failed.statuses if "after" in name] == ["two\n"]
        assert not list((repo.path / failed.json["run_dir"]).glob("logs/*tests*"))


@pytest.mark.slow
def test_checks_that_only_read_run_side_by_side(repo):
    result = repo.commit(project(lint="sleep 4")).run()
    lint, tests = result.check(".:lint"), result.check(".:tests")
    assert (result.code, tests["started"] < lint["started"] + lint["seconds"]) == (0, True), result


def test_cells_share_one_set_up(repo):
    files = project(test="echo part $PART", strategy={"matrix": {"part": [1, 2]}})
    files[".github/workflows/test.yml"]["jobs"]["test"]["steps"][-1]["env"] = {"PART": "${{ matrix.part }}"}
    result = repo.commit(files).run()
    assert sorted(ran(result)) == ["deps", "lint", "lint", "tests", "tests"]
    assert {result.log(name).split("\n")[-2] for name in result.statuses if ":tests" in name} == {"part 1", "part 2"}


@pytest.mark.slow
def test_an_install_that_used_git_runs_on_each_commit(repo):
    repo.commit(project("git log -1 --format=%s > node_modules/subject", test="cat node_modules/subject"), "first")
    assert repo.run().log(".:tests").endswith("first\n")
    assert repo.commit({}, "second").run().log(".:tests").endswith("second\n")
