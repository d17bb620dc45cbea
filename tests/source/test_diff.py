from sealrun.source.diff import blob_hunks, changed_files, changed_lines, file_diffs, text_diff
from sealrun.source.patches import readable_patch
from sealrun.source.repository import open_repository

TEXT = "".join(f"line {number}\n" for number in range(1, 21))


def changes(repo, base):
    with open_repository(repo.path) as repository:
        return changed_lines(repository, base, repo.head, changed_files(repository, base, repo.head))


def test_added_altered_and_removed_lines(repo):
    base = repo.commit({"a.py": TEXT, "gone.py": "x\n", "less.py": "1\n2\n"}).head
    edited = TEXT.replace("line 3\n", "three\n").replace("line 9\n", "line 9\n++ b\n@@ -1 +99 @@\n")
    repo.commit({"a.py": edited, "gone.py": None, "less.py": "1\n", "new.py": "a\nb\n"})
    assert changes(repo, base) == {"a.py": ((3, 3), (10, 11)), "less.py": (), "new.py": ((1, 2),)}


def test_a_moved_file_has_only_its_edits(repo):
    base = repo.commit({"a.py": TEXT}).head
    repo.commit({"a.py": None, "b/c.py": TEXT.replace("line 5", "five")})
    assert changes(repo, base) == {"b/c.py": ((5, 5),)}


def test_odd_names_and_files_marked_binary(repo):
    base = repo.commit().head
    names = ["a b.py", 'q"uote.py', "tab\t.py", "é.py", "*.py", "back\\slash.py", "x b/y.py", "new\nline.py"]
    repo.commit({".gitattributes": "*.py -diff\n", **{name: f"{name!r}\n" for name in names}})
    assert changes(repo, base) == dict.fromkeys([".gitattributes", *names], ((1, 1),))


def test_every_file_of_a_large_change_counts(repo):
    base = repo.commit().head
    repo.commit({f"{'folder' * 25}/{number}.py": f"{number}\n" for number in range(400)})
    assert list(changes(repo, base).values()) == [((1, 1),)] * 400


def test_what_the_base_gained_later_is_no_change(repo):
    repo.commit({"a.py": TEXT}).branch("work").commit({"b.py": "b\n"})
    repo.git("checkout", "-q", "main")
    base = repo.commit({"a.py": "other\n"}).head
    repo.git("checkout", "-q", "work")
    assert changes(repo, base) == {"b.py": ((1, 1),)}


def test_line_ends_and_new_modes(repo):
    base = repo.commit({"crlf.py": "a\r\nb\r\n", "cr.py": "a\rb\n", "open.py": "a\nb", "run.sh": "a\n"}).head
    (repo.path / "run.sh").chmod(0o755)
    repo.commit({"crlf.py": "a\r\n\r\nb\r\n", "cr.py": "a\r@@ -1 +9 @@\n\0\n", "open.py": "a\nb\nc"})
    assert changes(repo, base) == {"cr.py": ((1, 2),), "crlf.py": ((2, 2),), "open.py": ((2, 3),), "run.sh": ()}


def test_hunks_to_show_read_as_git_prints_them(repo):
    base = repo.commit({"a.py": f"def f():\n{TEXT.replace('line', ' line')}-- x", "b.png": "\0a"}).head
    repo.commit({"a.py": f"def f():\n{TEXT.replace('line', ' line')}++ x", "b.png": "\0b"})
    with open_repository(repo.path) as repository:
        pairs = [each.blobs for each in file_diffs(repository, base, repo.head)]
        (hunk,), binary = blob_hunks(repository, pairs, to_show=True)
        printed = repository.git.text("diff", base, repo.head, "--", "a.py").split("\n")[4:]
    assert ([f"{hunk.header} {hunk.section}", *hunk.rows], binary) == (printed, [])


def test_the_diff_of_two_texts():
    assert [(each.header, each.rows) for each in text_diff("a\nb", "a\nc", 0)] == [("@@ -2 +2 @@", ("-b", "+c"))]
    assert text_diff("a", "a\n", 0) == []


def test_a_patch_to_read_has_no_skipped_file_and_no_binary_content(repo):
    base = repo.commit().head
    repo.commit({"x b/y.py": "kept\n", "deep/er/uv.lock": "locked\n", "b.png": "\0a"})
    with open_repository(repo.path) as repository:
        patch = readable_patch(repository, base, repo.head, [".lock"])
    assert "+kept" in patch and "b.png differ" in patch and "lock" not in patch
