from sealrun.source.diff import changed_files, changed_lines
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
    names = ["a b.py", 'q"uote.py', "tab\t.py", "é.py", "*.py", "back\\slash.py"]
    repo.commit({".gitattributes": "*.py -diff\n", **{name: f"{name}\n" for name in names}})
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
