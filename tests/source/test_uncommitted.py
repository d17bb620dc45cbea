import pytest

from sealrun.source.repository import open_repository
from sealrun.source.scope import find_scope
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import is_dirty, staged_commit, worktree_commit
from tests.support import Repo, config


def files_of(repo, make):
    with open_repository(repo.path) as repository:
        tree = Tree(repository, make(repository))
        return {path: tree.text(path) for path in tree.entries}


def test_staged_and_working_trees_write_nothing(repo):
    repo.commit({"kept": "1", "gone": "1", ".gitignore": "ignored"}).write({"kept": "2"}).git("add", "kept")
    before = repo.write({"kept": "3", "gone": None, "new": "1", "ignored": "1"}).state()
    assert files_of(repo, staged_commit) == {".gitignore": "ignored", "gone": "1", "kept": "2"}
    assert files_of(repo, worktree_commit) == {".gitignore": "ignored", "kept": "3", "new": "1"}
    assert repo.state() == before


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_the_working_tree_has_edits_that_git_is_told_to_overlook(repo, flag):
    repo.commit({"a": "1"}).git("update-index", flag, "a")
    assert files_of(repo.write({"a": "edited"}), worktree_commit) == {"a": "edited"}


def test_edits_in_a_submodule_are_named_as_missing(repo, tmp_path):
    repo.git("submodule", "add", "-q", Repo(tmp_path / "library").commit({"a": "1"}).path, "lib")
    assert repo.commit(config({"test": "true"})).planned(worktree=True).tree.missing == []
    assert "edits in the submodule lib" in repo.write({"lib/a": "2"}).planned(worktree=True).tree.missing[0]
    with open_repository(repo.path) as repository:
        assert is_dirty(repository)


def test_a_repository_with_no_commit_has_a_working_tree(repo):
    assert files_of(repo.write({"a": "1"}), worktree_commit) == {"a": "1"}


def test_a_commit_hook_sees_the_coming_commit(repo, monkeypatch):
    repo.commit({"a": "1"}).write({"a": "2"})
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / ".git/next-index"))
    repo.git("add", "a")
    assert files_of(repo, staged_commit) == {"a": "2"}


def test_no_hook_filter_or_monitor_runs_on_the_host(repo, tmp_path):
    program = f"#!/bin/sh\ntouch {tmp_path}/ran; cat\n"
    repo.commit(
        {".gitattributes": "* filter=trap diff=trap\n", "a": "1", "trap": program, "hooks/post-index-change": program}
    )
    for key in ("filter.trap.clean", "diff.trap.textconv", "core.fsmonitor"):
        repo.git("config", key, repo.path / "trap")
    repo.git("config", "filter.trap.required", "true")
    repo.git("config", "core.hooksPath", "hooks")
    with open_repository(repo.write({"a": "2"}).path) as repository:
        assert is_dirty(repository)
    assert files_of(repo, worktree_commit)["a"] == "2"
    assert not (tmp_path / "ran").exists()


def scope_of(repo, revision="HEAD", *, committed=True, untrusted=False):
    with open_repository(repo.path) as repository:
        return find_scope(
            repository, revision, repository.commit(revision).sha, committed=committed, untrusted=untrusted
        )


def test_only_the_default_branch_writes_the_shared_scope(repo):
    repo.commit().branch("feature").commit()
    assert scope_of(repo, "main").readable == ("shared",)
    assert scope_of(repo).readable == ("branch:refs/heads/feature", "shared")
    assert scope_of(repo, "main", committed=False).name.startswith("uncommitted:")
    assert scope_of(repo, "main", untrusted=True).name == f"untrusted:{repo.git('rev-parse', 'main')}"
    repo.git("checkout", "-q", "--detach")
    assert scope_of(repo.commit()).name == f"commit:{repo.head}"


@pytest.mark.parametrize("default", ["main", "develop"])
def test_with_a_remote_it_is_the_remotes_default_branch(repo, tmp_path, default):
    repo.commit().git("branch", "-M", default)
    clone = repo.clone(tmp_path / "clone")
    assert scope_of(clone).name == "shared"
    assert scope_of(clone.commit(message="not pushed")).name == f"branch:refs/heads/{default}"
