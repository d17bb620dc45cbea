"""`sealrun accept` as a user runs it."""

import json
import signal
from pathlib import Path

import pytest

from sealrun.evidence.seal import seal
from tests.features.accept.test_freezing import criteria
from tests.support import config, eventually, finish

pytestmark = pytest.mark.engine
slow = pytest.mark.slow
SCRIPTED = config({"test": "true"}) | {"value": "right\n", "prove.sh": "grep -q right value\n"}
PYTHON = {
    "pyproject.toml": '[project]\nname = "demo"\nversion = "1"\n',
    "calc.py": "def double(number):\n    return number * 2\n",
    "test_calc.py": """
        import pytest

        from calc import double


        def test_double():
            assert double(3) == 6


        @pytest.mark.skip
        def test_later(): ...
    """,
}
SERVER = {"start": "python3 -m http.server 8000 --bind 127.0.0.1", "port": 8000}


def accept(repo, *words):
    return repo.sealrun("accept", *words, "--json")


def statuses(done):
    return [each["flaw"] or each["status"] for each in done.json["criteria"]]


def test_evidence_counts_only_while_it_is_intact_current_and_for_this_commit(repo):
    repo.commit(SCRIPTED | criteria("sh prove.sh", "manual"))
    before = repo.state()
    assert accept(repo, "freeze").code == 0
    done = accept(repo)
    assert (done.code, done.json["passed"], statuses(done)) == (0, True, ["proven", "unproven"]), done
    assert (done.json["confidence"], done.json["recommendation"], done.json["root_cause"]) == (0.3, "ESCALATE", None)
    assert repo.state() == before
    folder = Path(done.json["run_dir"])
    assert json.loads((folder / "final_verification.json").read_text()) == done.json
    assert "ESCALATE" in (folder / "final_verification.md").read_text()
    assert [accept(repo, "status", *flags).code for flags in ((), ["--strict"])] == [0, 3]

    proven = repo.head
    repo.commit({"value": "wrong\n"})
    assert statuses(accept(repo, "status"))[0] == "stale"
    failed = accept(repo)
    assert (failed.code, failed.json["recommendation"], failed.json["iteration"]) == (1, "RE_DECOMPOSE", 1), failed
    assert failed.json["root_cause"]["unmet_requirements"] == ["AC-1: It works"]

    assert accept(repo, "status", "--commit", proven).code == 0
    Path(done.json["criteria"][0]["logs"][0]).write_text("edited")
    damaged = accept(repo, "status", "--commit", proven)
    assert (damaged.code, statuses(damaged)[0]) == (1, "damaged")


@slow
def test_the_latest_attempt_counts_and_a_forged_report_does_not(repo):
    repo.commit(SCRIPTED | criteria('test "$ANSWER" = yes'))

    def attempt(answer):
        return repo.sealrun("accept", "--json", "--env", "ANSWER", env={"ANSWER": answer})

    assert attempt("yes").code == 0
    assert attempt("no").json["recommendation"] == "RE_DECOMPOSE"
    second = attempt("no")
    assert (second.json["iteration"], second.json["recommendation"]) == (2, "ESCALATE")
    assert statuses(accept(repo, "status")) == ["failed"]
    report = Path(second.json["run_dir"], "report.json")
    report.write_text(report.read_text().replace('"status": "failed"', '"status": "passed"'))
    seal(report.parent)
    assert statuses(accept(repo, "status")) == ["damaged"]


@slow
def test_an_interrupted_attempt_displaces_a_success(repo):
    repo.commit(SCRIPTED | criteria('sleep "$PAUSE"'))
    record = Path(repo.sealrun("accept", "--json", "--env", "PAUSE", env={"PAUSE": "0"}).json["record"])
    process = repo.start("accept", "--env", "PAUSE", env={"PAUSE": "500"})
    eventually(lambda: len(json.loads(record.read_text())["record"]["attempts"]) == 2)
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130
    done = accept(repo, "status")
    assert (done.code, statuses(done)) == (3, ["error"])


@slow
def test_a_revision_voids_the_proof_and_a_failed_check_blocks(repo):
    repo.commit(SCRIPTED | criteria("sh prove.sh"))
    accept(repo, "freeze")
    assert accept(repo).code == 0
    repo.write(criteria("sh prove.sh && true"))
    assert (accept(repo, "status").code, accept(repo, "revise", "--reason", "more").code) == (1, 0)
    assert statuses(accept(repo, "status")) == ["unproven"]
    done = accept(repo.commit(config({"test": "false"})))
    assert (done.code, statuses(done), done.json["root_cause"]["clear"]) == (1, ["proven"], False), done


@slow
def test_tests_a_probe_and_coverage_make_it_complete(repo):
    probe = {"http": {"path": "/calc.py", "status": 200, "contains": "def double", **SERVER}}
    done = accept(repo.commit(PYTHON | criteria("test_calc.py::test_double", probe, "python -c 'import calc'")))
    assert (done.code, statuses(done)) == (0, ["proven"] * 3), done
    assert [term["value"] for term in done.json["confidence_terms"]] == [0.3, 0.3, 0.2, 0, 0], done.out
    assert (done.json["recommendation"], done.json["method"]) == ("COMPLETE", "ground_truth")
    assert done.json["evidence"]["tests"] == {"passed": 1, "failed": 0, "skipped": 1}
    assert accept(repo, "status").json == done.json
    assert repo.sealrun("evidence", "verify").code == 0


@slow
def test_a_missing_or_skipped_test_and_a_wrong_answer_prove_nothing(repo):
    both = {"tests": ["test_double", "test_later"]}
    probe = {"http": {"path": "/calc.py", "contains": "def triple", **SERVER}}
    done = accept(repo.commit(PYTHON | criteria("test_calc.py::test_gone", both, probe, "GET /health")))
    assert (done.code, statuses(done)) == (1, ["failed", "error", "failed", "failed"]), done
    assert done.json["root_cause"]["files"] == ["test_calc.py", "calc.py"]


@slow
def test_a_test_that_is_commented_out_proves_nothing(repo):
    source = 'const test = require("node:test");\nconst assert = require("assert");\n'
    source += 'test("adds", () => assert(1));\n// test("rounds up", () => assert(0));\n'
    project = {"package.json": {"scripts": {"test": "node --test"}}, "a.test.js": source}
    done = accept(repo.commit(project | criteria("tests: adds", "tests: rounds up")))
    assert (done.code, statuses(done)) == (3, ["proven", "error"]), done


@slow
def test_the_flaky_vote_passes_the_suite_and_not_the_proof(repo):
    # The suite fails at random. It is run until the vote has once let it pass.
    wavers = "import random\n\n\ndef test_wavers():\n    assert random.random() < 0.67\n"
    repo.commit(PYTHON | {"test_wavers.py": wavers} | criteria("test_wavers.py", "test_calc.py::test_double"))

    def outvoted():
        done = accept(repo)
        report = json.loads(Path(done.json["run_dir"], "report.json").read_text())
        return done if report["verdict"] == "pass" and done.json["evidence"]["flaky"] else None

    done = eventually(outvoted, 1200)
    assert (done.code, statuses(done), done.json["recommendation"]) == (1, ["flaky", "proven"], "ESCALATE")
    assert done.json["confidence_terms"][-1]["value"] == -0.1


@slow
def test_proofs_alone_need_no_project(repo):
    plan = "## Acceptance Criteria\n\n- A1: It holds the value. Proof: `grep -q right value`\n"
    done = repo.commit({"value": "right\n", "PLAN.md": plan}).sealrun("accept", "--strict")
    assert (done.code, done.out.split()[:2]) == (0, ["proven", "A1"]), done
