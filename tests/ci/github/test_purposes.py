import pytest

from sealrun.ci.github.purposes import Purpose, always_fails, purpose_of


@pytest.mark.parametrize(
    ("script", "fails"),
    [
        ("exit 1", True),
        ('echo "not here; use main" && false', True),
        ("echo ${{ github.ref }} | tee log\nexit 2  # refuse", True),
        ("echo a || pytest\nexit 1", False),
        ("pytest ||\n  exit 1", False),
        ("exit 0", False),
        ("", False),
    ],
)
def test_a_step_always_fails_if_it_only_prints_and_exits(script, fails):
    assert always_fails({"run": script}) is fails


def test_an_exit_that_depends_on_a_check_does_not_make_the_step_a_guard(repo):
    with repo.commit({"a.py": ""}).tree() as tree:
        assert purpose_of({"run": "./report\nexit 1"}, tree) is Purpose.GUARDS
        assert purpose_of({"run": "pytest ||\n  exit 1"}, tree) is Purpose.CHECKS
