"""Whether the manual job that approves a merge request was run, for this commit, by someone who may."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from sealrun.features.forge.client import ApiError, Client
from sealrun.features.forge.job import Job

TOKEN = "SEALRUN_GITLAB_TOKEN"
JOB = "sealrun:approve"
# The manual job's artifact: the format's version, the merge request's id, its head commit and a user's name.
RECORD = Path(".sealrun-ci/approval")
_FORMAT = "1"


class _User(Struct):
    username: str


class _MergeRequest(Struct):
    author: _User


def runs_in_a_fork(job: Job) -> bool:
    return job.need("CI_PROJECT_ID") != job.need("CI_MERGE_REQUEST_PROJECT_ID")


def approver(job: Job, head: str) -> str | None:
    try:
        if not (record := _record(job).split()):
            return None
        if len(record) != 4 or record[0] != _FORMAT:
            job.warn(f"What {JOB} left cannot be read. Take the job's file from the same commit as sealrun.")
            return None
        _, request, commit, name = record
        if reason := _objection(job, head, request, commit, name):
            job.warn(f"The approval by {name} does not count: {reason}.")
            return None
    except ApiError as error:
        remedy = f"Set {TOKEN} to a token with the scope read_api, or SEALRUN_SELF_APPROVAL to true."
        job.warn(f"GitLab could not be asked, so nothing counts as approved: {error.cause}. {remedy}")
        return None
    job.say(f"{name} approved commit {head}.")
    return name


def _objection(job: Job, head: str, request: str, commit: str, name: str) -> str | None:
    if runs_in_a_fork(job):
        return "this pipeline runs in the fork, whose owner can start any job"
    if request != job.need("CI_MERGE_REQUEST_ID"):
        return "it is of another merge request"
    if commit != head:
        return f"it is of commit {commit}, and the head is {head}"
    approvers = job.env.get("SEALRUN_APPROVERS", "").replace(",", " ").lower().split()
    if approvers and name.lower() not in approvers:
        return "SEALRUN_APPROVERS does not name them"
    if not job.is_on("SEALRUN_SELF_APPROVAL") and name.lower() == _author(job).lower():
        return "they opened the merge request"
    return None


def _record(job: Job) -> str:
    if (job.checkout / RECORD).is_file():
        return (job.checkout / RECORD).read_text(errors="replace")
    if job.env.get("CI_MERGE_REQUEST_EVENT_TYPE") != "merge_train":
        return ""
    # A train's pipeline waits for nobody, so it takes the approval from the pipeline that let the request board.
    ref = quote(f"refs/merge-requests/{job.need('CI_MERGE_REQUEST_IID')}/merge", safe="")
    try:
        return _api(job).read(f"/jobs/artifacts/{ref}/raw/{RECORD}?job={quote(JOB)}").decode(errors="replace")
    except ApiError as error:
        if error.status == 404:
            return ""
        raise


def _author(job: Job) -> str:
    api, path = _api(job), f"/merge_requests/{job.need('CI_MERGE_REQUEST_IID')}"
    try:
        return api.get(path, _MergeRequest).author.username
    except ApiError:
        # An older GitLab refuses a job's token here, but shows a public project to anyone.
        with suppress(ApiError):
            return Client(api.address, {}).get(path, _MergeRequest).author.username
        raise


def _api(job: Job) -> Client:
    token = job.env.get(TOKEN, "").strip()
    credentials = {"PRIVATE-TOKEN": token} if token else {"JOB-TOKEN": job.need("CI_JOB_TOKEN")}
    return Client(f"{job.need('CI_API_V4_URL')}/projects/{job.need('CI_MERGE_REQUEST_PROJECT_ID')}", credentials)
