"""Default checks whose tests want what a sandbox does not have."""

import pytest

pytestmark = pytest.mark.engine
TESTS = """import socket, unittest
class T(unittest.TestCase):
    def test_host(self): socket.gethostbyname("service.invalid")
    def test_sum(self): assert 1 + 1 == {}
"""


@pytest.mark.parametrize(("total", "status"), [(2, "error"), (3, "failed")])
def test_tests_that_fail_only_for_want_of_the_network_have_no_verdict(repo, total, status):
    result = repo.commit({"requirements.txt": "", "tests.py": TESTS.format(total)}).run()
    assert result.statuses[".:tests"] == status, result
