"""What `sealrun forge` asks of `sealrun run`, for each event and each state of the reviews."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from sealrun.features.forge import github, gitlab
from sealrun.features.forge.job import Job
from sealrun.model.errors import UsageError
from tests.integrations.forge import TOKEN, github_variables, gitlab_variables, pull_request


@pytest.fixture
def change(repo):
    base = repo.commit({"file": "1"}).head
    return SimpleNamespace(base=base, head=repo.branch("change").commit({"file": "2"}).head)


@pytest.fixture
def called(repo, monkeypatch):
    """Runs a step around a stand-in for sealrun's own commands, which ends with `code`."""
    for module in (github, gitlab):
        monkeypatch.setattr(module, "awaits_approval", lambda _: False)

    def call(step, env, code=0, *, makes_run=True):
        seen = SimpleNamespace(commands=[], said=[], arguments=None)

        def sealrun(words):
            seen.commands.append(words)
            if words[0] != "run":
                return 0
            seen.arguments = words[1:-2]
            if makes_run:
                Path(words[-1], "id").mkdir(parents=True)
                Path(words[-1], "id/report.json").touch()
            return code

        seen.code = step(Job(env, repo.path, sealrun, seen.said.append, seen.said.append))
        seen.said = "\n".join(seen.said)
        return seen

    return call


@pytest.fixture
def action(called, forge, repo, tmp_path):
    def call(event, *more, step=github.run, makes_run=True, **env):
        env |= github_variables(forge, tmp_path, repo.head, event) | {
            github.TOKEN: TOKEN,
            "SEALRUN_ARTIFACT": "sealrun",
        }
        (outputs := tmp_path / "outputs").touch()
        env |= {"SEALRUN_OUT": str(tmp_path / "runs"), "GITHUB_OUTPUT": str(outputs)}
        seen = called(step, env, *more, makes_run=makes_run)
        seen.outputs = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
        return seen

    return call


@pytest.mark.parametrize(("code", "verdict"), [(0, "pass"), (1, "fail"), (3, "incomplete")])
def test_a_push_is_trusted_and_a_run_that_does_not_pass_leaves_a_bundle(action, change, code, verdict):
    seen = action({}, code)
    assert (seen.arguments, seen.outputs["exit-code"], seen.outputs["verdict"]) == ([], str(code), verdict)
    assert (seen.outputs["may-save"], "bundle" in seen.outputs, "sealrun replay" in seen.said) == (
        "true",
        *[code > 0] * 2,
    )


@pytest.mark.parametrize(("code", "expected"), [(0, "3"), (2, "2")])
def test_the_action_is_not_green_without_a_run(action, change, code, expected):
    assert action({}, code, makes_run=False).outputs == {"exit-code": expected}


def test_arguments_are_split_and_never_expanded(action, change):
    seen = action({}, SEALRUN_ARGS="--skip lint\n$(false);*  *", SEALRUN_MATRIX="all")
    assert seen.arguments == ["--skip", "lint", "$(false);*", "*", "--matrix=all"]


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_pull_request_is_untrusted_gets_no_secrets_and_saves_no_cache(action, repo, change, is_merged):
    if is_merged:
        repo.git("checkout", "-q", change.base)
        repo.git("merge", "--no-ff", "-m", "merge", change.head)
    seen = action({"pull_request": pull_request(change.base, change.head)}, SEALRUN_SECRETS="KEY")
    assert (seen.arguments, seen.outputs["may-save"]) == (["--untrusted", "--base", change.base], "false")


def test_a_checkout_of_the_base_is_refused(action, repo, change):
    repo.git("checkout", "-q", change.base)
    with pytest.raises(UsageError, match="neither the pull request's head nor its merge"):
        action({"pull_request": pull_request(change.base, change.head)})


@pytest.mark.parametrize(
    ("reviews", "approver"),
    [
        (["keeper APPROVED head"], "keeper"),
        (["owner APPROVED head", "owner COMMENTED head"], "owner"),
        (["visitor COMMENTED head"] * 100 + ["keeper APPROVED head"], "keeper"),
        (["keeper APPROVED base"], None),
        (["visitor APPROVED head"], None),
        (["author APPROVED head"], None),
        (["keeper DISMISSED head"], None),
        (["keeper APPROVED head", "keeper CHANGES_REQUESTED head"], None),
    ],
)
def test_only_a_writers_standing_approval_of_the_head_counts(action, forge, change, reviews, approver):
    for name, state, commit in map(str.split, reviews):
        forge.review(name, getattr(change, commit), state)
    seen = action({"pull_request": pull_request(change.base, change.head)})
    assert seen.arguments[3:] == (["--approve", change.head, f"--approved-by={approver}"] if approver else [])


def test_an_approved_merge_is_made_again_from_the_approved_commit(action, forge, repo, change):
    forge.review("keeper", change.head)
    repo.git("checkout", "-q", change.base)
    repo.git("merge", "--no-ff", "-m", "merge", change.head)
    assert action({"pull_request": pull_request(change.base, change.head)}).arguments[:2] == [change.head, "--merge"]


def test_a_merge_queue_takes_its_pull_requests_approval(action, forge, repo, change):
    forge.review("keeper", change.head)
    forge.pull = pull_request(change.base, change.head)
    queued = repo.branch("queue", change.base).commit({"file": "2"}, "squashed").head
    group = {"base_sha": change.base, "head_sha": queued, "head_ref": f"refs/heads/queue/main/pr-7-{change.base}"}
    assert action({"merge_group": group}).arguments[3:5] == ["--approve", queued]


def test_reviews_that_cannot_be_read_approve_nothing(action, forge, change):
    forge.review("keeper", change.head)
    forge.broken = 403
    seen = action({"pull_request": pull_request(change.base, change.head)})
    assert (seen.arguments[3:], "pull-requests: read" in seen.said, TOKEN in seen.said) == ([], True, False)


@pytest.mark.parametrize(("from_fork", "trusts"), [(False, "true"), (True, "true"), (False, "false")])
def test_only_an_own_branch_can_run_as_own_code(action, change, from_fork, trusts):
    event = {"pull_request": pull_request(change.base, change.head, from_fork=from_fork)}
    seen = action(event, SEALRUN_TRUST_OWN_BRANCHES=trusts, SEALRUN_SECRETS="KEY")
    first = "--secret=KEY" if trusts == "true" and not from_fork else "--untrusted"
    assert seen.arguments == [first, "--base", change.base]


def workflow_run(number, event, conclusion, started=None):
    times = {"created_at": f"2026-01-0{number}", "run_started_at": f"2026-01-0{started or number}"}
    return {"id": number, "workflow_id": 1, "event": event, "head_sha": "a", "conclusion": conclusion, **times}


@pytest.mark.parametrize(
    ("first", "review", "is_rerun"),
    [
        (("failure",), "success", True),
        (("success",), "failure", True),
        (("success",), "success", False),
        (("failure",), None, False),
        (("failure", 3), "success", False),
    ],
)
def test_a_run_from_before_a_review_is_repeated_once_if_they_disagree(action, forge, change, first, review, is_rerun):
    forge.runs = [workflow_run(1, "pull_request", *first), workflow_run(2, "pull_request_review", review)]
    action({"workflow_run": forge.runs[1]}, step=github.rerun)
    assert forge.requests[1:] == ["POST /repos/team/shop/actions/runs/1/rerun"] * is_rerun


@pytest.mark.parametrize(
    ("record", "variables", "counts"),
    [
        ("1 700 HEAD keeper", {}, True),
        ("1 700 HEAD keeper", {"SEALRUN_APPROVERS": "owner, Keeper"}, True),
        ("1 700 HEAD author", {"SEALRUN_SELF_APPROVAL": "true"}, True),
        ("1 700 HEAD author", {}, False),
        ("1 700 BASE keeper", {}, False),
        ("1 701 HEAD keeper", {}, False),
        ("2 700 HEAD keeper", {}, False),
        ("1 700 HEAD keeper", {"SEALRUN_APPROVERS": "owner"}, False),
        ("1 700 HEAD keeper", {"CI_PROJECT_ID": "2"}, False),
        ("1 700 HEAD keeper", {"CI_JOB_TOKEN": "refused"}, False),
    ],
)
def test_gitlab_takes_an_approval_from_the_manual_job(called, forge, repo, change, record, variables, counts):
    repo.write({".sealrun-ci/approval": record.replace("HEAD", change.head).replace("BASE", change.base)})
    seen = called(gitlab.run, gitlab_variables(forge, change.head, change.base) | variables)
    assert (seen.arguments[:3], "--approve" in seen.arguments) == (["--untrusted", "--base", change.base], counts)
    assert ["cache", "save"] not in [each[:2] for each in seen.commands]


def test_a_commit_cannot_bring_its_own_approval(called, forge, repo, change):
    repo.commit({".sealrun-ci/approval": "1 700 any keeper"})
    with pytest.raises(UsageError, match="for itself"):
        called(gitlab.run, gitlab_variables(forge, repo.head, change.base))
