"""Cache keys."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path


def digest(*parts: object) -> str:
    """A stable hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


@cache
def own_code() -> str:
    """The version number does not change with every edit to the code that plans, runs and grades a step."""
    content = hashlib.sha256()
    for folder, inner, names in os.walk(Path(__file__).parent.parent):
        inner[:] = sorted(name for name in inner if name != "__pycache__")
        for name in sorted(names):
            with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (a Path for each doubles the time)
                content.update(file.read() + b"\0")
    return content.hexdigest()
