"""`sealrun bisect` as a user runs it."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from tests.features.bisect.histories import generate, git_bisect
from tests.registries import registry
from tests.support import config, eventually, finish

engine, slow = pytest.mark.engine, pytest.mark.slow
SCRIPTED = config({"test": "sh check.sh"}) | {"check.sh": "grep -q right value\n", "value": "right\n"}
PYTHON = {
    "pyproject.toml": '[project]\nname = "demo"\nversion = "1"\n',
    "calc.py": "def double(number):\n    return number * 2\n",
    "test_calc.py": "from calc import double\n\n\ndef test_double():\n    assert double(3) == 6\n\n\n"
    "def test_other():\n    assert double(0) == 0\n",
}
BUG = {"calc.py": "def double(number):\n    return number * 3\n"}


def history(repo, *changes):
    return [repo.commit({"count": f"{at}\n"} | each, f"change {at}").head for at, each in enumerate(changes)]


def bisect(repo, *flags):
    return repo.sealrun("bisect", "--json", *flags)


def steps(done, purpose):
    return [each for each in done.json["steps"] if each["purpose"] == purpose]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--good", "HEAD"), "both the good and the bad"),
        (("--good", "HEAD", "--bad", "HEAD~"), "Swap --good and --bad"),
        (("--good", "nowhere"), "unknown revision"),
        (("--only", "tests", "--test", "true"), "Pass one"),
        (("--test", " "), "names no command"),
        (("--only", "tets"), "Did you mean `tests`"),
    ],
)
def test_wrong_usage_needs_no_engine(repo, flags, message):
    history(repo, SCRIPTED, {})
    done = repo.sealrun("bisect", *flags, env={"DOCKER_HOST": f"unix://{repo.path}/none.sock"})
    assert done.code == 2
    assert message in done.err


@engine
@slow
def test_as_of_keeps_a_new_release_from_making_every_commit_bad(repo):
    test = "python -c 'import served; assert served.VERSION == \"1.0\"' && sh check.sh"
    start = SCRIPTED | config({"test": test}) | {"requirements.txt": "served\n"}
    commits = history(repo, start, {}, {"value": "wrong\n"}, {})
    with registry() as index:
        for name in ("served", "pip"):
            index.add_wheel(name, "1.0")
        index.today = index.today.replace(year=2090)
        index.add_wheel("served", "2.0")
        flags, env = ("bisect", "--json", "--good", commits[0], "--repeats", "1"), index.as_mirror("python")
        assert repo.sealrun(*flags, env=env).code != 0
        done = repo.sealrun(*flags, "--as-of", "commit", env=env)
    assert (done.code, commits[2] in json.dumps(done.json["first_bad"])) == (0, True), done.out


@engine
def test_it_finds_the_commit_past_a_broken_build_and_proves_the_revert(repo):
    start = SCRIPTED | config({"build": "test ! -e broken", "test": "sh check.sh"})
    commits = history(repo, start, {}, {"broken": ""}, {"broken": None}, {"value": "wrong\n"}, {"late": ""})
    repo.git("revert", "--no-edit", "--no-commit", "HEAD")  # the user's own work in progress
    before = repo.state()
    done = bisect(repo, "--good", commits[0], "--repeats", "1", "--jobs", "2")
    assert (done.code, done.json["first_bad"]) == (0, commits[4]), done
    assert repo.state() == before
    assert {each["commit"]: each["outcome"] for each in steps(done, "search")}[commits[2]] == "skip"
    assert {each["commit"] for each in steps(done, "confirm")} == set(commits[3:5])
    assert all(Path(each["log"]).is_file() for each in done.json["steps"])
    assert done.json["commit"]["author"] == "test <test@example.invalid>"
    assert done.json["revert"]["conflicts"] == ["count"]
    assert json.loads(Path(done.json["folder"], "bisect.json").read_text()) == done.json


@engine
@slow
def test_a_flaky_test_blames_nobody(repo):
    script = 'test "$(cat count)" = 0 || test $(($(od -An -N1 -tu1 /dev/urandom) % 2)) = 0\n'
    history(repo, SCRIPTED | {"check.sh": script}, {})
    eventually(lambda: repo.commit().run().code == 1, 300)  # a failure is then on record
    done = bisect(repo, "--good", repo.git("rev-list", "--max-parents=0", "HEAD"), "--repeats", "20")
    assert (done.code, done.json["first_bad"], done.json["verdict"]) == (3, None, "inconclusive"), done
    assert "flaky" in done.json["reason"]


@engine
@slow
def test_only_the_failing_test_runs_and_the_report_points_at_the_cause(repo):
    commits = [repo.commit(PYTHON).head, repo.commit({"a.txt": "a"}).head]
    commits += [repo.commit(BUG | {"README.md": "Doubles.\n", "other.py": "A = 1\n"}, "Speed up <b>\x1b[31m").head]
    commits += [repo.commit({f"{name}.txt": name}).head for name in "bcd"]
    done = bisect(repo)
    assert done.json["first_bad"] == commits[2], done
    assert done.json["tests"] == ["test_calc.py::test_double"]
    assert all(each["command"].endswith("test_calc.py::test_double") for each in done.json["steps"][1:])
    assert done.json["hunks"][0]["path"] == "calc.py"
    assert done.json["revert"]["status"] == "mends"
    assert "\x1b" not in Path(done.json["folder"], "bisect.md").read_text()
    again = bisect(repo)
    assert again.json["first_bad"] == commits[2]
    assert {each["purpose"] for each in again.json["steps"] if not each["reused"]} - {"revert"} == {"confirm"}
    repo.git("apply", done.json["revert"]["patch"])
    assert repo.run("--worktree").code == 0


@engine
@slow
def test_an_unrelated_failure_a_syntax_error_and_a_rename_mislead_nobody(repo):
    tests = PYTHON["test_calc.py"]
    commits = history(
        repo,
        PYTHON,
        {"test_calc.py": tests.replace("== 0", "== 1")},
        {"calc.py": "def double(:\n"},
        PYTHON,
        BUG,
        {},
        {"test_calc.py": tests.replace("test_double", "test_twice")},
    )
    done = bisect(repo, "--good", commits[0], "--jobs", "6")
    assert done.json["first_bad"] == commits[4], done
    outcomes = {each["commit"]: each["outcome"] for each in steps(done, "search")}
    assert [outcomes[sha] for sha in commits[1:6]] == ["good", "skip", "good", "bad", "bad"]


@engine
@slow
def test_a_commit_that_adds_a_failing_test_is_the_culprit(repo):
    commits = [repo.commit(each).head for each in (PYTHON, {}, {"test_new.py": "def test_new():\n    assert 0\n"}, {})]
    done = bisect(repo, "--good", commits[0])
    assert (done.json["first_bad"], done.json["revert"]["status"]) == (commits[2], "removes_tests"), done


@engine
@slow
def test_tests_that_fail_only_together_run_together(repo):
    leak = "import calc\n\n\ndef test_first():\n    calc.double = lambda _: 0\n"
    late = "import calc\n\n\ndef test_last():\n    assert calc.double(1) == 2\n"
    commits = history(repo, PYTHON | {"test_z.py": late}, {}, {"test_leak.py": leak}, {})
    done = bisect(repo, "--good", commits[0])
    assert done.json["first_bad"] == commits[2], done
    assert "do not fail by themselves" in done.json["notes"][0]


@engine
@slow
def test_tests_that_already_fail_at_the_good_commit_are_left_out(repo):
    commits = history(repo, PYTHON | {"test_old.py": "def test_old():\n    assert 0\n"}, {}, BUG, {})
    done = bisect(repo, "--good", commits[0])
    assert (done.json["first_bad"], done.json["tests"]) == (commits[2], ["test_calc.py::test_double"]), done


@engine
@slow
def test_good_is_looked_for_on_record_then_in_tags_then_backwards(repo):
    commits = history(repo, SCRIPTED, *[{}] * 4, {"value": "wrong\n"}, *[{}] * 4)

    def tried(name):
        done = repo.sealrun(
            "bisect", "--json", "--jobs=1", "--repeats=1", env={"XDG_STATE_HOME": f"{repo.path}-{name}"}
        )
        assert done.json["first_bad"] == commits[5], done
        return [commits.index(each["commit"]) for each in steps(done, "good_end")]

    assert tried("fresh") == [8, 7, 5, 1]
    repo.git("tag", "-a", "v1", "-m", "v1", commits[2])
    assert tried("tagged") == [2]
    assert repo.run(commits[3], env={"XDG_STATE_HOME": f"{repo.path}-recorded"}).code == 0
    assert tried("recorded") == [3]


@engine
@slow
def test_ends_that_are_not_as_told(repo):
    commits = history(repo, SCRIPTED, {"value": "wrong\n"}, {})
    mended = repo.branch("mended", commits[1]).commit({"value": "right\n"}).head
    for flags, reason in (
        (("--bad", mended), "does not fail"),
        (("--bad", "main", "--good", commits[1]), "fails too; name an earlier"),
        (("--bad", "main", "--good", mended), "the merge base"),
        (("--test", "false"), "back to the first"),
        (("--test", "exit 125"), "cannot be tested"),
    ):
        done = bisect(repo, *flags)
        assert (done.code, done.json["first_bad"]) == (3, None), done
        assert reason in done.json["reason"]


@engine
@slow
def test_a_command_needs_no_project_and_a_range_blames_nobody(repo):
    commits = history(repo, *({"status": str(status)} for status in (0, 0, 125, 1, 1)))
    done = repo.sealrun("bisect", "--good", commits[0], "--test", "exit $(cat status)")
    assert done.code == 3
    assert [line.split()[2] for line in done.out.split("\n") if line.startswith("may be")] == [commits[3], commits[2]]


@engine
@slow
@pytest.mark.parametrize("flags", [(), ("--only", "build"), ("--test", "test ! -e broken")])
def test_a_broken_build_can_be_the_failure(repo, flags):
    commits = history(repo, SCRIPTED | config({"build": "test ! -e broken", "test": "true"}), {}, {"broken": ""}, {})
    assert bisect(repo, "--good", commits[0], *flags).json["first_bad"] == commits[2]


@engine
@slow
def test_commits_before_the_configuration_are_judged_by_the_bad_commits(repo):
    plain = {name: text for name, text in SCRIPTED.items() if name != ".sealrun.yml"}
    commits = history(repo, plain, {"value": "wrong\n"}, {".sealrun.yml": "verify: ["}, SCRIPTED | {"value": "wrong\n"})
    assert bisect(repo).json["first_bad"] == commits[1]


@engine
@slow
def test_an_interrupt_leaves_no_container(repo):
    history(repo, {"time": "4321"}, {"time": "x"})
    process = repo.start("bisect", "--good", "HEAD~", "--test", "sleep $(cat time)")

    def sleeping():
        return "sleep 4321" in subprocess.run(["ps", "-eo", "args"], capture_output=True, text=True, check=True).stdout

    eventually(sleeping)
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130
    eventually(lambda: not sleeping())


@engine
@slow
@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_git_over_merges_unbuildable_commits_and_lock_changes(repo, seed):
    def files_of(number, bad, unbuildable):
        version = ("1.15.0", "1.16.0", "1.17.0")[number // 6]
        return {
            # An odd one does not install, and an even one does not compile.
            "requirements.txt": f"six=={'0.0.0' if unbuildable and number % 2 else version}\npytest==8.3.4\n",
            "calc.py": "def double(:\n" if unbuildable and not number % 2 else (BUG if bad else PYTHON)["calc.py"],
            "test_calc.py": f"import six\n{PYTHON['test_calc.py']}    assert six.__version__ == '{version}'\n",
        }

    generated = generate(repo, seed, 18, files_of)
    script = "! grep -q 0.0.0 requirements.txt && python3 -Bc 'import calc' || exit 125"
    expected = git_bisect(repo, generated, f"{script}; python3 -Bc 'import calc; assert calc.double(3) == 6'")
    done = bisect(repo, "--good", generated.commits[0], "--repeats", "1")
    named = {each["sha"] for each in done.json["range"]} or {done.json["first_bad"]}
    generated.assert_agrees(named, expected)
    assert done.code == (0 if len(named) == 1 else 3)
