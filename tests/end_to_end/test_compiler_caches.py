"""Caches that are carried from a check's last pass are really used. The differential test shows that they are sound."""

from pathlib import Path

import pytest

import sealrun
from sealrun.execution.cache import compiler_cache
from tests.engines import open_engine
from tests.support import config, workflow

pytestmark = pytest.mark.engine


def log_of(run, check_id):
    assert run.verdict == "pass", run.reasons
    return Path(run.run_dir, next(each for each in run.checks if each.id == check_id).evidence.log).read_text()


def generations(repo):
    with open_engine() as engine:
        own = [each for each in engine.entries() if each.key.repository == str(repo.path)]
    return {each.id for each in own if each.key.description.startswith("compiler caches")}


def test_settled_go_caches_are_read_in_place_and_bring_no_test_result(repo, monkeypatch):
    monkeypatch.setattr(compiler_cache, "FEW_BYTES", 0)
    copies = "echo copies=$(find /.sealrun/upper/home -name '*-d' -size +300k | wc -l)"
    repo.commit(
        {
            "go.mod": "module example.invalid/demo\n\ngo 1.22\n",
            "a/a.go": 'package a\n\nimport _ "encoding/xml"\nimport _ "net/http"\n',
            "a/a_test.go": 'package a\n\nimport "testing"\n\nfunc TestA(*testing.T) {}\n',
            **config(
                {"test": f"go build -v ./...; {copies}; go test -v ./..."},
                projects={".": {"skip": ["build", "types", "format"]}},
            ),
        }
    )
    cold = log_of(sealrun.run(repo.path), ".:tests")
    assert "encoding/xml\n" in cold and "copies=0" not in cold
    assert "net/http" not in cold, "the image has it compiled"
    (first,) = generations(repo)
    for number in range(2):
        earlier = generations(repo)
        warm = log_of(sealrun.run(repo.commit({f"other{number}": "x"}).path), ".:tests")
        assert "encoding/xml" not in warm and "copies=0" in warm
        assert "--- PASS: TestA" in warm and "(cached)" not in warm
    # Any other run on the engine may also drop the one that the last pass started from.
    last = generations(repo)
    assert first not in last and len(last - earlier) == 1


def test_the_code_that_node_compiles_for_tools_is_kept_and_tests_get_none(repo):
    look = "ls /tmp/node-compile-cache/*/* 2>/dev/null | wc -l | sed s/^/files=/ || true; npm --version"
    repo.commit({"package.json": {"name": "demo"}, **config({"lint": look, "test": look})})
    assert "files=0" in log_of(sealrun.run(repo.path), ".:lint")
    again = sealrun.run(repo.commit({"other": "x"}).path)
    assert "files=0" not in log_of(again, ".:lint") and "files=0" in log_of(again, ".:tests")


def test_a_job_that_starts_from_its_last_build_still_compiles_the_change(repo):
    crate = {"Cargo.toml": '[package]\nname = "demo"\n', "src/lib.rs": "#[test]\nfn sum() { assert!(1 + 1 == 2) }\n"}
    assert repo.commit(crate | workflow("cargo test --lib")).run("--only", "tests").code == 0
    result = repo.commit({"src/lib.rs": crate["src/lib.rs"].replace("== 2", "== 3")}).run("--only", "tests")
    assert (result.code, result.check(".:tests")["failed_tests"]) == (1, ["sum"]), result
