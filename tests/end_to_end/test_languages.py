"""Each language on a real engine: green passes, each fault fails its own check, and nothing is fetched twice."""

import hashlib
from pathlib import Path

import pytest

from tests.end_to_end import projects
from tests.engines import lock, serving

pytestmark = pytest.mark.engine


def exercise(repo, faults, kinds, *flags, after_green=lambda: None):
    green = repo.run(*flags)
    assert green.code == 0, green
    assert {check["kind"] for check in green.json["checks"] if check["status"] == "passed"} == {"deps", *kinds}
    assert green.check(".:tests")["tests"] == {"passed": 1, "failed": 0, "skipped": 0}
    assert any(host["outcome"] == "allowed" for host in green.check(".:deps")["hosts"])
    for check in green.json["checks"]:
        if check["status"] == "passed":
            log = Path(green.json["run_dir"], check["evidence"]["log"])
            assert hashlib.sha256(log.read_bytes()).hexdigest() == check["evidence"]["sha256"]
            assert (check["exit_code"], check["image"][:8]) == (0, "sealrun/")
    after_green()

    red = repo.commit({path: text for path, text, _ in faults.values()}).run(*flags)
    assert red.code == 1, red
    assert {name for name, status in red.statuses.items() if status != "passed"} == faults.keys(), red
    for check_id, (path, _, line) in faults.items():
        assert red.statuses[check_id] == "failed"
        errors = [each for each in red.check(check_id)["findings"] if each["severity"] == "error"]
        assert {(each["path"], each["line"]) for each in errors} == {(path, line)}, red
        assert 0 < errors[0]["log_line"] <= red.log(check_id).count("\n")
    assert red.check(".:tests")["tests"] == {"passed": 1, "failed": 1, "skipped": 0}
    for deps in (check for check in red.json["checks"] if check["kind"] == "deps"):
        assert (deps["cached"], deps["hosts"], deps["phases"][0]["name"]) == (True, [], "fetch"), red.log(deps["id"])


def test_python(repo):
    lock(repo.commit(projects.PYTHON), "python", "uv lock", "uv.lock")
    exercise(repo, projects.PYTHON_FAULTS, {"build", "types", "lint", "format", "tests"})


def test_node(repo):
    lock(repo.commit(projects.NODE), "node", "npm install --package-lock-only", "package-lock.json")
    exercise(repo, projects.NODE_FAULTS, {"build", "types", "lint", "format", "tests"})
    wrong = repo.commit({"src/wrong.ts": 'export const a = 1;\nexport const b: number = "two";\n'}).run(
        "--only", "types,tests"
    )
    assert wrong.places(".:types") == ["src/wrong.ts:2"]
    assert (wrong.statuses[".:build"], wrong.statuses[".:tests"]) == ("failed", "blocked")


def test_go(repo):
    lock(repo.commit(projects.GO), "go", "go mod tidy", "go.sum")
    exercise(repo, projects.GO_FAULTS, {"build", "types", "lint", "format", "tests"})


def test_rust(repo):
    lock(repo.commit(projects.RUST), "rust", "cargo generate-lockfile", "Cargo.lock")
    exercise(repo, projects.RUST_FAULTS, {"build", "types", "lint", "format", "tests"})


def test_ruby(repo):
    with serving("ruby", projects.GEM_SERVER) as server:
        repo.commit({**projects.RUBY, "Gemfile": f'source "{server.url}"\ngemspec\n'})
        first = []
        exercise(
            repo,
            projects.RUBY_FAULTS,
            {"build", "lint", "format", "tests"},
            "--allow-host",
            server.address,
            after_green=lambda: first.extend(server.requests),
        )
        assert any("greeting-1.0.gem " in request for request in first)
        assert server.requests == first


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "pytest\n", "test_nothing.py": "VALUE = 1\n"},
        {"package.json": {"scripts": {"test": "node --test"}}},
        {"package.json": {"scripts": {"test": "node --test"}}, "empty.test.js": "// nothing yet\n"},
        {
            "Cargo.toml": '[package]\nname = "demo"\nversion = "1.0.0"\n',
            "src/lib.rs": "#[test]\n#[ignore]\nfn later() {}\n",
        },
        {
            "go.mod": "module demo\n",
            "demo.go": "package demo\n",
            "a_test.go": "//go:build never\n\npackage demo\n\nfunc TestA() {}\n",
        },
        {"Gemfile": "", "spec/empty_spec.rb": ""},
    ],
    ids=["pytest", "node", "node-empty-file", "cargo", "go", "rspec"],
)
def test_no_test_run_is_not_a_pass(repo, files):
    result = repo.commit(files).run("--only", "tests")
    assert (result.code, result.statuses[".:tests"]) == (3, "error"), result
    assert "no test ran" in result.check(".:tests")["reason"]
