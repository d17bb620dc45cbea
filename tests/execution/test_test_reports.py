"""What reports, and missing ones, do to a whole run. The engine is scripted."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import sealrun
from sealrun.config.access import Flags
from sealrun.engine.protocol import Files
from sealrun.evidence.cases import read_cases
from sealrun.evidence.seal import broken_parts
from sealrun.execution.test_reports import reports_in
from sealrun.model.reported_tests import Case
from sealrun.model.run import Counts
from sealrun.verify import engines
from tests.scripted_engine import ScriptedEngine, ScriptedSandbox
from tests.support import config, workflow

SUMMARY = b"1 passed in 0.01s\n"


def report(*outcomes, path="/sealrun/repo/tests/test_a.py"):
    lines = [{"id": f"test_{at}", "outcome": each, "name": "n", "path": path} for at, each in enumerate(outcomes)]
    return "".join(json.dumps(each) + "\n" for each in (*lines, {"finished": True})).encode()


class ReportingEngine(ScriptedEngine):
    """Every command that has an outbox leaves `left` in it."""

    left = Files({})

    def run(self, job, log):
        return replace(super().run(job, log), outbox=job.outbox and self.left)

    def open(self, job):
        return ReportingSandbox(self, job)

    def prints(self, text, code=0):
        self.script["tests"] = [lambda log: (log(text), code)[1]]


class ReportingSandbox(ScriptedSandbox):
    def run(self, command, log):
        outcome, files = super().run(command, log)
        return replace(outcome, outbox=command.outbox and self._engine.left), files


@pytest.fixture
def engine(monkeypatch):
    scripted = ReportingEngine()
    monkeypatch.setattr(engines, "open_engine", scripted.connect)
    return scripted


@pytest.fixture(params=[workflow, lambda command: config({"test": command})], ids=["ci", "configured"])
def project(repo, request):
    return repo.commit({"tests/test_a.py": ""} | request.param("pytest step-tests"))


def run(repo, **request):
    finished = sealrun.run(sealrun.Request(repo.path, **request))
    return finished, next(each for each in finished.checks if each.id == ".:tests")


def untrusted(repo):
    return run(repo.branch("topic").commit({"a.txt": ""}), base="main", untrusted=True)


def test_the_list_is_sealed_and_comes_back_from_the_cache(project, engine):
    engine.left = Files({"pytest.1": report("passed"), "pytest.2": report("passed", path="/usr/a.py"), "other": b""})
    run(project)
    finished, tests = run(project)
    assert (finished.verdict, bool(tests.reused), tests.tests) == ("pass", True, Counts(2))
    run_dir = Path(finished.run_dir)
    cases = [Case("test_0", "passed", "n", "tests/test_a.py"), Case("test_0", "passed", "n", "")]
    assert (read_cases(run_dir, tests.test_report), broken_parts(run_dir)) == (cases, [])
    (run_dir / tests.test_report.file).write_text("{}")
    assert broken_parts(run_dir) == [f"{tests.test_report.file} was changed"]


def test_a_report_names_the_failures_that_the_log_does_not(project, engine):
    engine.left = Files({"pytest.1": report("passed", "failed", "skipped")})
    engine.prints(b"", 1)
    tests = run(project)[1]
    assert (tests.status, tests.reason, tests.failed_tests) == ("failed", "1 of 2 tests failed", ("test_1",))


@pytest.mark.parametrize(("log", "status"), [(b"", "error"), (SUMMARY, "passed")])
def test_a_trusted_run_needs_a_report_or_a_summary(project, engine, log, status):
    engine.prints(log)
    tests = run(project)[1]
    assert (tests.status, tests.missing_report.runners) == (status, ("pytest",))


@pytest.mark.parametrize(
    ("left", "problem"),
    [
        (Files({}), "wrote no report"),
        (Files({"pytest.1": report("passed"), "pytest.2": b""}), "did not finish"),
        (Files({"pytest.1": report("passed")}, ("pytest.2",)), "more reports than sealrun reads"),
    ],
)
def test_an_untrusted_run_needs_every_report_whatever_the_log_says(project, engine, left, problem):
    engine.left = left
    engine.prints(SUMMARY)
    finished, tests = untrusted(project)
    assert (finished.verdict, tests.status, problem in tests.reason) == ("incomplete", "error", True)


def test_a_failure_stays_a_failure_without_a_report(project, engine):
    engine.prints(b"", 1)
    tests = untrusted(project)[1]
    assert (tests.status, tests.missing_report) == ("failed", None)


def test_a_missing_report_blocks_no_later_step(repo, engine):
    finished, tests = run(repo.commit(workflow("pytest step-tests", "./step-later")))
    assert (tests.status, engine.started, finished.verdict) == ("error", ["tests", "later"], "incomplete")


def test_a_secret_in_an_id_is_masked(repo, engine, monkeypatch):
    monkeypatch.setenv("TOKEN", "a-secret-value")
    engine.left = Files({"pytest.1": report("passed").replace(b"test_0", b"test[a-secret-value]")})
    finished, tests = run(repo.commit(config({"test": "pytest"})), flags=Flags(secrets=("TOKEN:tests",)))
    assert [each.id for each in read_cases(Path(finished.run_dir), tests.test_report)] == ["test[***]"]


def test_a_runner_may_hand_its_work_only_to_one_that_was_not_expected():
    left = Files({"pytest.1": report("passed")})
    assert not reports_in(left, ("unittest",)).problems
    assert list(reports_in(left, ("pytest", "unittest")).problems) == ["unittest"]
