"""The public types keep the constructors and the JSON key order of the released version. Fields may be appended."""

import inspect
import json
from dataclasses import FrozenInstanceError, fields
from pathlib import Path

import pytest

import sealrun

RELEASED = json.loads(Path(__file__).with_name("released_signatures.json").read_text())


@pytest.mark.parametrize("name", RELEASED)
def test_a_public_type_has_the_released_parameters_in_their_order(name):
    kind, released = getattr(sealrun, name), RELEASED[name]
    parameters = list(inspect.signature(kind).parameters.values())
    spelled = [each.name if each.default is each.empty else f"{each.name}={each.default!r}" for each in parameters]
    assert spelled[: len(released)] == released
    assert all(each.default is not each.empty for each in parameters[len(released) :])
    assert all(each.kind is each.POSITIONAL_OR_KEYWORD for each in parameters)
    # `asdict`, and so the JSON, follows this order.
    assert [each.name for each in fields(kind)] == [each.name for each in parameters]


def test_a_step_is_frozen_and_compares_by_the_fields_of_every_group():
    step = sealrun.Step(".:tests", ".", sealrun.Kind.TESTS, "true")
    assert step == sealrun.Step(".:tests", ".", sealrun.Kind.TESTS, "true")
    assert step != sealrun.Step(".:tests", ".", sealrun.Kind.TESTS, "true", skipped=True)
    with pytest.raises(FrozenInstanceError):
        step.skipped = True
