"""Runs tree-sitter-bash on a stranger's script, within limits on its work.

The limits count work and not time, so a script is read the same way on every machine.
"""

from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from sealrun.model import regex as re

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# At a syntax error, the parser takes memory that grows with the square of a pipeline's length, in one call that cannot
# be interrupted: 50 MB for 1,600 pipes. It is given the text before this many.
MOST_PIPES = 500
_PIPE = re.compile(r"(?<!\|)\|(?!\|)")
# The scanner goes back over some text again and again, such as a long line of a here-document.
_CHUNK = 256
_MOST_PASSES = 50
# What the grammar gets wrong, and a stand-in of the same length that leaves the script's structure as it is.
_STAND_INS: tuple[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]], ...] = (
    # The scanner passes characters to C's `isdigit`, which crashes on some outside ASCII.
    (re.compile(r"[^\t\n\r -~]"), "_"),
    (re.compile(r"\r"), " "),
    # A workflow's expression that is not filled in yet is read as a variable.
    (re.compile(r"\$\{\{[^\n]*?\}\}"), lambda match: "$".ljust(len(match[0]), "_")),
    # A line that starts with an escape is joined to the line before. In `<<\\EOF`, the backslash matters.
    (re.compile(r"(<<-? *\\|\\['\n])|\\."), lambda match: match[1] or "__"),
    # It reads `$ a` as a variable, and rejects a script whose last line is continued.
    (re.compile(r"(\$\$)|\$([\s;&|<>/.,:=+%~`]|\Z)"), lambda match: match[1] or f"_{match[2]}"),
    (re.compile(r"\\(\n\s*)\Z"), r" \1"),
    # After `[` and `==` it reads an expression, where bash reads words.
    (re.compile(r"(^|[\s;&|(`])\[(\s)"), r"\1_\2"),
    (re.compile(r"(\s)==(\s)"), r"\1!=\2"),
    # It drops the dash in `cat - <<EOF`, and rejects `for name do`.
    (re.compile(r" -( +\d?[<>])"), r" _\1"),
    (re.compile(r"\b(for \w+) do\b"), r"\1;do"),
)


def simplified(script: str) -> str:
    """The text to give the parser. An offset in it is the same offset in the script."""
    for pattern, stand_in in _STAND_INS:
        script = pattern.sub(stand_in, script)
    return script


def syntax_tree(text: str) -> "Node":
    """The tree of a `simplified` script. It ends early at a limit, and soon after a syntax error."""
    # Imported late: `--help` and a cached run read no script.
    from tree_sitter import Parser

    last_pipe = next(islice(_PIPE.finditer(text), MOST_PIPES, None), None)
    source = text[: last_pipe.start() if last_pipe else None].encode()
    reads_left = _MOST_PASSES * (1 + len(source) // _CHUNK)

    def read(offset: int, _point: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[offset : offset + _CHUNK] if reads_left > 0 else b""

    def progress(_offset: int, has_error: bool) -> bool:
        """Recovery from errors takes quadratic time. Ending the input keeps the tree so far; cancelling would not."""
        nonlocal reads_left
        reads_left = 0 if has_error else reads_left
        return False

    return Parser(_language()).parse(read, progress_callback=progress).root_node


@cache
def _language() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
