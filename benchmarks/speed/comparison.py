"""Times sealrun and each alternative on one repository, side by side, with a new commit for each round."""

import json
import signal
import subprocess
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.speed.measuring import Timed, middle, row, sealrun
from benchmarks.speed.projects import UNREAD, Project
from benchmarks.speed.rivals import ByHand, act
from sealrun import api
from sealrun.model.errors import UsageError

_FLAGS = ("--matrix", "one")
# The engine is still removing the last run's containers when its result is printed.
_SECONDS_BETWEEN_SAVES = 1.5


def _plan(project: Project, *tests: str) -> api.Plan:
    return api.plan(api.Request(project.path, cells="one", tests=tests))


def compare(project: Project, runs: int, mounts: Sequence[str]) -> None:
    print(f"\n{project.path.name}", flush=True)
    plan, first = _plan(project), sealrun(project.path, *_FLAGS)
    row("sealrun, first run", f"{first.seconds:6.2f} s")
    times: dict[str, list[Timed]] = defaultdict(list)
    by_hand = ByHand.install(project.path, plan)
    with act(project.path, plan, {each["id"]: each["image"] for each in first.checks}, mounts) as rival:
        for number in range(runs + 1):
            project.change()
            times["by hand"].append(by_hand.run(plan))
            times["a one-line change"].append(changed := sealrun(project.path, *_FLAGS))
            times["the same commit again"].append(sealrun(project.path, *_FLAGS))
            with suppress(SystemExit):  # it lacks what the actions would have set up
                times["act"].append(rival.run())
            project.commit({UNREAD: f"{number + 1}\n"})
            times["a change to an unknown file"].append(unread := sealrun(project.path, *_FLAGS))
    seconds = {name: middle(each[1:]) for name, each in times.items() if len(each) > runs}
    for name, value in seconds.items():
        row(name, f"{value:6.2f} s  {value / seconds['by hand']:5.2f} x by hand")
    ratio = seconds.get("act", 0) / seconds["a one-line change"]
    row("act over sealrun", f"{ratio:6.2f} x" if ratio else "act failed")
    row("ran for the one-line change", " ".join(changed.ran))
    row("ran for the unknown file", " ".join(unread.ran) or "nothing")
    _compare_watch(project, by_hand, first, runs)


def _compare_watch(project: Project, by_hand: ByHand, first: Timed, runs: int) -> None:
    folder = Path(json.loads(first.output)["run_dir"])
    lists = (folder / each["test_report"]["file"] for each in first.checks if each["test_report"])
    tests = [
        test for file in lists for test, outcome, *_ in json.loads(file.read_text())["tests"] if outcome == "passed"
    ]
    with suppress(UsageError, IndexError):
        plan, alone = _plan(project, tests[0]), []
        for _ in range(runs + 1):
            project.change()
            alone.append(by_hand.run(plan))
        row("one test, by hand", f"{middle(alone[1:]):6.2f} s")
        return row("one test, from saving it in watch", f"{median(_saves(project, tests[0], runs + 1)[1:]):6.2f} s")
    return row("one test", "cannot be selected")


def _saves(project: Project, test: str, count: int) -> list[float]:
    command, times = ["sealrun", "watch", "--json", "--test", test], []
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        try:
            process.stdout.readline()
            for _ in range(count):
                time.sleep(_SECONDS_BETWEEN_SAVES)
                started = time.monotonic()
                project.write(project.next_edit())
                if json.loads(process.stdout.readline()).get("verdict") != "pass":
                    raise SystemExit(f"{test} did not pass in `sealrun watch`")
                times.append(time.monotonic() - started)
        finally:
            process.send_signal(signal.SIGINT)
    return times
