import pytest

from sealrun.tools.causes import check_cause, install_cause, lacking_cause, needs_root
from sealrun.tools.missing_programs import missing_programs

NO_FILE = "FileNotFoundError: [Errno 2] No such file or directory: "
PYTHON = f"/opt/python/lib/python3.13/subprocess.py:1972: in _execute_child\nE   {NO_FILE}"


@pytest.mark.parametrize(
    ("log", "names"),
    [
        ("./check.sh: line 3: dot: command not found", ["dot"]),
        ("/bin/sh: 1: /usr/bin/dot: not found", ["dot"]),
        ("bash: line 1: /usr/bin/dot: No such file or directory", ["dot"]),
        ("/usr/bin/env: ‘dot’: No such file or directory", ["dot"]),  # noqa: RUF001
        (f"{PYTHON}'dot'", ["dot"]),
        (f"{PYTHON}'/usr/bin/dot'", ["dot"]),
        ("Error: spawnSync dot ENOENT", ["dot"]),
        ('a_test.go:9: exec: "dot": executable file not found in $PATH', ["dot"]),
        ("a_test.go:9: fork/exec /usr/bin/dot: no such file or directory", ["dot"]),
        ("Errno::ENOENT: No such file or directory - dot\n    /opt/ruby/lib/open3.rb:534:in `spawn'", ["dot"]),
        # The project's own files and words.
        (f"E   {NO_FILE}'settings'", []),
        (f"{PYTHON}'./bin/dot'", []),
        ("bash: ./bin/dot: No such file or directory", []),
        ("sh: 1: ./bin/dot: not found", []),
        ("AssertionError: user: not found", []),
    ],
)
def test_programs_that_a_log_misses(log, names):
    assert missing_programs(log) == names


def suite(*failures):
    reports = "".join(f"_____ test_{number} _____\n{text}\n" for number, text in enumerate(failures))
    return f"===== FAILURES =====\n{reports}===== {len(failures)} failed, 1 passed in 0.1s =====\n"


def test_a_missing_program_is_an_error_unless_another_test_fails_too():
    cause = check_cause(suite(f"{PYTHON}'dot'"), 1, "tests")
    assert (cause.ours, cause.reason) == (True, "dot is not installed")
    assert not check_cause(suite(f"{PYTHON}'dot'", "E   assert 1 == 2"), 1, "tests").ours
    assert not lacking_cause("a.c:1: fatal error: misspelt.h: No such file or directory")
    assert lacking_cause("KeyError: 'getpwuid(): uid not found: 10001'").ours


def test_a_write_beside_the_checkout_is_excused():
    def excused(path):
        return bool(needs_root(f"mkdir: cannot create directory '{path}': Permission denied", as_root=False))

    assert [excused(each) for each in ("../build", "/sealrun/build", "/sealrun/repo/build")] == [True, True, False]


def test_only_a_step_that_ci_runs_as_root_is_excused_a_denial():
    denied = "E   PermissionError: [Errno 1] Operation not permitted"
    assert needs_root(suite(denied), as_root=True).ours
    assert not needs_root(suite(denied), as_root=False)
    assert not needs_root(suite("E   assert 1 == 2", denied), as_root=True)


def test_imports_that_pyright_cannot_find_for_want_of_its_environment_are_excused():
    lacking = "venv .venv subdirectory not found in venv path /sealrun/repo.\n"
    unresolved = '  a.py:1:8 - error: Import "pytest" could not be resolved (reportMissingImports)\n'
    wrong = '  a.py:2:1 - error: "b" is not defined (reportUndefinedVariable)\n'
    logs = (lacking + unresolved, unresolved, lacking + unresolved + wrong)
    assert [check_cause(each, 1, "types").ours for each in logs] == [True, False, False]


def test_credentials_that_an_index_refuses_ask_for_a_token():
    log = "WARNING: 401 Error, Credentials not correct for http://127.0.0.1/simple/a/\nERROR: No matching distribution"
    assert "--secret" in install_cause(log).hint
