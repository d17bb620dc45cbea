import pytest

from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind
from tests.checks.security.advisories import cargo_lock, gem_lock, npm_lock, settings, under
from tests.support import workflow

PYTHON = {
    "pyproject.toml": '[project]\nname = "app"\ndependencies = ["six"]\n',
    "tests/test_a.py": "def test(): pass\n",
}
GO = {"go.mod": "module example.test/app\n", "a.go": "package app\n"}


def scans(repo, files, **request):
    plan = repo.commit(files).planned(**(request or {"full": True})).plan
    return {step.id: step for step in plan.steps if step.kind is Kind.SECURITY}


def listed(step):
    return [(each.path, each.resolved) for each in step.scan.listings]


def test_scans_are_planned_only_on_request(repo):
    files = npm_lock(a="1.0.0") | settings(audit_level="low")
    assert not scans(repo, files, full=False)
    for request in ({"full": True}, {"only": ("security",)}):
        found = scans(repo, {}, **request)
        assert list(found) == [".:security:osv-scanner", ".:security:gitleaks", ".:security:semgrep"]
        assert all(step.required and step.runs and step.scan.fails_at == "low" for step in found.values())


def test_a_lock_file_needs_no_install(repo):
    plan = repo.commit(npm_lock(a="1.0.0")).planned(only=("security",)).plan
    assert {step.kind for step in plan.steps if step.runs} == {Kind.SECURITY}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": {"name": "a"}}, [("package.json", "repo/package-lock.json")]),
        (PYTHON, [("pyproject.toml", "home/venv.txt")]),
        (PYTHON | {"uv.lock": ""}, [("uv.lock", "")]),
        (
            PYTHON | {"uv.lock": "", "requirements/prod.txt": "six==1.0", "requirements/tests-min.txt": "six==0.1"},
            [("uv.lock", ""), ("requirements/prod.txt", "")],
        ),
        (cargo_lock("a", "1.0.0") | {"Cargo.lock": None}, [("Cargo.toml", "repo/Cargo.lock")]),
        ({"gems.rb": "gem 'a'\n"}, [("gems.rb", "repo/gems.locked")]),
        ({"go.work": "use ./a\nuse ./b\n"} | under("a", GO) | under("b", GO), [("a/go.mod", ""), ("b/go.mod", "")]),
    ],
)
def test_what_is_audited(repo, files, expected):
    step = scans(repo, {name: text for name, text in files.items() if text is not None})[".:security:osv-scanner"]
    assert listed(step) == expected
    assert step.builds_on == (".:deps" if expected[0][1] else None)


def test_each_language_of_a_folder_has_its_own_audit(repo):
    found = scans(repo, npm_lock(a="1.0.0") | PYTHON | {"a.test.js": "require('node:test')"})
    assert found[".:security:osv-scanner-node"].scan.database == "npm"
    assert found[".:security:osv-scanner-python"].builds_on == ".:deps:python"


def test_projects_behind_a_verify_script_are_audited(repo):
    step = scans(repo, under("api", PYTHON) | {"verify.sh": "true\n"})["api:security:osv-scanner"]
    assert step.builds_on == ".:deps"
    assert step.scan.listings[0].resolved in repo.planned().plan.environments[0].resolution.files


def test_a_chosen_auditor_stands_in_for_its_own_language_alone(repo):
    files = under("a", gem_lock("a", "1.0")) | under("b", GO) | under("c", npm_lock(a="1.0.0"))
    chosen = {
        ".sealrun.yml": {
            "projects": ["a", "b", "c"],
            "verify": {"security": {"audit_tool": "Bundler Audit, npm_audit"}},
        }
    }
    assert list(scans(repo, files | chosen))[:3] == [
        "a:security:bundle-audit",
        "b:security:osv-scanner",
        "c:security:npm-audit",
    ]


def test_npm_audit_refuses_another_manager_s_lock_file(repo):
    files = {"package.json": {"name": "a"}, "yarn.lock": ""} | settings(audit_tool=["npm-audit"])
    assert "only npm's lock file" in scans(repo, files)[".:security:npm-audit"].unsupported


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("npm audit --omit=dev", "npm-audit"),
        ("cd web && npm audit", "npm-audit"),
        ("go run golang.org/x/vuln/cmd/govulncheck@latest -json ./...", "govulncheck"),
        ("uv run pip-audit", "pip-audit"),
        ("npm audit || true", None),
        ("npm audit signatures", None),
        ("echo npm audit", None),
    ],
)
def test_a_project_s_own_audit_command_is_recognised(repo, command, tool):
    own = {".sealrun.yml": {"checks": {"audit": {"kind": "security", "command": command}}}}
    found = scans(repo, npm_lock(a="1.0.0") | own)
    assert getattr(found[".:security:audit"].scan, "tool", None) == tool
    assert (".:security:osv-scanner" in found) == (tool != "npm-audit")


@pytest.mark.parametrize(
    ("files", "configs", "service"),
    [
        ({}, ["/opt/sealrun/semgrep-rules.yml"], ""),
        ({".semgrep.yml": "", ".semgrep/a.yaml": ""}, ["./.semgrep.yml", "./.semgrep"], ""),
        (settings(sast_config="Auto"), ["auto"], "semgrep"),
        (settings(sast_config="p/go, builtin"), ["p/go", "/opt/sealrun/semgrep-rules.yml"], "semgrep"),
        (settings(sast_config=["r/own/"]) | {"r/own/a.yml": ""}, ["./r/own"], ""),
    ],
)
def test_semgrep_s_rules(repo, files, configs, service):
    step = scans(repo, GO | files)[".:security:semgrep"]
    assert [word.removeprefix("--config=") for word in step.command.split() if "--config" in word] == configs
    assert (step.scan.service, "--metrics=on" in step.command) == (service, configs == ["auto"])


@pytest.mark.parametrize("name", ["missing.yml", "../rules", "/etc", "https://rules.invalid/a.yml", "--autofix"])
def test_rules_that_the_commit_lacks_are_refused(repo, name):
    with pytest.raises(UsageError, match="has no rules there"):
        scans(repo, GO | settings(sast_config=name))


def test_settings_for_a_scan_are_valid_without_it(repo):
    files = GO | {".sealrun.yml": {"checks": {".:security:semgrep": {"required": False}}}}
    assert not scans(repo, files, full=False)
    assert not scans(repo, {})[".:security:semgrep"].required


def stock(repo, files, **request):
    steps = repo.commit(files).planned(**(request or {"full": True})).plan.steps
    found = [step for step in steps if "stock" in step.origin and step.runs]
    assert not any(step.required for step in found)
    return {step.id: step.command.split()[0] for step in found if step.kind is not Kind.DEPS}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (PYTHON, ["mypy", "ruff", "ruff"]),
        (
            {
                "package.json": {"devDependencies": {"typescript": "5"}, "scripts": {"test": "node --test"}},
                "tsconfig.json": {},
            },
            ["tsc", "eslint", "prettier"],
        ),
        (cargo_lock("a", "1.0.0"), ["cargo"] * 3),
        (GO, ["go", "golangci-lint", "diff=$(git"]),
        (gem_lock("a", "1.0"), [None, "rubocop", "rubocop"]),
    ],
)
def test_stock_tools_are_optional_and_only_under_full(repo, files, expected):
    found = stock(repo, files | workflow("pytest", "npm test", "cargo test", "go test ./...", "rake test"))
    assert [found.get(f".:{kind}") for kind in ("types", "lint", "format")] == expected
    assert not stock(repo, {}, full=False)


def test_no_stock_tool_joins_an_adopted_or_a_skipped_kind(repo):
    files = PYTHON | {".flake8": "", ".sealrun.yml": {"verify": {"skip": ["format"]}}}
    assert stock(repo, files) == {".:types": "mypy"}
