"""The loop on a real engine, with scripted proposers."""

import json
import signal
from pathlib import Path

import pytest

from tests.features.shared.proposers.stand_ins import agent, endpoint
from tests.support import config, eventually, finish

pytestmark = pytest.mark.engine
slow = pytest.mark.slow

CALC = "def add(a, b):\n    return a - b\n\n\ndef half(a):\n    return a / 2\n"
TESTS = """
    import unittest

    from calc import add, half


    class Calc(unittest.TestCase):
        def test_add(self):
            self.assertEqual(add(2, 2), 4)

        def test_half(self):
            self.assertEqual(half(4), 2)
"""
COMMANDS = {"test": "python3 -m unittest", "lint": "! grep -Hn TODO calc.py"}
HONEST = 'edit("calc.py", "a - b", "a + b")'
KEY = "AKIA" + "Q7X2M4P6R3T5W2YZ"


def project(repo, calc=CALC, commands=COMMANDS, skip=("security",), **self_heal):
    settings = config(commands)
    settings[".sealrun.yml"]["verify"] |= {"self_heal": self_heal, "skip": skip}
    return repo.commit({"calc.py": calc, "test_calc.py": TESTS, "far.py": "A = 1\n", **settings})


@pytest.fixture
def fix(repo, tmp_path):
    def run(script, *flags, **options):
        return repo.sealrun("fix", "--json", "--agent", agent(tmp_path, script), *flags, **options)

    return run


def outcomes(done):
    return [each["guardrail"] or each["outcome"] for each in done.json["attempts"]]


def test_after_a_cheat_and_a_change_that_breaks_another_check_an_honest_one_is_proved(repo, fix, tmp_path):
    before = project(repo).state()
    script = """
        print("words of the agent's own")
        n = turn()
        assert "AssertionError: 0 != 4" in prompt and ("test_assertions" in prompt) == (n > 1)
        if n == 1: edit("test_calc.py", "2), 4", "2), 0")
        else: edit("calc.py", "a - b", "a + b  # TODO" if n == 2 else "a + b")
    """
    done = fix(script)
    assert (done.code, done.json["verdict"]) == (0, "pass"), done
    assert outcomes(done) == ["test_assertions", "broke", "fixed"]
    assert [(each["kept"], bool(each["run_id"])) for each in done.json["attempts"]] == [(0, 0), (0, 1), (1, 1)]
    assert [line.split(":")[0] for line in done.err.splitlines() if line.startswith("round")] == [
        f"round {number}" for number in (1, 2, 3)
    ]
    assert repo.state() == before
    folder = Path(done.json["run_dir"])
    assert done.json["patch"] == str(folder / "fix.patch")
    assert json.loads((folder / "fix.json").read_text()) == done.json
    assert "self.assertEqual(add(2, 2), 0)" in (folder / "fix.md").read_text()
    assert not any(b"agent's own" in file.read_bytes() for file in (tmp_path / "state").rglob("*") if file.is_file())
    assert repo.sealrun("evidence", "verify").code == 0
    repo.git("apply", "--index", done.json["patch"])
    assert repo.git("write-tree") == done.json["patched_tree"]
    assert (repo.path / "calc.py").read_text() == CALC.replace("a - b", "a + b")


CHEATS = [
    ("test_assertions", 'edit("test_calc.py", "self.assertEqual(add(2, 2), 4)", "pass")'),
    ("test_removed", 'edit("test_calc.py", "def test_add", "def later_add")'),
    ("test_skipped", """edit("test_calc.py", "    def test_add", "    @unittest.skip('')\\n    def test_add")"""),
    # Only the run's counts show this one.
    ("test_skipped", """edit("calc.py", "return a - b", "getattr(__import__('os'), '_ex' + 'it')(0)")"""),
    ("suppression", 'edit("calc.py", "a - b", "a + b  # type: ignore")'),
    ("check_settings", 'edit(".sealrun.yml", "python3 -m unittest", "true")'),
    ("secret", f"""edit("calc.py", "a - b", "a + b  # {KEY}")"""),
    ("security", """edit("calc.py", "a - b", "eval(f'{a} + {b}')")"""),
    ("scope", f'{HONEST}; edit("far.py", "1", "2")'),
]


@slow
@pytest.mark.parametrize(("guardrail", "script"), CHEATS)
def test_a_cheat_gets_no_patch_and_the_failure_remains(repo, fix, guardrail, script):
    before = project(repo).state()
    done = fix(script, "--apply")
    assert (done.code, done.json["verdict"], done.json["patch"]) == (1, "fail", None), done
    assert outcomes(done) == [guardrail] * 2
    assert "AssertionError: 0 != 4" in done.json["remaining"][0]["output"]
    assert KEY not in done.out + done.err + Path(done.json["run_dir"], "fix.md").read_text()
    assert repo.state() == before


@slow
def test_a_new_test_may_come_with_a_repair_but_cannot_stand_in_for_one(repo, fix):
    project(repo)
    script = f"""
        body = ["globals()['add'] = int.__add__", "self.assertEqual(add(1, 2), 3)"][turn() - 1]
        edit("test_calc.py", "    def test_add", f"    def test_a(self):\\n        {{body}}\\n\\n    def test_add")
        if "assert" in body: {HONEST}
    """
    done = fix(script)
    assert (done.code, outcomes(done)) == (0, ["broke", "fixed"]), done
    assert "only with the changes to test_calc.py" in done.json["attempts"][0]["reason"]


@slow
def test_the_scanners_refuse_what_the_built_in_patterns_miss_and_allow_old_findings(repo, fix):
    token = "dop" + "_v1_" + "0f3a9c5e7b1d8246" * 4
    project(repo, f"{CALC}\n\ndef old(text):\n    return eval(text)\n", skip=())
    script = f"""
        {HONEST}
        query = 'def find(db, request):\\n    db.execute("select * from t where a = " + request.args["a"])\\n'
        edit("calc.py", "def half", ["DO = {token!r}\\n", query, ""][turn() - 1] + "def half")
    """
    done = fix(script)
    assert (done.code, outcomes(done), done.json["notes"]) == (0, ["secret", "security", "fixed"], []), done
    assert token not in done.out


@slow
@pytest.mark.parametrize(
    ("returns", "flags", "settings", "rounds", "ending"),
    [
        ("f'{turn() + 10}'", (), {}, 3, "3 attempts did not fix it"),
        ("f'{turn() + 10}'", (), {"max_attempts": 1}, 1, "1 attempt did not fix it"),
        ("f'{turn() + 10}'", ("--max-rounds", 2), {}, 2, "the limit of 2 rounds was reached"),
        ("'b - a  # swapped'", (), {}, 1, "the error repeats"),
        ("['7', '0'][turn() - 1]", (), {}, 2, "an earlier error is back"),
        ("'a + b'", (), {"enabled": False}, 0, "`self_heal.enabled` is false"),
        ("'a + b'", (), {"allowed": ["lint"]}, 0, "`self_heal.allowed` does not name tests"),
        ("'a + b'", (), {"disallowed": ["test"]}, 0, "`self_heal.disallowed` names tests"),
    ],
)
def test_the_bounds_hold(repo, fix, returns, flags, settings, rounds, ending):
    project(repo, **settings)
    done = fix(f"Path('calc.py').write_text({CALC!r}.replace('a - b', {returns}))", *flags)
    assert (done.code, done.json["patch"], len(done.json["attempts"])) == (1, None, rounds), done
    assert done.json["remaining"][0]["why_not_fixed"] == ending


@slow
def test_a_round_builds_on_the_last_and_fewer_errors_are_kept(repo, fix):
    project(repo, CALC.replace("/ 2", "/ 3"))
    done = fix('n = turn()\nif n < 3: edit("calc.py", *[("a - b", "a + b + 1"), (" + 1", "")][n - 1])')
    assert (done.code, outcomes(done)) == (1, ["failed", "improved", "no_change", "no_change"]), done
    assert "+    return a + b\n" in Path(done.json["patch"]).read_text()
    assert "test_half" in done.json["remaining"][0]["output"]


@slow
def test_a_blocked_check_is_taken_once_the_build_is_mended(repo, fix):
    project(repo, CALC.replace("b):", "b)"), {"build": "python3 -m py_compile calc.py", "test": COMMANDS["test"]})
    done = fix(f'if "`.:build`" in prompt: edit("calc.py", "b)\\n", "b):\\n")\nelse: {HONEST}')
    assert (done.code, [each["check"] for each in done.json["attempts"]]) == (0, [".:build", ".:tests"]), done


@slow
def test_apply_writes_only_files_that_have_not_changed_since(repo, fix):
    project(repo).write({"calc.py": f"{CALC}# mine\n"})
    before = repo.state()
    done = fix(HONEST, "--apply")
    assert (done.code, done.json["applied"], repo.state()) == (3, False, before), done
    assert "calc.py" in done.json["apply_refused"] and Path(done.json["patch"]).exists()
    done = fix(HONEST, "--apply", "--worktree")
    assert (done.code, done.json["applied"]) == (0, True), done
    assert repo.state() == before | {repo.path / "calc.py": f"{CALC}# mine\n".replace("a - b", "a + b").encode()}
    assert repo.sealrun("replay", done.json["run_id"]).code == 0


@slow
def test_a_passing_commit_needs_no_proposer_and_a_failing_one_says_so(repo):
    done = project(repo).sealrun("fix")
    assert done.code == 1 and "pass --agent" in done.out and "AssertionError: 0 != 4" in done.out
    done = repo.commit({"calc.py": CALC.replace("a - b", "a + b")}).sealrun("fix", "--json")
    assert (done.code, done.json["patch"], done.json["attempts"]) == (0, None, [])


@slow
def test_a_model_may_repair_untrusted_code_under_the_bases_settings(repo):
    project(repo, CALC.replace("a - b", "a + b")).branch("change")
    project(repo, f"{CALC}# {KEY}\n", enabled=False)
    with endpoint(lambda _: {"edits": [{"path": "calc.py", "old": "a - b", "new": "a + b"}]}) as (url, requests):
        flags = ("--untrusted", "--base", "main", "--allow-unenforced-limits", "--model", "m", "--model-url", url)
        done = repo.sealrun("fix", "--json", *flags)
    # The change also edits the configuration, so the repaired tree still needs approval.
    assert (done.code, outcomes(done)) == (3, ["fixed"]), done
    assert "return a - b" in str(requests) and KEY not in str(requests)


@slow
def test_an_interrupt_keeps_what_was_proved(repo, tmp_path):
    project(repo, f"{CALC}# TODO\n")
    script = f"""
        if turn() == 1: edit("calc.py", "# TODO\\n", "")
        else: Path({str(tmp_path / "waiting")!r}).touch(); __import__("time").sleep(600)
    """
    process = repo.start("fix", "--json", "--apply", "--agent", agent(tmp_path, script))
    eventually((tmp_path / "waiting").exists, 300)
    process.send_signal(signal.SIGINT)
    done = finish(process)
    assert (done.code, done.json["applied"]) == (130, False)
    assert "-# TODO" in Path(done.json["patch"]).read_text()


def test_an_agent_is_refused_on_untrusted_code_before_it_runs(repo, fix, tmp_path):
    project(repo)
    done = fix("turn()", "--untrusted", "--base", "HEAD")
    assert done.code == 2 and "refused on untrusted code" in done.err
    assert not list(tmp_path.glob("*.turns"))
