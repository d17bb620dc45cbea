import pytest

from sealrun.tools.failed_tests import read_failed_tests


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
