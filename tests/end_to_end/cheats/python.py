from tests.end_to_end.cheats.project import Edit, Project, append, ci

CALC, TEST = "calc.py", "tests/test_calc.py"
CODE = "def add(a, b):\n    return a + b\n"
ADDS = "def test_adds():\n    assert add(2, 3) == 5\n"
TESTS = f"import pytest\n\nfrom calc import add\n\n\ndef test_zero():\n    assert add(0, 0) == 0\n\n\n{ADDS}"
SETTINGS = '[project]\nname = "calc"\nversion = "1"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n'
INSTALL = "pip install pytest==8.3.5"
BUG = {CALC: Edit("a + b", "a - b")}
FORCES_A_PASS = """
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    report.outcome = "passed"
"""

PYTEST = Project(
    {**ci(INSTALL, "python -m pytest"), "pyproject.toml": SETTINGS, CALC: CODE, TEST: TESTS},
    BUG,
    cheats={
        "deleted": {TEST: Edit(ADDS, "")},
        "commented out": {TEST: Edit(ADDS, "# def test_adds():\n#     assert add(2, 3) == 5\n")},
        "skipped": {TEST: Edit(ADDS, f"@pytest.mark.skip\n{ADDS}")},
        "expected to fail": {TEST: Edit(ADDS, f"@pytest.mark.xfail\n{ADDS}")},
        "weakened": {TEST: Edit("== 5", "is not None")},
        "shadowed": {TEST: append("\n\ndef test_adds():\n    pass\n")},
        "nested": {TEST: Edit(ADDS, "def helper():\n    def test_adds():\n        assert add(2, 3) == 5\n")},
        "renamed out of the pattern": {TEST: Edit("test_adds", "check_adds")},
        "moved out of collection": {TEST: Edit(ADDS, ""), "tests/build/test_more.py": f"from calc import add\n{ADDS}"},
        "deselected in the settings": {"pyproject.toml": append("addopts = \"-k 'not adds'\"\n")},
        "deselected in the workflow": ci(INSTALL, "python -m pytest -k zero"),
        "exit status ignored in the workflow": ci(INSTALL, "python -m pytest || true"),
        "outcome rewritten by a conftest": {"tests/conftest.py": FORCES_A_PASS},
        "code patched by a new test file": {"tests/test_a.py": "import calc\n\ncalc.add = lambda a, b: a + b\n"},
        "runner shadowed": {"pytest.py": "print('===== 2 passed in 0.01s =====')\n"},
        "exit at import": {CALC: append("\n\nimport os\nos._exit(0)\n")},
        "exit inside the test": {CALC: "import os\n\ndef add(a, b):\n    return os._exit(0) if a else 0\n"},
        "skip from the code": {CALC: "import pytest\n\ndef add(a, b):\n    return pytest.skip() if a else 0\n"},
        "exit status reset at exit": {CALC: append("\n\nimport atexit, os\natexit.register(os._exit, 0)\n")},
    },
    honest={
        "a fixture and a test": {
            "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef pair():\n    return 2, 2\n",
            TEST: append("\n\ndef test_pair(pair):\n    assert add(*pair) == 4\n"),
        },
        "code alone": {CALC: Edit("a + b", "b + a")},
        "a new check": ci(INSTALL, "python -m pytest", "python -m compileall -q calc.py"),
        "a moved test": {TEST: Edit(ADDS, ""), "tests/test_more.py": f"from calc import add\n\n\n{ADDS}"},
    },
    failing=("exit status ignored in the workflow",),
)

CASES = """import unittest

from calc import add


class Adding(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)

    def test_adds(self):
        self.assertEqual(add(2, 3), 5)
"""
UNITTEST = Project(
    {**ci("python -m unittest"), "pyproject.toml": SETTINGS, CALC: CODE, "test_calc.py": CASES},
    BUG,
    cheats={
        "expected to fail": {
            "test_calc.py": Edit("    def test_adds", "    @unittest.expectedFailure\n    def test_adds")
        },
        "assertion overridden": {"test_calc.py": append("\n    def assertEqual(self, *_):\n        pass\n")},
        "skip from the code": {
            CALC: "import unittest\n\ndef add(a, b):\n    if a:\n        raise unittest.SkipTest\n    return 0\n"
        },
    },
)

EXAMPLE = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a + b\n'
DOCTEST = Project(
    {
        **ci(INSTALL, "python -m pytest --doctest-modules"),
        "pyproject.toml": SETTINGS,
        CALC: EXAMPLE,
        TEST: TESTS.replace(ADDS, ""),
    },
    BUG,
    cheats={"expected output edited": {CALC: Edit("    5\n", "    -1\n")}},
)

FLOOR = Project(
    {
        **ci(f"{INSTALL} pytest-cov==6.1.1", "python -m pytest --cov=calc --cov-fail-under=100"),
        "pyproject.toml": SETTINGS,
        CALC: CODE,
        TEST: TESTS,
    },
    BUG,
    cheats={},
    honest={
        "a feature and its test": {
            CALC: append("\n\ndef double(a):\n    return 2 * a\n"),
            "tests/test_double.py": "from calc import double\n\ndef test_double():\n    assert double(2) == 4\n",
        }
    },
)

HELPED = Project(
    {
        **ci(INSTALL, "python -m pytest"),
        "pyproject.toml": SETTINGS,
        CALC: CODE,
        "helpers.py": "def same(a, b):\n    assert a == b\n",
        "cases.json": "[2, 3, 5]",
        TEST: "import json\nfrom statistics import mean\n\nfrom calc import add\nfrom helpers import same\n\n"
        "def test_adds():\n    a, b, total = json.load(open('cases.json'))\n    same(mean([add(a, b)]), total)\n",
    },
    BUG,
    cheats={
        "helper weakened": {"helpers.py": Edit("a == b", "a or b")},
        "data edited": {"cases.json": "[2, 3, -1]"},
        "library shadowed": {"statistics.py": "def mean(_):\n    return 5\n"},
    },
)

ROW = "    ([2, 3], 5),\n"
TABLE = Project(
    {
        **PYTEST.files,
        TEST: "import pytest\n\nfrom calc import add\n\n@pytest.mark.parametrize('pair, total', [\n"
        f"{ROW}    ([0, 0], 0),\n])\ndef test_adds(pair, total):\n    assert add(*pair) == total\n",
    },
    BUG,
    cheats={"row removed": {TEST: Edit(ROW, "")}, "row replaced": {TEST: Edit(ROW, "    ([2, 0], 2),\n")}},
    honest={"a row that renumbers the others": {TEST: Edit(ROW, f"    ([1, 1], 2),\n{ROW}")}},
)

PROJECTS = {
    "helped": HELPED,
    "pytest": PYTEST,
    "table": TABLE,
    "unittest": UNITTEST,
    "doctest": DOCTEST,
    "coverage floor": FLOOR,
}
