import pytest

from sealrun.engine.protocol import Image
from sealrun.execution.result_parts import CommandOutput, Decision, ResultParts
from sealrun.execution.results import note_container
from sealrun.model.plan import Environment, ImageSpec, Kind, Step, Toolchain
from sealrun.model.run import Counts, Evidence, Status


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
    failed = ResultParts(
        Step(".:tests", ".", Kind.TESTS, "test"), Decision(Status.FAILED, "exit 1"), CommandOutput(tests=counts)
    )
    environment = Environment("", ".", ImageSpec((Toolchain(name, wanted),)))
    note_container(failed, environment, Image("image", "id", {name: found}), Evidence("log", "", 0))
    result = failed.build()
    assert (result.status, f"{found} was used" in result.notes[-1]) == (status, True)
