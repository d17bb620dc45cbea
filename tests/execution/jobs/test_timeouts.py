"""What counts against a job's time limit, and whose a time-out is."""

import pytest

from sealrun.engine.protocol import Command, Files, Outcome
from sealrun.execution.jobs.clock import JobClock
from sealrun.execution.jobs.timeouts import READ_LOAD, limit_cause, only_timed_out, overload
from sealrun.model.limits import Limits
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Verdict
from sealrun.model.tasks import Place, Task
from sealrun.tools.causes import Cause
from tests.planning.workflows import job, workflows


def test_a_job_is_charged_its_commands_less_the_pauses():
    now, given = [0.0], []
    clock = JobClock(100, lambda: now[0])

    def builds_two_images(command):
        now[0] += 30
        with clock.paused():
            now[0] += 200
            with clock.paused():
                now[0] += 100
                given.append((command.timeout, command.extra_time()))
        return Outcome(0, 330), Files({})

    def hangs(command):
        given.append((command.timeout, command.extra_time()))
        return Outcome(137, command.timeout, "timeout"), Files({})

    clock.run(Command(""), builds_two_images)
    clock.run(Command("", timeout=20), hangs)
    assert not clock.is_up
    clock.run(Command(""), hangs)
    assert (given, clock.is_up) == ([(100, 300), (20, 0), (50, 0)], True)


@pytest.mark.parametrize(
    ("limit", "of_step", "of_job", "ours"),
    [(1800, None, None, True), (1800, None, 300, False), (60, 60, None, False), (60, None, None, False)],
)
def test_only_a_limit_that_nobody_chose_is_sealruns(limit, of_step, of_job, ours):
    task = Task(Place("1", "ci.yml:1", "test"), "", "", "", timeout=of_step)
    step = Step(".:tests", ".", Kind.TESTS, "true")
    assert limit_cause(Cause("timed out"), task, step, Limits(timeout=limit), of_job).ours is ours


@pytest.mark.parametrize(
    ("load", "used", "found"),
    [("20.00 9.00", 20, True), ("2.50 1.00", 20, False), ("20.00 9.00", 1, False), ("20.00 9.00", 190, False)],
    ids=["starved", "quiet machine", "asleep", "its own load"],
)
def test_a_job_was_starved_only_if_it_wanted_processors_that_others_had(load, used, found):
    assert bool(overload(f"{load} 2 {used}000000\n", 100)) is found


def test_one_failure_that_is_no_time_out_stands():
    def log(*messages):
        reports = "".join(f"____ test_{at} ____\nE   {each}\n" for at, each in enumerate(messages))
        return f"{reports}=== {len(messages)} failed in 1.00s ===\n"

    assert only_timed_out(log("TimeoutError", "the server timed out"))
    assert not only_timed_out(log("TimeoutError", "assert 1 == 2"))


@pytest.mark.engine
@pytest.mark.slow
def test_a_job_ends_at_its_limit_and_can_read_its_load(repo):
    steps = [{"name": "load", "run": READ_LOAD}, "sleep 600", {"run": "test -d .", "if": "always()"}]
    done = repo.commit(workflows(test=job(*steps, **{"timeout-minutes": 0.2}))).run()
    load, slept, last = (each for each in done.json["checks"] if each["job"])
    assert [float(each) >= 0 for each in done.log(load["id"]).split()] == [True] * 4
    assert slept["reason"].startswith("its job timed out after 12 s"), done
    assert last["reason"] == "not run: an earlier step's limit ended the job"


@pytest.mark.engine
@pytest.mark.slow
def test_continue_on_error_does_not_excuse_a_jobs_limit(repo):
    steps = ["test -d .", {"run": "sleep 600", "continue-on-error": True}]
    done = repo.commit(workflows(test=job(*steps, **{"timeout-minutes": 0.06}))).run()
    slept = [each for each in done.json["checks"] if each["job"]][-1]
    assert slept["reason"].startswith("its job timed out"), done
    assert slept["required"] and done.json["verdict"] != Verdict.PASS, done
