"""What is read from the output of C's, PHP's and .NET's tools."""

import pytest

from sealrun.model.run import Counts
from sealrun.tools.causes import check_cause
from sealrun.tools.counts import read_counts


@pytest.mark.parametrize(
    ("log", "counts"),
    [
        ("67% tests passed, 1 tests failed out of 3", Counts(2, 1, 0)),
        ("No tests were found!!!", Counts()),
        ("OK (1 test, 4 assertions)", Counts(1, 0, 0)),
        ("Tests: 9, Assertions: 20, Errors: 1, Failures: 2, Skipped: 1.", Counts(5, 3, 1)),
        ("No tests executed!", Counts()),
        ("Failed!  - Failed:     1, Passed:     7, Skipped:     2, Total:    10, Duration: 9 ms", Counts(7, 1, 2)),
    ],
)
def test_counts(log, counts):
    assert read_counts(f"{log}\n") == [counts]


@pytest.mark.parametrize(
    ("log", "ours"),
    [
        ("  Could not find compiler set in environment variable CC:\n\n  gcc-9.\n", True),
        ("  The CMAKE_C_COMPILER:\n\n    clang-12\n\n  is not a full path and was not found in the PATH.\n", True),
        ("CMake Error at a.cmake:1 (message):\n  Could NOT find CURL (missing: CURL_LIBRARY)\n", True),
        ("-- Could NOT find Doxygen\na.c:1:1: error: expected ';'\n", False),
        ("- Root composer.json requires PHP extension ext-gd * but it is missing from your system.\n", True),
        ("Uncaught Error: Call to undefined function App\\mb_strlen() in a.php:3\n", True),
        ("Uncaught Error: Call to undefined function App\\total() in a.php:3\n", False),
        ("1) No code coverage driver available\nTests: 2, Assertions: 2, Warnings: 1.\n", True),
        ("1) No code coverage driver available\nTests: 2, Assertions: 2, Failures: 1.\n", False),
        ("a.targets(1,5): error NETSDK1045: The current .NET SDK does not support targeting .NET 9.0.\n", True),
        ("Program.cs(3,1): error CS1002: ; expected [a.csproj]\n", False),
    ],
)
def test_what_only_the_image_lacks_is_not_the_projects_failure(log, ours):
    assert check_cause(log, 1, "custom").ours is ours
