"""A plan that has lost a check since its base says so."""

import pytest

from sealrun.planning.planner import Planner
from tests.support import config, workflow

TEST = "package a\nfunc TestA() {}\n"
PROJECT = {"go.mod": "module example.invalid/a\n\ngo 1.22\n", "a.go": "package a\n", "a_test.go": TEST}
FILE = ".github/workflows/test.yml"
RACE, LINT = "go test -race ./...", "staticcheck ./..."
CALLER = workflow({"uses": "actions/checkout@v6"}, {"uses": "acme/sealrun@v1"})


def lost(repo, before, after, **request):
    repo.commit(PROJECT | before).commit(after)
    return [note.partition(": ")[2] for note in repo.planned(**request).notes if note.startswith("Lost since ")]


@pytest.mark.parametrize("request_", [{}, {"base": "HEAD^"}, {"base": "HEAD^", "untrusted": True}, {"only": ("lint",)}])
def test_replacing_the_workflow_with_the_calling_one_names_what_is_gone(repo, request_):
    race, linter = lost(repo, workflow(RACE, LINT), CALLER, **request_)
    assert race.startswith(f"-race of `{RACE}` ({FILE}")
    assert linter.startswith(f"the check `{LINT}` ({FILE}")


def test_on_a_branch_the_base_is_where_it_forked(repo):
    repo.commit(PROJECT | workflow(RACE, LINT)).branch("change").commit(workflow(RACE)).commit({"b.go": "package a\n"})
    assert [note for note in repo.planned().notes if LINT in note]


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (workflow(RACE, LINT), workflow(RACE, {"run": LINT, "continue-on-error": True}), "can no longer fail"),
        (workflow(RACE, LINT), workflow(RACE, {"run": LINT, "if": False}), LINT),
        (workflow(RACE, "./check-docs"), workflow(RACE), "./check-docs"),
        (workflow(f"{RACE}\n{LINT}"), workflow(RACE), "staticcheck"),
        (workflow(RACE, LINT), {".sealrun.yml": {"ci": {"waive": {"test.yml:test:2": "slow"}}}}, LINT),
        (config({"tests": RACE}), config({"tests": "go test ./..."}), "-race"),
        (
            workflow(RACE) | workflow(RACE, job="w", **{"runs-on": "windows-latest"}),
            {".github/workflows/w.yml": None},
            "the jobs on Windows",
        ),
        (
            workflow(RACE, strategy={"matrix": {"db": ["a", "b"]}}),
            workflow(RACE, strategy={"matrix": {"db": ["a"]}}),
            "(b) of the matrix",
        ),
    ],
)
def test_each_kind_of_loss_is_noted(repo, before, after, words):
    (note,) = lost(repo, before, after)
    assert words in note


@pytest.mark.parametrize(
    "after",
    [
        {FILE: None, ".sealrun/workflows/test.yml": workflow(RACE, LINT)[FILE]},
        {FILE: None} | workflow(LINT, job="lint") | workflow(RACE, job="unit"),
        workflow("go test -v -race ./...", LINT, "go vet ./..."),
    ],
    ids=["moved", "split", "stricter"],
)
def test_a_check_that_still_runs_is_not_lost(repo, after):
    assert lost(repo, workflow(RACE, LINT), after) == []


def test_the_base_is_not_planned_for_a_change_to_code(repo, monkeypatch):
    planned, plan = [], Planner.plan
    monkeypatch.setattr(Planner, "plan", lambda self, tree: planned.append(tree.commit.sha) or plan(self, tree))
    assert (lost(repo, workflow(RACE), {"b.go": "package a\n"}), planned) == ([], [repo.head])


def test_a_base_that_cannot_be_planned_stops_nothing(repo):
    repo.commit(PROJECT | {".sealrun.yml": "nonsense: 1\n"}).commit({".sealrun.yml": None})
    assert [note for note in repo.planned().notes if "could not be planned" in note]
