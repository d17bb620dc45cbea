import os
import subprocess
import sys
import time

import pytest

from sealrun.engine.docker.owners import is_dead, new_owner
from tests.support import ROOT

FIELDS = ("machine", "pid", "started", "token")


def changed(owner, **fields):
    return ":".join(map(str, (dict(zip(FIELDS, owner.split(":"), strict=True)) | fields).values()))


@pytest.fixture
def other():
    """A live process and its name as an owner."""
    script = "from sealrun.engine.docker.owners import new_owner; print(new_owner(), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, text=True, **pipes) as process:
        yield process, process.stdout.readline().strip()
        process.kill()


def test_a_run_is_dead_once_its_process_is(other):
    process, owner = other
    of_an_earlier_version = changed(owner, token="0a1b2c")
    assert [is_dead(owner), is_dead(of_an_earlier_version), is_dead(new_owner())] == [False, False, False]
    process.communicate("\n")
    assert [is_dead(owner), is_dead(of_an_earlier_version)] == [True, True]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says when a process started")
def test_a_run_is_dead_when_another_process_has_its_id(other):
    assert is_dead(changed(other[1], pid=os.getpid()))


@pytest.mark.parametrize(("hours", "dead"), [(23, False), (25, True)])
def test_another_machines_run_is_dead_after_a_day(hours, dead):
    assert is_dead(changed(new_owner(), machine="elsewhere", started=int(time.time()) - hours * 3600)) is dead


@pytest.mark.parametrize("owner", ["", "a:b", "a:1:2:3:4", "elsewhere:1:never:0a1b2c"])
def test_what_cannot_be_read_is_left_alone(owner):
    assert not is_dead(owner)
