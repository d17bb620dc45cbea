"""The shell parser, on what tree-sitter-bash alone gets wrong."""

import subprocess

import pytest

from sealrun.tools.calls import UNKNOWN, Call, Job
from sealrun.tools.shell.commands import split
from sealrun.tools.shell.grammar import MOST_PIPES
from sealrun.tools.shell.syntax import parse


def calls(script):
    return split(script, Call((), ".", "", Job("")))


def commands(script):
    return [call.text for call in calls(script)]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a | b | c\nd && e\n", ["a", "b", "c", "d", "e"]),
        ("a | b | c # note\nd > f\n", ["a", "b", "c", "d"]),
        ("A=1 B=2\nc\n", ["c"]),
        ("a\n\\b c\n", ["a", "\\b c"]),
        ("a $b/c-$d.e f\\\ng", ["a $b/c-$d.e fg"]),
        ("a > f b 2>&1 c", ["a b c"]),
        ("a $ b; c$", ["a $ b", "c$"]),
        ("a b \\\n", ["a b"]),
        ("a == b; c", ["a == b", "c"]),
        ("[ a = b -o \\( c \\) ]; d", ["[ a = b -o \\( c \\) ]", "d"]),
        ("a - <<'E' | b\n$(c)\nE\nd", ["a -", "b", "d"]),
        ("a <<\\E\n$(b)\nE\nc", ["a", "c"]),
        ("a <<-E\n\tx $(b)\n\tE\nc", ["b", "a", "c"]),
        ("for a do b; done", ["b"]),
        ("A=($(a)); b $((1 + $(c)))", ["a", "c", "b $((1 + $(c)))"]),
        ("a ${{ b || 'c' }}/2; d", ["a ${{ b || 'c' }}/2", "d"]),
        ("a\r\nb\r\n", ["a", "b"]),
        ("a {\U0010ffff..1} é; b", ["a {\U0010ffff..1} é", "b"]),
    ],
)
def test_commands_are_those_that_bash_sees(script, expected):
    subprocess.run(["bash", "-n", "-c", script], check=True)
    assert commands(script) == expected


def test_a_redirection_belongs_to_the_last_command():
    assert [call.writes for call in calls("a && b | c > f || d 2> g")] == [False, False, True, False]


def test_negation_covers_a_pipeline():
    (negated,) = parse("! a | b").children
    assert (negated.kind, [each.kind for each in negated.children]) == ("not", ["pipeline"])


def test_offsets_count_characters():
    script = "echo 'é😀'; pytest -q"
    last = parse(script).children[-1]
    assert script[last.start : last.end] == "pytest -q"


@pytest.mark.parametrize(
    "rest",
    [
        'echo "x\necho y',
        "if true; then echo x",
        "echo x &&",
        "echo x; fi",
        "cat <<E\n`hidden`\nE",
        "cat <<E\nEcho\nhidden",
        "echo ${a:-`hidden`}",
        "echo `echo \\`hidden\\``",
        "echo `true` `hidden`",
        'echo "`true`" "\'x\'"\nhidden\necho "` true`"',
        "echo =~ [ x; hidden ]",
        "time { hidden; }",
        "( " * 100 + "true" + " )" * 100,
    ],
)
def test_what_cannot_be_read_is_an_unknown_command(rest):
    found = commands(f"first\n{rest}\n")
    assert (found[0], found[-1]) == ("first", UNKNOWN)


def test_reading_stops_at_the_limit_on_pipes():
    assert commands("a | b\n" * MOST_PIPES)[-1] == "b"
    assert commands("a | b\n" * (MOST_PIPES + 1))[-2:] == ["b", UNKNOWN]


@pytest.mark.parametrize("piece", [")", "a=(", "a|", "$(", '"${', "`", "cat <<E $(", "[[ a ", "! "])
def test_a_long_run_of_broken_syntax_is_one_error(piece):
    assert [each.kind for each in parse(piece * (20_001 // len(piece) | 1)).children] == ["error"]


def test_a_text_that_is_scanned_again_and_again_is_given_up():
    assert commands("cat <<E\n" + "$a " * 20_000 + "\nE\n") == [UNKNOWN]
