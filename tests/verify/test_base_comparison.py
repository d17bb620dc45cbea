"""How the tests and commands of a base are found again in a change."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.model.plan import Kind
from sealrun.model.reported_tests import Case, CaseOutcome
from sealrun.model.run import Status
from sealrun.verify.untrusted import cases
from sealrun.verify.untrusted.expected import Check, Expected, Listing, load_expected, save_expected
from sealrun.verify.untrusted.matching import Matcher

PASSED, FAILED, SKIPPED = CaseOutcome.PASSED, CaseOutcome.FAILED, CaseOutcome.SKIPPED
IDS = st.lists(st.sampled_from("abcd"), max_size=8)


def listed(*tests):
    return [
        Case(*each, name="test", path="a") if isinstance(each, tuple) else listed((each, PASSED))[0] for each in tests
    ]


def missing(base, head, **more):
    found = cases.difference(Listing(Status.PASSED, cases=tuple(listed(*base)), **more), listed(*head))
    return sorted(each.id for each in found.missing)


@given(IDS, IDS)
def test_each_test_must_run_as_often_as_on_the_base(kept, lost):
    assert missing(kept + lost, kept) == sorted(lost)
    assert missing(kept, lost + kept) == []


def test_a_skip_counts_only_if_the_base_ran_the_test():
    assert missing(["a", ("b", SKIPPED)], [("a", SKIPPED), ("b", SKIPPED)]) == ["a"]


def test_a_test_with_a_random_id_needs_another_in_its_place():
    unstable = cases.unstable_ids(listed("a", "t[1]"), listed("a", "t[2]"))
    assert missing(["a", "t[2]"], ["a", "t[3]"], unstable=unstable) == []
    assert missing(["a", "t[2]"], ["a"], unstable=unstable) == ["t[2]"]
    assert missing(["a", "t[2]"], ["b", "t[3]"], unstable=unstable) == ["a"]


@pytest.mark.parametrize(
    ("base", "head", "moves"),
    [
        (["t[a-0]", "t[b-1]"], ["t[c-0]", "t[a-1]", "t[b-2]"], {"t[a-0]": "t[a-1]", "t[b-1]": "t[b-2]"}),
        (["t[a-0]", "t[a-1]"], ["t[a-2]"], {"t[a-0]": "t[a-2]"}),
        (["t[1]", ("t[2]", SKIPPED), "t[3]"], ["t[1]", "t[2]", ("t[3]", SKIPPED), "t[4]"], {"t[3]": "t[2]"}),
        (["t[1]"], [("t[1]", SKIPPED), "t[2]"], {}),
        (["t[1]"], [("t[2]", FAILED)], {}),
    ],
)
def test_a_renumbered_test_needs_one_that_passes_in_its_place(base, head, moves):
    def unnamed(tests):
        return [replace(each, name="") for each in listed(*tests)]

    found = cases.difference(Listing(Status.PASSED, cases=tuple(unnamed(base))), unnamed(head))
    assert {old.id: new.id for old, new in cases.moves(found, lambda old, new: True)} == moves


def test_a_failure_behind_a_success_counts_unless_it_was_tried_again_or_the_base_has_it():
    base = Listing(Status.PASSED, cases=tuple(listed("a", "b", ("c", FAILED))))
    seen = listed(("a", FAILED), ("b", FAILED), "b", ("c", FAILED))
    assert [each.id for each in cases.failures(seen, base, succeeded=True)] == ["a"]


def check(command, name="a", **more):
    return Check(name, ".", (Kind.LINT,), command, job="ci.yml:test", **more)


@pytest.mark.parametrize(
    ("commands", "is_kept"),
    [
        (["ruff check src"], True),
        (["ruff check src tests"], True),
        (["uv run ruff check src"], True),
        (["echo checking\nruff check src\nmypy"], True),
        (["ruff check"], False),
        (["ruff check src --exit-zero"], False),
        (["ruff check src --ignore E1"], False),
        (["ruff check src || true"], False),
        (["echo ruff check src"], False),
        (["exit 0\nruff check src"], False),
        (["set +e\nruff check src\necho done"], False),
        ([], False),
    ],
)
def test_a_check_is_kept_only_by_a_command_that_checks_as_much(commands, is_kept):
    head = [check(each, f"new-{at}") for at, each in enumerate(commands)]
    assert bool(Matcher(head).match([check("ruff check src")])) is is_kept


def test_one_matrix_cell_does_not_stand_for_another():
    base = [check("ruff check", version, cell=(("python", version),)) for version in ("3.11", "3.12")]
    assert list(Matcher(base[1:]).match(base)) == [1]


def test_what_the_base_expects_is_read_back_whole(tmp_path):
    expected = Expected(
        "a" * 40, (check("a", listing=Listing(Status.PASSED, cases=tuple(listed("a")))),), moves=(("a", "b"),)
    )
    save_expected(tmp_path, expected)
    assert load_expected(tmp_path) == expected
