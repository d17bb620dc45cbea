"""The clone that a job finds, and what it can fetch."""

import pytest

from tests.end_to_end.test_ci_jobs import by_step, log_of
from tests.planning.workflows import CHECKOUT, job, workflows
from tests.support import Repo

pytestmark = pytest.mark.engine


def checkout(**inputs):
    return {**CHECKOUT, "with": {name.replace("_", "-"): value for name, value in inputs.items()}}


def always(name, run, **settings):
    return {"name": name, "run": run, "if": "always()", **settings}


def changed(name, since):
    return always(name, f"git diff --name-only {since} | xargs -r -n1 bash -n")


def counts(commits):
    return f"test $(git rev-list --count HEAD) = {commits}"


def with_a_change(repo, files):
    """Three commits on main, the first tagged, and two on a branch. The first of those breaks a.sh."""
    repo.commit({"a.sh": "true\n", "b.sh": "true\n"}).git("tag", "-a", "-m", "one", "v1")
    repo.git("branch", "old")
    repo.commit({"c": ""}).commit(files)
    return repo.branch("change").commit({"a.sh": "if\n"}).commit({"b.sh": "false\n"})


def test_steps_that_check_only_what_changed_find_the_base(repo):
    deep = job(
        checkout(fetch_depth=0),
        changed("branch", "origin/${{ github.base_ref }}...HEAD"),
        changed("commit", "${{ github.event.pull_request.base.sha }} HEAD"),
        changed("parent", "HEAD^"),
        always("clean", 'git fsck && test -z "$(git status --porcelain)" && git describe --exact-match origin/old'),
        always("script", "./absent.sh"),
        changed("unknown", "origin/other"),
        always("piped", "if git diff origin/other | grep -q a; then exit 1; fi"),
        always("handled", "if git diff --quiet HEAD^3; then exit 1; fi"),
    )
    moved = job(
        checkout(path="inner"),
        {"name": "fetch", "run": "git fetch origin main", "working-directory": "inner"},
        changed("fetched", "FETCH_HEAD") | {"working-directory": "inner"},
    )
    result = with_a_change(repo, workflows(deep=deep, moved=moved)).run()
    assert by_step(result) == {
        "actions/checkout@v4": "provided",
        **dict.fromkeys(("branch", "commit", "parent", "script", "fetched"), "failed"),
        **dict.fromkeys(("clean", "fetch", "handled"), "passed"),
        **dict.fromkeys(("unknown", "piped"), "error"),
    }, result
    steps = ("branch", "commit", "parent", "fetched")
    assert all("a.sh: line 2: syntax error" in log_of(result, step) for step in steps)


def test_a_checkout_is_shallow_and_a_diff_against_what_it_lacks_never_passes(repo):
    quiet = "import subprocess; subprocess.run(['git', 'diff', 'origin/main'], capture_output=True)"
    steps = (
        CHECKOUT,
        always("one", f'{counts(1)} && test -z "$(git tag)" && ! git cat-file -e HEAD^ && git fsck'),
        always("fails", "git diff origin/main"),
        always("silent", "git diff --name-only origin/main 2> /dev/null | xargs -r -n1 bash -n"),
        always("program", quiet, shell="python3 {0}"),
        always("falls back", "files=$(git diff --name-only origin/main 2> /dev/null || git ls-files)"),
    )
    result = with_a_change(repo, workflows(test=job(*steps))).run()
    assert by_step(result) == {
        "actions/checkout@v4": "provided",
        **dict.fromkeys(("one", "falls back"), "passed"),
        "fails": "failed",
        **dict.fromkeys(("silent", "program"), "error"),
    }, result


@pytest.mark.slow
def test_a_program_that_hides_gits_complaint_is_not_blamed_for_a_shallow_clone(repo, tmp_path):
    history = "['git', 'log', '${{ github.event.pull_request.base.sha }}..HEAD']"
    script = f"import subprocess, sys; sys.exit(subprocess.run({history}, capture_output=True).returncode > 0)"
    steps = (checkout(fetch_depth=0), always("own", "false"), always("log", script, shell="python3 {0}"))
    with_a_change(repo, workflows(test=job(*steps)))
    result = repo.clone(tmp_path / "shallow", "--depth=1").run()
    assert [by_step(result)[name] for name in ("log", "own")] == ["error", "failed"], result


@pytest.mark.slow
def test_every_way_to_fetch_works(repo):
    base = "${{ github.event.pull_request.base.sha }}"
    scripts = {
        "unshallow": f"git fetch --unshallow && {counts(5)} && git describe",
        "tags": "git fetch --tags --depth=1 && git rev-parse v1",
        "tip": f"git fetch --depth=1 origin main && test $(git rev-parse origin/main) = {base} && {counts(1)}",
        "hash": f"git fetch --depth=1 origin {base} && git diff --name-only {base} | grep a.sh",
        "deepen": f"git fetch --deepen=1 origin $GITHUB_SHA && {counts(2)}",
        "other": "git fetch origin old:old && git cat-file -e old:a.sh",
        "unseen": f"G=git; $G fetch --unshallow && {counts(5)}",
        "push": "git push origin HEAD:refs/heads/new || true",
    }
    jobs = {name: job(CHECKOUT, always(name, script)) for name, script in scripts.items()}
    jobs["two"] = job(checkout(fetch_depth=2), changed("two", "HEAD^1 HEAD"))
    jobs["tagged"] = job(checkout(fetch_tags=True), always("tagged", f"git rev-parse v1 && {counts(1)}"))
    on_branch = f"test $(git branch --show-current) = change && git pull && {counts(3)}"
    jobs["head"] = job(checkout(ref="${{ github.head_ref }}", fetch_depth=3), always("head", on_branch))
    expected = dict.fromkeys(jobs, "passed") | {"push": "error", "two": "failed", "actions/checkout@v4": "provided"}
    result = with_a_change(repo, workflows(**jobs)).run()
    assert by_step(result) == expected, result


@pytest.mark.slow
def test_gitlab_clones_to_git_depth(repo):
    pipeline = {
        "usual": {"script": [counts(5), "git describe", "git fetch origin main", "git diff origin/main...HEAD"]},
        "short": {"variables": {"GIT_DEPTH": "2"}, "script": [counts(2), 'test -z "$(git tag)"']},
        "whole": {"variables": {"GIT_DEPTH": 0}, "script": ["git merge-base origin/main origin/change"]},
    }
    result = with_a_change(repo, {".gitlab-ci.yml": pipeline}).run()
    assert (result.code, list(result.statuses.values())) == (0, ["passed"] * 3), result


@pytest.mark.slow
def test_a_pass_is_not_reused_once_the_history_that_it_saw_has_changed(repo):
    steps = (checkout(fetch_depth=0), "git diff --quiet origin/old v1")
    assert with_a_change(repo, workflows(test=job(*steps))).run().code == 0
    repo.git("branch", "-f", "old", "main")
    assert repo.run().code == 1


@pytest.mark.slow
def test_submodules_are_there_only_when_the_job_asks(repo, tmp_path):
    inner = Repo(tmp_path / "inner").commit({"file": "inside\n"})
    repo.commit({"a": ""}).git("submodule", "add", str(inner.path), "lib/inner")
    jobs = {
        "asks": job(checkout(submodules=True), always("asks", "cat lib/inner/file")),
        "forgets": job(CHECKOUT, always("forgets", "cat lib/inner/file")),
        "updates": job(CHECKOUT, always("updates", "git submodule update --init --recursive && cat lib/inner/file")),
    }
    statuses = by_step(repo.commit(workflows(**jobs)).run())
    assert [statuses[name] for name in jobs] == ["passed", "failed", "passed"]
