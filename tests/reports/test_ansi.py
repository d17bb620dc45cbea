import pytest

from sealrun.reports.ansi import Painter


@pytest.mark.parametrize(
    ("line", "painted"),
    [
        ("plain\r\n", "plain"),
        ("a\x1b[1;31mb\x1b[22mc\x1b[mz", ["", "a", "fg1 bold", "b", "fg1", "c", "", "z"]),
        ("\x1b[38;5;46;4mx", ["fg2 underline", "x"]),
        ("\x1b[48:2::200:0:0mx", ["bg1", "x"]),
        ("\x1b[94mx\x1b[39my", ["fg4", "x", "", "y"]),
        ("\x1b[38;2;1m\x1b[8mnot hidden", "not hidden"),
        ("10%\r\x1b[32m100%", ["fg2", "100%"]),
        ("\x1b[2J\x1b]8;;http://example.com\x07link\u202e", "link\\u202e"),
    ],
)
def test_painting(line, painted):
    assert Painter().paint(line) == painted


def test_a_colour_lasts_over_lines():
    assert list(map(Painter().paint, ["\x1b[33ma", "b\x1b[0m", "c"])) == [["fg3", "a"], ["fg3", "b"], "c"]
