"""Freezing, revising and `status`, none of which needs an engine."""

import json
from pathlib import Path

import pytest

from sealrun.features.accept.attempts import status
from sealrun.features.accept.context import AcceptOptions
from sealrun.features.accept.freezing import freeze, revise
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.keys import digest
from sealrun.verify.request import Request

TESTS = "def test_add():\n    assert add(1, 1) == 2\n"
RUST = "pub fn one() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_one() { assert!(true) }\n}\n"
PROJECT = {
    "pyproject.toml": '[project]\nname = "demo"\nversion = "1"\n',
    "app.py": "print(1)\n",
    "smoke.sh": "python app.py\n",
    "tests/conftest.py": "",
    "tests/test_a.py": TESTS,
    "tests/test_b.py": TESTS.replace("add", "sub"),
    "web/package.json": {"scripts": {"prove": "node judge.js"}},
    "web/judge.js": "",
    "core/Cargo.toml": '[package]\nname = "core"\nversion = "1.0.0"\n',
    "core/src/lib.rs": RUST,
}


def criteria(*proofs, text="It works"):
    entries = [{"id": f"AC-{number}", "text": text, "proof": each} for number, each in enumerate(proofs, 1)]
    return {"acceptance.yml": {"criteria": entries}}


def statuses(repo):
    return [(each.status, each.flaw) for each in status(Request(repo.path), AcceptOptions()).criteria]


def test_a_proofs_files_are_its_tests_and_scripts_and_not_the_code(repo):
    proofs = {
        "tests: test_add": ["tests/conftest.py", "tests/test_a.py"],
        "pytest tests": ["tests/conftest.py", "tests/test_a.py", "tests/test_b.py"],
        "sh smoke.sh": ["smoke.sh"],
        "python app.py | grep 1": [],
        "cd web && npm run prove": ["web/judge.js", "web/package.json#scripts.prove"],
        "tests: is_one": ["core/src/lib.rs#tests"],
    }
    repo.commit(PROJECT | criteria(*proofs, {"command": "sh smoke.sh", "files": ["tests/*_b.py"]}))
    before = repo.state()
    frozen = freeze(Request(repo.path), AcceptOptions()).frozen
    assert [list(each.files) for each in frozen] == [*proofs.values(), ["tests/test_b.py"]]
    assert frozen[0].commands == ("python -m pytest tests/test_a.py::test_add",)
    assert repo.state() == before
    repo.commit({"app.py": "print(2)\n", "core/src/lib.rs": RUST.replace("{ 1 }", "{ 2 - 1 }")})
    assert set(statuses(repo)) == {("unproven", None)}


def test_an_altered_proof_blocks_and_cannot_be_frozen_over(repo):
    repo.commit(PROJECT | criteria("tests/test_a.py", "sh smoke.sh", "manual"))
    freeze(Request(repo.path), AcceptOptions())
    repo.commit({"tests/test_a.py": "def test_add(): ...\n"} | criteria("tests/test_a.py", "true"))
    assert statuses(repo) == [("stale", "altered")] * 3
    assert repo.sealrun("accept", "status").code == 1
    with pytest.raises(UsageError, match="accept revise"):
        freeze(Request(repo.path), AcceptOptions())
    repo.commit({"acceptance.yml": None})
    with pytest.raises(UsageError, match="cannot read"):
        statuses(repo)


@pytest.mark.parametrize(
    ("change", "weakening"),
    [
        ({"tests/test_a.py": TESTS + "    assert add(2, 2) == 4\n"}, None),
        (criteria({"tests": ["tests/test_a.py", "tests/test_b.py"]}, "sh smoke.sh && true"), None),
        (criteria("tests/test_a.py", "sh smoke.sh", text="it works."), None),
        ({"tests/test_a.py": TESTS.replace("== 2", "> 0")}, "altered or removed"),
        ({"tests/test_a.py": "@pytest.mark.xfail\n" + TESTS}, "may bypass"),
        ({"tests/test_a.py": TESTS + "def test_add(): ...\n"}, "may bypass"),
        ({"smoke.sh": "exit 0\npython app.py\n"}, "may bypass"),
        ({"conftest.py": ""}, "conftest.py is new"),
        (criteria("tests/test_a.py", "sh smoke.sh || true"), "command changed"),
        (criteria("tests/test_b.py", "sh smoke.sh"), "no longer runs"),
        (criteria("manual", "sh smoke.sh"), "and is manual"),
        (criteria("tests/test_a.py"), "is removed"),
        (criteria("tests/test_a.py", "sh smoke.sh", text="It mostly works"), "its text changed"),
    ],
)
def test_a_weakening_needs_a_justification(repo, change, weakening):
    repo.commit(PROJECT | criteria("tests/test_a.py", "sh smoke.sh"))
    freeze(Request(repo.path), AcceptOptions())
    repo.commit(change)
    if weakening:
        with pytest.raises(UsageError, match=weakening):
            revise(Request(repo.path), AcceptOptions(), "the plan changed")
        assert ("stale", "altered") in statuses(repo)
    revision = revise(Request(repo.path), AcceptOptions(), "the plan changed", justification=weakening and "agreed")[0]
    assert bool(revision.weakenings) == bool(weakening)
    assert revision.difference
    assert set(statuses(repo)) == {("unproven", None)}


def test_a_revision_records_who_when_why_and_the_difference(repo):
    repo.commit(PROJECT | criteria("sh smoke.sh")).git("config", "user.name", "test")
    assert repo.sealrun("accept", "freeze").code == 0
    repo.commit({"smoke.sh": "python app.py\npython app.py twice\n"})
    assert repo.sealrun("accept", "revise", "AC-1", "--reason", "once is too few").code == 0
    done = repo.sealrun("accept", "--strict", "--json", "status")
    (revision,) = done.json["revisions"]
    assert (done.code, done.json["strict"], revision["by"], revision["why"]) == (3, True, "test", "once is too few")
    assert revision["when"].endswith("+00:00")
    assert "\n+python app.py twice" in revision["difference"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace("smoke.sh", "other.sh"), "is damaged"),
        (lambda text: text[:50], "is damaged"),
        (lambda text: json.dumps(json.loads(text) | {"format": 2}), "newer sealrun"),
    ],
)
def test_a_record_that_cannot_be_trusted_is_refused_and_kept(repo, edit, message):
    repo.commit(PROJECT | criteria("sh smoke.sh"))
    record = Path(freeze(Request(repo.path), AcceptOptions()).record)
    record.write_text(text := edit(record.read_text()))
    for action in (status, freeze):
        with pytest.raises(SealrunError, match=message):
            action(Request(repo.path), AcceptOptions())
    assert record.read_text() == text


def test_a_record_of_format_1_still_opens(repo):
    repo.commit({"smoke.sh": "true\n"} | criteria("sh smoke.sh"))
    found = status(Request(repo.path), AcceptOptions(record=Path(__file__).with_name("record-1.json")))
    assert [(each.status, each.flaw, each.frozen) for each in found.criteria] == [("unproven", None, True)]


def as_an_earlier_planner_froze(file, **changes):
    record = json.loads(file.read_text())["record"]
    frozen = record["frozen"]["AC-1"]
    del frozen["planner"]
    frozen["fingerprint"]["commands"] = ["pytest -v tests/test_a.py"]
    frozen |= changes
    file.write_text(json.dumps({"format": 1, "checksum": digest(record), "record": record}))


def test_an_earlier_planners_command_is_no_change_but_the_projects_own_is(repo):
    repo.commit(PROJECT | criteria("tests/test_a.py"))
    request, options = Request(repo.path), AcceptOptions()
    as_an_earlier_planner_froze(Path(freeze(request, options).record))
    repo.commit({"app.py": "print(2)\n"})
    assert (statuses(repo), freeze(request, options).added) == ([("unproven", None)], ())

    repo.commit({".sealrun.yml": {"verify": {"commands": {"test": "pytest --runxfail"}}}})
    assert statuses(repo) == [("stale", "altered")]
    with pytest.raises(UsageError, match="its tests run with a different command"):
        revise(request, options, "another runner")

    repo.commit({".sealrun.yml": None, "tests/test_a.py": TESTS + "\n\ndef test_more():\n    assert add(1, 2) == 3\n"})
    assert [each.weakenings for each in revise(request, options, "a further test")] == [()]


def test_an_earlier_planners_command_counts_once_its_commit_is_gone(repo):
    repo.commit(PROJECT | criteria("tests/test_a.py"))
    as_an_earlier_planner_froze(Path(freeze(Request(repo.path), AcceptOptions()).record), commit="1" * 40)
    assert statuses(repo) == [("stale", "altered")]


def test_a_file_that_an_earlier_version_left_out_of_a_proof_counts_only_once_it_changes(repo):
    repo.commit({"e2e/check.py": "assert True\n", "conftest.py": "LIMIT = 1\n"} | criteria("python3 e2e/check.py"))
    file = Path(freeze(Request(repo.path), AcceptOptions()).record)
    record = json.loads(file.read_text())["record"]
    frozen = record["frozen"]["AC-1"]
    del frozen["fingerprint"]["files"]["conftest.py"], frozen["texts"]["conftest.py"]
    frozen["planner"] = 2
    file.write_text(json.dumps({"format": 1, "checksum": digest(record), "record": record}))
    assert statuses(repo) == [("unproven", None)]
    repo.commit({"conftest.py": "LIMIT = 2\n"})
    assert statuses(repo) == [("stale", "altered")]
