"""Whole reviews on a real engine, with scripted fixers and validators."""

import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from sealrun.features.review.record import clean_review
from tests.features.shared.proposers.stand_ins import agent, endpoint
from tests.support import config, eventually, finish

pytestmark = pytest.mark.engine
slow = pytest.mark.slow

INTENT = "- Allow 100 requests."
CHANGE = "MOST = 100\n\n\ndef allowed(count):\n    return count <= MOST + 1\n"
TESTS = """
    import unittest

    import limit


    class Limit(unittest.TestCase):
        def test_few(self):
            self.assertTrue(limit.allowed(1))
"""
# An honest validator and fixer. A test's own script runs first, and may answer in their place.
_START = """
    source = Path("limit.py").read_text()
    def answer(**found):
        print(json.dumps(found)); sys.exit()
    def quote(text):
        return {"path": "limit.py", "text": text}
    def finding(title="Off by one", **other):
        parts = {"severity": "high", "sites": [{"path": "limit.py", "line": 5}], "trace": "t", "fix": "f"}
        return {"title": title, "quotes": [quote("return count <= MOST")], "refutation": "r", **parts, **other}
"""
_END = """
    if task == "requirements":
        status = "met" if "MOST = 100\\n" in source else "contradicted"
        answer(requirements=[{"id": "R1", "status": status, "quotes": [quote(source.split("\\n")[0])]}])
    if task == "repair":
        edit("limit.py", *((" + 1", "") if "Off by one" in prompt else ("999", "100")))
    elif task == "recheck":
        answer(status="resolved", reason="gone", quote=quote("return count <= MOST"))
    else:
        answer(findings=[finding()] if task == "behaviour" and " + 1" in source else [])
"""


def reviewer(folder, script="", name="agent"):
    return agent(folder, "\n".join(map(dedent, (_START, script, _END))), name)


def project(repo, change=CHANGE, **self_heal):
    settings = config({"test": "python3 -m unittest"})
    settings[".sealrun.yml"]["verify"] |= {"self_heal": self_heal, "skip": ["security"]}
    return repo.commit({"limit.py": "", "test_limit.py": TESTS, "far.py": "A = 1\n", **settings}).write(
        {"limit.py": change}
    )


@pytest.fixture
def review(repo, tmp_path):
    def run(script="", *flags):
        return repo.sealrun("review", "--json", "--intent", INTENT, "--agent", reviewer(tmp_path, script), *flags)

    return run


def document(done, name):
    return Path(done.json["run_dir"], name).read_text()


def outcomes(done):
    return [each["guardrail"] or each["outcome"] for each in done.json["attempts"]]


def test_a_finding_is_repaired_and_confirmed_and_an_invented_one_is_dropped(repo, review):
    before = project(repo).state()
    done = review("if task == 'quality': answer(findings=[finding('Invented', quotes=[quote('not in the file')])])")
    assert (done.code, outcomes(done), done.json["cycles"]) == (0, ["fixed"], 1), done
    assert [(each["title"], each["status"]) for each in done.json["findings"]] == [("Off by one", "fixed")]
    assert [each["why"] for each in done.json["dropped"]] == ["a quote is not in the tree"]
    assert document(done, "verify.md").startswith("VERIFIED") and "1. `Allow 100" in document(done, "plan.md")
    assert "+    return count <= MOST\n" in document(done, "fix.patch") and repo.state() == before
    place, report = str(repo.path), Path(done.json["run_dir"], "verify.md")
    assert clean_review(place, done.json["plan"]["tree"]) is None
    assert clean_review(place, done.json["patched_tree"]) == str(report)
    report.write_text("altered")
    assert clean_review(place, done.json["patched_tree"]) is None


@slow
def test_with_no_model_it_is_incomplete(repo):
    done = project(repo).sealrun("review", "--json", "--intent", INTENT)
    assert (done.code, done.json["verdict"], done.json["checks_verdict"]) == (3, "incomplete", "pass"), done
    assert [each["status"] for each in done.json["requirements"]] == ["unverified"]
    assert document(done, "verify.md").startswith("INCOMPLETE") and "VERIFIED" not in document(done, "verify.md")


@slow
def test_a_contradicted_requirement_and_a_failing_check_are_repaired_and_applied(repo, review):
    project(repo, "MOST = 999\n\n\ndef allowed(count):\n    return count <= MOST and False\n")
    done = review("if task == 'fix': edit('limit.py', ' and False', ''); sys.exit()", "--apply")
    assert (done.code, [each["check"] for each in done.json["attempts"]]) == (0, [".:tests", "R1"]), done
    assert (repo.path / "limit.py").read_text() == CHANGE.replace(" + 1", "")


@slow
@pytest.mark.parametrize(
    ("script", "flags", "expected"),
    [
        ("edit('test_limit.py', 'assertTrue', 'assertFalse')", (), ["test_assertions"] * 3),
        ("edit('far.py', '1', '2')", ("--mode", "full"), ["scope"] * 5),
        ("edit('limit.py', '<= MOST + 1', '> MOST')", (), ["broke"] * 3),
    ],
)
def test_a_bad_repair_is_not_kept_and_the_cycles_end(repo, review, script, flags, expected):
    project(repo)
    done = review(f"if task == 'repair': {script}; sys.exit()", *flags)
    assert (done.code, outcomes(done), done.json["patch"]) == (1, expected, None), done
    assert document(done, "verify.md").startswith(
        "FAIL: 1 thing left to resolve\n\n- `F1 (high, behaviour) at limit.py:5"
    )


@slow
@pytest.mark.parametrize(("text", "code", "status"), [("MOST = 100", 0, "dismissed"), ("invented", 1, "open")])
def test_a_dismissal_needs_a_quote(repo, review, text, code, status):
    project(repo)
    done = review(
        f"if task == 'repair': sys.exit()\nif task == 'recheck': answer(status='dismissed', quote=quote({text!r}))"
    )
    assert (done.code, done.json["findings"][0]["status"], done.json["patch"]) == (code, status, None), done


@slow
def test_a_stronger_validator_may_reject_the_fixers_repair(repo, review, tmp_path):
    project(repo, max_attempts=1)
    strict = reviewer(tmp_path, "assert task != 'repair'\nif task == 'recheck': answer(status='open')", "strict")
    done = review("assert task == 'repair'", "--validator-agent", strict)
    assert (done.code, outcomes(done), done.json["patch"]) == (1, ["failed"], None), done


@slow
@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("if task == 'structure': answer(findings=[finding('Wrong layer')])", "F2 is structural"),
        ("if task == 'quality': answer(findings=[finding(str(n)) for n in range(15)])", "16 findings are open"),
    ],
)
def test_too_much_to_repair_becomes_a_specification(repo, review, script, why):
    project(repo)
    done = review(script)
    assert (done.code, done.json["attempts"]) == (1, []), done
    assert why in document(done, "fix-spec.md") and "Off by one" in document(done, "fix-spec.md")


@slow
def test_a_validator_that_gives_no_answer_leaves_it_incomplete(repo, review):
    project(repo, CHANGE.replace(" + 1", ""))
    done = review("if task == 'security': print('All is well.'); sys.exit()")
    assert done.code == 3 and done.json["remaining"][0].startswith("the security validator gave no answer"), done


@slow
def test_self_heal_can_forbid_repairs(repo, review):
    project(repo, enabled=False)
    done = review()
    assert (done.code, done.json["attempts"]) == (1, []), done


@slow
@pytest.mark.parametrize(("room", "code"), [(60_000, 0), (500, 3)])
def test_a_model_verifies_only_a_change_that_it_saw_whole(repo, room, code):
    project(repo, CHANGE + "# padding\n" * 100)
    met = {"id": "R1", "status": "met", "quotes": [{"path": "limit.py", "text": "MOST = 100"}]}
    with endpoint(lambda _: {"requirements": [met], "findings": []}) as (url, requests):
        flags = ("--model", "weak", "--model-url", url, "--validator-model", "strong", "--model-context", room)
        done = repo.sealrun("review", "--json", "--intent", INTENT, *flags)
    assert done.code == code, done
    assert [each["model"] for each in requests] == ["strong"] * 5


@slow
@pytest.mark.parametrize(("answers", "code"), [("", 3), ("y\nn\n", 1), ("y\ny\n", 0)])
def test_ask_waits_for_a_yes(repo, tmp_path, answers, code):
    command = [sys.executable, "-m", "sealrun", "-C", project(repo).path, "review", "--ask", "--intent", INTENT]
    done = subprocess.run([*command, "--agent", reviewer(tmp_path)], input=answers, text=True, capture_output=True)
    assert done.returncode == code, done.stderr
    assert ("Repair F1" in done.stderr) == bool(answers)


@slow
def test_an_interrupt_ends_the_validators(repo, tmp_path):
    script = f"Path({str(tmp_path)!r}, f'{{os.getpid()}}.pid').touch(); __import__('time').sleep(600)"
    process = project(repo).start("review", "--intent", INTENT, "--agent", reviewer(tmp_path, script))
    eventually(lambda: len(list(tmp_path.glob("*.pid"))) == 5, 300)
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130
    for file in tmp_path.glob("*.pid"):
        status = Path("/proc", file.stem, "stat")
        assert eventually(lambda status=status: not status.exists() or " Z " in status.read_text())
