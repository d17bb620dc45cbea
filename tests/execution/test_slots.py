import threading
from concurrent.futures import ThreadPoolExecutor

from sealrun.execution.cache.history import LastTime, priorities
from sealrun.execution.slots import Slots
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Platform
from tests.support import eventually


def order_of(slots, jobs, *, holding=0):
    """The order in which waiting jobs start, and how many had while the first held its turn."""
    started = []

    def job(name, priority, memory):
        with slots.turn(priority, memory):
            started.append(name)

    threads = [threading.Thread(target=job, args=each) for each in jobs]
    with slots.turn(memory=holding):
        for thread in threads:
            thread.start()
        eventually(lambda: slots.waiting + len(started) == len(jobs))
        early = len(started)
    for thread in threads:
        thread.join()
    return started, early


def test_the_most_urgent_waiting_job_starts_first():
    jobs = [("short", 1, 0), ("long", 9, 0), ("middle", 5, 0)]
    assert order_of(Slots(Platform("", cpus=0)), jobs) == (["long", "middle", "short"], 0)


def test_a_place_is_kept_for_a_more_urgent_step_that_is_still_getting_ready(monkeypatch):
    monkeypatch.setattr("sealrun.execution.slots.RESERVATION_SECONDS", 600)
    slots, started = Slots(Platform("", cpus=0)), []

    def short():
        with slots.turn(1):
            started.append("short")

    thread = threading.Thread(target=short)
    with slots.reservation(9):
        thread.start()
        eventually(lambda: slots.waiting or started)
        with slots.turn(9):
            started.append("long")
    thread.join()
    assert started == ["long", "short"]


def test_a_reservation_lapses():
    slots = Slots(Platform("", cpus=1))
    with slots.reservation(9), ThreadPoolExecutor(1) as beside:
        assert beside.submit(order_of, slots, [("short", 1, 0)]).result(timeout=60)[0] == ["short"]


def test_jobs_that_would_not_fit_in_memory_together_take_turns():
    slots = Slots(Platform("", cpus=8, memory=100))
    assert order_of(slots, [("large", 0, 50)], holding=50) == (["large"], 0)
    assert order_of(slots, [("too large", 0, 500)]) == (["too large"], 0)
    with slots.turn(memory=50), slots.turn(memory=20):
        assert slots.waiting == 0


def test_a_step_is_as_urgent_as_the_longest_chain_that_waits_for_it():
    steps = (
        Step("deps", ".", Kind.DEPS, "x", environment="deps"),
        Step("lint", ".", Kind.LINT, "x", environment="deps"),
        Step("build", ".", Kind.BUILD, "x", environment="deps"),
        Step("tests", ".", Kind.TESTS, "x", environment="deps", builds_on="build"),
        Step("new", ".", Kind.CUSTOM, "x"),
    )
    history = {name: LastTime(seconds) for name, seconds in {"deps": 1, "lint": 5, "build": 2, "tests": 4}.items()}
    assert priorities(Plan((), (), steps), history) == {"deps": 7, "lint": 5, "build": 6, "tests": 4, "new": 5}
