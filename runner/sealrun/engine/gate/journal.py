"""What happened at the gate during one step: each host that was asked for, and each request that went wrong."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sealrun.engine.gate.messages import Origin

_MOST_CONTACTS = 1000
# A later, whole response to the same request makes up for these.
_MENDABLE = ("cut", "stalled", "slow")
# When a step ends, the gate finishes the downloads that its client gave up, while they move and for this long.
_QUIET_SECONDS, _FINISHING_SECONDS = 2, 20

Contact = tuple[str, int, str, str]


@dataclass(eq=False)
class Transfer:
    origin: Origin
    url: str
    started_at: float = field(default_factory=time.monotonic)
    moved_at: float = field(default_factory=time.monotonic)

    @property
    def is_long(self) -> bool:
        return time.monotonic() - self.started_at > _FINISHING_SECONDS

    def moved(self) -> float:
        """Gives the seconds since it last did."""
        before, self.moved_at = self.moved_at, time.monotonic()
        return self.moved_at - before


class Journal:
    def __init__(self) -> None:
        self._contacts: dict[Contact, None] = {}
        self._transfers: set[Transfer] = set()
        # The tunnels whose client has asked for nothing yet.
        self._handshakes: set[Transfer] = set()
        # The hosts for which some client accepted the gate's certificate.
        self._trusted: set[tuple[str, int]] = set()
        self._changed = threading.Condition()

    def contact(self, origin: Origin, outcome: str, url: str = "") -> None:
        with self._changed:
            if len(self._contacts) >= _MOST_CONTACTS:
                if not url and (origin.host, origin.port, outcome, url) not in self._contacts:
                    raise OSError("a host that cannot be logged is not served")
                # The step must not be able to hide a fault behind many others, nor to mend it.
                url = ""
            self._contacts[origin.host, origin.port, outcome, url] = None

    def was_cut(self, origin: Origin, url: str) -> bool:
        return any((origin.host, origin.port, each, url) in self._contacts for each in _MENDABLE)

    def mend(self, origin: Origin, url: str) -> None:
        with self._changed:
            for each in _MENDABLE:
                self._contacts.pop((origin.host, origin.port, each, url), None)

    @contextmanager
    def transfer(self, origin: Origin, url: str) -> Iterator[Transfer]:
        with self._changed:
            self._transfers.add(transfer := Transfer(origin, url))
            self._trusted.add((origin.host, origin.port))
        try:
            yield transfer
        finally:
            with self._changed:
                self._transfers.discard(transfer)
                self._changed.notify_all()

    @contextmanager
    def handshake(self, origin: Origin) -> Iterator[None]:
        """A client that leaves before its first request has refused the gate's certificate."""
        with self._changed:
            self._handshakes.add(handshake := Transfer(origin, ""))
        try:
            yield
        except Exception:
            self.contact(origin, "distrusted")
            raise
        finally:
            with self._changed:
                self._handshakes.discard(handshake)
                self._changed.notify_all()

    def collect(self) -> list[Contact]:
        """The contacts since the last call."""
        deadline = time.monotonic() + _FINISHING_SECONDS
        with self._changed:
            while pending := self._transfers | self._handshakes:
                quiet_at = max(each.moved_at for each in pending) + _QUIET_SECONDS
                if (left := min(quiet_at, deadline) - time.monotonic()) <= 0:
                    break
                self._changed.wait(left)
            self._contacts |= {(*each.origin[1:], "slow", each.url): None for each in self._transfers}
            found = [each for each in self._contacts if each[2] != "distrusted" or each[:2] not in self._trusted]
            self._contacts, self._transfers, self._handshakes, self._trusted = {}, set(), set(), set()
            return found
