"""Times sealrun and each alternative on one project, with a new commit for each round."""

import json
from collections import defaultdict
from collections.abc import Sequence

from benchmarks.speed.measuring import Timed, counting_starts, middle, row, sealrun
from benchmarks.speed.projects import Project
from benchmarks.speed.rivals import rivals
from sealrun import api


def _workflow(commands: Sequence[str]) -> str:
    """The generated Python project's checks, as its CI would have them."""
    steps = [
        {"uses": "actions/checkout@v6"},
        {"uses": "astral-sh/setup-uv@v7", "with": {"python-version": "3.13", "activate-environment": True}},
        *({"run": each} for each in ("uv pip install --group dev -e .", *commands)),
    ]
    return json.dumps({"on": "push", "jobs": {"checks": {"runs-on": "ubuntu-latest", "steps": steps}}})


def compare(project: Project, runs: int, only: str, *, as_workflow: bool = False) -> None:
    plan = api.plan(api.Request(project.path, only=tuple(filter(None, only.split(",")))))
    checks = [step for step in plan.steps if step.runs and step.kind is not api.Kind.DEPS]
    # The others get one image, so checks that need another are left out for all.
    ids = tuple(step.id for step in checks if plan.environment(step).image == plan.environment(checks[-1]).image)
    plan, flags = api.plan(api.Request(project.path, only=ids)), ("--only", ",".join(ids))
    if as_workflow:
        project.commit({".github/workflows/ci.yml": _workflow([str(each.command) for each in checks])})
    print(f"\n{project.path.name}: {' '.join(ids)}", flush=True)
    first = sealrun(project.path, *flags)
    row("sealrun, first run", f"{first.seconds:6.2f} s")
    times: dict[str, list[Timed]] = defaultdict(list)
    with rivals(project.path, plan, first.checks[-1]["image"]) as others, counting_starts() as started:
        for _ in range(runs + 1):
            project.change()
            times["sealrun"].append(new := sealrun(project.path, *flags))
            times["sealrun, the same commit again"].append(again := sealrun(project.path, *flags))
            if not set(ids) <= set(new.ran):
                raise SystemExit("a check of the new commit did not run")
            times["by hand"].append(others.by_hand())
            times["docker run"].append(others.docker_run())
            times["act"].append(others.act())
            times["an empty container"].append(others.empty_container())
    starts, starts_again = started[new.pid], started[again.pid]
    seconds = {name: middle(each[1:]) for name, each in times.items()}
    for name, value in seconds.items():
        row(name, f"{value:6.2f} s  {value / seconds['by hand']:5.2f} x by hand")
    own, hand = seconds["sealrun"], seconds["by hand"]
    row("sealrun less by hand", f"{own - hand:+6.2f} s")
    row("act over sealrun", f"{seconds['act'] / own:6.2f} x")
    row("1.5 x by hand, plus the starts", f"{1.5 * hand + starts * seconds['an empty container']:6.2f} s")
    row("containers started", f"{starts} for a new commit, {starts_again} for the same again")
