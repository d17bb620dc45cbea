"""A suite has no verdict only if each of its failures wanted the network."""

import pytest

from sealrun.tools.causes import check_cause

LOST = "getaddrinfo EAI_AGAIN api.example.org"
LOGS = {
    "pytest": "___ a ___\nE {0}\n___ b ___\nE {1}\n=== short test summary info ===\nFAILED t.py::a - {0}\n"
    "=== 2 failed in 0.10s ===\n",
    "unittest": "ERROR: a (t.T.a)\n{0}\nFAIL: b (t.T.b)\n{1}\nRan 2 tests in 0.1s\n\nFAILED (failures=1, errors=1)\n",
    "jest": "FAIL a.js\n  ● a\n\n    {0}\n  ● b\n\n    {1}\nPASS b.js\n  ● Console\n    {0}\n"
    "Test Suites: 1 failed, 2 total\nTests:       2 failed, 1 passed, 3 total\n",
    "vitest": " FAIL  a.ts > a\n{0}\n FAIL  a.ts > b\n{1}\n Test Files  1 failed (1)\n      Tests  2 failed (2)\n",
    "mocha": "    1) a\n    2) b\n\n  0 passing (9ms)\n  2 failing\n\n  1) s\n       a:\n     {0}\n  2) s\n     {1}\n",
    "node": "\u2139 tests 2\n\u2139 pass 0\n\u2139 fail 2\n\ntest at a.js:1:1\n  {0}\ntest at a.js:2:1\n  {1}\n",
    "tap": "TAP version 13\nnot ok 1 - a\n  {0}\nnot ok 2 - b\n  {1}\nok 3 - c\n# {0}\n",
    "cargo": "failures:\n\n---- a stdout ----\n{0}\n---- b stdout ----\n{1}\nfailures:\n    a\n    b\n"
    "test result: FAILED. 0 passed; 2 failed; 0 ignored\n",
    "go": "--- FAIL: A (0.0s)\n    --- FAIL: A/x (0.0s)\n        {0}\n--- FAIL: B (0.0s)\n    {1}\nFAIL\tm\t1s\n",
    "go -v": "=== RUN   A\n    {0}\n--- FAIL: A (0.0s)\n=== RUN   B\n    {1}\n--- FAIL: B (0.0s)\nFAIL\tm\t1s\n",
}


@pytest.mark.parametrize("runner", LOGS)
def test_one_failure_of_another_kind_is_the_projects(runner):
    assert check_cause(LOGS[runner].format(LOST, LOST), 1, "tests").ours
    assert not check_cause(LOGS[runner].format(LOST, "1 is not 2"), 1, "tests").ours
    assert not check_cause(LOGS[runner].format("1 is not 2", LOST), 1, "tests").ours


def test_a_go_package_that_does_not_compile_is_the_projects():
    assert not check_cause(LOGS["go"].format(LOST, LOST) + "FAIL\tm/b [build failed]\n", 1, "tests").ours


@pytest.mark.parametrize(
    "line",
    [
        "OSError: [Errno 111] Connect call failed ('127.0.0.1', 5432)",
        'connection to server on socket "/var/run/postgresql/.s.PGSQL.5432" failed: No such file or directory',
        "dial unix /tmp/.s.PGSQL.5432: connect: no such file or directory",
    ],
)
def test_a_missing_database_is_named(line):
    cause = check_cause(line, 1, "tests")
    assert (cause.ours, "PostgreSQL" in cause.reason) == (True, True)


def test_a_linter_that_ran_out_of_its_own_time_gave_no_verdict_unless_it_found_something():
    late = 'level=error msg="Timeout exceeded: try increasing it by passing --timeout option"\nmake: *** Error 4\n'
    assert check_cause(late, 2, "lint").ours
    assert not check_cause(f"store/keys.go:12:2: ineffectual assignment to err (ineffassign)\n{late}", 2, "lint").ours
