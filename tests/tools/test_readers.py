import pytest

from sealrun.model.run import Counts
from sealrun.tools.causes import check_cause, install_cause
from sealrun.tools.counts import read_counts
from sealrun.tools.failures import TEST_FAILURES
from sealrun.tools.findings import DIAGNOSTICS, read_findings

COUNTS = {
    "pytest": (
        "=== 1 failed, 5 passed, 2 skipped, 1 xfailed, 9 deselected, 3 warnings, 1 error in 0.52s ===\n",
        [(5, 2, 3)],
    ),
    "pytest -q": ("5 passed, 2 subtests passed in 61.10s (0:01:01)\n", [(5, 0, 0)]),
    "pytest, none": ("===== no tests ran in 0.01s =====\n", [(0, 0, 0)]),
    "unittest": ("Ran 9 tests in 0.1s\n\nFAILED (failures=1, errors=2, skipped=1, expected failures=1)\n", [(4, 3, 2)]),
    "jest": ("Test Suites: 1 failed, 2 total\nTests:       1 failed, 2 skipped, 4 passed, 7 total\n", [(4, 1, 2)]),
    "vitest, twice": (
        " Test Files  1 passed (1)\n      Tests  3 passed | 1 skipped (4)\n      Tests  1 failed | 2 passed (3)\n",
        [(3, 0, 1), (2, 1, 0)],
    ),
    "pnpm -r": ("packages/a test:       Tests  3 passed (3)\n", [(3, 0, 0)]),
    "turbo": ("@demo/a:test:       Tests  3 passed (3)\n", [(3, 0, 0)]),
    "jasmine": ("6 specs, 1 failure, 2 pending specs\n", [(3, 1, 2)]),
    "uvu": ("  Total:     4\n  Passed:    3\n  Skipped:   1\n", [(3, 1, 1)]),
    "plain TAP": (
        "TAP version 13\n    ok 1 - a\n    not ok 2 - b\n    ok 3 # SKIP\nnot ok 1 - file.js # time=3ms\n",
        [(1, 1, 1)],
    ),
    "mocha": ("  4 passing (9ms)\n  1 pending\n  2 failing\n", [(4, 2, 1)]),
    "ava": ("  2 tests failed\n  1 test skipped\n", [(0, 2, 1)]),
    "tap": ("# { total: 4, pass: 2, fail: 1, skip: 1 }\n", [(2, 1, 1)]),
    "node": ("# tests 4\n# suites 1\n# pass 2\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 0\n", [(2, 1, 1)]),
    "bun": (" 3 pass\n 1 skip\n 0 fail\n", [(3, 0, 1)]),
    "cargo": (
        "test result: FAILED. 2 passed; 1 failed; 3 ignored; 0 measured; 4 filtered out; finished in 0.00s\n",
        [(2, 1, 3)],
    ),
    "go": (
        "=== RUN   TestA\n--- FAIL: TestA (0.00s)\n    --- PASS: TestA/one (0.00s)\n--- SKIP: TestB (0.00s)\n",
        [(1, 1, 1)],
    ),
    "go -json": (
        '{"Time":"t","Action":"pass","Package":"p","Test":"TestA"}\n{"Time":"t","Action":"pass","Package":"p"}\n',
        [(1, 0, 0)],
    ),
    "go, quiet": ("ok  \tdemo\t0.1s\n?   \tdemo/cmd\t[no test files]\n", []),
    "go, none": ("ok  \tdemo\t0.1s [no tests to run]\n?   \tdemo/cmd\t[no test files]\n", [(0, 0, 0)]),
    "rspec": ("6 examples, 1 failure, 2 pending\n", [(3, 1, 2)]),
    "minitest": ("6 runs, 9 assertions, 1 failures, 1 errors, 1 skips\n", [(3, 2, 1)]),
    "test-unit": (
        "6 tests, 9 assertions, 0 failures, 0 errors, 1 pendings, 1 omissions, 0 notifications\n",
        [(4, 0, 2)],
    ),
    "unknown": ("all good\n", []),
}
FINDINGS = {
    "ruff": ("F401 [*] `os` imported but unused\n --> src/a.py:3:8\n", ("src/a.py", 3, "F401", 1)),
    "flake8": ("ok\nsrc/a.py:3:1: E302 expected 2 blank lines\n", ("src/a.py", 3, "E302", 2)),
    "mypy": ("src/a.py:3: error: Bad type  [assignment]\nsrc/a.py:4: note: see\n", ("src/a.py", 3, "assignment", 1)),
    "pyright": (
        "  src/a.py:3:5 - error: Bad type (reportAssignmentType)\n",
        ("src/a.py", 3, "reportAssignmentType", 1),
    ),
    "sqlfluff": (
        "== [src/a.sql] FAIL\nL:   3 | P:  18 |  PRS | Couldn't find closing bracket.\n",
        ("src/a.sql", 3, "PRS", 2),
    ),
    "sqlfluff, annotations": (
        "::warning title=SQLFluff,file=src/a.sql,line=3,col=1,endLine=3,endColumn=7::LT05: Line is too long.\n",
        ("src/a.sql", 3, "LT05", 1),
    ),
    "black": (
        "--- src/a.py\t2026\n+++ src/a.py\t2026\n@@ -1,3 +1,3 @@\n a\n b\n-c\n+d\nwould reformat src/a.py\n",
        ("src/a.py", 3, None, 6),
    ),
    "tsc": ("src/a.ts(3,7): error TS2322: Bad type.\n", ("src/a.ts", 3, "TS2322", 1)),
    "eslint": ("\nsrc/a.js\n  3:7  error  'b' is never used  no-unused-vars\n", ("src/a.js", 3, "no-unused-vars", 3)),
    "standard": ("  src/a.js:3:7: Extra semicolon. (semi)\n", ("src/a.js", 3, "semi", 1)),
    "oxlint": (
        "  x eslint(no-debugger): No debugger\n   ,-[src/a.js:3:1]\n",
        ("src/a.js", 3, "eslint(no-debugger)", 1),
    ),
    "staticcheck": ("src/a.go:3:6: func b is unused (U1000)\n", ("src/a.go", 3, "U1000", 1)),
    "biome": ("src/a.js:3:1 lint/suspicious/noDebugger  FIXABLE\n", ("src/a.js", 3, "lint/suspicious/noDebugger", 1)),
    "prettier": ("[warn] src/a.js\n[warn] Code style issues found\n", ("src/a.js", None, None, 1)),
    "rustc": (
        "error[E0308]: mismatched types\n --> src/a.rs:3:5\nnote: defined here\n --> src/b.rs:1:1\n",
        ("src/a.rs", 3, "E0308", 1),
    ),
    "golangci-lint": ("src/a.go:3:2: ineffectual assignment (ineffassign)\n", ("src/a.go", 3, "ineffassign", 1)),
    "rubocop": ("src/a.rb:3:1: C: [Correctable] Style/Not: Use !.\n", ("src/a.rb", 3, "Style/Not", 1)),
    "sorbet": ("src/a.rb:3: Expected Integer https://srb.help/7002\n", ("src/a.rb", 3, "7002", 1)),
}
FAILURES = {
    "pytest, short": "____ test_a ____\nsrc/a.py:9: in test_a\n    f()\nsrc/a.py:3: in "
    "f\n/opt/python/lib/x.py:1: in g\nE   ValueError: bad\n",
    "unittest": 'FAIL: test_a (a.A)\nTraceback (most recent call last):\n  File "src/a.py", '
    "line 3, in test_a\nAssertionError: bad\n",
    "jest": "    Error: bad\n      at f (node_modules/x/i.js:1:1)\n      at Object.<anonymous> "
    "(src/a.js:3:5)\n      at g (src/a.js:9:1)\n",
    "vitest": "AssertionError: bad\n \u276f src/a.ts:3:5\n",
    "minitest": "  1) Failure:\nTestA#test_a [src/a.rb:3]:\nbad\n",
    "test-unit": "Failure: test_a(TestA): bad\nsrc/a.rb:3:in `test_a'\n",
}


def in_src(path):
    return path if path.startswith("src/") else None


@pytest.mark.parametrize("runner", COUNTS)
def test_counts(runner):
    log, expected = COUNTS[runner]
    assert read_counts(log) == [Counts(*each) for each in expected]


@pytest.mark.parametrize("tool", FINDINGS)
def test_findings(tool):
    log, expected = FINDINGS[tool]
    assert [(each.path, each.line, each.rule, each.log_line) for each in read_findings(log, in_src, DIAGNOSTICS)] == [
        expected
    ]


def test_sqlfluffs_wrapped_messages_are_joined_under_their_own_file():
    log = (
        "== [src/a.sql] FAIL\n"
        "L:   3 | P:   7 | LT01 | Expected only\n"
        "                       | single space.\n"
        "== [src/b.sql] PASS\n"
        "L:  12 | P:   1 | CP01 | WARNING: Upper case.\n"
        "All Finished!\n"
    )
    assert [
        (each.path, each.line, each.severity, each.message) for each in read_findings(log, in_src, DIAGNOSTICS)
    ] == [
        ("src/a.sql", 3, "error", "Expected only single space."),
        ("src/b.sql", 12, "warning", "Upper case."),
    ]


@pytest.mark.parametrize("runner", FAILURES)
def test_failures(runner):
    (found,) = read_findings(FAILURES[runner], in_src, TEST_FAILURES)
    assert (found.line, "bad" in found.message) == (3, True)


@pytest.mark.parametrize(
    ("log", "ours", "words"),
    [
        (
            "socket.gaierror: [Errno -3] Temporary failure in name resolution",
            False,
            "checks: {tests: {network: [HOST]}}",
        ),
        ("Error: getaddrinfo EAI_AGAIN api.example.org", False, "network: [api.example.org]"),
        ("ImportError: libGL.so.1: cannot open shared object file", True, "packages: [libgl1]"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'dot'", True, "packages: [graphviz]"),
        ("Error loading config: Requested templater 'dbt' which is not currently available.", True, "Pin"),
        ("go: go.mod requires go >= 1.99 (running go 1.26)", True, "toolchains"),
        ("Error: can't load config: unsupported version of the configuration", True, "toolchains"),
    ],
)
def test_causes(log, ours, words):
    cause = check_cause(log, 1, "tests")
    assert (cause.ours, words in cause.hint) == (ours, True)


@pytest.mark.parametrize(
    ("log", "ours"),
    [
        ("npm error code ECONNRESET", True),
        ("npm error code E401", True),
        ("Error: pg_config executable not found.", True),
        ("npm error code ERESOLVE", False),
    ],
)
def test_a_failed_install_is_the_projects_only_where_nothing_points_at_us(log, ours):
    assert install_cause(log).ours is ours


@pytest.mark.parametrize(
    ("log", "kind", "ours"),
    [
        ("npm error code ENOTCACHED", "tests", True),
        ('connection to server at "localhost", port 5432 failed: Connection refused', "tests", True),
        ("Error: connect ECONNREFUSED 127.0.0.1:6379", "tests", True),
        ("Error: connect ECONNREFUSED 127.0.0.1:8080", "tests", False),
        ("getaddrinfo EAI_AGAIN fonts.example.com", "build", True),
        ("getaddrinfo EAI_AGAIN fonts.example.com", "tests", False),
    ],
)
def test_a_check_that_the_sandbox_kept_from_a_download_or_a_database_has_no_verdict(log, kind, ours):
    assert check_cause(log, 1, kind).ours is ours


@pytest.mark.parametrize(("second", "ours"), [("E  Network is unreachable", True), ("E  assert 1 == 2", False)])
def test_a_suite_has_no_verdict_only_if_every_failure_wanted_the_network(second, ours):
    log = f"___ test_a ___\n_ _ _ _\nE  Network is unreachable\n___ test_b ___\n{second}\n=== 2 failed in 0.10s ===\n"
    assert check_cause(log, 1, "tests").ours is ours
    assert not check_cause(log.replace("2 failed", "3 failed"), 1, "tests").ours


@pytest.mark.parametrize(
    ("package", "complaint", "ours"),
    [
        ("old==1.0", "makes integer from pointer without a cast [-Wint-conversion]", True),
        ("old==1.0", "expected ';' before 'return'", False),
        ("own @ file:///sealrun/repo", "makes integer from pointer without a cast [-Wint-conversion]", False),
    ],
)
def test_a_dependency_that_only_a_newer_compiler_refuses_is_no_failure(package, complaint, ours):
    assert install_cause(f"error: Failed to build `{package}`\n  a.c:1:2: error: {complaint}\n").ours is ours


def test_a_missing_remote_is_not_the_projects_fault_unless_a_test_failed():
    for line in ("Error: Cannot find remote `origin` of local Git repo", "error: No such remote 'origin'"):
        cause = check_cause(f"readme.md\n  {line}\n", 1, "lint")
        assert cause.ours and "git remote add origin" in cause.hint
        assert not check_cause(f"{line}\n=== 1 failed, 2 passed in 0.10s ===\n", 1, "tests").ours
