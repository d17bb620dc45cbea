"""File patterns, JSON with comments, and `.env` files."""

import pytest

from sealrun.tools.compose.variables import Variables
from sealrun.tools.files import LONGEST_JSON5, read_json, unreadable
from sealrun.tools.globs import LONGEST_PATTERN, glob_matcher

PATHS = ["a.py", ".a.py", "src", "src/a.py", "src/x/a.py", "src/x/y/a.py", "src/a.py/b", "é/\udcff\n.py"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("src", ["src"]),
        ("*.py", ["a.py", ".a.py"]),
        ("s*", ["src"]),
        ("src/*", ["src/a.py"]),
        ("src/**", PATHS[3:7]),
        ("src/**/*.py", PATHS[3:6]),
        ("src/**.py", PATHS[3:6]),
        ("**/src/*.py", ["src/a.py"]),
        ("**/x/*", ["src/x/a.py"]),
        ("**/a.py", ["a.py", *PATHS[3:6]]),
        ("**", PATHS),
        ("[!.].p?", ["a.py"]),
        ("é/*", PATHS[7:]),
        ("[z-a]*", []),
    ],
)
def test_file_patterns(pattern, expected):
    assert list(filter(glob_matcher(pattern), PATHS)) == expected


def test_a_pattern_cannot_backtrack_or_be_endless():
    assert not glob_matcher("*a" * 30 + "*b*")("a" * 100)
    assert not glob_matcher("**/a/" * 30 + "b*")("a/" * 100 + "c")
    assert glob_matcher("?" * 100)("a" * 100)
    assert not glob_matcher("*" * LONGEST_PATTERN + "a")("a")


def test_json_with_comments(repo):
    files = {
        "a.json": '// note\n{"url": "http://x/*y*/", /* c */ "list": [1, ",]",],}',
        "empty.json": "{ /* nothing */ }",
        "broken.json": '// note\n{\n"a": }',
        "deep.json": "// note\n" + "[" * 10_000,
        "long.json": "{}" + " " * LONGEST_JSON5 + "// note",
        "strict.json": '{"a": 1}' + " " * LONGEST_JSON5,
    }
    with repo.commit(files).tree() as tree:
        read = {path: value for path in files if (value := read_json(tree, path))}
        causes = {path: cause for path in files if (cause := unreadable(tree, path))}
    assert read == {"a.json": {"url": "http://x/*y*/", "list": [1, ",]"]}, "strict.json": {"a": 1}}
    assert list(causes) == ["broken.json", "deep.json", "long.json"]
    assert "line 3" in causes["broken.json"] and "32,000 characters" in causes["long.json"]


def test_a_no_break_space_is_named(repo):
    with repo.commit({"a.toml": '[project]\nname =\xa0"a"\n'}).tree() as tree:
        assert "line 2 has a no-break space" in unreadable(tree, "a.toml")


def test_env_files_are_read_as_compose_reads_them(monkeypatch):
    monkeypatch.setenv("OF_THE_HOST", "secret")
    lines = [
        "# note",
        "export A = one # note",
        "B: ${A}-two",
        "C='$A #'",
        'D="$A\\n\\$A \\\\$A',
        'E: x"',
        "F=${OF_THE_HOST:-unset}",
        "OF_THE_HOST",
        "G=",
    ]
    assert Variables({}).of_file("\n".join(lines), ".env") == {
        "A": "one",
        "B": "one-two",
        "C": "$A #",
        "D": "one\n$A \\one\nE: x",
        "F": "unset",
        "G": "",
    }
