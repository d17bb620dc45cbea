import pytest

from sealrun.engine.dockerignore import read_dockerignore

PATHS = ("a.md", "README.md", "docs/a.md", "docs/deep/b.txt", "src/a.py", "a" * 200)


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        ("*.md\n!README.md\n# src\n", ["a.md"]),
        ("**/*.md\n", ["a.md", "README.md", "docs/a.md"]),
        ("/docs/\n!docs/deep\n", ["docs/a.md"]),
        ("./docs/**\n", ["docs/a.md", "docs/deep/b.txt"]),
        ("*/[a-c].p?\nreadme.md\n", ["src/a.py"]),
        ("*a" * 40 + "*b\n", []),
    ],
)
def test_the_last_line_that_matches_a_path_or_its_folder_decides(text, left_out):
    assert list(filter(read_dockerignore(text), PATHS)) == left_out
