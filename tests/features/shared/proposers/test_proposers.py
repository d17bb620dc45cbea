import os
from pathlib import Path

import pytest
from pydantic import BaseModel

from sealrun.config.access import Access, Secret
from sealrun.features.shared.proposers.answers import read_answer
from sealrun.features.shared.proposers.choice import ProposerChoice, open_proposer
from sealrun.features.shared.proposers.protocol import ProposerError
from sealrun.model.errors import UsageError
from sealrun.source.tree import EXECUTABLE, FILE, SYMLINK
from sealrun.tools.redaction import redact
from tests.features.shared.proposers.stand_ins import agent, endpoint
from tests.support import eventually

# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "a1B2c3D4e5" * 4
GRANTED = Access(secrets=(Secret("DEPLOY", "granted-value-77"),))


class Count(BaseModel):
    count: int


@pytest.fixture
def tree(repo):
    files = {"a.py": "A = 1\n", "b.py": f'B = "{TOKEN}"\n', "dos.py": b"x = 1\r\ny = 2\r\n", ".gitignore": "out\n"}
    with repo.commit(files).tree() as tree:
        yield tree


def model(url, **settings):
    return open_proposer(ProposerChoice(model="small", model_url=url, **settings), GRANTED)


@pytest.mark.parametrize(
    ("choice", "complaint"),
    [
        ({"agent": " "}, "names no command"),
        ({"agent": "x", "model": "m", "model_url": "http://localhost"}, "Pass one"),
        ({"model": "m"}, "go together"),
        ({"model_url": "http://localhost"}, "go together"),
        ({"model": "m", "model_url": "localhost:8080"}, "not an HTTP address"),
        ({"model": "m", "model_url": "http://localhost:port"}, "not an HTTP address"),
        ({"agent": "x"}, "refused on untrusted code"),
    ],
)
def test_a_wrong_choice_is_named(choice, complaint):
    with pytest.raises(UsageError, match=complaint):
        open_proposer(ProposerChoice(**choice), Access(untrusted=True))


def test_an_agents_diff_is_taken_even_if_it_commits_and_its_litter_is_not(tree, repo, tmp_path):
    before = repo.state()
    script = """
        edit("a.py", "1", "2")
        Path("new.sh").write_text("x"); Path("new.sh").chmod(0o755)
        Path("b.py").unlink(); os.symlink("a.py", "link")
        assert os.system("git add -A && git -c user.name=a -c user.email=a@b commit -qm x") == 0
        Path("out").write_text("x"); Path("__pycache__").mkdir(); Path("__pycache__/a.pyc").write_text("x")
    """
    edits = open_proposer(ProposerChoice(agent(tmp_path, script)), Access()).propose("fix", "", tree, [])
    assert edits == {"a.py": (FILE, b"A = 2\n"), "b.py": None, "new.sh": (EXECUTABLE, b"x"), "link": (SYMLINK, b"a.py")}
    assert repo.state() == before


def test_an_agent_gets_no_secret_and_no_way_into_the_users_repository(tree, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("DEPLOY", "granted-value-77")
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    script = """
        assert "DEPLOY" not in os.environ and "GIT_DIR" not in os.environ
        assert prompt == Path(os.environ["SEALRUN_PROMPT_FILE"]).read_text()
        print("thinking {", json.dumps({"count": prompt.count("***")}), "done")
    """
    proposer = open_proposer(ProposerChoice(agent(tmp_path, script), transcripts=tmp_path / "kept"), GRANTED)
    assert proposer.ask("count", f"granted-value-77 and {TOKEN}", Count, tree).count == 2
    assert "thinking" in (tmp_path / "kept/001-count.txt").read_text()


def test_a_relative_agent_is_the_file_where_the_user_typed_it(tree, tmp_path, monkeypatch):
    (tmp_path / "tool").write_text('#!/bin/sh\necho "$1" > a.py\n')
    (tmp_path / "tool").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    edits = open_proposer(ProposerChoice("./tool word"), Access()).propose("fix", "", tree, [])
    assert edits == {"a.py": (FILE, b"word\n")}


def test_an_agent_that_hangs_is_ended_with_its_children(tree, tmp_path):
    proposer = open_proposer(ProposerChoice(f"sleep 600 & echo $! > {tmp_path}/pid; wait", timeout=1), Access())
    with pytest.raises(ProposerError, match="did not finish in 1 s"):
        proposer.propose("fix", "", tree, [])
    status = Path("/proc", (tmp_path / "pid").read_text().strip(), "stat")
    assert eventually(lambda: not status.exists() or " Z " in status.read_text())


@pytest.mark.parametrize(("command", "lasting"), [("no-such-program-here", True), ("echo why >&2; exit 4", False)])
def test_an_agents_own_words_stay_out_of_the_cause(tree, command, lasting):
    with pytest.raises(ProposerError) as raised:
        open_proposer(ProposerChoice(command), Access()).propose("fix", "", tree, [])
    assert raised.value.lasting is lasting
    assert raised.value.said.strip() and raised.value.said.strip() not in str(raised.value)


def test_a_model_edits_by_exact_text_and_sees_no_secret(tree, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-host")
    edits = [
        {"path": "./a.py", "old": "1", "new": "2"},
        {"path": "dos.py", "old": "x = 1\ny = 2", "new": "x = 3\ny = 4"},
        {"path": "c.py", "old": "", "new": "C = 1\n"},
    ]
    with endpoint(lambda _: {"edits": edits}) as (url, requests):
        found = model(url).propose("fix", "log: granted-value-77", tree, ["a.py", "b.py"])
    assert found == {"a.py": (FILE, b"A = 2\n"), "dos.py": (FILE, b"x = 3\r\ny = 4\r\n"), "c.py": (FILE, b"C = 1\n")}
    sent = str(requests)
    assert "A = 1" in sent and 'B = "***"' in sent
    assert not any(secret in sent for secret in (TOKEN, "granted-value-77", os.environ["OPENAI_API_KEY"]))


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        ({"path": "a.py", "old": "absent", "new": ""}, "exactly once"),
        ({"path": "a.py", "old": " ", "new": ""}, "exactly once"),
        ({"path": "a.py", "old": "", "new": "x"}, "exactly once"),
        ({"path": "z.py", "old": "x", "new": ""}, "does not exist"),
    ],
)
def test_an_edit_that_does_not_fit_is_an_error(tree, edit, complaint):
    with endpoint(lambda _: {"edits": [edit]}) as (url, _), pytest.raises(ProposerError, match=complaint):
        model(url).propose("fix", "", tree, [])


def test_a_unified_diff_is_read_too(tree):
    diff = "--- a/a.py\n+++ b/a.py\n@@ -9 +9 @@\n-A = 1\n+A = 2\n--- /dev/null\n+++ b/c.py\n@@ -0,0 +1 @@\n+C = 1\n"
    with endpoint(lambda _: f"Try this:\n```diff\n{diff}```\nDone.") as (url, _):
        assert model(url).propose("fix", "", tree, []) == {"a.py": (FILE, b"A = 2\n"), "c.py": (FILE, b"C = 1\n")}


def test_a_server_without_schemas_is_asked_plainly_with_the_users_key(tree, monkeypatch):
    monkeypatch.setenv("SEALRUN_MODEL_KEY", "the-users-key")
    with endpoint(lambda body: 400 if "response_format" in body else '```json\n{"count": 3}\n```') as (url, requests):
        proposer = model(url)
        assert [proposer.ask("count", "", Count, tree).count for _ in range(2)] == [3, 3]
    assert [each["key"] for each in requests] == ["Bearer the-users-key"] * 3


@pytest.mark.parametrize(
    ("answer", "complaint", "lasting"),
    [(401, "SEALRUN_MODEL_KEY", True), (b"{}", "not a chat completion", True), ("prose", "no JSON object", False)],
)
def test_a_bad_answer_says_what_to_do(tree, answer, complaint, lasting):
    with endpoint(lambda _: answer) as (url, _), pytest.raises(ProposerError, match=complaint) as raised:
        model(url).ask("count", "", Count, tree)
    assert raised.value.lasting is lasting


def test_the_last_fitting_object_is_the_answer():
    assert read_answer('{"count": 1} then {"count": 2} and {"other": {"count": 9}} {"count": "x"}', Count).count == 2


@pytest.mark.parametrize(
    "line",
    [
        'password = "{}"',
        'api_key: str = "{}"',
        '"clientSecret": "{}",',
        "AUTH_TOKEN={}",
        "postgres://app:{}@db/x",
        "Authorization: Bearer {}",
        "-----BEGIN " + "RSA PRIVATE KEY-----\n{}\n-----END",
    ],
)
def test_credentials_are_blanked_in_place(line):
    assert redact(line.format("Zx81kQp0" * 3)) == line.format("***")


def test_code_about_credentials_is_left_alone():
    code = 'token = next_token(stream)\npassword: str = ""\nif token == other_token_name:\n'
    assert redact(code) == code
