"""Separates a scanner's report, which may hold secrets, from its standard error. Only the latter is logged."""

import secrets

from sealrun.checks.security.databases import FACTS
from sealrun.model.limits import MIB
from sealrun.model.text import strip_escapes

_MOST_BYTES = 256 * MIB


class Capture:
    def __init__(self) -> None:
        self.overflowed = False
        self._mark = secrets.token_hex(16)
        self._data = bytearray()

    def command(self, scanner: str) -> str:
        return (
            f"set +e\n(\nset -e\n{scanner}\n) > ~/.scan-report\nstatus=$?\n"
            f"printf {self._mark}; cat {FACTS} 2>/dev/null; printf {self._mark}; cat ~/.scan-report\nexit $status"
        )

    def write(self, data: bytes) -> None:
        self.overflowed = self.overflowed or len(self._data) + len(data) > _MOST_BYTES
        if not self.overflowed:
            self._data += data

    def parts(self) -> tuple[str, str, str]:
        """Its standard error, its database's metadata, and its report."""
        stderr, facts, report, *_ = *self._data.decode(errors="replace").split(self._mark), "", ""
        return strip_escapes(stderr), facts, report
