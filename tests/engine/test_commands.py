"""How a launcher's reply is read. A step can forge its records, so none is trusted."""

import pytest

from sealrun.engine.commands import Reply
from sealrun.engine.protocol import Files


def read(parts, size, most=100):
    log = bytearray()
    reply = Reply(log.extend, most)
    stream = reply.mark.join(parts)
    for start in range(0, len(stream), size):
        reply.feed(stream[start : start + size])
    reply.flush()
    return bytes(log), reply.whole, reply.files


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_reply_is_whole_only_with_both_marks(size):
    log, logged, file, finished = b"\1a\0\1", b"logged=1\0late", b"file=a\0\1\0x\1", b"finished=1\0"
    assert read([log, logged, file, finished], size) == (log, True, Files({"a": b"\1\0x\1"}))
    for parts in ([log], [log, logged], [log, finished]):
        assert read(parts, size) == (log, False, Files({}))


@pytest.mark.parametrize("size", [1, 1000])
def test_files_have_bare_names_and_a_bound(size):
    parts = [b"", b"file=../a\0x", b"file=..\0x", b"file=\0x", b"file=ok\0ab", b"file=big\0" + bytes(9)]
    assert read(parts, size, most=5)[2] == Files({"ok": b"ab"}, ("big",))
