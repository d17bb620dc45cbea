"""All that sealrun prints goes through here, so that no terminal or CI runner obeys a repository's text."""

import json
import os
import sys
import threading
from contextlib import suppress
from typing import TextIO

import click

from sealrun.model import interruption
from sealrun.model.text import inert, to_json

COLOURS = {
    "passed": "green",
    "pass": "green",
    "failed": "red",
    "fail": "red",
    "error": "yellow",
    "incomplete": "yellow",
    "blocked": "yellow",
}
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
json_emitted = threading.Event()
_lock = threading.Lock()


def interactive(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("CI") and os.environ.get("TERM") != "dumb"


def _write(stream: TextIO, text: str, colour: str | None) -> None:
    text = inert(text).encode(stream.encoding or "utf-8", "backslashreplace").decode(stream.encoding or "utf-8")
    if colour and interactive(stream) and not os.environ.get("NO_COLOR"):
        text = click.style(text, fg=colour, bold=True)
    # A closed pipe or terminal must not stop a run from cleaning up and giving its exit code.
    with _lock, suppress(OSError):
        stream.write(f"{text}\n")
        stream.flush()


def say(text: str = "", colour: str | None = None) -> None:
    _write(sys.stdout, text, colour)


def warn(text: str) -> None:
    _write(sys.stderr, text, None)


def emit_json_line(value: object) -> None:
    """For a command that prints one document after another."""
    with interruption.deferred():
        json_emitted.set()
        print(json.dumps(value), flush=True)


def emit_json(value: object) -> None:
    text = to_json(value)
    with interruption.deferred():
        json_emitted.set()
        sys.stdout.write(text)
        sys.stdout.flush()
