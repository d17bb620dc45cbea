"""Where a failure points, when two are the same, which fixers it gets, and how a patch is applied."""

import pytest

from sealrun.config.repair import SelfHeal
from sealrun.engine.protocol import Outcome
from sealrun.execution.checks import read_check
from sealrun.features.fix.failure import Failure, shortened
from sealrun.features.fix.fixers.rewriters import rewriters
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.limits import Limits
from sealrun.model.plan import Kind, Step
from sealrun.source.patches import apply_patch, patch_between
from sealrun.source.tree import FILE
from sealrun.source.uncommitted import commit_with

FILES = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "lib.js": "",
    "value.txt": "",
    "test_calc.py": "def test_add():\n    assert add(2, 2) == 4\n",
    "test_other.py": "",
    "Makefile": "lint:\n\truff check --unsafe-fixes src\n",
    "package.json": {"scripts": {"lint": "npm run style && biome ci .", "style": "prettier -c 'src/**'"}},
}
PYTEST = """test_other.py ....
____ test_add ____
>       assert add(2, 2) == 4
E       assert {got} == 4
test_calc.py:{line}: AssertionError
calc.py   2   0   100%
FAILED test_calc.py::test_add - assert {got} == 4
==== 1 failed, 4 passed in {seconds}s ====
"""


@pytest.fixture
def tree(repo):
    with repo.commit(FILES).tree() as tree:
        yield tree


def failure(tree, command, log="", kind=Kind.TESTS):
    step = Step("check", ".", kind, command)
    (file := tree.repository.scratch / "log").write_text(log)
    return Failure(step, read_check(step, Outcome(1, 0), file, tree, Limits()).build(), tree, log)


@pytest.mark.parametrize(
    ("command", "log", "files"),
    [
        ("pytest", PYTEST.format(got=0, line=2, seconds=1), ["test_calc.py"]),
        ("grep -q ok value.txt", "", ["value.txt", "test_calc.py", "test_other.py"]),
        ("python3 -c 'from calc import add; assert add(2, 2) == 4'", "AssertionError", ["calc.py"]),
        ("""node -e 'require("./lib").check()'""", "", ["lib.js"]),
    ],
)
def test_a_failure_points_at_what_failed_and_not_at_all_that_ran(tree, command, log, files):
    assert list(failure(tree, command, log).target.files) == files


def test_an_error_is_the_same_whatever_its_line_and_time_and_not_with_another_value(tree):
    def signature(**values):
        return failure(tree, "pytest", PYTEST.format(**values)).signature

    assert signature(got=0, line=2, seconds=0.11) == signature(got=0, line=1, seconds=3.5)
    assert signature(got=0, line=2, seconds=0.11) != signature(got=5, line=2, seconds=0.11)


def test_a_long_log_keeps_its_first_finding_and_its_end(tree):
    log = "noise\n" * 500 + "calc.py:2: error: wrong\n" + "noise\n" * 500 + "the end\n"
    text = shortened(log, failure(tree, "mypy", log, Kind.TYPES).result)
    assert "calc.py:2: error: wrong" in text and text.endswith("the end") and text.count("\n") < 205


NPM_PATH = 'export PATH="$PWD/node_modules/.bin:$PATH"'


@pytest.mark.parametrize(
    ("command", "fixers"),
    [
        ("make lint", ["ruff check --fix --no-unsafe-fixes src"]),
        ("npm run lint", [f"{NPM_PATH}\nprettier --write 'src/**'", f"{NPM_PATH}\nbiome check --write ."]),
        ("git ls-files | xargs black --check --diff -l 99", ["black -l 99 ./calc.py"]),
        ("bundle exec rubocop -A --only Layout", ["bundle exec rubocop -a --only Layout"]),
        ("cargo +nightly fmt --all -- --check", ["cargo +nightly fmt --all --"]),
        ("cargo test && mypy .", []),
    ],
)
def test_a_checks_own_tools_are_found_in_their_safe_rewriting_form(tree, command, fixers):
    step = Step("check", ".", Kind.LINT, command)
    assert [each.command for each in rewriters(tree, step, "", ["calc.py", "lib.js"])] == fixers


def test_self_heal_is_read_as_people_write_it():
    heal = SelfHeal(allowed="Lint, test", disallowed=["test-assertions", "business_logic"])
    assert [kind for kind in Kind if not heal.refusal_reason(kind)] == [Kind.LINT, Kind.TESTS]
    assert heal.unknown_words() == ["business_logic"]
    assert SelfHeal(allowed=[]).refusal_reason(Kind.LINT) and not SelfHeal().refusal_reason(Kind.LINT)
    with pytest.raises(UsageError, match="Did you mean `tests`"):
        SelfHeal(disallowed=["tets"]).unknown_words()


def apply(tree):
    edits = {"calc.py": (FILE, b"def add(a, b):\n    return a + b\n"), "new é.py": (FILE, b"A = 1 \n")}
    after = commit_with(tree.repository, tree.commit, edits, "change")
    apply_patch(tree, patch_between(tree.repository, tree.commit.sha, after.sha), list(edits))


def test_a_patch_is_applied_with_the_checkouts_line_ends(repo, tree):
    for setting in (("core.autocrlf", "true"), ("apply.whitespace", "error"), ("diff.noprefix", "true")):
        repo.git("config", *setting)
    repo.write({"calc.py": FILES["calc.py"].replace("\n", "\r\n").encode()})
    apply(tree)
    assert (repo.path / "calc.py").read_bytes() == b"def add(a, b):\r\n    return a + b\r\n"
    assert (repo.path / "new é.py").exists() and not repo.git("diff", "--cached")


@pytest.mark.parametrize("since", [{"calc.py": FILES["calc.py"] + "# mine\n"}, {"calc.py": None}, {"new é.py": "x"}])
def test_nothing_is_applied_if_one_file_has_changed(repo, tree, since):
    before = repo.write(since).state()
    with pytest.raises(SealrunError, match=next(iter(since))):
        apply(tree)
    assert repo.state() == before
