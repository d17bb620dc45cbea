import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.ci.github.patterns import selected
from sealrun.model.ci import Disposition


def workflow(on, **conditions):
    jobs = (f'  {name}: {{runs-on: x, if: "{text}", steps: [run: make]}}\n' for name, text in conditions.items())
    return f"on: {on}\njobs:\n{''.join(jobs)}"


@pytest.mark.parametrize(
    ("on", "event", "expected"),
    [
        ("[push, pull_request]", {}, "pull_request"),
        ("{pull_request: {types: [opened, labeled]}}", {}, "pull_request"),
        ("{pull_request: {types: closed}}", {}, None),
        ("{pull_request: {branches: [main]}}", {"branch": "topic"}, "pull_request"),
        ("{pull_request: {branches: [stable]}, push: }", {}, "push"),
        ("{push: {branches: [main]}}", {"branch": "topic"}, None),
        ("{push: {branches-ignore: ['wip/**']}}", {"branch": "wip/a/b"}, None),
        ("{push: {tags: ['v*']}}", {}, None),
        ("{push: {tags: ['v*'], branches: ['**']}}", {}, "push"),
        ("{push: {paths: ['src/**']}}", {}, "push"),
        ("{push: {paths: ['src/**', '!**.md']}}", {"changed": ("src/a.md", "b.py")}, None),
        ("{push: {paths-ignore: ['docs/**']}}", {"changed": ("docs/a", "b.py")}, "push"),
        ("{push: {paths-ignore: ['docs/**']}}", {"changed": ("docs/a",)}, None),
        ("merge_group", {}, "merge_group"),
        ("[pull_request_target, workflow_dispatch, release, workflow_run]", {}, None),
        ("workflow_call", {}, None),
    ],
)
def test_the_event_that_starts_a_workflow(project, on, event, expected):
    job = project.jobs(workflow(on, a="true"), **event)["a"]
    assert (None if job.ruling else job.contexts["github"]["event_name"]) == expected
    assert len(job.steps) == 1


def test_a_guard_against_running_twice_drops_no_job_and_starts_no_deployment(project):
    head = "github.event.pull_request.head.repo"
    text = workflow(
        "[push, pull_request]",
        guarded=f"github.event_name == 'push' || {head}.full_name != github.repository",
        flagged=f"github.event_name != 'pull_request' || {head}.fork",
        own=f"{head}.full_name == github.repository",
        deploy="github.event_name == 'push'",
        forks=f"github.event_name == 'pull_request' && {head}.fork",
    )
    assert project.running(text, repository="a/b") == ["guarded", "flagged", "own"]
    assert project.running(repository="a/b", untrusted=True) == ["guarded", "flagged", "forks"]


def test_a_fork_or_a_clone_with_no_remote_takes_its_name_from_a_guard(project):
    text = workflow("push", a="github.repository_owner == 'acme'", b="'acme/tool' == github.repository")
    assert project.running(text) == ["a", "b"]
    assert project.running(repository="someone/tool") == ["a", "b"]
    assert project.running(repository="someone/other") == []


def test_a_workflow_that_does_not_count_is_listed_and_nothing_is_fetched(project):
    text = """
        on: release
        jobs:
          build:
            runs-on: x
            strategy: {matrix: {a: [1, 2]}}
            steps: [uses: acme/build@v1, run: make]
          call: {uses: acme/ci/.github/workflows/x.yml@v1}
    """
    jobs = project.jobs(text)
    assert {name: len(job.steps) for name, job in jobs.items()} == {"build": 2, "call": 1}
    assert {job.ruling.disposition for job in jobs.values()} == {Disposition.NOT_GATING}
    assert project.fetched == []


@pytest.mark.parametrize("name", ["slow", "ci.yml:slow", "Slow tests"])
def test_a_forced_job_runs_with_what_it_needs(project, name):
    text = """
        on:
          workflow_dispatch:
            inputs: {deep: {type: boolean, default: true}}
        jobs:
          build: {runs-on: x, if: false, steps: [run: make]}
          other: {runs-on: x, steps: [run: make]}
          slow: {name: Slow tests, runs-on: x, needs: build, if: "github.ref == 'x'", steps: [run: make]}
    """
    assert project.running(text, forced=name) == ["build", "slow"]
    job = project.jobs(forced=name)["slow"]
    assert (job.condition, job.contexts["inputs"]) == ("", {"deep": True})


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("*.js", "app.js", "src/app.js"),
        ("**.js", "src/app.js", "app.jsx"),
        ("*.jsx?", "page.js", "page.jsxx"),
        ("**/README.md", "README.md", "aREADME.md"),
        ("docs/**/*.md", "docs/a.md", "a/docs/b.md"),
        ("v[12].[0-9]+", "v1.10", "v3.1"),
        (r"a\*", "a*", "ab"),
        ("*a" * 200 + "b", "a" * 200 + "b", "a" * 4000),
    ],
    ids=lambda value: value[:20],
)
def test_patterns(pattern, matching, other):
    assert (selected(matching, [pattern]), selected(other, [pattern])) == (True, False)


_AS_REGEX = {"a": "a", "b": "b", "/": "/", "a?": "a?", "b+": "b+", "[a-b]": "[a-b]", "*a": "[^/]*a", "**b": ".*b"}


@given(st.lists(st.sampled_from(sorted(_AS_REGEX)), max_size=4), st.text("ab/", max_size=5))
def test_patterns_agree_with_regular_expressions(parts, text):
    assert selected(text, ["".join(parts)]) == bool(re.fullmatch("".join(map(_AS_REGEX.get, parts)), text))
