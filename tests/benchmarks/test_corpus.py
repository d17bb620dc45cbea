"""The benchmark that runs the corpus's clean commits."""

import re

import pytest

from benchmarks.corpus.__main__ import main
from benchmarks.corpus.listing import LIST, Entry, read_list
from benchmarks.corpus.tally import tally
from benchmarks.faults.running import Answer
from tests.support import Repo

HEAD = "repository\tcommit\tstack\tkind\tci\n"


def _line(name, commit="0" * 40):
    return f"owner/{name}\t{commit}\tpython\tlibrary\tnone\n"


def _main(tmp_path, listed, *arguments):
    (tmp_path / "list.tsv").write_text(listed)
    return main([str(tmp_path), "--out", str(tmp_path / "out"), "--list", str(tmp_path / "list.tsv"), *arguments])


def test_every_repository_is_pinned_to_a_whole_commit_id():
    assert {bool(re.fullmatch("[0-9a-f]{40}", entry.commit)) for entry in read_list(LIST)} == {True}


def test_a_repository_that_was_not_run_is_counted():
    kinds = {"a": "library", "b": "application", "c": "application"}
    a, b, c = (Entry(f"owner/{name}", "1" * 40, "go", kind, "gitlab") for name, kind in kinds.items())
    answers = {a: Answer("pass"), b: Answer("incomplete", reasons=["it needs\nan image"])}
    lines = [" ".join(line.split()) for line in tally([a, b, c], answers)]
    assert lines[1:4] == ["owner/b 1111111 incomplete", "it needs an image", "owner/c 1111111 not run"]
    assert "application 2 0 1 0 0 1" in lines
    assert lines[-1] == "all 3 1 1 0 0 1"


@pytest.mark.parametrize(
    ("listed", "arguments", "message"),
    [
        (_line("a"), [], "must start with these names"),
        (HEAD + "owner/a\tpython\n", [], "list.tsv:2 must have 5 values"),
        (HEAD + _line("a") + _line("a"), [], "list.tsv:3: two repositories would need the folder a"),
        (HEAD + _line("a"), ["--only", "b"], "lists no repository named b"),
        (HEAD + _line("b"), [], "holds no checkout"),
        (HEAD + _line("a"), [], f"is at another commit; run `git reset --hard {'0' * 40}`"),
    ],
)
def test_bad_input_is_named(tmp_path, capsys, listed, arguments, message):
    Repo(tmp_path / "a").commit()
    assert _main(tmp_path, listed, *arguments) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.engine
def test_it_runs_each_checkout_once(tmp_path, capsys):
    listed = HEAD + _line("absent")
    for name, value in (("good", True), ("bad", False)):
        test = f"import unittest\nclass Test(unittest.TestCase):\n    def test(self):\n        assert {value}\n"
        files = {".gitlab-ci.yml": "test: {image: python, script: python -m unittest}\n", "test_it.py": test}
        listed += _line(name, Repo(tmp_path / name).commit(files).head)
    assert _main(tmp_path, listed, "--", "--matrix", "one") == 1
    assert capsys.readouterr().out.splitlines()[-1].split() == ["all", "3", "1", "0", "1", "0", "1"]
    assert _main(tmp_path, listed, "--only", "good", "--", "--matrix", "one") == 0
    assert capsys.readouterr().err == ""
