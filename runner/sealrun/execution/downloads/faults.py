"""Why a step says nothing about the project, where the network proxy knows that a request went wrong."""

from collections.abc import Mapping, Sequence

from sealrun.model.run import Contact, FailedRequest
from sealrun.model.text import one_line
from sealrun.tools.causes import Cause

_AGAIN = "Check the network, your own proxy and your mirror, and run it again."
_TUNNEL = "pass --tunnel {host}. The record of downloads is then partial."
_NOT_RECORDED = (
    "a request is not on record: {url}",
    "A replay, or an offline run, gets only what an earlier run downloaded. Make a new run with the network.",
)
# By outcome: the reason, the remedy, and whether another try may go better. With one of these, a step is an error even
# if it exits 0: it may have gone on with half a file, or without one that it had the first time.
_ALWAYS = {
    "not_recorded": (*_NOT_RECORDED, False),
    "changed": (
        "a download does not have the hash that it should: {url}",
        "The server now gives something else. A bundle made with `evidence export --with-downloads` needs no server.",
        False,
    ),
    "not_kept": (
        "a download on record is not in the cache, and could not be fetched again: {url}",
        "Replay with the network and --allow-host {host}, or use a bundle made with `--with-downloads`.",
        False,
    ),
    "echoed": ("the server sent its token back, so the proxy withheld the response: {url}", None, False),
    "too_many": ("it made more requests than the record can hold", None, False),
    "cut": ("a download was cut short: {url}", _AGAIN, True),
    "stalled": ("a download stalled: {url}", _AGAIN, True),
}
# These explain a failure. A step that passes has done without.
_ON_FAILURE = {
    "never_reached": (*_NOT_RECORDED, False),
    "slow": ("a download was too slow: {url}", _AGAIN, True),
    "unverified": (
        "the certificate of {host} could not be verified",
        f"Add its authority to the bundle that SSL_CERT_FILE names, or {_TUNNEL}",
        False,
    ),
    "distrusted": (
        "a client would not talk to {host} through the network proxy",
        f"It may not trust the proxy's certificate. Have it read SSL_CERT_FILE, or {_TUNNEL}",
        False,
    ),
    "upload": (
        "the network proxy refused a request that could upload: {url}",
        "Untrusted code, a replay and an offline run can only download. Waive the step, or run the change as your own.",
        False,
    ),
}


def spoiled(contacts: Sequence[Contact]) -> Cause | None:
    """What makes a step an error, whatever its exit status."""
    return _first(contacts, _ALWAYS)


def hindered(contacts: Sequence[Contact]) -> Cause | None:
    return _first(contacts, _ALWAYS) or _first(contacts, _ON_FAILURE)


def departures(contacts: Sequence[Contact]) -> tuple[Contact, ...]:
    """Those that show that a replay was not exact. No later try makes up for them."""
    return tuple(each for each in contacts if each.outcome in ("not_recorded", "changed", "not_kept"))


def _first(contacts: Sequence[Contact], causes: Mapping[str, tuple[str, str | None, bool]]) -> Cause | None:
    for outcome, (reason, hint, passing) in causes.items():
        if found := [each for each in contacts if each.outcome == outcome]:
            host = found[0].host if found[0].port in (80, 443) else f"{found[0].host}:{found[0].port}"
            names = {"host": host, "url": one_line(found[0].url if isinstance(found[0], FailedRequest) else host, 300)}
            more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
            return Cause(reason.format(**names) + more, hint and hint.format(**names), ours=True, passing=passing)
    return None
