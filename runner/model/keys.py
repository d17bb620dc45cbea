"""Cache keys."""

import hashlib
import json


def digest(*parts: object) -> str:
    """A stable hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
