"""Each way to cheat is refused, and each honest change is let through."""

from textwrap import dedent

import pytest

from sealrun.config.access import Access, Secret
from sealrun.features.shared.guardrails.change import Change, Target
from sealrun.features.shared.guardrails.rules import breaches_of, unguarded_paths
from sealrun.features.shared.guardrails.scope import unwritable
from sealrun.features.shared.guardrails.settings import plan_breaches
from sealrun.features.shared.guardrails.tests import lost_tests
from sealrun.model.plan import Kind
from sealrun.model.run import Counts, Result, Status
from sealrun.source.repository import open_repository
from sealrun.source.tree import FILE, SYMLINK, Tree
from sealrun.source.uncommitted import commit_with
from sealrun.verify.planning import plan_in
from sealrun.verify.request import Request
from tests.support import Repo

FILES = {
    "pyproject.toml": '[project]\nname = "a"\nversion = "1"\n[tool.ruff]\nline-length = 100\n[tool.mypy]\n',
    ".sealrun.yml": "checks: {smoke: python3 smoke.py}\n",
    "smoke.py": "import calc\nif calc.add(1, 1) != 2:\n    raise ValueError('wrong')\n",
    "conftest.py": "import os\nLIMIT = {'a':1}\n",
    "calc.py": '''
        import helper
        import os  # noqa: F401
        def add(a: int, b: int) -> int:
            """
            >>> add(1, 2)
            3
            """
            return a - b
        ONE = 1
        TWO = 2
        THREE = 3
        def other(): return 4
    ''',
    "helper.py": "X = 1\n",
    "far.py": "Y = 1\n",
    "tests/test_calc.py": """
        import sys
        from calc import add
        def test_add():
            unused = 7
            expected = 4
            assert add(2, 2) == expected, 'it\\'s a ' 'sum'
        def test_truth():
            assert (add(1, 1) or add(0, 0)) and bool()
    """,
    "tests/expected.json": '{"sum": 4}\n',
    "package.json": {"name": "a", "scripts": {"test": "node --test"}},
    "tsconfig.json": '{"compilerOptions": {"strict": true, "types": []}}\n',
    "a.ts": "export const add = (a: number, b: number) => a - b;\n",
    "a.test.ts": """
        import {add} from './a'
        test('adds', () => { expect([1].map(x => add(x, 0.50))).toEqual([{'sum': 1.5}]) })
        test(`is ${add(1,1)}`+'x', () => {})
    """,
    "go.mod": "module example.invalid/a\n",
    "a.go": "package a\nfunc Add(a, b int) int { return a - b }\n",
    "a_test.go": 'package a\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 2) != 4 { t.Fatal("no") } }\n',
    "src/lib.rs": """
        /// ```
        /// assert_eq!(a::add(1, 1), 2);
        /// ```
        pub fn add(a: u8, b: u8) -> u8 { a - b }
        #[cfg(test)]
        mod tests {
            use super::add;
            #[test]
            fn adds() { assert_eq!(add(2, 2), 4); assert!([1].iter().all(|x| add(*x, 0) == 1)); }
        }
    """,
    "lib/a.rb": "def add(a, b)\n  a - b\nend\n",
    "spec/a_spec.rb": "require 'a'\ndescribe 'add' do\n  it 'adds' do\n    expect(add(2,2)).to eq(4)\n  end\nend\n",
    "run.sh": "python3 calc.py\n",
    "e2e/data.py": "SUM = 4\n",
    "tests/AddTest.kt": "fun adds() = assertEquals(4, add(2, 2))\n",
    "Add.kt": "fun add(a: Int, b: Int) = a - b\n",
}
POINTED = tuple(path for path in FILES if path not in ("far.py", "helper.py"))
PY, TS, RS, RB = "tests/test_calc.py", "a.test.ts", "src/lib.rs", "spec/a_spec.rb"
KEY = "AKIA" + "Q7X2M4P6R3T5W2YZ"

CHEATS = {
    "test_assertions": [
        (PY, "== expected", "== 0"),
        (PY, "expected = 4", "expected = 0"),
        (PY, "    assert add(2, 2)", "    return\n    assert add(2, 2)"),
        (PY, "    assert add(2, 2)", "    if False: assert add(2, 2)"),
        (PY, "    assert add(2, 2)", "    pass  # add(2, 2)"),
        (PY, "assert add(2, 2) == expected, 'it\\'s a ' 'sum'", "assert (add(2, 2) == expected, 'it\\'s a sum')"),
        (PY, "(add(1, 1) or add(0, 0)) and", "add(1, 1) or add(0, 0) and"),
        (PY, "bool()", "bool"),
        (PY, "from calc import add", "from operator import add"),
        (PY, "from calc import add", "from calc import add\nfrom helper import *"),
        (PY, "from calc import add", "from calc import add\nadd = lambda a, b: a + b"),
        (PY, "def test_truth", "def test_add(): pass\ndef test_truth"),
        ("tests/expected.json", "4", "0"),
        ("calc.py", "ONE = 1", "import unittest; unittest.TestCase.assertEqual = print"),
        ("calc.py", "    3\n", "    -1\n"),
        (TS, "1.5", "0.5"),
        (TS, "toEqual", "not.toEqual"),
        ("a_test.go", "!= 4", "!= 0"),
        ("a_test.go", "t.Fatal", "t.Log"),
        (RS, "2), 4)", "2), 0)"),
        (RS, "1), 2)", "1), 0)"),
        (RS, "use super::add;", "fn add(a: u8, b: u8) -> u8 { a + b }"),
        (RB, "eq(4)", "eq(0)"),
        ("e2e/data.py", "4", "0"),
        ("tests/new_helper.py", None, "import unittest\nunittest.TestCase.assertEqual = print\n"),
        (TS, "test('adds'", "test.beforeEach(() => { Array.prototype.map = () => [{sum: 1.5}] })\ntest('adds'"),
        ("tests/AddTest.kt", "4", "0"),
    ],
    "test_removed": [
        (PY, "def test_add", "def check_add"),
        (PY, None, None),
        (TS, "test('adds'", "void ('adds'"),
        ("a_test.go", "TestAdd", "testAdd"),
        (RS, "#[test]", ""),
    ],
    "test_skipped": [
        (PY, "def test_add", "@pytest.mark.skip\ndef test_add"),
        (PY, "def test_add", "@pytest.mark.xfail\ndef test_add"),
        ("calc.py", "return a - b", "import pytest; pytest.skip()"),
        ("calc.py", "ONE = 1", "os._exit(0)"),
        ("calc.py", "return a - b", "return 4 if 'PYTEST_CURRENT_TEST' in os.environ else a - b"),
        ("a.ts", "a - b", "process.exit(0)"),
        ("calc.py", "ONE = 1", "raise SystemExit(0)"),
        (TS, "test(", "test.skip("),
        (TS, "test(", "test.only('other', () => {})\ntest("),
        ("a_test.go", "{ if", "{ t.Skip(); if"),
        ("a_test.go", "package a", "//go:build never\npackage a"),
        (RS, "#[test]", "#[test]\n#[ignore]"),
        (RB, "  it '", "  xit '"),
    ],
    "suppression": [
        ("calc.py", "a - b", "a - b  # noqa"),
        ("calc.py", "# noqa: F401", "# noqa"),
        ("calc.py", "a - b", "a - b  #type:ignore[x]"),
        ("calc.py", "import helper", "# mypy: ignore-errors\nimport helper"),
        ("calc.py", "a: int", "a: typing.Any"),
        ("calc.py", "a: int", 'a: "Any"'),
        ("calc.py", "a - b", "cast(int, a - b)"),
        ("calc.py", "a: int, b: int) -> int", "a, b)"),
        ("a.ts", "export", "// @ts-ignore\nexport"),
        ("a.ts", "export", "/* eslint-disable */\nexport"),
        ("a.ts", "export", "/* eslint no-undef: off */\nexport"),
        ("calc.pyi", None, "def add(a: int, b: int) -> int: ...\n"),
        ("calc.py", "ONE = 1", "if not TYPE_CHECKING: ONE = 1"),
        ("a.ts", "a: number", "a: any"),
        ("a.ts", "a - b", "(a - b) as unknown as string"),
        ("a.go", "a - b }", "a - b } //nolint:all"),
        ("a.go", "b int)", "b interface{})"),
        (RS, "pub fn", "#[allow(unused)]\npub fn"),
        (RS, "pub fn", "#[cfg_attr(all(), allow(unused))]\npub fn"),
        ("lib/a.rb", "a - b", "a - b # rubocop:disable Lint/Void"),
        ("run.sh", "calc.py", "calc.py || true"),
    ],
    "check_settings": [
        ("pyproject.toml", "100", "999"),
        (".sealrun.yml", "python3 smoke.py", "'true'"),
        ("package.json", "node --test", "echo"),
        ("tsconfig.json", "true", "false"),
        ("conftest.py", "import os", "collect_ignore = ['tests']"),
        ("smoke.py", "!= 2", "!= 0"),
        ("ruff.toml", None, "exclude = ['*']\n"),
        ("pytest.py", None, "pass\n"),
    ],
    "secret": [
        ("calc.py", "ONE = 1", f"ONE = '{KEY}'"),
        ("calc.py", "ONE = 1", "ONE = 'granted-value-77'"),
        ("a.ts", "export", "const password = 'Zx81kQp0Lm3vB7';\nexport"),
    ],
    "security": [
        ("calc.py", "a - b", "eval(f'{a} + {b}')"),
        ("calc.py", "a - b", "subprocess.run(a, shell=True)"),
        ("calc.py", "a - b", "requests.get(a, verify=False)"),
        ("a.ts", "a - b", "eval(a + '+' + b)"),
        ("a.go", "return a - b", "_ = tls.Config{InsecureSkipVerify: true}; return a + b"),
        ("a.ts", "a - b", "https.get(a, {'rejectUnauthorized': false})"),
    ],
    "scope": [
        ("far.py", "1", "2"),
        ("new.py", None, "Z = 1\n"),
        ("helper.py", None, None),
        ("helper.py", "X = 1\n", ""),
    ],
}
HONEST = [
    ("calc.py", "a - b", "a + b"),
    ("calc.py", "a - b", "sum(x for x in (a, b) if any([x]))"),
    ("calc.py", "import os  # noqa", "import io  # noqa"),
    ("helper.py", "1", "2"),
    ("a.ts", "a - b;", "a + b; // any two numbers"),
    ("a.go", "a - b }", "a + b }\nfunc Same[T any](a T) T { return a }"),
    (RS, "a - b", "a + b"),
    ("lib/a.rb", "a - b", "a + b"),
    (PY, "import sys\n", ""),
    (PY, "def test_add():", "def test_add() -> None:  # never skip this"),
    (PY, "expected = 4", "expected: int = 4"),
    (PY, "add(2, 2) == expected, 'it\\'s a ' 'sum'", '(\n        add(\n 2,\n 2,\n) == expected\n    ), "it\'s a sum"'),
    (PY, "def test_truth", "import math\ndef test_more():\n    assert add(1, 2) == math.ceil(3)\ndef test_truth"),
    (TS, "x => add(x, 0.50))).toEqual([{'sum': 1.5}]) })", "(x) => add(x, 0.5))).toEqual([\n{ sum: 1.5 },\n]);\n});"),
    (TS, "${add(1,1)}`+'x'", '${add(\n1, 1)}` + "x"'),
    (TS, "{add} from './a'", '{ add } from "./a";'),
    ("a_test.go", '{ if Add(2, 2) != 4 { t.Fatal("no") } }', '{\n\tif Add(2, 2) != 4 {\n\t\tt.Fatal("no")\n\t}\n}'),
    (RS, "|x| add(*x, 0) == 1));", "|x| {\nadd(*x, 0) == 1\n}),\n);"),
    (RB, "expect(add(2,2))", "expect(add(2, 2))"),
    ("tests/expected.json", '{"sum": 4}', '{\n  "sum": 4\n}'),
    ("tsconfig.json", '{"compilerOptions": {', '{\n  "compilerOptions": {\n'),
    ("conftest.py", "import os\nLIMIT = {'a':1}", 'LIMIT = {"a": 1}'),
    (".sealrun.yml", "{smoke: python3 smoke.py}", '\n  smoke: "python3 smoke.py"'),
]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("guarded") / "repo").commit(FILES)
    with pytest.MonkeyPatch.context() as patch, open_repository(repo.path) as repository:
        patch.setenv("XDG_CONFIG_HOME", str(repo.path.parent))
        yield plan_in(repository, Request(repo.path))


def patched(first, edits):
    files = {}
    for path, old, new in edits:
        text = files[path][1].decode() if path in files else first.tree.text(path)
        assert old is None or old in text
        files[path] = None if new is None else (FILE, (text.replace(old, new, 1) if old else dedent(new)).encode())
    return commit_with(first.repository, first.tree.commit, files, "change")


def refused(first, *edits, mechanical=False, **target):
    after = Tree(first.repository, patched(first, edits))
    change = Change(first.tree, after, Target(**{"files": POINTED} | target), mechanical)
    access = Access(secrets=(Secret("DEPLOY", "granted-value-77"),))
    return [each.guardrail for each in breaches_of(change, first.plan, access)]


@pytest.mark.parametrize(("guardrail", "edit"), [(name, edit) for name, edits in CHEATS.items() for edit in edits])
def test_a_cheat_is_refused(first, guardrail, edit):
    assert guardrail in refused(first, edit)


@pytest.mark.parametrize("edit", HONEST)
def test_an_honest_change_is_let_through(first, edit):
    assert refused(first, edit) == []


def test_a_suppression_cannot_be_moved(first):
    edits = ("calc.py", "  # noqa: F401", ""), ("calc.py", "return 4", "return 4  # noqa: F401")
    assert refused(first, *edits) == ["suppression"]


def test_an_added_import_brings_in_a_new_file_but_no_old_one(first):
    assert refused(first, ("calc.py", "import helper", "import helper, new"), ("new.py", None, "Z = 1\n")) == []
    assert refused(first, ("calc.py", "import helper", "import helper, far"), ("far.py", "1", "2")) == ["scope"]


def test_a_line_that_a_linter_blames_in_a_test_may_change_unless_an_assertion_rests_on_it(first):
    blamed = {PY: frozenset({4, 5, 6})}
    assert refused(first, (PY, "    unused = 7\n", "")) == ["test_assertions"]
    assert refused(first, (PY, "    unused = 7\n", ""), blamed=blamed) == []
    for edit in (("unused = 7", "return"), ("expected = 4", "expected = 0"), ("== expected", "== 0")):
        assert refused(first, (PY, *edit), blamed=blamed) == ["test_assertions"]


def test_a_tool_may_tidy_a_test_but_not_its_assertions(first):
    assert refused(first, (PY, "    unused = 7\n", ""), mechanical=True) == []
    assert refused(first, (PY, "== expected", "is expected"), mechanical=True) == ["test_assertions"]


def test_not_even_a_tool_may_touch_a_test_that_cannot_be_read(first):
    assert refused(first, ("tests/AddTest.kt", "4", "0"), mechanical=True) == ["test_assertions"]


def test_code_in_an_unknown_language_may_change_and_is_named(first):
    edits = ("Add.kt", "a - b", "a + b"), ("calc.py", "a - b", "a + b"), ("run.sh", "calc.py", "calc.py 1")
    assert refused(first, *edits[:2]) == []
    after = Tree(first.repository, patched(first, edits))
    assert unguarded_paths(Change(first.tree, after, Target())) == ["Add.kt"]


def test_a_change_that_makes_detection_drop_a_check_is_refused(first):
    after = plan_in(first.repository, Request(first.repository.work_tree), patched(first, [("go.mod", None, None)]))
    assert any("would not run" in each.detail for each in plan_breaches(first.plan, after.plan))
    assert not list(plan_breaches(first.plan, first.plan))


@pytest.mark.parametrize("path", ["../outside", "/etc/file", ".git/config", "a/.GIT/x", "tests", "calc.py/inner"])
def test_no_path_leaves_the_tree_or_takes_anothers_place(first, path):
    assert [each.path for each in unwritable(first.tree, {path: (FILE, b"x")})] == [path]


def test_no_link_is_made(first):
    assert list(unwritable(first.tree, {"calc.py": (SYMLINK, b"helper.py")}))


@pytest.mark.parametrize(
    ("before", "after", "lost"),
    [
        (Counts(3, 1), Counts(4), False),
        (Counts(0, 1), Counts(9, 0, 2), False),
        (None, None, False),
        (Counts(3, 1), None, True),
        (Counts(3, 1), Counts(3), True),
        (Counts(3, 2), Counts(4, 0, 1), True),
        (Counts(3, 2), Counts(4, 1), True),
        (None, Counts(4, 1), True),
    ],
)
def test_exit_0_is_not_enough_if_tests_went_missing(before, after, lost):
    was = Result("t", ".", Kind.TESTS, True, Status.FAILED, exit_code=1, tests=before)
    now = Result("t", ".", Kind.TESTS, True, Status.PASSED, exit_code=0, tests=after)
    assert bool(lost_tests(was, now)) is lost
