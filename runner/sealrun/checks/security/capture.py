"""Parts a scanner's report from what it says, so that only the latter reaches the log."""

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
        """What it said, the facts of its database, and its report."""
        talk, facts, report, *_ = *self._data.decode(errors="replace").split(self._mark), "", ""
        return strip_escapes(talk), facts, report
