import json

import pytest

from sealrun import api
from tests.engines import listening
from tests.features.contract.changes import check, checked, statuses
from tests.features.shared.proposers.stand_ins import endpoint

BEFORE, AFTER = {"a.py": "RETRIES = 3\nTIMEOUT = 5\n"}, {"a.py": "RETRIES = 0\nTIMEOUT = 60\n"}
TRUE, FALSE = "Set the timeout to 60 seconds", "Set the timeout to 30 seconds"
PULL_REQUEST = {"title": "Wait longer", "body": FALSE, "base": {"ref": "main"}}


@pytest.mark.parametrize(
    ("settings", "text", "terms", "code", "levels"),
    [
        ({}, TRUE, {}, 0, ["warn"]),
        ({}, FALSE, {}, 1, ["fail", "warn"]),
        ({}, TRUE, {"strict": True}, 1, ["fail"]),
        ({"strictness": "STRICT"}, TRUE, {}, 1, ["fail"]),
        ({"strictness": "relaxed"}, TRUE, {}, 0, []),
        ({"fail_on": "undocumented-changes"}, TRUE, {}, 1, ["fail"]),
        ({"fail_on": []}, FALSE, {}, 0, ["warn", "warn"]),
        ({"warn_on": ["claim_mismatch"]}, FALSE, {}, 0, ["warn"]),
        ({"ignore": ["*.py"]}, TRUE, {}, 0, []),
        ({"enabled": False}, FALSE, {}, 0, []),
    ],
)
def test_the_configuration_decides_what_fails(repo, settings, text, terms, code, levels):
    report = checked(repo, BEFORE | {".sealrun.yml": {"contract": settings}}, AFTER, text, **terms)
    assert (report.exit_code, [each.level for each in report.problems]) == (code, levels)


def test_the_command_reports_and_leaves_the_repository_alone(repo, tmp_path):
    repo.commit(BEFORE).branch("topic").commit(AFTER)
    repo.git("checkout", "-q", "main")
    repo.commit({"b.py": "def later(): ...\n"})
    file = tmp_path / "description.md"
    file.write_text(f"## Summary\r\n* {FALSE} \x1b[31m<img src=x>\r\n", encoding="utf-16")
    state, arguments = repo.state(), ("contract", "topic", "--base", "main", "--description", file)
    done = repo.sealrun(*arguments, "--json")
    assert (done.code, done.json["verdict"], done.json["breaking"]) == (1, "fail", [])
    (claim,) = done.json["claims"]
    assert (claim["status"], claim["evidence"][0]["line"], claim["evidence"][0]["quote"]) == (
        "mismatch",
        2,
        "TIMEOUT = 60",
    )
    text = repo.sealrun(*arguments).out
    assert "a.py:2: TIMEOUT = 60" in text
    assert "\x1b" not in text
    assert "<img src=x>`" in repo.sealrun(*arguments, "--markdown").out
    assert repo.state() == state


def test_an_untrusted_change_cannot_switch_the_contract_off(repo):
    repo.commit(BEFORE).commit(AFTER | {".sealrun.yml": {"contract": {"enabled": False}}}, FALSE)
    assert repo.sealrun("contract", "--base", "HEAD^", "--untrusted").code == 1


def test_a_pull_request_is_fetched(repo, tmp_path):
    clone = repo.commit(BEFORE).clone(tmp_path / "clone")
    repo.branch("topic").commit(AFTER, FALSE).git("update-ref", "refs/pull/7/head", "HEAD")
    done = clone.sealrun("contract", "--pr", "7", "--base", "main", "--json")
    assert (done.code, done.json["commit"]) == (1, repo.head)
    assert "no description" in done.json["notes"][0]


@pytest.mark.parametrize(("answer", "code"), [((200, json.dumps(PULL_REQUEST).encode()), 1), ((401, b""), 3)])
def test_a_pull_requests_text_is_checked_and_is_not_done_without(repo, tmp_path, answer, code):
    clone = repo.commit(BEFORE).clone(tmp_path / "clone")
    repo.branch("topic").commit(AFTER).git("update-ref", "refs/pull/7/head", "HEAD")
    with listening(lambda _: answer) as server:
        clone.git("remote", "set-url", "origin", f"{server.url}/team/app.git")
        clone.git("config", f"url.{repo.path.as_uri()}.insteadOf", f"{server.url}/team/app.git")
        assert api.contract(api.Request(clone.path, base="main", pull_request=7)).exit_code == code


@pytest.mark.parametrize("answer", [(200, json.dumps(PULL_REQUEST).encode()), (401, b"")])
def test_a_given_description_replaces_the_pull_requests(repo, tmp_path, answer):
    clone = repo.commit(BEFORE).clone(tmp_path / "clone")
    repo.branch("topic").commit(AFTER).git("update-ref", "refs/pull/7/head", "HEAD")
    with listening(lambda _: answer) as server:
        clone.git("remote", "set-url", "origin", f"{server.url}/team/app.git")
        clone.git("config", f"url.{repo.path.as_uri()}.insteadOf", f"{server.url}/team/app.git")
        report = api.contract(api.Request(clone.path, base="main", pull_request=7), TRUE)
    assert (report.exit_code, statuses(report)) == (0, ["verified"])


def test_an_empty_change_is_not_a_pass(repo):
    assert check(repo.commit(BEFORE), base="HEAD").exit_code == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "Pass --base REV"),
        (("--base", "nowhere"), "unknown revision"),
        (("--base", "HEAD^", "--description", "missing.md"), "cannot read the description"),
        (("--base", "HEAD^"), "Did you mean `claim_mismatch`?"),
    ],
)
def test_wrong_usage(repo, arguments, words):
    done = (
        repo.commit()
        .commit({".sealrun.yml": {"contract": {"fail_on": ["claim_mismach"]}}})
        .sealrun("contract", *arguments)
    )
    assert done.code == 2
    assert words in done.err


def test_a_model_adds_claims_and_reasons_and_decides_nothing(repo):
    cited = {"path": "a.py", "quote": "RETRIES = 0", "reason": "it never tries again"}
    answer = {
        "claims": [
            {"text": "Requests are resilient", "stance": "contradicts", **cited},
            {"text": "Calls are quick", "stance": "supports", **cited},
            {"text": "Calls are quick", "stance": "contradicts", **cited, "quote": "sleep(100)"},
            {"text": "Nobody said this", "stance": "contradicts", **cited},
        ],
        "security": [{**cited, "quote": "TIMEOUT = 60"}],
    }
    said = f"{TRUE}. Requests are resilient. Calls are quick."
    with endpoint(lambda _: answer) as (url, requests):
        report = checked(repo, BEFORE, AFTER, said, proposer=api.ProposerChoice(model="m", model_url=url))
    assert "RETRIES = 0" in str(requests[0]["messages"])
    assert statuses(report) == ["verified", "warning", "unverified"]
    assert report.notes == ("2 of the model's answers were dropped: a quote was not found.",)
    assert (report.undocumented[-1].found_by, report.exit_code) == ("model", 0)
    with endpoint(lambda _: 400) as (url, _):
        report = check(repo, FALSE, proposer=api.ProposerChoice(model="m", model_url=url))
    assert report.exit_code == 1
    assert "The model added nothing" in report.notes[0]
