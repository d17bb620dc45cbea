"""Whole runs on the scripted engine: what starts when, and what each kind of trouble does to the verdict."""

import signal
import threading
from pathlib import Path

import pytest

import sealrun
from sealrun.execution import context
from sealrun.model.errors import EngineError, TransientError
from sealrun.verify import engines
from tests.scripted_engine import PATIENCE, ScriptedEngine
from tests.support import config

COMMANDS = {"deps": "step-deps", "build": "step-build", "lint": "step-lint", "test": "step-tests"}


@pytest.fixture
def engine(monkeypatch):
    scripted = ScriptedEngine()
    monkeypatch.setattr(engines, "open_engine", scripted.connect)
    monkeypatch.setattr(context, "_PAUSES", (0, 0))
    return scripted


@pytest.fixture
def project(repo):
    return repo.commit(config(COMMANDS))


def run(repo, **request):
    return sealrun.run(sealrun.Request(repo.path, **request))


def statuses(finished):
    return {each.id.removeprefix(".:"): each.status for each in finished.checks if each.status != "not_applicable"}


def check(finished, kind):
    return next(each for each in finished.checks if each.id == f".:{kind}")


def test_a_step_starts_once_its_needs_have_ended_and_beside_the_others(project, engine):
    both = threading.Barrier(2, timeout=PATIENCE)

    def meet(_log):
        both.wait()
        return 0

    engine.script = {"lint": [meet], "tests": [meet]}
    assert run(project).verdict == "pass"
    assert all(engine.ended_before(*pair) for pair in [("deps", "build"), ("deps", "lint"), ("build", "tests")])
    assert engine.saw == {"deps": (), "build": ("deps",), "lint": ("deps",), "tests": ("deps", "build")}


@pytest.mark.parametrize(("keep_going", "tests"), [(False, "blocked"), (True, "passed")])
def test_a_failed_build_blocks_only_the_tests_and_not_under_continue(project, engine, keep_going, tests):
    engine.script = {"build": [1]}
    finished = run(project, keep_going=keep_going)
    assert statuses(finished) == {"deps": "passed", "build": "failed", "lint": "passed", "tests": tests}
    assert (finished.verdict, "tests" in engine.started) == ("fail", keep_going)


def test_a_failed_install_blocks_everything_even_under_continue(project, engine):
    engine.script = {"deps": [1]}
    finished = run(project, keep_going=True)
    assert {check(finished, kind).reason for kind in ("build", "lint", "tests")} == {".:deps did not pass"}
    assert (finished.verdict, engine.started) == ("fail", ["deps"])


def test_a_transient_error_is_tried_twice_more_and_any_other_is_not(project, engine):
    lost = TransientError("the connection was lost")
    engine.script = {"build": [lost, lost, 0], "lint": [lost], "tests": [EngineError("no room", "Make some."), 0]}
    finished = run(project)
    assert statuses(finished) == {"deps": "passed", "build": "passed", "lint": "error", "tests": "error"}
    assert [engine.started.count(name) for name in ("build", "lint", "tests")] == [3, 3, 1]
    assert check(finished, "build").notes == ("Tried again: the connection was lost.",) * 2
    assert (check(finished, "tests").reason, check(finished, "tests").hint) == ("no room", "Make some.")
    assert finished.verdict == "incomplete"


def test_a_bug_in_a_step_is_an_error_that_blocks_what_needs_it(project, engine):
    engine.script = {"build": [KeyError("oops")]}
    finished = run(project)
    assert check(finished, "build").reason.startswith("a bug in sealrun: KeyError")
    assert (finished.verdict, check(finished, "tests").status) == ("incomplete", "blocked")


def test_a_flaky_suite_is_confirmed_and_never_reused(project, engine):
    engine.script = {"tests": [1, 0]}
    tests = check(run(project, confirm=True), "tests")
    assert (tests.status, tests.flaky, [each.exit_code for each in tests.attempts]) == ("passed", True, [1, 0, 0])
    assert not check(run(project, confirm=True), "tests").reused


def test_an_interrupt_stops_the_steps_and_seals_what_had_finished(project, engine):
    def interrupt(log):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return engine.until_cancelled(log)

    engine.script = {"build": [interrupt]}
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        finished = run(project)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert (finished.verdict, finished.exit_code, finished.reasons) == ("incomplete", 130, ("interrupted",))
    assert (check(finished, "deps").status, check(finished, "build").reason) == ("passed", "interrupted")
    assert "tests" not in engine.started
    assert sealrun.verify_evidence(finished.run_dir).intact


def test_a_secret_is_masked_in_a_reason_and_in_the_log(project, engine, monkeypatch):
    def leak(log):
        log(b"the token is hunter2-hunter2\n")
        raise EngineError("hunter2-hunter2 was refused")

    monkeypatch.setenv("TOKEN", "hunter2-hunter2")
    engine.script = {"lint": [leak]}
    finished = run(project, flags=sealrun.Flags(secrets=("TOKEN:lint",)))
    assert check(finished, "lint").reason.endswith(" was refused")
    assert "the token is" in Path(finished.run_dir, check(finished, "lint").evidence.log).read_text()
    assert not any(b"hunter2" in each.read_bytes() for each in Path(finished.run_dir).rglob("*") if each.is_file())


def test_the_engine_is_opened_only_for_a_run_that_has_a_step_to_run(project, engine):
    run(project)
    # The second request differs, so it is planned afresh.
    for again in (run(project), run(project, skip=("format",))):
        assert (again.verdict, again.environment.engine, engine.connections) == ("pass", "scripted", 1)
    assert len(engine.started) == 4
    engine.script = {"tests": [1]}
    assert (run(project, no_cache=True).verdict, engine.connections) == ("fail", 2)
    # A pass on inputs that have since failed is not reused.
    assert (run(project).verdict, engine.connections) == ("fail", 3)


def jobs(**needs):
    def job(name, settings):
        return {"runs-on": "ubuntu-latest", "steps": [{"run": f"./step-{name}"}], **settings}

    workflow = {"on": ["push", "pull_request"], "jobs": {name: job(name, each) for name, each in needs.items()}}
    return {".github/workflows/ci.yml": workflow}


def test_jobs_follow_their_needs_and_a_failure_stops_only_those_that_need_it(repo, engine):
    last = {"needs": "second"}
    repo.commit(jobs(first={}, second={"needs": "first"}, third=last, anyway=last | {"if": "always()"}, apart={}))
    engine.script = {"second": [1]}
    assert run(repo).verdict == "fail"
    assert sorted(engine.started) == ["anyway", "apart", "first", "second"]
    assert engine.ended_before("first", "second")
    assert engine.ended_before("second", "anyway")


def test_a_job_starts_again_after_a_transient_error_and_an_engine_error_is_no_failure(repo, engine):
    repo.commit(jobs(lucky={}, unlucky={}))
    engine.script = {"lucky": [TransientError("the connection was lost"), 0], "unlucky": [EngineError("no room")]}
    finished = run(repo)
    lucky, unlucky = (each for each in finished.checks if each.job)
    assert (lucky.status, lucky.notes) == ("passed", ("Its job was tried again: the connection was lost.",))
    assert (unlucky.status, unlucky.reason, finished.verdict) == ("error", "no room", "incomplete")
    # Only the job that passed is reused.
    engine.script = {}
    assert run(repo).verdict == "pass"
    assert sorted(engine.started) == ["lucky", "lucky", "unlucky", "unlucky"]
