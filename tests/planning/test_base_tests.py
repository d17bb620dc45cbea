"""The tree on which an untrusted change's code meets the base's tests."""

import pytest

from sealrun.planning.review import ChangeReview
from sealrun.verify.planning import planning
from sealrun.verify.request import Request
from tests.planning.plans import GO, PYPROJECT, RUST
from tests.support import config

CODE = "def add(a, b):\n    return a + b\n"
BUG = CODE.replace("+", "-")
TEST = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
PROJECT = {"pyproject.toml": PYPROJECT, "calc.py": CODE, "tests/test_calc.py": TEST} | config({"test": "./check"})
ASSERTS = "def same(a, b):\n    assert a == b\n"


def restored(repo, before, after):
    """The files in which that tree differs from the change."""
    repo.commit(PROJECT | before).branch("change").commit(after)
    with planning(Request(repo.path, untrusted=True, base="main")) as planned:
        head, tree = planned.tree, planned.base_tests_tree or planned.base_settings_tree or planned.tree
        paths = (path for path in head.entries.keys() | tree.entries.keys() if head.read(path) != tree.read(path))
        return {path: tree.text(path) if path in tree else None for path in paths}


def using(line):
    return {"tests/test_calc.py": f"{line}\n{TEST}"}


def test_a_change_to_code_alone_restores_nothing(repo):
    assert restored(repo, {}, {"calc.py": BUG, "more.py": "", "README.md": "Adds."}) == {}


def test_edited_removed_and_added_tests_are_undone(repo):
    before = {"tests/test_b.py": "b", "tests/data/a.json": "1"}
    after = {"tests/test_calc.py": "", "tests/test_b.py": None, "tests/data/a.json": "2", "conftest.py": "x = 1"}
    assert restored(repo, before, after) == before | {"tests/test_calc.py": TEST, "conftest.py": None}


@pytest.mark.parametrize(
    ("path", "text", "others"),
    [
        ("helpers.py", ASSERTS, using("from helpers import same")),
        ("shop/testing.py", "import pytest\n", using("import shop.testing")),
        ("shop/test_support/cases.py", "CASES = [1]\n", {}),
        ("src/test-utils.js", "exports.same = () => 1\n", {}),
        ("internal/testutil/a.go", "package testutil\n", GO),
        ("testutil.go", 'package demo\nimport "testing"\nfunc same(t *testing.T) {}\n', GO | {"a.go": "package demo"}),
        ("prepare.js", "process.env.TZ = 'UTC'\n", {"jest.config.js": "exports.setupFiles = [\n './prepare.js',\n]"}),
        ("prepare.js", "process.env.TZ = 'UTC'\n", {"package.json": {"mocha": {"require": "./prepare.js"}}}),
        ("checks/calc_checks.py", TEST, {}),
        ("cases.json", "[1]", using("CASES = open('cases.json')")),
        ("golden/out.txt", "5", {}),
        ("README.rst", ">>> add(2, 3)\n5\n", {}),
        ("README.md", "```\nassert!(true);\n```\n", RUST | {"src/lib.rs": '#![doc = include_str!("../README.md")]'}),
        ("src/tests/mod.rs", "mod a;\n", RUST | {"src/lib.rs": "#[cfg(test)]\nmod tests;\n"}),
    ],
)
def test_what_only_tests_use_is_restored_wherever_it_stands(repo, path, text, others):
    assert restored(repo, others | {path: text}, {path: "\n\n"}) == {path: text}


@pytest.mark.parametrize(
    ("path", "text", "others"),
    [
        ("helpers.py", ASSERTS, using("import helpers") | {"calc.py": "import helpers\n"}),
        ("helpers.py", ASSERTS, {"tests/test_helpers.py": "import helpers\n"}),
        ("helpers.py", CODE, using("import helpers")),
        ("shop/spec/parse.py", CODE, {"shop/__init__.py": "from .spec import parse\n"}),
        ("shop/fixtures/rates.json", "1", {"calc.py": "open('shop/fixtures/rates.json')\n"}),
        ("rates.json", "1", using("open('rates.json')") | {"calc.py": "open('rates.json')\n"}),
        ("index.js", "1", {"package.json": {"exports": {"require": "./index.js"}}}),
        ("VERSION", "1", using("open('VERSION')")),
        ("README.md", "```\nsome code\n```\n", RUST),
    ],
)
def test_the_products_own_files_keep_their_change(repo, path, text, others):
    assert restored(repo, others | {path: text}, {path: f"\n\n# new\n{text.replace('some', 'other')}"}) == {}


def test_a_change_cannot_claim_a_helper_for_the_product(repo):
    after = {"tests/helpers.py": "", "calc.py": "import tests.helpers\n"}
    assert restored(repo, {"tests/helpers.py": ASSERTS}, after) == {"tests/helpers.py": ASSERTS}


def test_new_product_code_in_a_folder_with_a_test_like_name_stays(repo):
    assert restored(repo, {}, {"shop/spec/new.py": CODE, "calc.py": "import shop.spec.new\n"}) == {}


@pytest.mark.parametrize(
    ("before", "path"),
    [
        (using("import hamcrest"), "hamcrest.py"),
        (using("from hamcrest.core import is_"), "src/hamcrest/__init__.py"),
        ({"test/a_test.rb": "require 'minitest/autorun'\n"}, "lib/minitest/autorun.rb"),
        ({}, "node_modules/chai/index.js"),
        ({}, "pluggy.py"),
    ],
)
def test_a_new_file_cannot_stand_in_for_an_installed_package(repo, before, path):
    assert restored(repo, before, {path: "x = 1\n"}) == {path: None}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"calc.py": None, "calc/__init__.py": CODE}),
        (using("import yaml") | {"shop/__init__.py": ""}, {"shop/yaml.py": ""}),
        (GO | {"a_test.go": 'package demo\nimport "strings"\n'}, {"strings.go": "package demo\n"}),
    ],
)
def test_other_new_files_stay(repo, before, after):
    assert restored(repo, before, after) == {}


RUST_TESTS = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(add(), 5); }\n}\n"
EMBEDDED = [
    ("src/lib.rs", f"fn add() -> u8 {{ CODE }}\n{RUST_TESTS}"),
    ("src/lib.rs", f"mod inner {{\nfn add() -> u8 {{ CODE }}\n{RUST_TESTS}}}\n"),
    ("src/lib.rs", "impl A {\n    /// ```\n    /// assert_eq!(add(), 5);\n    /// ```\n    fn add() { CODE }\n}\n"),
    ("src/lib.rs", "//! ```\n//! assert_eq!(add(), 5);\n//! ```\nfn add() { CODE }\n"),
    (
        "cart.py",
        'class Cart:\n    def add(self):\n        """\n        >>> add()\n        5\n        """\n        CODE\n',
    ),
    ("cart.py", "def add():\n    return CODE\n\n\ndef test_add():\n    assert add() == 5\n"),
    (
        "cart.ts",
        "export const add = () => CODE\nif (import.meta.vitest) {\n  it('a', () => expect(add()).toBe(5))\n}\n",
    ),
    ("cart.rb", "def add = CODE\nclass CartTest < Minitest::Test\n  def test_add = assert_equal(5, add)\nend\n"),
]


@pytest.mark.parametrize(("path", "text"), EMBEDDED)
def test_tests_in_a_source_file_are_restored_around_the_new_code(repo, path, text):
    changed = text.replace("CODE", "BUG")
    assert restored(repo, {path: text}, {path: changed.replace("5", "6")}) == {path: changed}


@pytest.mark.parametrize(("path", "text"), EMBEDDED)
def test_a_change_to_the_code_beside_such_tests_restores_nothing(repo, path, text):
    assert restored(repo, {path: text}, {path: text.replace("CODE", "BUG")}) == {}


def test_removed_inline_tests_come_back_and_new_ones_go(repo):
    other = RUST_TESTS.replace("mod tests", "mod more")
    (text,) = restored(
        repo, {"src/lib.rs": f"fn a() {{}}\n{RUST_TESTS}"}, {"src/lib.rs": f"fn b() {{}}\n{other}"}
    ).values()
    assert text.split() == f"fn b() {{}}\n{RUST_TESTS}".split()


def test_an_example_that_became_an_attribute_comes_back(repo):
    example = "/// ```\n/// assert!(add());\n/// ```\n"
    (text,) = restored(
        repo, {"src/lib.rs": f"{example}fn add() {{}}\n"}, {"src/lib.rs": '#[doc = "a"]\nfn add() {}\n'}
    ).values()
    assert text == f'#[doc = "a"]\n{example}fn add() {{}}\n'


def test_a_module_that_becomes_a_folder_keeps_its_tests(repo):
    after = {"src/cart.rs": None, "src/cart/mod.rs": RUST_TESTS.replace("5", "6")}
    assert restored(repo, {"src/cart.rs": RUST_TESTS}, after) == {"src/cart/mod.rs": RUST_TESTS}


def test_a_new_function_that_is_only_named_like_a_test_stays_unless_it_hides_one(repo):
    known, new = "def test_add():\n    assert 5\n", "def test_connection():\n    assert 1\n"
    (text,) = restored(repo, {"cart.py": known}, {"cart.py": known + new + known.replace("5", "6")}).values()
    assert text.split() == (known + new).split()


def test_code_that_is_not_only_for_tests_keeps_its_change(repo):
    text = f'#[cfg(any(test, feature = "a"))]\nfn add() {{ CODE }}\n{RUST_TESTS}'
    assert restored(repo, {"src/lib.rs": text}, {"src/lib.rs": text.replace("CODE", "BUG")}) == {}


def test_a_file_that_hides_its_tests_from_the_parser_cannot_pass(repo):
    repo.commit(PROJECT | {"src/lib.rs": RUST_TESTS}).branch("change")
    repo.commit({"src/lib.rs": f"{RUST_TESTS}const A: u8 = {'(' * 400}1{')' * 400};\n"})
    (gap,) = (step for step in repo.planned(untrusted=True, base="main").plan.steps if step.unsupported)
    assert "src/lib.rs is too large or too deeply nested" in gap.unsupported


def replaced(repo, before, after):
    repo.commit(before).commit(after)
    with repo.tree("HEAD^") as base, repo.tree() as head:
        return [item.name for item in ChangeReview(base, head).replaced_packages() if item.needs_approval and item.diff]


def package(**sections):
    usual = {"dependencies": {"left": "^1"}, "devDependencies": {"chai": "^4"}}
    return {"package.json": usual | sections}


def lock(**entry):
    return {"package-lock.json": {"packages": {"node_modules/chai": entry}}}


GO_MOD = "module demo\nrequire example.invalid/check v1.0.0\nrequire example.invalid/yaml v1.0.0\n"
GO_USE = {"a.go": 'import "example.invalid/yaml"', "a_test.go": 'import "example.invalid/check/assert"'}
VENDORED = "vendor/example.invalid/check/assert/a.go"
CARGO = '[package]\nname = "a"\n[dev-dependencies]\n'


@pytest.mark.parametrize(
    ("before", "after", "name"),
    [
        (package(), package(devDependencies={"chai": "file:vendor/x"}), "chai"),
        (package(), package(devDependencies={"chai": "npm:other@1"}), "chai"),
        (package(), package(overrides={"left": {"chai": "someone/chai"}}), "chai"),
        (package() | lock(), lock(resolved="https://registry.invalid/other/-/other-1.tgz"), "chai"),
        (package() | lock(), lock(resolved="https://registry.invalid/@other/chai/-/chai-1.tgz"), "chai"),
        (package() | lock(), lock(resolved="vendor/x", link=True), "chai"),
        ({"requirements.txt": "pytest\n"}, {"requirements.txt": "pytest @ file:./x\n"}, "pytest"),
        (
            {"requirements.txt": "pytest\n"},
            {"requirements.txt": "./x\n", "x/pyproject.toml": '[project]\nname = "pytest"\n'},
            "pytest",
        ),
        ({"pyproject.toml": ""}, {"pyproject.toml": '[tool.uv.sources]\nruff = { path = "x" }\n'}, "ruff"),
        (
            {"go.mod": GO_MOD} | GO_USE,
            {"go.mod": f"{GO_MOD}replace example.invalid/check => ./x\n"},
            "example.invalid/check",
        ),
        ({"Cargo.toml": f'{CARGO}insta = "1"\n'}, {"Cargo.toml": f'{CARGO}insta = {{ path = "x" }}\n'}, "insta"),
        (GO_USE | {VENDORED: "1"}, {VENDORED: "2"}, "example.invalid/check/assert"),
        ({"Gemfile": 'gem "rspec"\n'}, {"Gemfile": 'path "x" do\n  gem "rspec"\nend\n'}, "rspec"),
    ],
)
def test_a_test_tool_from_somewhere_new_needs_approval(repo, before, after, name):
    assert replaced(repo, before, after) == [name]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (package(), package(devDependencies={"chai": "^5", "new": "file:x"})),
        (package(), package(dependencies={"left": "someone/left#fix"})),
        (package(devDependencies={"chai": "npm:other@1"}), package(devDependencies={"chai": "npm:other@2"})),
        (package() | lock(), lock(resolved="https://registry.invalid/npm/chai/-/chai-5.tgz")),
        ({"go.mod": GO_MOD} | GO_USE, {"go.mod": f"{GO_MOD}replace example.invalid/yaml => ./x\n"}),
        (GO_USE | {VENDORED: "1", "go.mod": GO_MOD}, {VENDORED: "2", "go.mod": GO_MOD.replace("1.0.0", "1.1.0")}),
        (GO_USE, {"vendor/example.invalid/yaml/a.go": "2"}),
        ({"Cargo.toml": CARGO, "b/Cargo.toml": 'name = "b"'}, {"Cargo.toml": f'{CARGO}b = {{ path = "b" }}\n'}),
    ],
)
def test_other_changes_to_dependencies_do_not(repo, before, after):
    assert replaced(repo, before, after) == []
