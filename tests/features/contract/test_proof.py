"""Claimed fixes, proved or not on a real engine."""

from pathlib import Path

import pytest

from sealrun.evidence.seal import broken_parts
from sealrun.features.contract.change import Change
from sealrun.features.contract.new_tests import new_tests, transplant
from tests.features.contract.changes import check, checked
from tests.support import config

BUG, FIXED = "def half(n):\n    return n // 2\n", "def half(n):\n    return n / 2\n"
OLD = """import unittest
import calc

class T(unittest.TestCase):
    def test_even(self):
        assert calc.half(4) == 2
"""
PROJECT = {"calc.py": BUG, "test_calc.py": OLD, "requirements.txt": "", **config({"test": "python -m unittest"})}
ODD = OLD + "\n    def test_odd(self):\n        assert calc.half(3) == 1.5\n"


def proved(repo, before, after, message="Fix halving of odd numbers", *flags):
    done = repo.commit(before).commit(after, message).sealrun("contract", "--base", "HEAD^", "--json", *flags)
    return done, [each for each in done.json["claims"] if each["kind"] == "fix"]


def runs(claim):
    return [(each["side"], each["status"]) for each in claim["evidence"] if each["type"] == "run"]


@pytest.mark.engine
def test_a_fix_is_proved_by_a_test_that_fails_on_the_base_and_only_that_fix(repo):
    message = "Fix halving of odd numbers\n\nAlso fix the leak of sockets."
    done, (claim, other) = proved(repo, PROJECT, {"calc.py": FIXED, "test_calc.py": ODD}, message)
    assert (done.code, claim["status"], claim["proof"]) == (0, "verified", "strong"), claim
    assert runs(claim) == [("head", "passed"), ("base", "failed")]
    assert claim["evidence"][0]["quote"] == "def test_odd(self):"
    assert claim["evidence"][1]["tests"]["passed"] == 1
    assert broken_parts(Path(claim["evidence"][2]["run_dir"])) == []
    assert (other["status"], other["proof"]) == ("unverified", "no_test")


@pytest.mark.engine
def test_a_test_that_passes_on_both_proves_nothing(repo):
    after = {"calc.py": FIXED, "test_calc.py": ODD.replace("half(3) == 1.5", "half(6) == 3")}
    done, (claim,) = proved(repo, PROJECT, after, "Fix halving", "--strict")
    assert (done.code, claim["status"], claim["proof"]) == (1, "unverified", "passes_on_both")
    assert "prove nothing" in claim["reason"]


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize(
    ("after", "status", "proof"),
    [
        (
            {"calc.py": BUG + "exact = 1\n", "test_calc.py": "from calc import exact\n" + ODD.replace("1.5", "1")},
            "warning",
            "weak",
        ),
        ({"calc.py": BUG.replace("n // 2", "n >> 1"), "test_calc.py": ODD}, "mismatch", "fails_on_head"),
        # Swapping the test command for one that always passes is not a fix.
        ({"calc.py": BUG + "x = 1\n", "test_calc.py": ODD, **config({"test": "true"})}, "unverified", "passes_on_both"),
    ],
)
def test_lesser_evidence_is_labelled(repo, after, status, proof):
    _, (claim,) = proved(repo, PROJECT, after)
    assert (claim["status"], claim["proof"]) == (status, proof), claim


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize(("old_test", "proof"), [("true", "strong"), ("grep -q 2 value.conf", "not_run")])
def test_a_runner_that_names_no_test_needs_a_control(repo, old_test, proof):
    before = {
        "value.conf": "1\n",
        "tests/a.sh": f"{old_test}\n",
        **config({"test": 'for t in tests/*; do sh "$t"; done'}),
    }
    _, (claim,) = proved(
        repo, before, {"value.conf": "2\n", "tests/b.sh": "grep -q 2 value.conf\n"}, "Fix it", "--untrusted"
    )
    assert (claim["proof"], runs(claim)[-1][0]) == (proof, "control"), claim


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize(
    ("around", "source", "tests"),
    [
        (
            {"package.json": {"name": "a", "scripts": {"test": "node --test"}}},
            ("index.js", "exports.two = () => {};\n"),
            ("a.test.js", "const test = require('node:test');\n"
             "test('gives two', () => require('assert').equal(require('.').two(), 2));\n"),
        ),
        (
            {"go.mod": "module example.invalid/a\n"},
            ("a.go", "package a\n\nfunc Two() int {{ return {} }}\n"),
            ("a_test.go", 'package a\n\nimport "testing"\n\n'
             'func TestTwo(t *testing.T) {\n\tif Two() != 2 {\n\t\tt.Fail()\n\t}\n}\n'),
        ),
        (
            {"Cargo.toml": '[package]\nname = "a"\nversion = "1.0.0"\nedition = "2021"\n'},
            ("src/lib.rs", "pub fn two() -> u8 {{ {} }}\n"),
            ("src/lib.rs", "#[cfg(test)]\nmod tests {\n"
             "    #[test]\n    fn gives_two() { assert_eq!(super::two(), 2); }\n}\n"),
        ),
        (
            {"Gemfile": "gem 'rspec'\n", ".rspec": ""},
            ("lib/a.rb", "def two = {}\n"),
            ("spec/a_spec.rb", "require 'a'\nRSpec.describe 'a' do\n  it('gives two') { expect(two).to eq 2 }\nend\n"),
        ),
    ],
    ids=["node", "go", "rust", "ruby"],
)  # fmt: skip
def test_a_fix_is_proved_in_every_language(repo, around, source, tests):
    after = {source[0]: source[1].format(2)}
    after[tests[0]] = after.get(tests[0], "") + tests[1]
    _, (claim,) = proved(repo, around | {source[0]: source[1].format(1)}, after, "Fix two")
    assert claim["proof"] == "strong", claim


def test_the_base_gets_the_heads_tests_and_none_of_its_code(repo):
    def rust(value, *tests):
        listed = "".join(f"    #[test]\n    fn {name}() {{}}\n" for name in tests)
        return f"fn two() -> u8 {{ {value} }}\n#[cfg(test)]\nmod tests {{\n{listed}}}\n"

    repo.commit({"src/lib.rs": rust(1, "old"), "calc.py": BUG, "test_calc.py": OLD, "tests/gone.txt": "a"})
    repo.commit({"src/lib.rs": rust(2, "old", "new"), "calc.py": FIXED, "test_calc.py": ODD, "tests/gone.txt": None})
    with repo.tree("HEAD^") as base, repo.tree() as head:
        change = Change(base, head)
        assert [str(each.pick) for each in new_tests(change)] == ["src/lib.rs::new", "test_calc.py::test_odd"]
        files = {path: file and file[1].decode().split() for path, file in transplant(change).items()}
    assert files == {"src/lib.rs": rust(1, "old", "new").split(), "test_calc.py": ODD.split(), "tests/gone.txt": None}


def test_with_no_test_or_no_run_a_fix_is_unverified(repo):
    report = checked(repo, PROJECT, {"calc.py": FIXED}, "Fixes #12")
    assert [(each.status, each.proof) for each in report.claims] == [("unverified", "no_test")]
    assert [each.rule for each in report.problems] == ["unproven_fix"]
    repo.commit({"test_calc.py": ODD})
    assert check(repo, "Fixes #12", base="HEAD~2").claims[0].proof == "not_run"


def test_with_no_engine_the_report_is_incomplete(repo, tmp_path):
    repo.commit(PROJECT).commit({"calc.py": FIXED, "test_calc.py": ODD}, "Fix halving")
    done = repo.sealrun("contract", "--base", "HEAD^", "--json", env={"DOCKER_HOST": f"unix://{tmp_path}/none.sock"})
    assert (done.code, done.json["claims"][0]["status"]) == (3, "unverified")


@pytest.mark.engine
@pytest.mark.slow
def test_a_failure_in_a_language_that_cannot_be_read_is_weak_proof(repo):
    repo.commit(config({"test": "sh tests/check.php"}) | {"tests/check.php": "true\n", "a.php": "wrong\n"})
    repo.commit({"tests/check.php": "grep -q right a.php\n", "a.php": "right\n"}, "Fix the value")
    (claim,) = repo.sealrun("contract", "--base", "HEAD^", "--json").json["claims"]
    assert (claim["status"], claim["proof"]) == ("warning", "weak")
    assert "cannot tell a failed test" in claim["reason"]
