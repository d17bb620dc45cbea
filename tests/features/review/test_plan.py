"""The intent, the scope and the plan. None needs an engine."""

import pytest

from sealrun import api
from sealrun.features.review.intent import Intent, read_intent, requirements_of
from sealrun.model.errors import UsageError

PROJECT = {
    "api/pyproject.toml": '[project]\nname = "a"\nversion = "1"\n[tool.ruff]\n',
    "api/core.py": "import util\n",
    "api/util.py": "",
    "api/app.py": "import core\n",
    "api/far.py": "",
    "api/test_app.py": "import app\ndef test_it(): pass\n",
    "tool.rb": "",
    "README.md": "",
}


def plan(repo, scope=None, **request):
    return api.review_plan(api.Request(repo.path, **request), api.ReviewOptions("Do it.", scope, "plan"))


@pytest.mark.parametrize(
    ("text", "requirements"),
    [
        ("Add a limit. It is 1.5 s, e.g. On POST!", ["Add a limit.", "It is 1.5 s, e.g. On POST!"]),
        (
            "# Title\nSome background. It must log.\n\nIt should:\n- [x] one\n  more\n2) two",
            ["It must log.", "one more", "two"],
        ),
        ("• one\n• two\n\n```\n- code\n```\n<!-- - hint -->", ["one", "two"]),
        ("| id | need |\n|--|--|\n| A | one |", ["A | one"]),
        ("    - pasted\n    - indented", ["pasted", "indented"]),
        ("- one\n\x1b[32m- two\x1b[0m", ["one", "two"]),
        ("# Only a heading", ["Only a heading"]),
        ("Return <b> as text", ["Return <b> as text"]),
    ],
)
def test_requirements_are_numbered_from_the_intent(text, requirements):
    found = requirements_of(Intent(text, "a test"))
    assert [(each.id, each.text) for each in found] == [(f"R{n}", each) for n, each in enumerate(requirements, 1)]


def test_an_intent_is_a_file_or_words(tmp_path):
    (tmp_path / "intent").write_text("- é\r\n", encoding="utf-16")
    assert read_intent(str(tmp_path / "intent")).text == "- é\n"
    assert read_intent("word " * 2000).source == "the command line"
    for wrong, complaint in (("docs/typo.md", "does not exist"), (tmp_path, "cannot read"), (" ", "needs an intent")):
        with pytest.raises(UsageError, match=complaint):
            read_intent(wrong)


@pytest.mark.parametrize("flags", [(), ("--mode", "plan"), ("--intent", "<!-- fill this in -->", "--mode", "plan")])
def test_with_no_intent_nothing_is_guessed(repo, flags):
    done = repo.commit(PROJECT, "Add a rate limit").sealrun("review", *flags)
    assert done.code == 2 and "--intent" in done.err


def test_plan_mode_prints_the_files_around_the_change_and_writes_nothing(repo, tmp_path):
    repo.commit(PROJECT).write({"api/core.py": "import util\nA = 1\n", "api/far.py": "B = 1\n", "tool.rb": "C = 1\n"})
    before = repo.state()
    done = repo.sealrun("review", "--intent", "- one\n- two", "--mode", "plan", env={"DOCKER_HOST": "unix:///absent"})
    assert done.code == 0 and "1. `one`\n2. `two`" in done.out
    checks = "`api:lint`, `api:tests`"
    assert [line for line in done.out.splitlines() if line.startswith("| `")] == [
        f"| `api/core.py` | changed | {checks} |",
        f"| `api/far.py` | changed | {checks}; no test imports it |",
        "| `tool.rb` | changed | **no check covers this path** |",
        f"| `api/app.py` | imports a file under review | {checks} |",
        f"| `api/util.py` | is imported by a file under review | {checks} |",
    ]
    assert repo.state() == before and not (tmp_path / "state").exists()


def test_each_scope_has_its_own_files(repo):
    repo.commit(PROJECT).commit({"README.md": "x"})
    assert plan(repo).subjects == ["README.md"]
    repo.branch("work").commit({"api/util.py": None}).commit({"tool.rb": "1"})
    assert plan(repo).subjects == ["api/util.py", "tool.rb"]
    assert ("api/core.py", "importer") in [(each.path, each.role) for each in plan(repo).files]
    repo.write({"api/far.py": "1"}).git("add", "-A")
    repo.write({"api/new.py": ""})
    assert plan(repo).subjects == plan(repo, "changed").subjects == ["api/far.py", "api/new.py"]
    assert plan(repo, "staged").subjects == ["api/far.py"]
    assert plan(repo, "branch").subjects == ["api/util.py", "tool.rb"]
    assert plan(repo, base="HEAD~1").subjects == ["tool.rb"]
    assert plan(repo, "api/new.py").subjects == ["api/new.py"]
    assert len(plan(repo, "api/").subjects) == 6


@pytest.mark.parametrize(
    ("scope", "complaint"),
    [("changed", "nothing to review"), ("branch", "nothing to review"), ("stagd", "names no file"), ("..", "no file")],
)
def test_an_empty_scope_is_refused(repo, scope, complaint):
    with pytest.raises(UsageError, match=complaint):
        plan(repo.commit(PROJECT), scope)
