"""Python's hooks in real runners, on this machine. A folder stands for the sandbox's workspace."""

import os
import re
import subprocess
import sys

import pytest

from sealrun.engine.protocol import Files
from sealrun.execution.test_reports import reports_in
from sealrun.tools.reporters import hook_files
from tests.support import ROOT, Repo

PYTEST = ("-m", "pytest", "-p", "no:cacheprovider", "-W", "error")


class Workspace:
    def __init__(self, root):
        self.repo, self.hooks = Repo(root / "repo"), root / "home/.reporters"
        self.folder, self.site = root / "home/.test-reports", root / "site"
        for folder in (self.hooks, self.folder, self.site):
            folder.mkdir(parents=True)
        for name, content in {**hook_files(), "python.on": b""}.items():
            (self.hooks / name).write_bytes(content)
        start = (ROOT / "images/python/sitecustomize.py").read_text()
        (self.site / "sitecustomize.py").write_text(start.replace("/sealrun/", f"{root}/"))

    def run(self, *arguments, path=""):
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
        env |= {"PYTHONPATH": f"{self.site}:{path or self.site}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=self.repo.path, env=env, capture_output=True, text=True, check=False)
        self.code, self.output = done.returncode, re.sub(r"in \d+\.\d+s", "", done.stdout + done.stderr)
        files = [each for each in self.folder.iterdir() if each.is_file()]
        self.reports = reports_in(Files({each.name: each.read_bytes() for each in files}), ())
        for each in files:
            each.unlink()
        return sorted((each.id, each.outcome) for each in self.reports.cases)

    def output_without_hooks(self, *arguments):
        (self.hooks / "python.on").unlink()
        assert self.run(*arguments) == []
        return self.output


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path.resolve())


SUITE = {
    "tests/test_a.py": """
        import pytest

        @pytest.fixture
        def bad_start(): raise RuntimeError
        @pytest.fixture
        def bad_end():
            yield
            raise RuntimeError

        class TestGroup:
            @pytest.mark.parametrize("n", [1, "a::b"])
            def test_each(self, n): assert n == 1
        def test_start(bad_start): pass
        def test_end(bad_end): pass
        def test_skip(): pytest.skip()
        @pytest.mark.xfail
        def test_xfail(): assert 0
        @pytest.mark.xfail
        def test_xpass(): pass
        def test_subtests(subtests):
            for n in (0, 1):
                with subtests.test(n=n): assert n
    """,
    "tests/test_broken.py": "import absent",
    "tests/test_off.py": "import pytest\npytest.skip(allow_module_level=True)",
    "calc.py": '"""\n>>> 1\n1\n"""',
}
OUTCOMES = [
    ("calc.py::calc", "passed"),
    ("tests/test_a.py::TestGroup::test_each[1]", "passed"),
    ("tests/test_a.py::TestGroup::test_each[a::b]", "failed"),
    ("tests/test_a.py::test_end", "failed"),
    ("tests/test_a.py::test_skip", "skipped"),
    ("tests/test_a.py::test_start", "failed"),
    ("tests/test_a.py::test_subtests", "failed"),
    ("tests/test_a.py::test_xfail", "skipped"),
    ("tests/test_a.py::test_xpass", "skipped"),
    ("tests/test_broken.py", "failed"),
    ("tests/test_off.py", "skipped"),
]
WHOLE = (*PYTEST, "--doctest-modules", "--continue-on-collection-errors", "--tb=line", "--junitxml=own.xml")


def test_pytest_reports_every_outcome_and_prints_what_it_would_have(workspace):
    workspace.repo.write(SUITE)
    # The last two are files, which pytest collects once for tests and once for docstrings.
    assert workspace.run(*WHOLE) == sorted([*OUTCOMES, *OUTCOMES[-2:]])
    each = next(each for each in workspace.reports.cases if "a::b" in each.id)
    assert (each.name, each.path) == ("test_each", f"{workspace.repo.path}/tests/test_a.py")
    assert (workspace.repo.path / "own.xml").exists()
    assert workspace.output == workspace.output_without_hooks(*WHOLE)


def test_xdist_reports_each_test_once(workspace):
    workspace.repo.write(SUITE | {"tests/test_crash.py": "import os\ndef test_crash(): os._exit(0)"})
    found = workspace.run(*WHOLE, "-p", "xdist", "-n", "1")
    assert sorted(set(found)) == sorted([*OUTCOMES, ("tests/test_crash.py::test_crash", "failed")])
    assert (found.count(OUTCOMES[1]), workspace.reports.problems) == (1, {})


def test_a_new_root_folder_changes_no_id(workspace):
    workspace.repo.write({"tests/test_a.py": "def test_a(): pass", "tests/pytest.ini": ""})
    assert workspace.run(*PYTEST, "tests") == [("tests/test_a.py::test_a", "passed")]


def test_runners_that_a_test_starts_are_not_reported(workspace):
    inner = "import unittest\nclass T(unittest.TestCase):\n  def test_inner(self): assert 0\n"
    outer = f"""
        import os, subprocess, sys, unittest

        def test_outer(pytester, monkeypatch):
            pytester.makepyfile(test_inner={inner!r})
            pytester.runpytest_inprocess().assert_outcomes(failed=1)
            env = {{"PYTHONPATH": {str(workspace.site)!r}}}
            assert subprocess.run(["/bin/sh", "-c", sys.executable + " -m unittest; exit $?"], env=env).returncode
            unittest.TestSuite([unittest.FunctionTestCase(print)]).run(unittest.TestResult())
            os.open = os.write = None
        def test_restore():
            import posix
            os.open, os.write = posix.open, posix.write
    """
    workspace.repo.write({"test_a.py": outer})
    found = workspace.run(*PYTEST, "-p", "pytester", "-s")
    assert found == [("test_a.py::test_outer", "passed"), ("test_a.py::test_restore", "passed")], workspace.output


@pytest.mark.parametrize(
    ("runner", "ending"), [("pytest", "os._exit(0)"), ("unittest", "os._exit(0)"), ("unittest", "sys.exit(0)")]
)
def test_a_runner_that_ends_early_leaves_an_unfinished_report(workspace, runner, ending):
    source = f"""
        import os, sys, unittest
        class A(unittest.TestCase):
            def test_a(self): pass
        class B(unittest.TestCase):
            @classmethod
            def setUpClass(cls): {ending}
            def test_b(self): assert 0
    """
    workspace.repo.write({"test_a.py": source})
    assert (workspace.run("-m", runner), workspace.code, list(workspace.reports.problems)) == ([], 0, [runner])


UNITTEST = """
    import unittest

    class A(unittest.TestCase):
        def test_pass(self): pass
        def test_fail(self): self.assertEqual(1, 2)
        @unittest.skip("")
        def test_skip(self): pass
        @unittest.expectedFailure
        def test_expected(self): assert 0
        def test_subtest_fails(self):
            for n in (0, 1):
                with self.subTest(n): assert n
        def test_subtest_skips(self):
            with self.subTest(): self.skipTest("")
            with self.subTest(): pass
    class B(unittest.TestCase):
        @classmethod
        def setUpClass(cls): raise RuntimeError
        def test_never(self): pass

    if __name__ == "__main__":
        unittest.main()
"""


def test_unittest_reports_every_outcome_and_prints_what_it_would_have(workspace):
    workspace.repo.write({"test_a.py": UNITTEST})
    command = ("-W", "error", "-X", "dev", "-m", "unittest", "-v")
    assert workspace.run(*command) == [
        ("setUpClass (test_a.B)", "failed"),
        ("test_a.A.test_expected", "skipped"),
        ("test_a.A.test_fail", "failed"),
        ("test_a.A.test_pass", "passed"),
        ("test_a.A.test_skip", "skipped"),
        ("test_a.A.test_subtest_fails", "failed"),
        ("test_a.A.test_subtest_skips", "passed"),
    ]
    each = next(each for each in workspace.reports.cases if each.id.endswith("pass"))
    assert (each.name, each.path) == ("test_pass", f"{workspace.repo.path}/test_a.py")
    assert workspace.output == workspace.output_without_hooks(*command)


def test_a_file_that_runs_its_own_tests_is_named_in_their_ids(workspace):
    workspace.repo.write({"tests/test_a.py": UNITTEST})
    assert workspace.run("tests/test_a.py", "A.test_pass") == [("tests/test_a.py:A.test_pass", "passed")]


def test_doctest_reports_each_docstring(workspace):
    workspace.repo.write({"calc.py": '""">>> 1\n1\n"""\ndef bad():\n    """>>> 1\n    2\n    """\ndef plain(): pass'})
    assert workspace.run("-m", "doctest", "calc.py") == [("calc", "passed"), ("calc.bad", "failed")]


def test_another_process_gets_no_module_and_its_own_sitecustomize(workspace):
    listing = ("-c", "import sys; print(sorted(sys.modules))")
    workspace.repo.write({"own/sitecustomize.py": "word = 'own'"})
    workspace.run("-c", "import sitecustomize; print(sitecustomize.word)", path="own")
    assert workspace.output == "own\n"
    workspace.run(*listing)
    assert workspace.output == workspace.output_without_hooks(*listing)
