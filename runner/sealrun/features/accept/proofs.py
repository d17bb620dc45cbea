"""Reads a proof, from keys or from one line."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sealrun.config.runtime import Request
from sealrun.config.services import Port
from sealrun.config.values import Command, Folder, Paths, suggestion
from sealrun.languages.sources import is_test_file
from sealrun.model import regex as re
from sealrun.model.acceptance import HttpProbe, Proof, ProofKind

PROOF_KEYS = (*ProofKind, "directory", "files")
_ALIASES = {"test": "tests", "run": "command", "cmd": "command", "probe": "http"}
_LABEL = re.compile(r"(command|cmd|run|tests?|http|probe)\b(?:\s*:(?!:)\s*|\s+(?=`))", re.IGNORECASE)
_CODE = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)
_METHOD = r"(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)"
_REQUEST = re.compile(
    rf"(?:(?P<method>{_METHOD}) +)?(?P<path>\S+)"
    r"(?: *+(?:->|=>|\u2192|returns|gives|is|status|expect)? *+(?P<status>\d{3}))?"
    r"""(?:,? ++(?:and ++)?contain(?:s|ing) ++(?P<quote>["']?)(?P<body>.+)(?P=quote))?""",
    re.IGNORECASE,
)
_NO_PROOF = re.compile(r"manual(ly)?\b(?![./_-]\w).*|[-\u2013\u2014]*|none|n/a|tbd|todo", re.IGNORECASE | re.DOTALL)


def tidy_keys(mapping: Mapping[str, Any]) -> dict[str, Any]:
    tidy = {_ALIASES.get(name := key.strip().lower(), name): value for key, value in mapping.items()}
    if len(tidy) < len(mapping):
        raise ValueError("a key is given twice; keep one")
    return tidy


def read_proof(given: Any, beside: Mapping[str, Any]) -> Proof:
    """`given` is the value of `proof`. `beside` are keys such as `command` that stand directly in the criterion."""
    if not isinstance(given, dict | str | None):
        raise ValueError("a criterion has one proof; list several tests under `tests`, or commands under `command`")
    fields = tidy_keys(given) if isinstance(given, dict) else _from_line(given.strip()) if given else {}
    if twice := fields.keys() & beside.keys():
        raise ValueError(f"`{min(twice)}` is given twice; keep one")
    fields |= beside
    if unknown := next((key for key in fields if key not in PROOF_KEYS), None):
        raise ValueError(f"unknown key `{unknown}`. {suggestion(unknown, list(PROOF_KEYS))}")
    kinds = [kind for kind in ProofKind if kind in fields] or [ProofKind.MANUAL]
    if len(kinds) > 1:
        raise ValueError(f"it has both `{kinds[0]}` and `{kinds[1]}`; make two criteria of it")
    kind, value = kinds[0], fields.get(kinds[0])
    if kind is not ProofKind.MANUAL and not value:
        raise ValueError(f"`{kind}` is empty; fill it in, or write `proof: manual`")
    if "\xa0" in str(value) or "\\xa0" in repr(value):
        raise ValueError("the proof has a no-break space; type a plain one in its place")
    return Proof(
        kind,
        _checked(Command, value, kind) if kind is ProofKind.COMMAND else None,
        _tests(value) if kind is ProofKind.TESTS else (),
        _probe(value) if kind is ProofKind.HTTP else None,
        _checked(Folder, fields.get("directory") or ".", "directory"),
        None if fields.get("files") is None else _checked(Paths, fields["files"], "files"),
    )


def _checked(shape: Any, value: Any, key: str) -> Any:
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = ".".join([key, *(part for part in error["loc"] if isinstance(part, str))])
        problem = "unknown key" if error["type"] == "extra_forbidden" else error["msg"].removeprefix("Value error, ")
        raise ValueError(f"`{place}`: {problem}") from None


def _from_line(line: str) -> dict[str, Any]:
    if _NO_PROOF.fullmatch(line.strip("`*_ ")):
        return {}
    label = _LABEL.match(line)
    kind = label and _ALIASES.get(label[1].lower(), label[1].lower())
    line = line[label.end() :] if label else line
    spans = [match[2].strip() for match in _CODE.finditer(line)] if line.startswith("`") else []
    if line.startswith("`") and not spans:
        raise ValueError("a backtick is not closed")
    if len(spans) == 1 and not label and _LABEL.match(spans[0]):
        return _from_line(spans[0])
    parts = spans or [line]
    if kind == ProofKind.HTTP or (not kind and re.match(rf"{_METHOD} +(/|https?:)", parts[0])):
        return {ProofKind.HTTP: line.replace("`", "")}
    # "`grep x file` finds nothing" would be proven by the opposite of what it says.
    if spans and not re.fullmatch(r"([\s,;.]|and|then|pass(es)?|succeeds?|exits 0|<br ?/?>)*", _CODE.sub("", line)):
        raise ValueError("the proof has words beside its code; make it a command that exits 0 if the criterion holds")
    names = spans or _tests(line)
    if kind == ProofKind.TESTS or (not kind and all(map(_names_a_test, names))):
        return {ProofKind.TESTS: list(names)}
    return {ProofKind.COMMAND: parts if parts[1:] else parts[0]}


def _names_a_test(text: str) -> bool:
    path = text.partition("::")[0]
    return " " not in path and not path.startswith("./") and ("::" in text or is_test_file(path))


def _tests(value: Any) -> tuple[str, ...]:
    """Commas separate tests, except inside one test's parameters or title."""
    names = re.split(r",\s*(?=[^\s,\]]+(?:::|,|$))", value) if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(each, str) and each.strip() for each in names):
        raise ValueError("`tests`: expected a list of test files or names")
    return tuple(dict.fromkeys(each.strip() for each in names))


def _probe(value: Any) -> HttpProbe:
    if isinstance(value, str):
        if not (line := _REQUEST.fullmatch(value.strip().removesuffix("."))):
            raise ValueError("cannot read the probe; write it as `GET /health -> 200 contains ok`")
        value = {key: line[key] for key in ("method", "path", "status", "body") if line[key]}
    if not isinstance(value, dict):
        raise ValueError("`http`: expected keys and values, such as `path: /health`")
    fields = {"body" if key == "contains" else key: item for key, item in tidy_keys(value).items()}
    start, port = fields.pop("start", None), fields.pop("port", None)
    request = _checked(Request, fields, "http")
    return HttpProbe(
        *(request.path, request.method, request.status, request.body, request.json_, request.headers, request.send),
        start=start and _checked(Command, start, "http.start"),
        port=port and _checked(Port, port, "http.port"),
    )
