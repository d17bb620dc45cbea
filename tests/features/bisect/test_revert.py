from sealrun.features.bisect.revert import reverted_tree
from sealrun.source.repository import open_repository

LINES = [f"line {number}\n" for number in range(30)]


def text(**changes):
    return "".join(changes.get(f"l{number}", line) for number, line in enumerate(LINES))


def revert(repo, culprit):
    with open_repository(repo.path) as repository:
        tree, conflicts = reverted_tree(repository, repo.head, culprit, f"{culprit}~")
    return tree, conflicts


def test_it_gives_the_tree_that_git_revert_gives(repo):
    repo.commit({"a": text(), "gone": "gone\n", "tool": "run\n", "was file": "x\n", "binary": b"\0old"})
    repo.write({"a": text(l2="bug\n"), "gone": None, "tool": "#!/bin/sh\n", "was file": None, "binary": b"\0new"})
    culprit = repo.commit({"was file/inner": "y\n", "added": "added\n"}).head
    repo.commit({"a": None, "moved": text(l2="bug\n", l25="later\n")})
    before = repo.state()
    found = revert(repo, culprit)
    assert repo.state() == before
    repo.git("revert", "--no-edit", culprit)
    assert found == (repo.git("rev-parse", "HEAD^{tree}"), [])


def test_later_edits_of_the_same_lines_conflict_and_start_no_merge_driver(repo, tmp_path):
    repo.git("config", "merge.own.driver", f"touch {tmp_path}/ran")
    repo.commit({"a": text(), ".gitattributes": "a merge=own\n"})
    culprit = repo.commit({"a": text(l2="bug\n")}).head
    repo.commit({"a": text(l2="other bug\n")})
    assert revert(repo, culprit)[1] == ["a"]
    assert not (tmp_path / "ran").exists()
