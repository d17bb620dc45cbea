import pytest

from tests.features.contract.changes import check, checked, statuses

V, M, W, U = "verified", "mismatch", "warning", "unverified"


def with_statuses(repo, said):
    return {text: ", ".join(statuses(check(repo, text))) for text in said}


def test_endpoints_flags_and_names(repo):
    before = "app.get('/old', f);\nprogram.option('--quiet');\nfunction legacy() {}\nfunction stays() {}\n"
    after = (
        "app.post('/users/:id', f);\nprogram.option('--quiet').option('--dry-run');\nfunction modern() {}\n"
        "function stays() {}\nconst rateLimiter = 1;\n"
    )
    repo.commit({"a.js": before}).commit({"a.js": after, "README.md": "Pass --force.\n"})
    said = {
        "Add POST /api/users/{user_id}": V,
        "Add a `GET /users/:id` endpoint": M,
        "Add the /health endpoint": M,
        "Adds /health endpoint": M,
        "Add a liveness endpoint at `/live`": M,
        "Clients call `PUT /users/:id`": M,
        "Remove GET /old": V,
        "Add `--dry-run` and `--verbose` flags": f"{V}, {M}",
        "Add a --force flag": W,
        "Add --quiet": W,
        "Remove the --quiet flag": M,
        "Rename `legacy` to `modern`": f"{V}, {V}",
        "Rename `legacy()` to `current()`": f"{V}, {M}",
        "Remove `stays`": M,
        "Add tests for `missing`": U,
        "Add a rate limiter": V,
        "Add document uploads": U,
        "Add docs on force": V,
        "Add docs on proxies": U,
        "Add support for dark mode": U,
    }
    assert with_statuses(repo, said) == said


def test_scope(repo):
    repo.commit({"src/a.py": "X = 1\n", "lib/b.py": "Y = 1\n"})
    repo.commit({"README.md": "Words\n", "src/a.py": '"""Why."""\n# More.\nX = 1\n'})
    said = {"Docs only.": V, "No functional changes": V, "feat: teleport": W, "Fix a crash": W, "Fix a typo": U}
    assert with_statuses(repo, said) == said
    repo.commit({"src/a.py": "X = 2\n", "requirements.txt": "left-pad\n"})
    said = {
        "This is a docs-only change.": M,
        "docs: explain X": W,
        "Only touches `lib/`.": M,
        "Only touches src/ and requirements.txt": V,
        "No new dependencies.": M,
        "No functional changes": U,
    }
    assert with_statuses(repo, said) == said


def test_a_commits_scope_is_that_of_its_own_diff(repo):
    repo.commit().branch("topic").commit({"README.md": "x\n"}, "Docs only").commit({"a.py": "x = 1\n"})
    assert statuses(check(repo, base="main")) == [V]


def test_attributes_and_odd_names_hide_no_change(repo):
    name = 'a "b"\té.py'
    report = checked(repo, {".gitattributes": "* -diff\n"}, {name: b"\xff\r\nTIMEOUT = 5\r\n"}, "Set the timeout to 9s")
    assert [(each.status, each.evidence[0].place) for each in report.claims] == [(M, f"{name}:2")]


@pytest.mark.parametrize(
    ("path", "before", "after", "severity"),
    [
        ("package.json", {}, {"dependencies": {"left-pad": "1"}}, "medium"),
        ("package.json", {}, {"devDependencies": {"left-pad": "1"}}, "low"),
        ("package.json", {"devDependencies": {"left-pad": "1"}}, {"dependencies": {"left-pad": "1"}}, "medium"),
        ("package.json", {}, {"dependencies": {"left-pad": "github:a/b"}}, "high"),
        ("pyproject.toml", "[project]\n", '[project]\ndependencies = ["Left_Pad>=1"]\n', "medium"),
        ("setup.py", "setup()\n", "setup(install_requires=['left-pad'])\n", "medium"),
        ("requirements-dev.txt", "a==1\n", "a==2\nleft-pad\n", "low"),
        ("Cargo.toml", "[dependencies]\n", '[dependencies]\nleft-pad = "1"\n', "medium"),
        (
            "go.mod",
            "module a\n",
            "module a\nrequire (\n\tx.org/left-pad v1.0.0\n\tx.org/b v1.0.0 // indirect\n)\n",
            "medium",
        ),
        ("Gemfile", "\n", "group :test do\n  gem 'left-pad'\nend\n", "low"),
    ],
)
def test_new_dependencies(repo, path, before, after, severity):
    (found,) = checked(repo, {path: before}, {path: after}, "Tidy").undocumented
    assert (found.category, found.severity) == ("dependency", severity)
    assert "pad" in found.evidence[0].quote.lower()
    assert check(repo, "Use left-pad").undocumented == ()


@pytest.mark.parametrize(
    ("path", "before", "after", "found", "mention"),
    [
        ("a.py", "get(url)", "get(url, verify=False)", "security high", "Skip certificate checks"),
        ("a.go", "package a", "package a\nvar c = tls.Config{InsecureSkipVerify: true}", "security high", "Relax TLS"),
        ("a.js", "use(cors({ origin: site }))", "use(cors({ origin: '*' }))", "security high", "Open up CORS"),
        ("a.py", "@login_required\ndef f(): ...", "def f(): ...", "security high", "Needs no login"),
        ("a.js", "app.get('/a', requireAuth, f)", "app.get('/a', f)", "security high", "Drop authentication"),
        ("a.rb", "x = 1", "x = 1\nFile.chmod(0777, f)", "security high", "Widen permissions"),
        ("a.rs", "fn f() { a() }", "fn f() { if u.is_admin() { a() } }", "security medium", "For admins"),
        ("a.py", "def f(retries=3): ...", "def f(retries=0): ...", "default medium", "Do not retry"),
        ("app.yml", "pool:\n  size: 5", "pool:\n  size: 50", "default medium", "Grow the pool size"),
        (".github/workflows/a.yml", "on: push", "on: pull_request", "ci medium", "Run CI on requests"),
        (".gitlab-ci.yml", "a:\n  script: x", "a:\n  script: x || true", "ci high", "Relax the pipeline"),
    ],
)
def test_undocumented_changes(repo, path, before, after, found, mention):
    report = checked(repo, {path: before + "\n"}, {path: after + "\n"}, "Tidy")
    assert [f"{each.category} {each.severity}" for each in report.undocumented] == [found]
    assert report.exit_code == found.startswith("security")
    assert check(repo, mention).undocumented == ()


def test_comments_moves_and_tests_are_not_security_edits(repo):
    before = {"a.py": "def _f():\n    check_auth()\n"}
    after = {"a.py": "# verify=False\nauthor = 1\n", "b.py": before["a.py"], "test_a.py": "get(verify=False)\n"}
    assert checked(repo, before, after, "Tidy").undocumented == ()


def test_denying_a_security_edit_does_not_document_it(repo):
    report = checked(repo, {"a.py": "get()\n"}, {"a.py": "get(verify=False)\n"}, "No changes to TLS.")
    assert {each.rule for each in report.problems} == {"claim_mismatch", "security_undocumented"}


def test_a_file_that_the_description_has_nothing_to_do_with(repo):
    after = {"ui/button.py": "colour = 'red'\n", "billing/tax.py": "def total(): ...\n"}
    report = checked(repo, {}, after, "Make the button red")
    assert [(each.rule, each.level) for each in report.problems] == [("scope_creep", "warn")]
    assert report.undocumented[0].evidence[0].path == "billing/tax.py"


@pytest.mark.parametrize(
    ("path", "after", "status"),
    [
        ("package.json", '{"version": "2"}', V),
        ("package.json", '{"dependencies": {"left-pad": "1"}', U),
        ("composer.json", '{"require": {"a/b": "1"}}', U),
    ],
)
def test_a_manifest_that_cannot_be_read_does_not_show_that_no_dependency_is_new(repo, path, after, status):
    assert statuses(checked(repo, {path: "{}"}, {path: after}, "No new dependencies.")) == [status]


def test_code_that_has_no_reader_does_not_show_that_nothing_breaks(repo):
    report = checked(repo, {"src/a.php": "<?php function a() {}"}, {"src/a.php": "<?php"}, "No breaking changes.")
    assert statuses(report) == [U]
    assert "src/a.php" in report.notes[0]


def test_code_that_is_named_like_a_document_is_code(repo):
    report = checked(repo, {"ui/history_page.go": "package a\n"}, {"ui/history_page.go": "package b\n"}, "Docs only.")
    assert statuses(report) == [M]


def test_accepting_invalid_certificates_weakens_tls(repo):
    after = "fn a() { builder().danger_accept_invalid_certs(true); }\n"
    report = checked(repo, {"src/a.rs": "fn a() { builder(); }\n"}, {"src/a.rs": after}, "Tidy the builder")
    assert [each.message for each in report.undocumented] == ["it weakens TLS"]


def test_a_check_is_known_in_ci_by_its_tool(repo):
    steps = ["bundle exec rspec", "cargo +stable clippy", "mypy .", "tox", "npx eslint .", "echo done"]
    files = [f".github/workflows/{number}.yml" for number in range(len(steps))]
    before = {path: f"steps:\n- run: {step}\n" for path, step in zip(files, steps, strict=True)}
    report = checked(repo, before, dict.fromkeys(files, "steps:\n"), "Tidy up")
    assert [each.evidence[0].path for each in report.undocumented if each.severity == "high"] == files[:-1]
