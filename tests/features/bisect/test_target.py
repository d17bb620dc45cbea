from dataclasses import replace

import pytest

from sealrun.features.bisect.target import Target
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Counts, Finding, Result, Status
from sealrun.planning.narrowing import Pick

NOW = "def test_sum(): ...\ndef test_other(): ...\n"
BEFORE = "def test_other(): ...\ndef test_old(): ...\n"


def failed(*names, message="assert 3 == 4", **fields):
    tests = tuple(f"test_a.py::{name}".rstrip(":") for name in names)
    findings = (Finding("test_a.py", 1, None, "error", message, 1),)
    result = Result(".:tests", ".", Kind.TESTS, True, Status.FAILED, "failed", exit_code=1, tests=Counts(1, 1))
    return replace(result, failed_tests=tests, findings=findings, **fields)


PASSED = replace(failed(), status=Status.PASSED, exit_code=0, findings=())


@pytest.mark.parametrize(
    ("source", "result", "narrowed", "good_has_tests", "outcome"),
    [
        (NOW, failed("test_sum[another case]"), True, True, "bad"),
        (NOW, PASSED, True, True, "good"),
        (NOW, failed("test_other"), True, True, "good"),
        (NOW, failed("test_other"), False, True, "skip"),  # the runner may have stopped there
        (NOW, failed(""), True, True, "skip"),  # the file did not load
        (NOW, failed(), True, True, "skip"),
        (NOW, failed("test_sum", exit_code=125), True, True, "skip"),
        (NOW, failed("test_sum", status=Status.ERROR), True, True, "skip"),
        (BEFORE, PASSED, False, False, "good"),
        (BEFORE, PASSED, False, True, "skip"),
        (BEFORE, failed("test_other"), False, False, "good"),
        (BEFORE, failed("test_old"), False, False, "bad"),  # renamed since
        (BEFORE, failed("test_old", message="KeyError"), False, False, "skip"),
    ],
)
def test_only_the_same_failure_is_bad(repo, source, result, narrowed, good_has_tests, outcome):
    repo.commit({"test_a.py": source}).commit({"test_a.py": NOW})
    with repo.tree() as bad, repo.tree("HEAD~") as earlier:
        step = Step(".:tests", ".", Kind.TESTS, "pytest")
        target = Target(step, bad, failed("test_sum"), (Pick("test_a.py", "test_sum"),), good_has_tests=good_has_tests)
        assert target.classify(result, earlier, narrowed=narrowed)[0] == outcome
