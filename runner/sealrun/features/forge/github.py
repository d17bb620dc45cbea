"""The steps of the GitHub Action that need more than a line of shell."""

import shlex
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct

from sealrun.features.forge.client import ApiError, Client
from sealrun.features.forge.github_api import PullRequest, Repository, WorkflowRun, approver, connect, outdated_runs
from sealrun.features.forge.job import BUNDLE, Change, Job, Outcome, awaits_approval, checked_out, verify
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError, UsageError

TOKEN = "SEALRUN_GITHUB_TOKEN"
_FULL_CLONE = "Give actions/checkout `fetch-depth: 0`."
_NEEDS_PERMISSION = "Check that the job has the permission `pull-requests: read`, and run it again."
_QUEUED = re.compile(r"/pr-(\d{1,12})-[0-9a-f]{1,64}$")


class _MergeGroup(Struct):
    base_sha: str
    head_sha: str
    head_ref: str


class _Issue(Struct):
    pull_request: dict[str, object] | None = None


class _Event(Struct):
    repository: Repository | None = None
    pull_request: PullRequest | None = None
    merge_group: _MergeGroup | None = None
    workflow_run: WorkflowRun | None = None
    issue: _Issue | None = None

    @property
    def may_be_about_a_fork(self) -> bool:
        """Workflows check out pull requests on these events too, which name no head and base to go by."""
        if self.workflow_run:
            return self.workflow_run.head_repository != self.repository
        return self.issue is not None and self.issue.pull_request is not None


def run(job: Job) -> int:
    """Sets the step's outputs. The Action's last step exits as the run did, once the evidence is uploaded."""
    event = _event(job)
    change = _change(job, event)
    outcome = verify(job, change, Path(job.need("SEALRUN_OUT")), may_have_secrets=not event.may_be_about_a_fork)
    outputs: dict[str, object] = {"exit-code": outcome.code}
    if outcome.folder:
        outputs["run-dir"] = outcome.folder
        outputs["verdict"] = {0: "pass", 1: "fail"}.get(outcome.code, "incomplete")
        outputs["may-save"] = "true" if change is None and not event.may_be_about_a_fork else "false"
    if outcome.bundle:
        outputs["bundle"] = outcome.bundle
    if change and change.approved_by:
        outputs["approved-by"] = change.approved_by
    _append(job.need("GITHUB_OUTPUT"), "".join(f"{name}={value}\n" for name, value in outputs.items()))
    _say_what_next(job, outcome)
    return 0


def rerun(job: Job) -> int:
    """GitHub keeps a status for each run, so the run that a review starts cannot replace an earlier one's."""
    if (ended := _event(job).workflow_run) is None:
        raise UsageError("this Action was not started by the end of a workflow", "Use it with `on: workflow_run`.")
    api = _api(job)
    try:
        outdated = outdated_runs(api, ended)
        for each in outdated:
            api.post(f"/actions/runs/{each.id}/rerun")
            job.say(f"Run {each.id} began before the latest review, and now runs again.")
    except ApiError as error:
        raise SealrunError(error.cause, "Check that the job has the permission `actions: write`.") from None
    if not outdated:
        job.say("No run is out of date.")
    return 0


def _event(job: Job) -> _Event:
    path = Path(job.need("GITHUB_EVENT_PATH"))
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Event)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is not an event of GitHub's: {error}", "Leave GITHUB_EVENT_PATH as it is.") from None


def _api(job: Job) -> Client:
    return connect(job.need("GITHUB_API_URL"), job.need("GITHUB_REPOSITORY"), job.env.get(TOKEN, "").strip())


def _change(job: Job, event: _Event) -> Change | None:
    trusts_own = job.is_on("SEALRUN_TRUST_OWN_BRANCHES", "the input trust-own-branches")
    pull, group = event.pull_request, event.merge_group
    if pull:
        base, head = pull.base.sha, pull.head.sha
    elif group:
        base, head = group.base_sha, group.head_sha
    else:
        return None
    change = checked_out(job, base, head, job.need("GITHUB_SHA"), _FULL_CLONE)
    try:
        # A push takes a pull request out of the queue, so its head is the one that the group was made from.
        if group and (queued := _QUEUED.search(group.head_ref)):
            pull = _api(job).get(f"/pulls/{queued[1]}", PullRequest)
        if pull is None:
            return change
        if trusts_own and pull.is_from_own_branch:
            job.say("This pull request is from a branch of the repository, so it runs as own code.")
            return replace(change, is_own=True)
        name = approver(_api(job), pull, job.say)
    except ApiError as error:
        job.warn(f"The reviews could not be read, so nothing counts as approved: {error.cause}. {_NEEDS_PERMISSION}")
        return change
    job.say(f"{name} approved commit {pull.head.sha}." if name else f"No review approves commit {pull.head.sha}.")
    return replace(change, approved_by=name)


def _say_what_next(job: Job, outcome: Outcome) -> None:
    summary = []
    if awaits_approval(outcome):
        summary.append("To accept this change, someone with write access approves its latest commit in a review.")
        job.say(summary[-1])
    if outcome.bundle:
        run_id, server = job.need("GITHUB_RUN_ID"), job.need("GITHUB_SERVER_URL")
        repository, folder = f"{server}/{job.need('GITHUB_REPOSITORY')}", f"sealrun-{run_id}"
        download = ["gh", "run", "download", run_id, "--repo", repository, "--name", job.need("SEALRUN_ARTIFACT")]
        command = f"{shlex.join([*download, '--dir', folder])} && sealrun replay {folder}/{BUNDLE}"
        summary.append(f"To replay this run, in an up-to-date clone:\n\n    {command}")
        job.say(summary[-1])
    if summary:
        _append(job.need("GITHUB_STEP_SUMMARY"), "\n\n".join(summary) + "\n")


def _append(path: str, text: str) -> None:
    with Path(path).open("a", encoding="utf-8") as file:
        file.write(text)
