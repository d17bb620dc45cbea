"""What the Action asks of GitHub: who approved a commit, and which runs of a workflow are out of date."""

from collections.abc import Callable, Iterator
from itertools import count
from urllib.parse import quote

from msgspec import Struct

from sealrun.features.forge.client import ApiError, Client

_PAGE = 100
# A comment leaves its author's earlier approval standing, as it does on GitHub.
_NO_DECISION = ("COMMENTED", "PENDING")
# The API gives the role `maintain` as `write`, `triage` as `read`, and a custom role as the one that it extends.
_MAY_WRITE = ("admin", "write")
_REVIEW = "pull_request_review"
_PULL_REQUEST_EVENTS = ("pull_request", "pull_request_target", _REVIEW)
_ENDED = ("success", "failure", "cancelled", "timed_out")


class User(Struct):
    id: int
    login: str


class Repository(Struct):
    id: int


class Branch(Struct):
    sha: str
    # None once a fork is deleted.
    repo: Repository | None = None


class PullRequest(Struct):
    number: int
    head: Branch
    base: Branch
    user: User | None = None

    @property
    def is_from_own_branch(self) -> bool:
        """GitHub treats Dependabot's branches as forks, and gives them no secrets."""
        is_dependabot = self.user is not None and self.user.login == "dependabot[bot]"
        return self.head.repo is not None and self.head.repo == self.base.repo and not is_dependabot


class WorkflowRun(Struct):
    id: int
    workflow_id: int
    event: str
    head_sha: str
    # In UTC and of one width, so they sort as text. Only the second changes when a run is rerun.
    created_at: str
    run_started_at: str
    conclusion: str | None = None
    head_branch: str | None = None
    head_repository: Repository | None = None


class _Review(Struct):
    state: str
    user: User | None = None
    commit_id: str | None = None
    submitted_at: str | None = None


class _Permission(Struct):
    permission: str


class _Runs(Struct):
    workflow_runs: list[WorkflowRun]


def connect(address: str, repository: str, token: str) -> Client:
    return Client(f"{address}/repos/{repository}", {"Authorization": f"Bearer {token}"} if token else {})


def approver(api: Client, pull: PullRequest, say: Callable[[str], None]) -> str | None:
    """Someone with write access whose last word is an approval of the head commit. It says why others do not count."""
    # A review is listed where it was begun, which can be long before it was submitted.
    reviews = sorted(_reviews(api, pull.number), key=lambda each: each.submitted_at or "")
    latest = {each.user.id: (each.user, each) for each in reviews if each.user and each.state not in _NO_DECISION}
    for user, review in latest.values():
        if review.state != "APPROVED":
            continue
        if pull.user and user.id == pull.user.id:
            reason = "they opened the pull request"
        elif review.commit_id != pull.head.sha:
            reason = f"it is of commit {review.commit_id}, and the head is {pull.head.sha}"
        elif not _may_write(api, user):
            reason = "they have no write access"
        else:
            return user.login
        say(f"The approval by {user.login} does not count: {reason}.")
    return None


def _reviews(api: Client, number: int) -> Iterator[_Review]:
    for page in count(1):
        found = api.get(f"/pulls/{number}/reviews?per_page={_PAGE}&page={page}", list[_Review])
        yield from found
        if len(found) < _PAGE:
            return


def _may_write(api: Client, user: User) -> bool:
    try:
        return api.get(f"/collaborators/{quote(user.login, safe='')}/permission", _Permission).permission in _MAY_WRITE
    except ApiError as error:
        if error.status == 404:
            return False
        raise


def outdated_runs(api: Client, ended: WorkflowRun) -> list[WorkflowRun]:
    """The runs for the same commit that began before its newest review, and disagree with that review's run.

    A rerun begins after the review, so no run is rerun twice for one review, whatever its result.
    """
    runs = [
        each
        for each in _runs(api, ended)
        if each.event in _PULL_REQUEST_EVENTS
        and (each.head_repository, each.head_branch) == (ended.head_repository, ended.head_branch)
    ]
    newest = max((each for each in runs if each.event == _REVIEW), key=lambda each: each.id, default=None)
    if newest is None or newest.conclusion not in ("success", "failure"):
        return []
    return [
        each
        for each in runs
        if each.conclusion in _ENDED
        and (each.conclusion == "success") != (newest.conclusion == "success")
        and each.run_started_at <= newest.created_at
    ]


def _runs(api: Client, like: WorkflowRun) -> Iterator[WorkflowRun]:
    for page in count(1):
        query = f"head_sha={quote(like.head_sha)}&per_page={_PAGE}&page={page}"
        found = api.get(f"/actions/workflows/{like.workflow_id}/runs?{query}", _Runs).workflow_runs
        yield from found
        if len(found) < _PAGE:
            return
