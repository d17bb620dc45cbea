"""Whose fault it is when Docker's kernel kills a step for want of memory."""

from contextlib import closing
from dataclasses import replace

import pytest

from sealrun.config.host import HostSettings
from sealrun.engine.docker.engine import DockerEngine
from sealrun.engine.protocol import Command, Job
from sealrun.model.errors import EngineError
from sealrun.model.limits import GIB, MIB, Limits
from tests.engine.harness import Harness
from tests.engines import quiet

pytestmark = pytest.mark.engine

HUNGRY = "python3 -c 'x = b\"x\" * 400_000_000'"


def test_a_limit_is_capped_to_the_engines_memory_and_meeting_that_is_an_error(monkeypatch):
    with closing(DockerEngine(HostSettings())) as engine:
        small = replace(engine.describe(), memory=100 * MIB)
        monkeypatch.setattr(engine, "describe", lambda: small)
        if "memory" in engine.prepare(quiet).unenforced_limits:
            pytest.skip("the engine applies no memory limit")
        harness, said = Harness(engine), "out of memory at 90 MiB, which is all that the engine can give"
        with pytest.raises(EngineError, match=said):
            harness.run(HUNGRY, limits=Limits(memory=8 * GIB))
        with closing(engine.open(Job(harness.image, "", (harness.tree,)))) as sandbox:
            with pytest.raises(EngineError, match=said):
                sandbox.run(Command(HUNGRY), lambda _: None)
            assert sandbox.run(Command("true"), lambda _: None)[0].succeeded
        assert harness.run(HUNGRY, limits=Limits(memory=64 * MIB)).limit == "memory"
