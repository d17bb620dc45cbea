"""Why a job has to stay on GitHub: whatever it does there that a run of sealrun would not."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from sealrun.ci.actions.table import entry_for
from sealrun.ci.expressions import Scope, to_text
from sealrun.ci.github import runners
from sealrun.ci.github.computed import NotYetKnownError, computed
from sealrun.ci.github.errors import InvalidError, UnsupportedError
from sealrun.ci.github.workflow import Workflow, listed
from sealrun.ci.reading import is_own_action
from sealrun.features.adopt.triggers import CARRIED
from sealrun.model import regex as re
from sealrun.model.ci import CONDITION_FALSE, CiEntry, CiJob, Disposition, Form, JobStep
from sealrun.model.plan import Plan
from sealrun.model.tasks import positioned

_USUAL_RUNNER = re.compile(r"(?i)ubuntu-(latest|slim|\d\d\.\d\d)")
_SECRET = re.compile(r"(?i)(?:\$\{\{|[(,|&!=]) {0,9}secrets(?:\.|\[')?(\w{0,100})")
_TOKEN = re.compile(r"(?i)\bgithub\.token\b")
_VARIABLE = re.compile(r"(?i)\bvars\.(\w{1,100})")
_EVENT = re.compile(r"\bgithub\.(?:event_name|ref(?:_name|_type)?)\b|\bGITHUB_(?:EVENT_NAME|REF(?:_NAME|_TYPE)?)\b")
_INPUT = re.compile(r"\binputs\.[\w-]{1,100}")
# sealrun makes the event up from the commit, so only these parts of it are as on GitHub.
_PAYLOAD = re.compile(r"\bgithub\.event\.[\w.]{1,100}|\bGITHUB_EVENT_PATH\b")
_TRUE_PAYLOAD = re.compile(r"github\.event\.(before|after|repository\.\w+|pull_request\.(base|head)\.sha)")
_BY_THE_JOB = re.compile(r"\b(?:matrix|runner|steps)\.")


@dataclass
class Finding:
    """What holds for one job of a workflow file."""

    # Why all of it stays. Empty if it can move.
    reason: str = ""
    # Its matrix cells that run on another system, each with the reason.
    elsewhere: dict[str, str] = field(default_factory=dict)
    # The names under which GitHub reports the cells that can move.
    statuses: list[str] = field(default_factory=list)


class Eligibility:
    def __init__(self, plan: Plan, workflows: Mapping[str, Workflow], variables: Collection[str]) -> None:
        """`plan` is for a pull request, with every matrix cell. `variables` are those that `ci.vars` states."""
        self._workflows, self._variables = workflows, {name.lower() for name in variables}
        self._entries: dict[str, list[CiEntry]] = {}
        for entry in plan.ci:
            self._entries.setdefault(entry.job_id, []).append(entry)
        # A job that calls a workflow stands for all the jobs of that one.
        self._jobs: dict[str, list[CiJob]] = {}
        for job in plan.jobs:
            self._jobs.setdefault(job.group.partition("/")[0], []).append(job)

    def of(self, workflow: Workflow) -> dict[str, Finding]:
        whole = self._ties(workflow)
        found = {name: self._job(workflow, name) for name in workflow.jobs}
        for name, each in found.items():
            is_tied = workflow.needs[name] or name in workflow.needed or "uses" in workflow.jobs[name]
            if each.elsewhere and (is_tied or not each.statuses):
                each.reason = each.reason or next(iter(each.elsewhere.values()))
            each.reason = each.reason or whole
        _keep_together(workflow, found)
        return found

    def _ties(self, workflow: Workflow) -> str:
        """Why none of the file's jobs can move."""
        if "workflow_call" in workflow.triggers:
            return "other workflows can call this one"
        if others := [event for event in workflow.triggers if event not in CARRIED]:
            return f"its workflow also starts on {others[0]}"
        title = (to_text(workflow.document.get("name")) or workflow.path).lower()
        for other in self._workflows.values():
            awaited = listed(other.triggers.get("workflow_run", {}).get("workflows"))
            if any(title == each.lower() or fnmatchcase(title, each.lower()) for each in awaited):
                return f"{other.path} waits for its workflow"
        return ""

    def _job(self, workflow: Workflow, name: str) -> Finding:
        found, given = Finding(), workflow.jobs[name]
        jobs = self._jobs.get(f"{workflow.path.rpartition('/')[2]}:{name}", [])
        if not jobs:
            return Finding("a pull request does not start it")
        for job in (each for each in jobs if not each.gathers):
            if job.ruling and job.ruling.reason.startswith("it runs on "):
                found.elsewhere[job.cell] = job.ruling.reason
            elif reason := next(self._losses(workflow, job), ""):
                return Finding(reason)
            else:
                found.statuses.append(_status(to_text(given.get("name")), name, job))
        if "secrets" in given and given["secrets"] != "inherit":
            found.reason = "it passes secrets to the workflow that it calls"
        return found

    def _losses(self, workflow: Workflow, job: CiJob) -> Iterator[str]:
        if job.ruling:
            waived = job.ruling.disposition is Disposition.WAIVED
            yield f"it is waived: {job.ruling.reason}" if waived else job.ruling.reason
        if job.pending:
            yield "its matrix or its inputs are known only as it runs"
        if any(map(is_own_action, job.steps)):
            yield "it calls sealrun"
        name = job.group.rpartition(":")[2].rpartition("/")[2]
        if (own := self._workflows.get(job.source.rpartition(":")[0])) and name in own.jobs:
            yield from _settings(own, name, job)
        steps = dict(positioned(job.steps))
        for entry in self._entries.get(job.id, ()):
            if (step := steps.get(entry.position)) and not _is_kept(entry, step):
                yield f"sealrun would leave out `{entry.step}`: {entry.reason}"
        if pushing := [each.uses for each in steps.values() if (known := entry_for(each.uses)) and known.pushes]:
            yield f"`{pushing[0].partition('@')[0]}` pushes fixes from GitHub"
        uploads = any(each.uses.lower().startswith("actions/upload-") for each in steps.values())
        if uploads and not (name in workflow.needed and "download-artifact" in str(workflow.jobs)):
            yield "it uploads an artifact, which could no longer be downloaded from GitHub"
        yield from self._unknowns(workflow, job)

    def _unknowns(self, workflow: Workflow, job: CiJob) -> Iterator[str]:
        """Values that GitHub has, and a run of sealrun lacks."""
        steps = list(_own_steps(job.steps))
        parts = [each for env in job.env for each in env.values()]
        parts += (text for step in steps for text in (step.script, step.condition))
        # The actions that sealrun stands in for need no token, and read the event only to name their caches.
        fetched = (each for step in steps if step.form is not Form.TABLE for each in (step.env, step.inputs))
        text = "\n".join([*parts, *(value for each in fetched for value in each.values())])
        everything = "\n".join([text, *(str(each.inputs) + str(each.env) for each in steps), str(job.services)])
        if names := [each for each in _SECRET.findall(everything) if each.upper() != "GITHUB_TOKEN"]:
            yield f"it needs the secret {names[0]}".rstrip()
        if _SECRET.search(text) or _TOKEN.search(text):
            yield "it needs GitHub's token"
        if names := [each for each in _VARIABLE.findall(everything) if each.lower() not in self._variables]:
            yield f"it reads the variable {names[0]}, which `ci.vars` does not state"
        if reads := [each for each in _PAYLOAD.findall(text) if not _TRUE_PAYLOAD.fullmatch(each)]:
            yield f"it reads `{reads[0]}`, which only GitHub knows"
        given = workflow.jobs[job.group.partition(":")[2].partition("/")[0]]
        text += str([given.get(key) for key in ("strategy", "runs-on", "with", "container", "continue-on-error")])
        varies = list(workflow.triggers) != ["pull_request"]
        has_inputs = workflow.triggers.get("workflow_dispatch", {}).get("inputs")
        if read := (varies and _EVENT.search(text)) or (has_inputs and _INPUT.search(text)):
            yield f"what it does depends on `{read[0]}`"


def _settings(workflow: Workflow, name: str, job: CiJob) -> Iterator[str]:
    given = workflow.jobs[name]
    if "environment" in given:
        yield "it deploys to an environment"
    if "write" in str(given.get("permissions")):
        yield "it has permission to write to GitHub"
    try:
        labels = runners.labels(computed(given.get("runs-on"), Scope(job.contexts), "`runs-on`"))
    except (NotYetKnownError, InvalidError, UnsupportedError):
        labels = [to_text(given.get("runs-on"))]
    if special := [each for each in labels if not _USUAL_RUNNER.fullmatch(each)]:
        yield f"it asks for the runner `{special[0]}`"


def _is_kept(entry: CiEntry, step: JobStep) -> bool:
    """Whether sealrun runs the step whenever GitHub would."""
    if entry.disposition in (Disposition.RUN, Disposition.PROVIDED):
        return True
    if not (entry.reason or "").startswith(CONDITION_FALSE):
        return False
    if "." in entry.position:
        return True
    return "github." not in step.condition and (not step.uses or bool(_BY_THE_JOB.search(step.condition)))


def _own_steps(steps: Sequence[JobStep]) -> Iterator[JobStep]:
    """With those of the repository's own composite actions."""
    for step in steps:
        yield step
        if step.action and not step.action.remote:
            yield from _own_steps(step.action.steps)


def _status(written: str, name: str, job: CiJob) -> str:
    if called := job.group.partition("/")[2]:
        return f"{written or name} / {job.title or called}"
    return f"{job.title or name} ({job.cell})" if job.cell and "matrix." not in written else job.title or name


def _keep_together(workflow: Workflow, found: Mapping[str, Finding]) -> None:
    """`needs` cannot cross from one file to another, and a release must still wait for its tests."""
    ties: dict[str, list[tuple[str, str]]] = {name: [] for name in found}
    for name, needs in workflow.needs.items():
        for other in needs:
            ties[name].append((other, f"`{name}` needs it, and stays"))
            ties[other].append((name, f"it needs `{other}`, which stays"))
    staying = [name for name, each in found.items() if each.reason]
    while staying:
        for other, reason in ties[staying.pop()]:
            if not found[other].reason:
                found[other].reason = reason
                staying.append(other)
