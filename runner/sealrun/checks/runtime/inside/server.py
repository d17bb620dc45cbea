"""Starts a server, finds its port, and probes it."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from .child import Child, free_port, listening
from .record import Record, excerpt, say
from .web import Address, Reply, faults

_GUESSES = ("/", "/health")
_FURTHER_GUESSES = ("/healthz", "/up", "/ping", "/status", "/api", "/api/health", "/docs")
# What a server says while it warms up.
_NOT_READY = (None, 502, 503, 504)
_WRONG_HOST = (400, 403, 421)
_ABOUT_THE_HOST = re.compile(
    r"(?i)(invalid (HTTP_)?host|blocked (hosts?|request)|host (not permitted|.{1,99} is not trusted)|DisallowedHost"
    r"|Bad Request \(400\)|misdirected request).{0,300}"
)
# A debugger or a metrics port may open first, so a port that knows no path is not taken at once.
_SECONDS_FOR_A_BETTER_PORT = 1


@contextmanager
def serving(command: str, launch: Mapping[str, Any], record: Record) -> Iterator[Address | None]:
    """None if it did not start, which is then on the record."""
    port = launch["port"] or (free_port() if re.search(r"\$\{?PORT\b", command) else None)
    env = {"BROWSER": "none", **({"PORT": str(port)} if port else {})}
    if launch["prepare"] and (code := Child(launch["prepare"], "prepare", env).wait()):
        record.facts["exit_code"] = code
        record.problem("prepare", f"the server could not be prepared: exit {code}")
        yield None
        return
    server = Child(command, "server", env, stdin=None)
    try:
        address = _wait(server, launch, record)
        address = address and _by_accepted_name(address, server, launch, record)
        yield address
        if address and (server.wait(0.2) or address.port not in listening()):
            record.problem("stopped", "the server stopped while it was in use")
    finally:
        server.stop()


def _by_accepted_name(address: Address, server: Child, launch: Mapping[str, Any], record: Record) -> Address | None:
    """A server may have a list of the host names that it answers to. None if that has no name of loopback."""
    reply = address.ask("/", follow=False)
    if reply.status not in _WRONG_HOST:
        return address
    for name in ("[::1]",) if address.host == "::1" else ("127.0.0.1", "0.0.0.0"):
        if replace(address, name=name).ask("/", follow=False).status not in (None, reply.status):
            say(f"[sealrun] the server refuses the host name localhost with {reply.status}, and takes {name}")
            return replace(address, name=name)
    time.sleep(0.2)  # for its log
    complaint = _ABOUT_THE_HOST.search(f"{server.output[-20_000:]}\n{_words_of(reply)}")
    if not complaint or any("host" in map(str.lower, each["headers"]) for each in launch["requests"]):
        return address
    said = excerpt(complaint[0], 250)
    record.problem("host", f"the server refuses the host names localhost and 127.0.0.1 with {reply.status}: {said}")
    return None


def _words_of(reply: Reply) -> str:
    return re.sub(r"<[^<>]{0,500}>", " ", re.sub(r"(?s)<style.{0,5000}?</style>", "", reply.text[:20_000]))


def _exists(reply: Reply) -> bool:
    return reply.status is not None and (reply.status < 400 or reply.status in (401, 403, 405, 426, 429))


def _wait(server: Child, launch: Mapping[str, Any], record: Record) -> Address | None:
    started, patience = time.monotonic(), launch["patience"]
    replies: dict[Address, Reply] = {}
    first_reply = None
    expected = {each["path"]: each["status"] for each in launch["requests"] if each["method"] == "GET"}
    while not server.gone and (left := started + patience - time.monotonic()) > 0:
        ports = listening()
        named = re.findall(r"(?i)(?:https?://\S{1,300}:|port\W{1,3})(\d+)", server.output[-20_000:])
        ready = []
        for port in sorted(ports, key=lambda each: (str(each) not in named, each)):
            if launch["port"] in (None, port):
                address = Address(ports[port], port, patience)
                quick = replace(address, patience=left if len(ports) == 1 else min(left, 5))
                answers = {"/": quick.ask("/", follow=False)}
                # The last try has little time left, so its silence does not undo what was heard before.
                if address not in replies or answers["/"].status or not answers["/"].speaks_http:
                    replies[address] = answers["/"]
                if answers["/"].status is not None:
                    answers["/health"] = quick.ask("/health", follow=False)
                if all(
                    each.status not in _NOT_READY or each.status in expected.get(path, ())
                    for path, each in answers.items()
                ):
                    ready.append((not any(map(_exists, answers.values())), address))
        if ready:
            first_reply = first_reply or time.monotonic()
            unknown, address = min(ready, key=lambda each: each[0])
            if not unknown or launch["port"] or time.monotonic() - first_reply > _SECONDS_FOR_A_BETTER_PORT:
                return _found(address, first_reply - started, record)
        time.sleep(0.1)
    answering = [address for address, reply in replies.items() if reply.status is not None]
    if answering and not server.gone:  # never ready: the probes will say how
        return _found(answering[0], time.monotonic() - started, record)
    record.problem(*_why_not(server, launch, replies, record))
    return None


def _found(address: Address, seconds: float, record: Record) -> Address:
    record.facts.update(port=address.port, ready_seconds=round(seconds, 2))
    say(f"[sealrun] the server answers on port {address.port} after {seconds:.1f} s")
    return address


def _why_not(
    server: Child, launch: Mapping[str, Any], replies: Mapping[Address, Reply], record: Record
) -> tuple[str, str]:
    if server.gone:
        record.facts["exit_code"] = code = server.wait()
        return "exited" if code else "no-port", f"the server exited with {code} before it answered"
    if replies and not any(each.speaks_http for each in replies.values()):
        return "not-http", "the server listens, but does not speak HTTP"
    if replies:
        return "silent", f"the server listens, but gave no answer in {launch['patience']} s"
    if others := ", ".join(map(str, listening())):
        return (
            "other-port",
            f"the server did not open port {launch['port']} in {launch['patience']} s; it opened {others}",
        )
    return "no-port", f"the server opened no port in {launch['patience']} s"


def probe(address: Address, launch: Mapping[str, Any], record: Record) -> None:
    configured = {each["path"] for each in launch["requests"] if each["method"] == "GET"}
    found = [_guess(address, path, record) for path in _GUESSES if path not in configured]
    ask_configured(address, launch, record)
    if launch["requests"] or any(found):
        return
    for path in dict.fromkeys([*launch["routes"], *_FURTHER_GUESSES]):
        if path not in _GUESSES and _guess(address, path, record):
            return
    reply = address.ask("/")
    said = f"; to GET / it says {reply.status}: {excerpt(_words_of(reply), 120)}" * (reply.status != 404)
    record.problem("no-path", f"the server answers, but has none of the paths that were tried{said}".rstrip(": "))


def ask_configured(address: Address, launch: Mapping[str, Any], record: Record) -> None:
    for each in launch["requests"]:
        follow = not any(300 <= status < 400 for status in each["status"])
        reply = address.ask(each["path"], each["method"], each["headers"], each["send"], follow=follow)
        _record_reply(f"{each['method']} {each['path']}", reply, "; ".join(list(faults(reply, each))[:5]), record)


def _guess(address: Address, path: str, record: Record) -> bool:
    """Whether the path exists. A browser's Accept header makes a single-page application answer."""
    reply = address.ask(path, headers={"accept": "text/html, */*"})
    if reply.status is not None and (reply.status < 500 or reply.status == 501) and not _exists(reply):
        record.answer(f"GET {path}", "absent", reply.status, reply.seconds)
        return False
    fault = "" if _exists(reply) else f"the status is {reply.status}" if reply.status else reply.text
    _record_reply(f"GET {path}", reply, fault, record)
    return True


def _record_reply(asked: str, reply: Reply, fault: str, record: Record) -> None:
    record.answer(asked, "wrong" if fault else "ok", reply.status, reply.seconds, fault)
    if reply.status is not None and reply.text.strip():
        say(f"[sealrun]   {excerpt(reply.text, 2000 if fault else 200)}")
    if fault:
        record.problem("answer", f"{asked}: {fault}")
