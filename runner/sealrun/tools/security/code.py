"""The reports of the scanners that read the code: gitleaks, through `find-secrets`, and Semgrep."""

from typing import Any

from sealrun.model import regex as re
from sealrun.model.security import SecretPlace
from sealrun.model.text import listing, one_line
from sealrun.tools.security.records import Source
from sealrun.tools.security.report import Issue, Output, ScanReport, UnreadableError, level_of_label

_SEMGREP_LEVELS = {"ERROR": "high", "WARNING": "medium", "INFO": "low", "INVENTORY": "low", "EXPERIMENT": "low"}
_ABOUT_SECRETS = re.compile(r"(?i)secret|passw|token|credential|api.?key|private.?key|hard.?coded|CWE-(798|259|321)\b")
_REVOKE = (
    "Revoke the secret, since git's history keeps it, and read it from the environment. "
    "If it is not one, end its line with the comment `gitleaks:allow`."
)
EXAMPLE_RULESET = "p/python"


def _semgrep_env(url: str, is_mirror: bool) -> dict[str, str]:
    # Semgrep serves `auto` only if it may send metrics, so a mirror receives those too.
    return {"SEMGREP_URL": url} | ({"SEMGREP_METRICS_URL": f"{url}/metrics"} if is_mirror else {})


SEMGREP_REGISTRY = Source("semgrep", "https://semgrep.dev", _semgrep_env, ("metrics.semgrep.dev:443",))


def read_secrets(output: Output) -> ScanReport:
    output.expect(0, 1)
    report = output.document()
    found = report["secrets"]
    issues = tuple(
        Issue(
            each["rule"],
            # The generic rule guesses from a name and from entropy. The others know an issuer's format.
            "high" if each["rule"].startswith("generic") else "critical",
            f"a secret is committed: {one_line(each['description'] or each['rule'], 120)}",
            each["path"],
            each["line"] or None,
            remedy=_REVOKE,
        )
        for each in found
    )
    if output.exit_code and not issues:
        raise output.error()
    places = tuple(SecretPlace(each["path"], each["line"], each["offset"], each["length"]) for each in found)
    return ScanReport(issues, report["files"], secrets=places)


def read_semgrep(output: Output) -> ScanReport:
    """Its errors quote the code, so only their kinds are kept."""
    report = output.document()
    if fatal := [each for each in report["errors"] if each.get("level") == "error" and not _in_a_file(each, report)]:
        said = "" if fatal[0].get("path") else f": {one_line(str(fatal[0].get('message') or ''), 200)}"
        raise UnreadableError(f"{_kind(fatal[0])}{said}".removesuffix(": "))
    output.expect(0, 1)
    partly = list(dict.fromkeys(f"{each['path']} ({_kind(each)})" for each in report["errors"] if each.get("path")))
    notes = (f"Semgrep could not read all of {listing(partly)}.",) if partly else ()
    issues = tuple(_code_issue(each) for each in report["results"] if not each["extra"].get("is_ignored"))
    return ScanReport(issues, len(report["paths"]["scanned"]), notes)


def _in_a_file(error: dict[str, Any], report: dict[str, Any]) -> bool:
    return error.get("path") in report["paths"]["scanned"]


def _kind(error: dict[str, Any]) -> str:
    kind = error.get("type") or "error"
    return str(kind[0] if isinstance(kind, list) else kind)


def _code_issue(result: dict[str, Any]) -> Issue:
    extra, rule = result["extra"], result["check_id"]
    metadata = extra.get("metadata") or {}
    # A rule's message may quote what it matched.
    about_secrets = _ABOUT_SECRETS.search(f"{rule} {metadata.get('cwe')} {extra['message']}")
    return Issue(
        rule,
        _SEMGREP_LEVELS.get(extra["severity"]) or level_of_label(extra["severity"]),
        "the message is withheld, as it may quote a secret" if about_secrets else one_line(extra["message"], 300),
        result["path"],
        result["start"]["line"],
        remedy=one_line(str(metadata.get("remedy") or f"Change the code that the rule {rule} matches."), 200),
    )
