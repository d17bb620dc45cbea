"""`--full` on a real engine."""

import pytest

from tests.checks.security.advisories import cargo_lock, npm_lock
from tests.support import workflow

OPTIONAL = ("types", "lint", "format")
CI = workflow("pytest", "npm test", "cargo test", "go test ./...", "rake test")
# Each has a fault for every stock tool that its language has.
PROJECTS = {
    "python": {
        "pyproject.toml": '[project]\nname = "app"\nversion = "1"\n',
        "app.py": 'import os\nx:int="a"\n',
        "tests/test_app.py": "def test():\n    pass\n",
    },
    "node": {
        "package.json": {"name": "app", "scripts": {"test": "node --test"}},
        "app.js": "const   unused = 1\n",
        "more.ts": "export const a: any = 1;\n",
    },
    "go": {
        "go.mod": "module example.test/app\n\ngo 1.22\n",
        "a.go": 'package app\nimport "fmt"\nfunc unused(){fmt.Printf("%d", "a")}\n',
    },
    "rust": {
        "Cargo.toml": cargo_lock("a", "1")["Cargo.toml"].partition("[dep")[0],
        "src/lib.rs": 'pub fn a()->u8{"a"}\n',
    },
    "ruby": {"Gemfile": "", "app.rb": "def a\n      unused = 1\nend\n"},
}


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize("language", PROJECTS)
def test_stock_tools_find_faults_and_decide_nothing(repo, language):
    done = repo.commit(PROJECTS[language] | CI).run("--full", "--only", ",".join(OPTIONAL))
    ran = [check for check in done.json["checks"] if check["kind"] in OPTIONAL and check["command"]]
    assert len(ran) == (2 if language in ("node", "ruby") else 3), done
    assert all(check["status"] == "failed" and check["findings"] and not check["required"] for check in ran), done
    assert done.json["verdict"] != "fail"


@pytest.mark.engine
def test_with_no_database_a_project_is_never_clean(repo):
    done = repo.commit(npm_lock(a="1.0.0")).sealrun("run", "--only", ".:security:osv-scanner")
    assert done.code == 3, done
    assert "no advisory database for npm" in done.out
    assert "dependencies  ?" in done.out
    assert "--advisories DIR" in done.out
