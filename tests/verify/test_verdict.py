import pytest

from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Result, Status
from sealrun.verify.verdict import decide, final_results
from tests.support import config


def results(text):
    """`kind=status`, with a question mark for a check that is not required."""
    pairs = [(*word.rstrip("?").split("="), word.endswith("?")) for word in text.split()]
    return [Result(kind, ".", Kind(kind), not optional, Status(status)) for kind, status, optional in pairs]


@pytest.mark.parametrize(
    ("checks", "verdict"),
    [
        ("tests=passed lint=not_applicable?", "pass"),
        ("tests=passed lint=failed? build=error?", "pass"),
        ("tests=skipped lint=passed", "pass"),
        ("deps=passed tests=skipped", "incomplete"),
        ("tests=error lint=failed", "fail"),
        ("tests=passed lint=error", "incomplete"),
        ("build=failed? tests=blocked", "incomplete"),
        ("tests=not_applicable? lint=passed", "incomplete"),
        ("deps=passed lint=not_applicable? tests=skipped", "incomplete"),
        ("tests=skipped", "incomplete"),
        ("", "incomplete"),
    ],
)
def test_verdicts(checks, verdict):
    assert decide(results(checks), [])[0] == verdict


def test_a_snapshot_that_lacks_files_neither_passes_nor_fails():
    plan = Plan((), (), (Step("tests", ".", Kind.TESTS, "x"),))
    for status in ("passed", "failed"):
        assert (
            decide(final_results(plan, results(f"tests={status}"), ["a submodule"]), ["a submodule"])[0] == "incomplete"
        )


@pytest.mark.parametrize(
    ("flags", "kinds"),
    [
        ({"quick": True}, "deps build types"),
        ({"only": ("Test",)}, "deps build tests"),
        ({"only": (".:lint",)}, "deps lint"),
        ({"only": ("tests",), "skip": ("build",)}, "deps tests"),
        ({"skip": ("lint", "format")}, "deps build types tests"),
    ],
)
def test_a_chosen_check_brings_what_it_needs(repo, flags, kinds):
    repo.commit(config(dict.fromkeys(["deps", "build", "types", "lint", "format", "test"], "true")))
    assert [step.kind for step in repo.planned(**flags).plan.steps if step.runs] == kinds.split()


@pytest.mark.parametrize(("flags", "verdict"), [({"quick": True}, "pass"), ({"skip": ("tests",)}, "incomplete")])
def test_dependencies_alone_pass_only_when_asked_for(repo, flags, verdict):
    plan = repo.commit(config({"deps": "true", "test": "true"})).planned(**flags).plan
    assert decide(results("deps=passed tests=skipped"), [], deps_suffice=plan.deps_suffice)[0] == verdict


@pytest.mark.parametrize("checks", [{"security": "exit 1"}, {"lint": {"required": True}}])
def test_a_configured_check_is_never_dropped_in_silence(repo, checks):
    with pytest.raises(UsageError, match="does not have"):
        repo.commit(config({"test": "true"}, checks=checks)).planned()


def test_an_unknown_kind_gets_the_nearest(repo):
    with pytest.raises(UsageError, match="Did you mean `tests`"):
        repo.commit(config({"test": "true"})).planned(only=("tets",))
