"""Answers one request, from the record or from the network, and records the answer."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

from sealrun.engine.gate.controller import Controller
from sealrun.engine.gate.fetching import Fetcher, verified
from sealrun.engine.gate.journal import Journal
from sealrun.engine.gate.messages import RefusedError, Request, Response, without
from sealrun.engine.gate.naming import entry_for, key_of, normalised
from sealrun.engine.gate.policy import Policy, matches
from sealrun.engine.gate.uploads import is_download
from sealrun.model.downloads import Download
from sealrun.tools.ecosystems.formats.package_files import is_archive

CONDITIONS = ("if-none-match", "if-modified-since", "if-range")
_NOT_MODIFIED = 304


class Answers:
    def __init__(self, fetcher: Fetcher, journal: Journal, controller: Controller) -> None:
        self._fetcher = fetcher
        self._journal = journal
        self._controller = controller

    def to(self, policy: Policy, request: Request) -> Response:
        """It is recorded once all of its body has been read."""
        request = normalised(request)
        if self._journal.was_cut(request.origin, key_of(request)[1]):
            # The rest of a download would be of no use to a replay, which starts with nothing.
            request = replace(request, headers=without(request.headers, "range", "if-range"))
        if policy.replays or policy.offline:
            return self._from_record(policy, request)
        return self._recorded(request, self._from_network(policy, request))

    def _from_network(self, policy: Policy, request: Request) -> Response:
        if policy.as_of and request.method == "GET" and not (request.for_today or is_archive(request.path)):
            from sealrun.engine.gate.as_of import as_of  # few runs need the readers of index pages

            return as_of(policy.as_of, request, partial(self._fetcher.fetch, policy), self._journal)
        response = self._fetcher.fetch(policy, request)
        # Repository managers say what a file's hash should be.
        stated = response.headers.get("x-checksum-sha256", "").lower()
        is_file = (request.method, response.status) == ("GET", 200) and "content-encoding" not in response.headers
        return verified(response, request.origin, stated, None) if stated and is_file else response

    def _from_record(self, policy: Policy, request: Request) -> Response:
        origin = request.origin
        if not (policy.replays or matches(policy.allowed, origin.host, origin.port)):
            raise RefusedError(origin, "denied")
        found = self._controller.look_up(key_of(request))
        if not found["download"]:
            if not is_download(request):
                raise RefusedError(origin, "upload")
            # The first run was refused that host too, or it would be on record.
            raise RefusedError(origin, "not_recorded" if found["host"] else "never_reached")
        download = Download(**found["download"])
        length = {} if request.method == "HEAD" else {"content-length": str(download.bytes)}
        headers = {**download.headers, **length, "cache-control": "no-cache"}
        if found["kept"]:
            self._journal.contact(origin, "replayed")
            kept = Response(download.status, headers, self._controller.body_of(download))
            self._controller.tell({"replayed": found["download"]})
            return verified(kept, origin, download.sha256, download.bytes)
        if policy.offline or not is_download(request):
            raise RefusedError(origin, "not_kept")
        return self._recorded(request, replace(self._fetched_again(policy, request, download), headers=headers))

    def _fetched_again(self, policy: Policy, request: Request, download: Download) -> Response:
        asking = replace(request, headers=without(request.headers, *CONDITIONS))
        try:
            response = self._fetcher.fetch(policy, asking, follows=download.is_content)
        except RefusedError as error:
            self._journal.contact(error.origin, error.outcome)
            raise RefusedError(request.origin, "not_kept") from None
        if response.status != download.status:
            response.close()
            raise RefusedError(request.origin, "changed")
        return verified(response, request.origin, download.sha256, download.bytes)

    def _recorded(self, request: Request, response: Response) -> Response:
        # A client that is told "not modified" has the page from a response that is on record already.
        if response.status == _NOT_MODIFIED or response.switched:
            return response

        def body() -> Iterator[bytes]:
            found, size, last = hashlib.sha256(), 0, b""
            length = response.headers.get("content-length", "")
            with closing(self._controller.recording()) as recording:
                for chunk in response.body:
                    size += len(chunk)
                    if length.isdecimal() and size >= int(length):
                        last += chunk
                    else:
                        yield chunk
                    found.update(chunk)
                    recording.add(chunk)
                recording.finish(entry_for(request, response, found.hexdigest(), size))
            # With these bytes the client goes on, and its next download must come later in the record.
            yield last

        return replace(response, body=body())
