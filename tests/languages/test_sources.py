import pytest

from sealrun.languages.sources import is_product, is_test_file, is_test_path, is_vendored, may_be_test_path, parse
from sealrun.source.syntax import MAX_PARSED, field_text, line_of, walk


@pytest.mark.parametrize(
    ("path", "source", "kind"),
    [
        ("a.py", "def greet(): pass", "function_definition"),
        ("a.mjs", "function greet() {}", "function_declaration"),
        ("a.ts", "function greet(): void {}", "function_declaration"),
        ("a.tsx", "function greet() { return <b/> }", "function_declaration"),
        ("a.rs", "fn greet() {}", "function_item"),
        ("a.go", "func greet() {}", "function_declaration"),
        ("lib/Rakefile", "def greet; end", "method"),
    ],
)
def test_each_language_is_parsed(path, source, kind):
    root = parse(path, f"\n{source}\n".encode())
    assert not root.has_error
    assert [(field_text(node, "name"), line_of(node)) for node in walk(root, kind)] == [("greet", 2)]


def test_bad_syntax_is_marked_and_other_files_are_left():
    assert parse("a.py", b"def (\xff:").has_error
    assert parse("a.txt", b"x") is None
    assert parse("a.py", b"#" * (MAX_PARSED + 1)) is None


def test_deep_nesting_does_not_exhaust_the_stack():
    def nested(levels):
        return parse("a.js", b"a;" * 1000 + b"[" * levels + b"]" * levels)

    assert len(list(walk(nested(290), "array"))) == 290
    assert (nested(310), nested(5000)) == (None, None)


TEST_FILES = "test_a.py a/tests.py a_test.go a_spec.rb lib/test_a.rb a.test.tsx a-spec.js test/a.js test.js tests/a.rs"
TEST_PATHS = """tests/helper.py Tests/a.py e2e/login.ts specs/a.js fixture/a.json conftest.py src/tests.rs a-tests.js
    a.test-d.ts test_data/a.csv __mocks__/a.js a.snap a.ambr a.golden a.feature a.bats scripts/test.sh"""
POSSIBLE_TEST_PATHS = "src/snapshots/store.go golden/a.txt openapi.spec.yaml data/expected.json"
OTHERS = "contest.py src/latest.js attest/a.go testing/a.py src/specification.rs"


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (TEST_FILES, (True, True, True)),
        (TEST_PATHS, (False, True, True)),
        (POSSIBLE_TEST_PATHS, (False, False, True)),
        (OTHERS, (False, False, False)),
    ],
)
def test_each_question_about_tests_takes_in_the_one_before(paths, expected):
    answers = {path: (is_test_file(path), is_test_path(path), may_be_test_path(path)) for path in paths.split()}
    assert answers == dict.fromkeys(paths.split(), expected)


def test_the_measures_leave_out_only_what_is_surely_not_the_product():
    measured = "lib/a/test_case.rb specs/config.go src/snapshots/a.go src/ab-test.js src/target/a.rs a/setup.py"
    left_out = "a_test.py a_spec.rb e2e/a.ts test_data/a.py target/a.rs setup.py a.d.ts a/site-packages/a.py .a/a.py"
    assert list(filter(is_product, f"{measured} {left_out}".split())) == measured.split()


def test_vendored_code_is_told_by_a_folder():
    paths = ["vendor/a.go", "a/node_modules/b/c.js", "lib/site-packages/a.py", "vendors/a.py", "vendor.py"]
    assert list(filter(is_vendored, paths)) == paths[:3]
