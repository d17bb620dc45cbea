"""The settings of a step's container, and the mark that ends its log."""

import pytest

from sealrun.engine.docker.container import MarkedLog
from sealrun.engine.docker.sandbox import container_config
from sealrun.model.limits import Limits


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_log_is_whole_only_with_its_mark(size):
    for marked in (True, False):
        received = bytearray()
        log = MarkedLog(received.extend)
        stream = b"x" * 100 + (log.mark.encode() if marked else b"")
        for start in range(0, len(stream), size):
            log.feed(stream[start : start + size])
        log.flush()
        assert (bytes(received), log.complete) == (b"x" * 100, marked)


def test_a_container_gets_no_swap_no_engine_log_and_the_users_runtime():
    host = container_config("image", [], Limits(memory=1 << 30), runtime="runsc")["HostConfig"]
    assert (host["MemorySwap"], host["LogConfig"], host["Runtime"]) == (1 << 30, {"Type": "none"}, "runsc")
