"""Turns a failure into an error where a mirror caused it, and not the project."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from sealrun.engine.gate.policy import resolve
from sealrun.evidence.logs import log_end
from sealrun.execution.registries import Registries
from sealrun.execution.result_parts import CommandOutput, Decision
from sealrun.model import regex as re
from sealrun.model.addresses import is_public
from sealrun.model.run import Status
from sealrun.tools.ecosystems import ECOSYSTEMS
from sealrun.tools.mirror_failures import Lack, only_addresses_differ, read_lack

_REMEDY = "Add that to the mirror, or run without it. If the project asks for a wrong version, that run will fail."


def unless_the_mirrors(
    decision: Decision,
    output: CommandOutput,
    log: Path,
    told: Mapping[str, str],
    mirrors: Mapping[str, str],
    known: Registries | None,
) -> Decision:
    """`told` are the variables of `mirrors` that the step was given. `known` is None if it had no network."""
    if not output.exit_code or output.has_failed_tests or not (mirrors or known):
        return decision
    text = log_end(log)
    if host := only_addresses_differ(text, {_server(url) for url in _urls(mirrors)}):
        reason = f"the mirror {host} put its own addresses into a file that is otherwise up to date"
        return Decision(Status.ERROR, reason, "Run without the mirror, or waive the step.")
    if not known or output.has_errors:
        return decision
    lack = read_lack(text)
    if detoured := next((each.host for each in output.hosts if each.outcome == "not_mirrored"), None):
        mirror = _of_kind(known.defaults.get(detoured, ""), mirrors, known)
    else:
        mirror = (
            (_configured(lack, output, told, mirrors, known) or _unannounced(lack, output, known)) if lack else None
        )
    if not mirror:
        return decision
    reason = f"the mirror {mirror} lacks a package or version" + (f": {lack.said}" if lack else "")
    return Decision(Status.ERROR, reason, _REMEDY)


def _addresses(mirrors: Mapping[str, str], known: Registries) -> dict[str, str]:
    """By `host:port`. A variable that names the default registry is no mirror."""
    return {_server(url): url for url in _urls(mirrors) if _server(url) not in known.defaults}


def _urls(mirrors: Mapping[str, str]) -> list[str]:
    return [url for value in mirrors.values() for url in re.findall(r"https?://[^\s,|]+", value)]


def _of_kind(kind: str, mirrors: Mapping[str, str], known: Registries) -> str | None:
    prefixes = next((each.mirror_variables for each in ECOSYSTEMS if each.name == kind), ())
    own = {name: value for name, value in mirrors.items() if name.startswith(prefixes)}
    return next(iter(_addresses(own, known).values()), None)


def _configured(
    lack: Lack, output: CommandOutput, told: Mapping[str, str], mirrors: Mapping[str, str], known: Registries
) -> str | None:
    server = _server(lack.address)
    # A lock file or a detour may lead to a mirror of which the step was not told.
    if server in _addresses(mirrors, known):
        return server
    if server and not {server, f"{server}:443"}.intersection(known.hosts):
        return None
    outcomes = {each.outcome for each in output.hosts if known.defaults.get(each.host) == lack.kind}
    mirror = _of_kind(lack.kind, mirrors if "mirrored" in outcomes else told, known)
    asked = {each.host for each in output.hosts}
    # Some clients, such as Poetry, ask the default registry whatever they are told.
    return None if "allowed" in outcomes and urlsplit(mirror or "").hostname not in asked else mirror


def _unannounced(lack: Lack, output: CommandOutput, known: Registries) -> str | None:
    """Finds a mirror behind a public registry's name: the real one never answers 403, and has a public address."""
    if lack.address:
        server = _server(lack.address)
        return f"that answers for {server}" if lack.forbidden and f"{server}:443" in known.hosts else None
    reached = (each for each in output.hosts if lack.locked and f"{each.host}:{each.port}" in known.hosts)
    inside = (each.host for each in reached if not all(map(is_public, resolve(each.host, each.port))))
    return next((f"that answers for {host}" for host in inside), None)


def _server(url: str) -> str:
    try:
        return urlsplit(url).netloc.rpartition("@")[2]
    except ValueError:
        return ""
