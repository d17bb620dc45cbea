"""`sealrun init --adopt`, on real repositories. Nothing here needs an engine."""

import json

import pytest
import yaml

from sealrun.cli.main import invoke
from sealrun.features.adopt import main as adopting
from sealrun.features.adopt.triggers import covering
from sealrun.model.errors import SealrunError, UsageError

CI, MOVED, CALLER = ".github/workflows/ci.yml", ".sealrun/workflows/ci.yml", ".github/workflows/sealrun.yml"
ACTION = "acme/sealrun@v1"
PROJECT = {"go.mod": "module example.invalid/a\n\ngo 1.22\n", "a.go": "package a\n", "a_test.go": "package a\n"}
HEAD = "# Our checks.\nname: CI\non: [push, pull_request]\n\njobs:\n"
TEST = """\
  # With the race detector.
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: go test -race ./...   # slow
"""
LINT = "  lint:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v6\n      - run: go vet ./...\n"
WINDOWS = "  # Paths differ.\n  windows:\n    runs-on: windows-latest\n    steps:\n    - run: go test ./...\n"


def adopt(repo, files=None, **options):
    if files:
        repo.commit(PROJECT | files)
    return adopting.adopt(repo.path, ACTION, **{"write": True} | options)


def text(repo, path):
    return (repo.path / path).read_bytes().decode()


def job(*steps, **settings):
    steps = [{"uses": "actions/checkout@v6"}, {"run": "go build ./..."}, *steps]
    return {"runs-on": "ubuntu-latest", "steps": steps, **settings}


def with_jobs(on=("push", "pull_request"), **jobs):
    return yaml.safe_dump({"name": "CI", "on": on, "jobs": {"lint": yaml.safe_load(LINT)["lint"], **jobs}})


def checks(repo, **request):
    return [(step.id, step.command) for step in repo.planned(cells="all", **request).plan.steps if step.runs]


def test_a_whole_workflow_moves_and_git_is_left_alone(repo):
    repo.commit(PROJECT | {CI: HEAD + TEST + LINT, ".github/workflows/z.yml": HEAD + WINDOWS})
    before, state = checks(repo), repo.state()
    adopt(repo)
    assert (text(repo, MOVED), (repo.path / CI).exists()) == (HEAD + TEST + LINT, False)
    assert {path: data for path, data in repo.state().items() if ".git" in path.parts} == {
        path: data for path, data in state.items() if ".git" in path.parts
    }
    assert checks(repo, worktree=True) == before
    assert (".:tests", "go test -race ./...") in before
    caller = yaml.safe_load(text(repo, CALLER))
    assert list(caller[True]) == ["pull_request", "pull_request_review", "merge_group", "push"]
    assert caller["permissions"] == {"contents": "read", "pull-requests": "read"}
    assert caller["jobs"]["verify"]["steps"][1] == {"uses": ACTION, "with": {"args": "--matrix all"}}


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_mixed_workflow_is_split_with_its_comments_and_line_ends(repo, mark, end):
    def written(content):
        return mark + content.replace("\n", end)

    adopt(repo, {CI: written(f"{HEAD}{TEST}\n{WINDOWS}\n{LINT}").encode()})
    assert (text(repo, MOVED), text(repo, CI)) == (written(f"{HEAD}{TEST}\n{LINT}"), written(HEAD + WINDOWS))


@pytest.mark.parametrize(
    ("matrix", "moved", "kept"),
    [
        (
            "os: [ubuntu-latest, 'windows-latest', macos-15] # all\nv: [a, b]",
            "os: [ubuntu-latest] # all\nv: [a, b]",
            "os: ['windows-latest', macos-15] # all\nv: [a, b]",
        ),
        ("os:\n- ubuntu-latest\n# Slow.\n- macos-15", "os:\n- ubuntu-latest", "os:\n# Slow.\n- macos-15"),
        (
            "os: [ubuntu-latest]\nv: [a, b]\ninclude:\n  - os: macos-15\n    v: a",
            "os: [ubuntu-latest]\nv: [a, b]",
            "include:\n  - os: macos-15\n    v: a",
        ),
        (
            "include:\n  - {os: macos-15}\n  - {os: ubuntu-24.04}",
            "include:\n  - {os: ubuntu-24.04}",
            "include:\n  - {os: macos-15}",
        ),
    ],
)
def test_a_matrix_keeps_its_other_systems_on_github(repo, matrix, moved, kept):
    def written(lines):
        strategy = "    strategy:\n      matrix:\n" + "".join(f"        {line}\n" for line in lines.split("\n"))
        return HEAD + TEST.replace("ubuntu-latest", "${{ matrix.os }}") + strategy

    adopt(repo, {CI: written(matrix)})
    assert (text(repo, MOVED), text(repo, CI)) == (written(moved), written(kept))


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (job(**{"runs-on": "macos-15"}), "it runs on macOS"),
        (job(**{"runs-on": ["self-hosted", "gpu"]}), "the runner `self-hosted`"),
        (job({"uses": "codecov/codecov-action@v5"}), "only uploads coverage"),
        (job({"uses": "actions/upload-artifact@v4", "with": {"path": "a"}}), "uploads an artifact"),
        (job({"uses": "autofix-ci/action@v1"}), "pushes fixes"),
        (job({"uses": "docker/build-push-action@v6"}), "container engine"),
        (job({"run": "./e2e", "env": {"KEY": "${{ secrets.API_KEY }}"}}), "the secret API_KEY"),
        (job(env={"GH_TOKEN": "${{ github.token }}"}), "GitHub's token"),
        (job({"run": "./e2e ${{ vars.HOST }}"}), "the variable HOST"),
        (job({"run": "./title '${{ github.event.pull_request.title }}'"}), "only GitHub knows"),
        (job({"run": "./ship", "if": "github.ref == 'refs/heads/main'"}), "./ship"),
        (job({"run": "./fuzz ${{ github.event_name == 'push' && '-long' }}"}), "github.event_name"),
        (job(environment="production"), "environment"),
        (job(permissions={"contents": "write"}), "permission to write"),
        (job(**{"if": "startsWith(github.ref, 'refs/tags/')"}), "`if` is false"),
        (job(**{"if": "github.event_name == 'schedule'"}), "`if` is false"),
    ],
)
def test_a_job_stays_if_moving_it_would_lose_something(repo, other, reason):
    (division,) = adopt(repo, {CI: with_jobs(other=other)}).divisions
    assert reason in division.stays["other"]
    assert yaml.safe_load(text(repo, CI))["jobs"] == {"other": other}
    assert list(yaml.safe_load(text(repo, MOVED))["jobs"]) == ["lint"]


def test_a_waived_job_stays(repo):
    files = {CI: with_jobs(image=job()), ".sealrun.yml": {"ci": {"waive": {"ci.yml:image": "needs a GPU"}}}}
    assert adopt(repo, files).divisions[0].stays == {"image": "it is waived: needs a GPU"}


def test_a_release_still_waits_for_its_tests(repo):
    release = job(needs="test", **{"if": "startsWith(github.ref, 'refs/tags/')"})
    jobs = {"build": job(), "test": job(needs="build"), "docs": job(needs=["build"]), "release": release}
    adopt(repo, {CI: with_jobs(**jobs)})
    assert yaml.safe_load(text(repo, CI))["jobs"] == jobs


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({CI: with_jobs(["pull_request", "release"])}, "also starts on release"),
        ({CI: with_jobs(["pull_request", "workflow_call"])}, "can call this one"),
        ({CI: with_jobs({"schedule": [{"cron": "0 3 * * 1"}]})}, "only on schedule"),
        ({CI: with_jobs({"push": {"branches": ["main"]}})}, "does not start for pushes"),
        ({CI: with_jobs(), MOVED: with_jobs(["workflow_dispatch"])}, "already exists"),
        (
            {CI: with_jobs(), ".github/workflows/ship.yml": with_jobs({"workflow_run": {"workflows": ["CI"]}})},
            "ship.yml waits for its workflow",
        ),
        (
            {CI: HEAD + LINT.replace("steps:", "steps: &s") + "  w:\n    runs-on: windows-latest\n    steps: *s\n"},
            "shares an anchor",
        ),
    ],
)
def test_a_workflow_stays_whole(repo, files, reason):
    adoption = adopt(repo, files)
    assert reason in adoption.divisions[0].stays["lint"]
    assert (text(repo, CI), CALLER in adoption.files) == (files[CI], True)


@pytest.mark.parametrize(("script", "moves"), [("go test ./...", True), ("./t ${{ secrets.KEY }}", False)])
def test_called_workflows_and_local_actions_stay_and_are_looked_into(repo, script, moves):
    action = {"runs": {"using": "composite", "steps": [{"run": "go generate", "shell": "bash"}]}}
    called = {"on": "workflow_call", "jobs": {"unit": job({"uses": "./.github/actions/gen"}, {"run": script})}}
    files = {".github/actions/gen/action.yml": action, ".github/workflows/unit.yml": called}
    caller = {"uses": "./.github/workflows/unit.yml", "secrets": "inherit"}
    adoption = adopt(repo, files | {CI: with_jobs(call=caller)})
    assert adoption.divisions[0].moves.get("call") == (["call / unit"] if moves else None)
    assert not files.keys() & adoption.files.keys()


def test_the_caller_starts_whenever_a_moved_job_did(repo):
    on = {
        "push": {"branches": ["release/*", "!release/old"], "tags": ["v*"], "paths": ["**.go", CI]},
        "pull_request": {"types": ["opened", "ready_for_review"]},
        "schedule": [{"cron": "0 3 * * 1"}],
        "workflow_dispatch": None,
    }
    adopt(repo, {CI: with_jobs(on)})
    written = yaml.safe_load(text(repo, CALLER))[True]
    assert written["push"] == {"branches": ["main", "release/*"], "tags": ["v*"]}
    assert written["pull_request"] == {"types": ["opened", "synchronize", "reopened", "ready_for_review"]}
    assert (written["schedule"], "workflow_dispatch" in written) == (on["schedule"], True)
    assert yaml.safe_load(text(repo, MOVED))["on"]["push"]["paths"] == ["**.go", MOVED]


@pytest.mark.parametrize(
    ("given", "pushes"),
    [
        (["pull_request"], {"branches": ["main"]}),
        (["push"], None),
        ([{"push": {"branches-ignore": ["wip"]}}], {"branches": ["**"]}),
        ([{"push": {"tags-ignore": ["x"]}}, {"push": {"branches": "a"}}], {"branches": ["main", "a"], "tags": ["**"]}),
    ],
)
def test_filters_on_pushes_are_joined(given, pushes):
    assert covering(given, "main")["push"] == pushes


def test_a_second_run_changes_nothing_and_a_later_workflow_widens_the_caller(repo):
    adopt(repo, {CI: HEAD + TEST + WINDOWS})
    state = repo.state()
    assert (adopt(repo).files, repo.state()) == ({}, state)
    adopt(repo, {".github/workflows/vet.yml": with_jobs({"pull_request": None, "schedule": [{"cron": "0 3 * * 1"}]})})
    assert "schedule" in yaml.safe_load(text(repo, CALLER))[True]
    assert (repo.path / ".sealrun/workflows/vet.yml").exists()


def test_uncommitted_edits_move_too(repo):
    repo.commit(PROJECT | {CI: HEAD + TEST}).write({CI: HEAD + TEST + LINT})
    adopt(repo)
    assert text(repo, MOVED) == HEAD + TEST + LINT


def test_a_file_of_the_same_name_is_kept(repo):
    adoption = adopt(repo, {CI: HEAD + TEST, CALLER: HEAD + WINDOWS})
    assert (text(repo, CALLER), adoption.caller) == (HEAD + WINDOWS, ".github/workflows/sealrun-2.yml")


@pytest.mark.parametrize(
    "files",
    [
        {CI: {"on": "push", "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": [{"run": "go test -race ."}]}}}},
        {".travis.yml": "language: go\nscript: go test -race .\n"},
    ],
    ids=["no checkout", "travis"],
)
def test_the_caller_does_not_change_how_other_ci_is_read(repo, files):
    adopt(repo, files)
    assert "go test -race ." in dict(checks(repo, worktree=True))[".:tests"]
    assert not any(each.empty for each in repo.planned(worktree=True).plan.jobs)


@pytest.mark.parametrize(
    ("files", "error", "words"),
    [
        ({CI: HEAD + TEST, ".gitignore": ".sealrun/\n"}, UsageError, "git ignores .sealrun/workflows/ci.yml"),
        ({CI: HEAD + TEST, ".sealrun": "a file"}, UsageError, "not a plain folder"),
        ({".gitlab-ci.yml": "test:\n  script: go test ./...\n"}, UsageError, "only GitLab CI"),
        (
            {CI: HEAD + TEST, CALLER: {"on": "pull_request", "jobs": {"v": job({"uses": ACTION})}}},
            UsageError,
            "pull_request_review, the event push, `args: --matrix all`",
        ),
        (
            {CI: HEAD + TEST.replace("-race", "-run '${{ github.workflow_ref }}'")},
            SealrunError,
            "the plan would not be the same: the check `go test -run",
        ),
    ],
)
def test_a_refusal_changes_nothing(repo, files, error, words):
    state = repo.commit(PROJECT | files).state()
    with pytest.raises(error, match=words):
        adopt(repo)
    assert repo.state() == state


def test_the_command_prints_a_dry_run_and_json(repo, monkeypatch, capsys):
    state = repo.commit(PROJECT | {CI: HEAD + TEST + WINDOWS}).state()
    monkeypatch.chdir(repo.path)
    assert (invoke(["init", "--adopt", "--print"]), repo.state()) == (0, state)
    shown = capsys.readouterr().out
    for words in ("windows: stays on GitHub: it runs on Windows", "The plan is the same", "no longer reports: test."):
        assert words in shown
    assert invoke(["init", "--adopt", "--json", "--action", ACTION]) == 0
    document = json.loads(capsys.readouterr().out)
    assert document["moved"] == [{"job": "test", "from": CI, "to": MOVED}]
    assert document["plan"]["before"] == document["plan"]["after"] != []
    assert document["required_checks"] == {"add": ["verify"], "remove": ["test"]}
    assert {path: text(repo, path) for path in document["files"]} == document["files"]
    assert [invoke(["init", *each]) for each in (["--action", ACTION], ["--adopt", "--action", "a b"])] == [2, 2]
