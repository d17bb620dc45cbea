import pytest

from tests.ci.gitlab.support import jobs, read
from tests.engines import listening


@pytest.mark.parametrize(
    ("retry", "expected"),
    [
        ("2", (2, ())),
        ("{max: 1, when: [api_failure, script_failure], exit_codes: 3}", (1, ())),
        ("{max: 2, when: runner_system_failure}", (0, ())),
        ("{max: 2, exit_codes: [137, 255]}", (2, (137, 255))),
    ],
)
def test_which_failures_are_retried(repo, retry, expected):
    job = jobs(repo, f"default: {{retry: {retry}}}\ntest: {{script: make}}\n")["test"]
    assert (job.retries, job.retried_exits) == expected


def test_more_retries_than_gitlab_allows_are_rejected(repo):
    assert [each.line for each in read(repo, "test:\n  script: make\n  retry: 3\n").rejections] == [3]


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize(("outcomes", "code"), [("FP", 0), ("FFF", 1)])
def test_the_last_attempt_counts(repo, monkeypatch, outcomes, code):
    answers = list(outcomes)
    with listening(lambda request: (500 if request.path == "/next" and answers.pop(0) == "F" else 200, b"")) as server:
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
        script = ["test ! -e left", "touch left", f"curl -fs {server.url}/next"]
        done = repo.commit({".gitlab-ci.yml": {"test": {"retry": 2, "script": script}}}).run()
    [check] = [each for each in done.json["checks"] if each["evidence"]]
    assert (done.code, check["flaky"], len(check["attempts"]), answers) == (code, not code, len(outcomes), []), done
    assert repo.sealrun("evidence", "verify").code == 0
