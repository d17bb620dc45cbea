import hashlib
import io
import os
import shutil
import subprocess
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sealrun.model.errors import SealrunError
from sealrun.model.limits import Limits
from sealrun.source.conversion import checked_in
from sealrun.source.snapshot import Snapshot
from tests.support import Repo

NAMES = st.binary(min_size=1, max_size=120).filter(
    lambda name: not {0, 47}.intersection(name) and name.lower() not in (b".", b"..", b".git")
)
LEAVES = st.tuples(st.sampled_from([0o100644, 0o100755]), st.binary(max_size=1500)) | st.tuples(
    st.just(0o120000), NAMES
)
TREES = st.dictionaries(NAMES, LEAVES | st.dictionaries(NAMES, LEAVES, min_size=1, max_size=2), min_size=1, max_size=4)


def members_of(repo, revision="HEAD"):
    with repo.tree(revision) as tree, tarfile.open(fileobj=io.BytesIO(b"".join(Snapshot(tree).whole()))) as tar:
        return {
            each.name: (each, tar.extractfile(each).read() if each.isfile() else os.fsencode(each.linkname))
            for each in tar
        }


def unpacked(repo, revision="HEAD"):
    target = repo.path.parent / "unpacked"
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    with repo.tree(revision) as tree:
        subprocess.run(
            ["tar", "-x", "--no-same-owner", "-C", target], input=b"".join(Snapshot(tree).whole()), check=True
        )
    return Repo(target / "repo")


def write_tree(repo, entries):
    records = b""
    for name, entry in entries.items():
        kind = (
            f"40000 tree {write_tree(repo, entry)}"
            if isinstance(entry, dict)
            else f"{entry[0]:o} blob {repo.git('hash-object', '-w', '--stdin', stdin=entry[1])}"
        )
        records += kind.encode() + b"\t" + name + b"\0"
    return repo.git("mktree", "-z", stdin=records)


def flattened(entries, prefix=b"repo/"):
    for name, entry in entries.items():
        yield from (
            flattened(entry, prefix + name + b"/") if isinstance(entry, dict) else [(os.fsdecode(prefix + name), entry)]
        )


@settings(max_examples=20)
@given(entries=TREES)
def test_what_arrives_equals_the_tree(repo, entries):
    commit = repo.git("commit-tree", write_tree(repo, entries), "-m", "generated")
    members = {
        name: each
        for name, each in members_of(repo, commit).items()
        if not each[0].isdir() and not name.startswith("repo/.git/")
    }
    arrived = {
        name: (0o120000 if info.issym() else 0o100000 | info.mode, content) for name, (info, content) in members.items()
    }
    assert arrived == dict(flattened(entries))


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_the_fresh_git_answers_as_the_real_one_and_holds_nothing_more(tmp_path, object_format):
    repo = Repo(tmp_path / "repo", f"--object-format={object_format}").commit({"old": "1"}).commit({"old": "2"})
    repo.git("tag", "-a", "v0", "-m", "annotated")
    repo.commit().branch("side").commit({"side": "1"}).git("checkout", "-q", "main")
    repo.commit().commit({"dir/run": "#!/bin/sh\n"}).git("tag", "v1")
    repo.commit().git("merge", "-q", "side", "-m", "merge")
    commit = repo.head
    repo.commit({"later": "secret"}).git("tag", "v2")
    repo.git("remote", "add", "origin", "/canary")
    inside = unpacked(repo, commit)
    for flags in (["--tags"], []):
        assert inside.git("describe", *flags, "--dirty") == repo.git("describe", *flags, commit)
    assert inside.git("ls-files").split() == ["dir/run", "old", "side"]
    assert [
        inside.git(*command)
        for command in (["diff-index", "HEAD"], ["status", "-s"], ["remote"], ["fsck", "--no-dangling"])
    ] == [""] * 4
    assert (inside.head, inside.git("tag").split()) == (commit, ["v0", "v1"])
    assert repo.head not in inside.git("cat-file", "--batch-all-objects", "--batch-check")


def test_the_key_covers_the_tags_that_a_step_can_see(repo):
    first = repo.commit({"a": "1"}).head
    keys = []
    for tag in (["later", repo.commit().head], ["v1", first]):
        with repo.tree(first) as tree:
            keys.append(Snapshot(tree).key)
        repo.git("tag", *tag)
    with repo.tree(first) as tree:
        assert keys[0] == keys[1] != Snapshot(tree).key


@pytest.mark.parametrize("kind", ["shallow", "bare", "partial", "worktree", "subfolder", "hook"])
def test_repositories_as_they_come(repo, tmp_path, monkeypatch, kind):
    repo.commit({"dir/a": "old"}).git("tag", "v1")
    head = repo.commit({"dir/a": "new"}).head
    repo.git("config", "uploadpack.allowFilter", "true")
    if kind == "worktree":
        repo.git("worktree", "add", "-q", "--detach", tmp_path / "other")
    elif kind in ("shallow", "bare", "partial"):
        repo.clone(
            tmp_path / "other", {"shallow": "--depth=1", "bare": "--bare", "partial": "--filter=blob:none"}[kind]
        )
    other = Repo(repo.path / "dir" if kind == "subfolder" else repo.path if kind == "hook" else tmp_path / "other")
    before = other.state()
    with monkeypatch.context() as patch:
        if kind == "hook":
            patch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
            patch.setenv("GIT_INDEX_FILE", "absent")
        members = members_of(other)
    assert (members["repo/dir/a"][1], members["repo/.git/HEAD"][1]) == (b"new", f"{head}\n".encode())
    assert other.state() == before
    if kind == "partial":
        with pytest.raises(SealrunError, match="partial"):
            members_of(other, "HEAD~")
        assert other.state() == before


def test_a_replaced_object_is_not_what_gets_verified(repo):
    real = repo.commit({"a": "real"}).head
    repo.git("replace", real, repo.commit({"a": "replacement"}).head)
    assert members_of(repo, real)["repo/a"][1] == b"real"


def test_submodules_are_filled_from_local_objects_or_named(repo, tmp_path):
    library = Repo(tmp_path / "library").commit({"inner": "pinned"})
    repo.git("submodule", "add", "-q", library.path, "lib")
    repo.commit().write({"lib/inner": "edited"})
    inside = unpacked(repo)
    assert ((inside.path / "lib/inner").read_text(), inside.git("status", "-s")) == ("pinned", "")
    with repo.clone(tmp_path / "clone").tree() as tree:
        assert "the submodule lib" in tree.missing[0]


def test_a_submodule_cannot_name_another_repository_of_the_users(repo, tmp_path):
    private = Repo(tmp_path / "private").commit({"secret": "canary"})
    (repo.path / ".git/modules").mkdir()
    repo.commit({".gitmodules": '[submodule "../../../private/.git"]\npath = lib\n'})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{private.head},lib")
    repo.git("commit", "-qm", "link")
    (repo.path / "lib").symlink_to(private.path)
    with repo.tree() as tree:
        assert ("lib/secret" in tree, len(tree.missing)) == (False, 1)


def test_lfs_files_are_filled_from_local_objects_or_named(repo):
    oid = hashlib.sha256(b"large").hexdigest()
    repo.commit(
        {
            ".gitattributes": "*.bin filter=lfs\n",
            "a.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 5\n",
        }
    )
    with repo.tree() as tree:
        assert "the LFS file a.bin" in tree.missing[0]
    repo.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": "large"})
    assert members_of(repo)["repo/a.bin"][1] == b"large"


@pytest.mark.parametrize("names", [[b".."], [b".git"], [b".GIT"], [b"."], [b"link", b"link"]])
def test_a_tree_that_would_lead_outside_is_refused(repo, names):
    inner = bytes.fromhex(write_tree(repo, {b"config": (0o100644, b"x")}))
    link = bytes.fromhex(repo.git("hash-object", "-w", "--stdin", stdin=b"/etc"))
    raw = b"".join(
        mode + b" " + name + b"\0" + oid
        for name, (mode, oid) in zip(names, [(b"40000", inner), (b"120000", link)], strict=False)
    )
    commit = repo.git(
        "commit-tree", repo.git("hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=raw), "-m", "hostile"
    )
    with pytest.raises(SealrunError, match="unsafe path"):
        members_of(repo, commit)


def test_a_link_is_never_followed_onto_the_host(repo, tmp_path):
    (tmp_path / "canary").write_text("verify: {commands: {test: canary}}")
    (repo.path / ".sealrun.yml").symlink_to("../canary")
    with repo.commit().tree() as tree:
        assert tree.read(".sealrun.yml") is None


@pytest.mark.parametrize(
    ("limits", "message"), [(Limits(files=1), "limit of 1 files"), (Limits(snapshot=3), "snapshot limit")]
)
def test_a_snapshot_has_limits(repo, limits, message):
    with repo.commit({"a": "aa", "b": "bb"}).tree() as tree, pytest.raises(SealrunError, match=message):
        tree.check_size(limits)


def test_files_are_converted_as_a_clone_converts_them(repo, tmp_path):
    library = Repo(tmp_path / "library").commit({"a.bat": "a\n", "b.cmd": "b\n", ".gitattributes": "*.cmd eol=crlf\n"})
    repo.commit({"a b.bat": "a\n", "id.c": "$Id$\n", "wide.txt": "é\n", "d/binary.auto": b"\0\n", "d/x.auto": "x\n"})
    repo.git("submodule", "add", "-q", library.path, "lib")
    attributes = "*.bat eol=crlf filter=spy\n*.c ident\nwide.txt working-tree-encoding=UTF-16LE\n"
    repo.write({".gitattributes": attributes, "d/.gitattributes": "*.auto text=auto eol=crlf\n"})
    repo.git("add", ".gitattributes", "d/.gitattributes")
    repo.git("commit", "-qm", "attributes")
    clone = repo.clone(tmp_path / "clone", "--recurse-submodules")
    # Neither the user's own attributes nor their filters apply.
    repo.write({".git/info/attributes": "* -text -eol\n"}).git("config", "filter.spy.smudge", f"touch {tmp_path}/ran")
    inside = unpacked(repo)
    names = ("a b.bat", "id.c", "wide.txt", "d/binary.auto", "d/x.auto", "lib/a.bat", "lib/b.cmd")
    found = {name: (inside.path / name).read_bytes() for name in names}
    assert found == {name: (clone.path / name).read_bytes() for name in names}
    assert (found["a b.bat"], found["lib/a.bat"], found["lib/b.cmd"]) == (b"a\r\n", b"a\n", b"b\r\n")
    assert (inside.git("status", "-s"), (tmp_path / "ran").exists()) == ("", False)
    with repo.tree() as tree:
        assert checked_in(tree, {"a b.bat": b"new\r\n", "other": b"\r\n"}) == {"a b.bat": b"new\n", "other": b"\r\n"}


def test_the_key_of_a_part_covers_the_attributes_that_convert_it(repo):
    keys = set()
    for files in ({"requirements.txt": "a\n"}, {".gitattributes": "*.txt eol=crlf\n"}):
        with repo.commit(files).tree() as tree:
            keys.add(Snapshot(tree).part_key(["requirements.txt"], {}))
    assert len(keys) == 2
