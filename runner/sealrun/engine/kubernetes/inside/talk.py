"""How a program in a pod and the controller talk: a line of JSON at a time."""

import errno
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def hear() -> Any:
    """The program ends when the controller has gone."""
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        sys.exit(1)
    return json.loads(line)


def say(**answer: Any) -> None:
    sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n")
    sys.stdout.buffer.flush()


@contextmanager
def telling_problems() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        say(problem=str(error), full=error.errno in (errno.ENOSPC, errno.EDQUOT), missing=error.errno == errno.ENOENT)
