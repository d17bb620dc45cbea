import pytest

from sealrun.engine.protocol import Image
from sealrun.execution.results import ran_in
from sealrun.model.plan import Environment, ImageSpec, Kind, Toolchain
from sealrun.model.run import Counts, Evidence, Result, Status


@pytest.mark.parametrize(
    ("name", "wanted", "found", "counts", "status"),
    [
        ("gradle", ("7.2.0", "7.2", "7.4.2"), "7.4.2", Counts(1, 1, 0), "failed"),
        ("gradle", ("7.2.0", "7.2", "7.4.2"), "7.4.2", Counts(2, 0, 0), "error"),
        ("gradle", ("7.2.0", "7.2", "7.4.2"), "7.4.2", None, "error"),
        ("python", ("3.6", "3.7"), "3.7.12", Counts(1, 1, 0), "error"),
        ("python", ("3.12.1", "3.12"), "3.12.9", None, "failed"),
    ],
)
def test_a_failure_on_another_release_of_a_toolchain(name, wanted, found, counts, status):
    failed = Result(".:tests", ".", Kind.TESTS, True, Status.FAILED, reason="exit 1", tests=counts)
    environment = Environment("", ".", ImageSpec((Toolchain(name, wanted),)))
    result = ran_in(failed, environment, Image("image", "id", {name: found}), Evidence("log", "", 0))
    assert (result.status, f"{found} was used" in result.notes[-1]) == (status, True)
