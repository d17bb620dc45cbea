"""The benchmark that runs real commits as untrusted changes."""

import json

import pytest

from benchmarks.history.__main__ import main
from benchmarks.history.commits import shape_of

FILES = {"calc.py": "one\n", "tests/test_calc.py": "one\n"}


@pytest.mark.parametrize(
    ("change", "shape"),
    [
        ({"tests/test_calc.py": "one\ntwo\n", "more_test.go": "new\n"}, "only adds tests"),
        ({"tests/test_calc.py": "one\ntwo\n", "calc.py": "two\n"}, "adds tests, and more"),
        ({"tests/test_calc.py": None, "tests/test_moved.py": "one\n"}, "edits tests"),
        ({"calc.py": "two\n"}, "touches no test file"),
    ],
)
def test_a_commit_is_sorted_by_what_it_does_to_test_files(repo, change, shape):
    assert shape_of(repo.commit(FILES).commit(change).path, "HEAD") == shape


def test_it_fails_if_a_commit_that_only_adds_tests_needs_approval(repo, tmp_path, capsys):
    item = {"concern": "test_not_run", "name": "test_one", "needs_approval": True}
    report = {"verdict": "incomplete", "reasons": ["needs approval"], "for_review": [item], "run_dir": ""}
    repo.commit(FILES).commit({"tests/test_new.py": "new\n"}).write(
        {"gate": f"#!/bin/sh\necho '{json.dumps(report)}'\n"}
    )
    assert main([str(repo.path), "--out", str(tmp_path / "out"), "--sealrun", str(repo.path / "gate")]) == 1
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0] == f"repo {repo.head[:7]} approval, only adds tests: test_not_run (1): test_one"
    assert lines[-1] == "all 1 0 1 0 0 0"
