"""Messages between a program in a pod and the controller, each a line of JSON."""

import errno
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def read_request() -> Any:
    """Exits if the controller has gone."""
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        sys.exit(1)
    return json.loads(line)


def reply(**answer: Any) -> None:
    sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n")
    sys.stdout.buffer.flush()


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reply(problem=str(error), full=error.errno in (errno.ENOSPC, errno.EDQUOT), missing=error.errno == errno.ENOENT)
