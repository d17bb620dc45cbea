"""What a job can fetch of its own repository, and how much of that it starts with.

A job that turns out to need more history starts again, so a wrong guess at the depth costs only time.
"""

from dataclasses import replace

from sealrun.ci.actions.clones import leaves_the_clone
from sealrun.ci.reading import Event
from sealrun.model import regex as re
from sealrun.model.ci import CiJob, Origin
from sealrun.model.tasks import positioned
from sealrun.planning.trace import Trace
from sealrun.source.repository import Repository

# Default clone depths. A GitLab project's settings may set another, which no file shows.
_DEFAULT_DEPTHS = {"gitlab": 20, "travis": 50}
_FETCH = re.compile(r"\bgit (?:fetch|pull|remote update)\b([^\n;&|]*)")
_ONLY_THE_TIP = re.compile(r"--depth[ =]1\b")
_PARENT = re.compile(r"(?:HEAD|GITHUB_SHA\}?)[~^]")
_NAME = re.compile(r"\w[\w/-]*(?:\.[\w/-]+)*")


def origin_for(trace: Trace, event: Event, repository: Repository) -> Origin:
    job = trace.job
    calls = (call.text for check in trace.checks for call in check.inspection.calls)
    scripts = "\n".join([*(task.script for task in trace.tasks if task.is_check), *calls])
    fetches = _FETCH.findall(scripts)
    address = f"https://{event.host}/{event.repository}" if event.host and event.repository else ""
    origin = Origin(event.source, event.target, event.base, event.pull_request or 1, address)
    if job.system == "github":
        steps = [step for _, step in positioned(job.steps) if step.uses]
        checkouts = [step.inputs for step in steps if step.uses.lower().startswith("actions/checkout@")]
        depths = [_depth(each.get("fetch-depth", "1"), 0) for each in checkouts]
        depths += [0 for each in checkouts if each.get("fetch-tags", "false") != "false"]
        origin = replace(
            origin,
            shows_merge=2 in depths or bool(_PARENT.search(scripts)),
            is_exact=bool(checkouts and event.base) and all(leaves_the_clone(step.uses) for step in steps),
        )
    else:
        origin = _cloned_at_the_start(origin, job)
        depths = [1 if origin.clone_depth is None else origin.clone_depth]
    branches = _named_branches(repository, scripts, fetches, event)
    whole = 0 in depths or branches or not all(map(_ONLY_THE_TIP.search, fetches))
    return replace(origin, depth=0 if whole else max(depths, default=1), branches=branches)


def _cloned_at_the_start(origin: Origin, job: CiJob) -> Origin:
    """For CI systems other than GitHub, which clone before the first step."""
    if job.empty:
        return origin
    settings = {name: value for each in job.env for name, value in each.items()} if job.system == "gitlab" else {}
    names = ("CI_COMMIT_BRANCH", "CIRCLE_BRANCH", "TRAVIS_BRANCH")
    branch = next(filter(None, map(job.variables.get, names)), "")
    return replace(
        origin,
        clone_depth=_depth(settings.get("GIT_DEPTH", ""), _DEFAULT_DEPTHS.get(job.system, 0)),
        clone_ref=f"refs/heads/{branch}" if branch else "",
        submodules=job.system == "travis" or settings.get("GIT_SUBMODULE_STRATEGY", "none") != "none",
    )


def _named_branches(
    repository: Repository, scripts: str, fetches: list[str], event: Event
) -> tuple[tuple[str, str], ...]:
    """The other branches that the scripts name. A branch that was never pushed counts only where there is no remote."""
    words = {name for each in fetches for name in _NAME.findall(each)}
    words |= {word for word in _NAME.findall(scripts) if "origin/" in word} if "origin/" in scripts else set()
    names = {word.rpartition("origin/")[2].removeprefix("refs/heads/") for word in words}
    if not (names := names - {event.source, event.target, "HEAD", "origin"}):
        return ()
    places = (
        ["refs/remotes/origin/"] if repository.remotes or event.untrusted else ["refs/heads/", "refs/remotes/origin/"]
    )
    listed = repository.git.text("for-each-ref", "--format=%(refname) %(objectname)", *places)
    tips = dict(line.split() for line in listed.split("\n") if line)
    found = {name: tips[place + name] for place in places for name in names if place + name in tips}
    return tuple(sorted(found.items()))


def _depth(text: str, otherwise: int) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,10}", text) else otherwise
