import pytest

from sealrun.tools.failed_tests import read_failed_tests
from sealrun.tools.lock_files import read_versions


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("FAILED t/a.py::A::test_b[x y] - assert 1 == 2\n", "t/a.py::A::test_b[x y]"),
        ("FAIL: test_b (a.A.test_b)\n", "a.A.test_b"),
        ("    --- FAIL: TestA/b (0.00s)\n", "TestA/b"),
        ("test a::b ... FAILED\n", "a::b"),
        ("  ● a \u203a b\n  ● Console\n", "a \u203a b"),
        (" FAIL  a.test.ts > a > b\n", "a.test.ts > a > b"),
        ("\u2716 b (1.2ms)\n\u2716 failing tests:\n\u2716 b (1.2ms)\n", "b"),
        ("not ok 2 - b\n", "b"),
        ("rspec ./spec/a_spec.rb:2 # a b\n", "a b"),
        ("  1) Failure:\nTestA#test_b [a.rb:3]:\n", "TestA#test_b"),
    ],
)
def test_failed_tests(log, name):
    assert read_failed_tests(log) == (name,)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "package-lock.json",
            '{"packages": {"": {"version": "9"}, "node_modules/x/node_modules/@s/a": {"version": "1.2"}}}',
        ),
        ("pnpm-lock.yaml", "packages:\n  '@s/a@1.2':\n"),
        ("yarn.lock", '"@s/a@^1":\n  version "1.2"\n'),
        ("yarn.lock", '"@s/a@npm:^1":\n  version: 1.2\n'),
        ("bun.lock", '    "@s/a": ["@s/a@1.2", ""],\n'),
        ("Cargo.lock", '[[package]]\r\nname = "@s/a"\r\nversion = "1.2"\r\n'),
        ("Gemfile.lock", "  specs:\n    @s/a (1.2)\n      other (>= 1)\n"),
    ],
)
def test_versions(path, text):
    assert read_versions({f"repo/{path}": text.encode()}) == {"@s/a": "1.2"}
