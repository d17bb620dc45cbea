"""Keeps secrets out of logs, in the forms that tools print them and across chunk borders."""

import base64
import json
import os
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from sealrun.config.access import SHORTEST_SECRET
from sealrun.model import regex as re

MASK = b"***"


def secret_forms(secret: str) -> set[str]:
    """Each is a single line."""
    raw = os.fsencode(secret)
    forms = {secret, secret.lower(), quote(raw), quote(raw, safe=""), quote_plus(raw)}
    forms |= {json.dumps(secret, ensure_ascii=escape)[1:-1] for escape in (True, False)}
    # Inside a longer base64 text a secret starts at one of three offsets, and its edges mix with its neighbours.
    for offset in range(3):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            encoded = encode(bytes(offset) + raw).decode()
            forms.add(encoded[(0, 2, 3)[offset] : (offset + len(raw)) * 4 // 3])
            forms.update(encoded[start : start + 76] for start in range(0, len(encoded), 76) if not offset)
    return {line for form in forms for line in map(str.strip, form.splitlines()) if len(line) >= SHORTEST_SECRET}


class Masker:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        forms = sorted(
            {os.fsencode(form) for secret in secrets for form in secret_forms(secret)}, key=len, reverse=True
        )
        self._pattern = re.compile(b"|".join(map(re.escape, forms))) if forms else None
        self._longest = len(forms[0]) if forms else 0
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        """Returns the masked output so far, and holds back what may be the start of a secret."""
        if not self._pattern:
            return data
        data = self._held + data
        settled = max(0, len(data) - self._longest + 1)
        pieces, position = [], 0
        for match in self._pattern.finditer(data):
            if match.start() >= settled:
                break
            pieces += [data[position : match.start()], MASK]
            position = match.end()
        settled = max(settled, position)
        self._held = data[settled:]
        return b"".join(pieces) + data[position:settled]

    def flush(self) -> bytes:
        held, self._held = self._held, b""
        return self._pattern.sub(MASK, held) if self._pattern else held

    def text(self, text: str) -> str:
        return os.fsdecode(self._pattern.sub(MASK, os.fsencode(text))) if self._pattern else text
