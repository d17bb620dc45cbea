import re

from hypothesis import given
from hypothesis import strategies as st

from sealrun.cli.terminal import ScreenFilter

PIECES = [b"\x1b", b"]", b"52;c;eA==", b"\x07", b"\x1b\\", b"P", b"\x00", b"\xc2", b"\x9d", b"[21", b"t", b"text"]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_string_that_reaches_past_the_screen_gets_through(chunks):
    screen = ScreenFilter()
    assert not re.search(rb"\x1b\x00*[\]P]|\xc2\x9d|\x1b\[21t", b"".join(map(screen.feed, chunks)))


def test_colours_and_cursor_moves_do():
    drawn = "\x1b[31mé\x1b[0m\x1b[2J\x1b[1;1H".encode()
    screen = ScreenFilter()
    assert b"".join(screen.feed(bytes([byte])) for byte in drawn) == drawn
