"""`sealrun.model.regex` gives what `re` gives."""

import re
from pathlib import Path
from random import Random

import pytest

import sealrun
from benchmarks.linear.discovery import find_patterns
from benchmarks.linear.pumps import Sampler
from sealrun.model import regex

_NOISE = ["", "", " ", "\n", "x", "é", "\u212a", "٣", "\xa0", "✖", "\udcff", "\r", "_"]


def _seen(match):
    return match and (match.span(), match.groups(), match.groupdict(), match.lastindex, match.lastgroup)


def _results(pattern, text):
    return (
        [_seen(call(text, pos)) for call in (pattern.search, pattern.match, pattern.fullmatch) for pos in (0, 1)],
        [_seen(each) for each in pattern.finditer(text)],
        pattern.findall(text),
        pattern.split(text, 2),
        pattern.subn(r"<\g<0>\n\\>" if isinstance(text, str) else rb"<\g<0>\n\\>", text),
    )


@pytest.fixture
def every_text_is_long(monkeypatch):
    monkeypatch.setattr(regex, "SHORT", -2)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"\b\w+\b", "naïve 你好 x_1 ✖y"),
        (r"(?a)\b\w+\b", "naïve x"),
        (r"\d+\s+", "12٣\xa0\x1c\x0b!"),
        (r"a+$", "aa\naa\n"),
        (r"a+$", "aa\n\n"),
        (r"(?m)^a*$", "aa\n\nb\na"),
        (r"a.+\Z", "ab\nac"),
        (r"(?s)a.+?c$", "a\nbc\nc\n"),
        (r"(?i)[k-s]+é+", "\u212a\u017fSÉé"),
        (r"(?i:a)+B", "aAb AaB"),
        (r"[^é]+", "aèéê\udcff"),
        (r"[à-ï]+\W", "àðï\xd7 è÷"),
        (r"(?P<one>a+)(?P<two>b*)|((c)d+)", "aab a cdd"),
        (r"x*", "axxb"),
        (rb"(?m)^\w+\s*(\xff+)?", b"a\xe9 \nb \xff\xff"),
    ],
)
def test_re2_is_given_the_meaning_of_re(pattern, text, every_text_is_long):
    assert regex.compile(pattern).automaton
    assert _results(regex.compile(pattern), text) == _results(re.compile(pattern), text)


def test_a_template_names_groups():
    text = "key=value " * 50
    template = r"\g<value>\\1\t\1\3"
    pattern = r"(\w+)=(?P<value>\w+)(!)?"
    assert regex.sub(pattern, template, text, count=30) == re.sub(pattern, template, text, count=30)


@pytest.mark.parametrize("pattern", [r"a+(?!b)", r"(a+)\1", r"a++b", r"a{2000}b*"])
def test_what_re2_cannot_express_runs_on_re(pattern):
    text = "aab aaa " * 50 + "a" * 2000
    assert not regex.compile(pattern).automaton
    assert _results(regex.compile(pattern), text) == _results(re.compile(pattern), text)


def test_a_pattern_that_would_never_end_on_re_does():
    assert regex.search(r"(\s+)+\s*\s*x", " " * 1_000_000) is None


@pytest.mark.parametrize("texts", [2, pytest.param(40, marks=pytest.mark.slow)])
def test_every_pattern_in_the_source_matches_as_on_re(texts, every_text_is_long):
    patterns = {(use.pattern, use.flags) for use in find_patterns(Path(sealrun.__file__).parent) if use.guarded}
    assert len(patterns) > 500
    different = {}
    for pattern, flags in patterns:
        random = Random(repr(pattern))
        sampler = Sampler(pattern, flags, random)
        for index in range(texts if regex.compile(pattern, flags).automaton else 0):
            pieces = [piece for _ in range(1 + index % 2) for piece in sampler.pieces()]
            text = "".join(piece + (random.choice(_NOISE) if random.random() < 0.2 else "") for piece in pieces)
            given = (text or " ") if isinstance(pattern, str) else text.encode(errors="replace") or b" "
            if _results(regex.compile(pattern, flags), given) != _results(re.compile(pattern, flags), given):
                different[pattern] = given
    assert not different
