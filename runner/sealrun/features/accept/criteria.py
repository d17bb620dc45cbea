"""Reads a criteria file: YAML, or a Markdown plan."""

from collections.abc import Iterator
from typing import Any

from sealrun.config.documents import MAX_BYTES, decode, load_yaml
from sealrun.config.values import suggestion
from sealrun.features.accept.plan_document import entries_in_plan
from sealrun.features.accept.proofs import PROOF_KEYS, read_proof, tidy_keys
from sealrun.model import regex as re
from sealrun.model.acceptance import Criterion
from sealrun.model.errors import UsageError
from sealrun.model.limits import format_size

_LISTS = ("criteria", "acceptance_criteria", "acceptance")
_TEXTS = ("text", "description", "criterion", "title")
# A status that is written in the file counts for nothing; only a run gives one.
_IGNORED = ("status", "notes")
_MOST = 500
_EXAMPLE = "Write `criteria:`, and under it a list whose entries have `id`, `text` and `proof`."


def read_criteria(name: str, data: bytes) -> list[Criterion]:
    if len(data) > 4 * MAX_BYTES:
        raise UsageError(f"{name} is larger than {format_size(4 * MAX_BYTES)}", "Shorten it.")
    is_yaml = name.lower().endswith((".yml", ".yaml", ".json"))
    entries = list(_entries_in_yaml(name, data) if is_yaml else entries_in_plan(name, decode(data)))
    if not 0 < len(entries) <= _MOST:
        raise UsageError(f"{name} has {len(entries) or 'no'} criteria", f"List between 1 and {_MOST}.")
    criteria: dict[str, Criterion] = {}
    for number, (place, entry) in enumerate(entries, 1):
        try:
            criterion = _criterion(entry, f"AC-{number}")
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from None
        if criteria.setdefault(criterion.id.lower(), criterion) is not criterion:
            raise UsageError(f"{place}: the id `{criterion.id}` is used twice", "Give each criterion its own.")
    return list(criteria.values())


def _entries_in_yaml(name: str, data: bytes) -> Iterator[tuple[str, Any]]:
    document = load_yaml(name, data)
    listed, at = document.value, tuple[str]()
    if isinstance(listed, dict):
        keys = [key for key in listed if re.sub(r"[ -]", "_", key.strip().lower()) in _LISTS]
        if len(keys) != 1:
            raise UsageError(f"{name} has {'more than one' if keys else 'no'} `criteria` key", _EXAMPLE)
        listed, at = listed[keys[0]], (keys[0],)
    if isinstance(listed, dict):
        for key, entry in listed.items():
            yield document.where((*at, key)), {"id": key, **(entry if isinstance(entry, dict) else {"text": entry})}
    elif isinstance(listed, list):
        yield from ((document.where((*at, index)), entry) for index, entry in enumerate(listed) if entry is not None)
    elif listed is not None:
        raise UsageError(f"{name} holds no list of criteria", _EXAMPLE)


def _criterion(entry: Any, default_id: str) -> Criterion:
    if not isinstance(entry, dict | str):
        raise ValueError("expected a criterion with `id`, `text` and `proof`")
    fields = tidy_keys(entry) if isinstance(entry, dict) else {"text": entry}
    known = ["id", *_TEXTS, "proof", *PROOF_KEYS]
    if unknown := next((key for key in fields if key not in (*known, *_IGNORED)), None):
        raise ValueError(f"unknown key `{unknown}`. {suggestion(unknown, known)}")
    name = str(fields.get("id") or default_id).strip()
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise ValueError(f"{name!r} cannot be an id; use letters, digits, dots and dashes, as in AC-1")
    texts = [fields[key] for key in _TEXTS if fields.get(key)]
    if not texts or not all(isinstance(each, str) and each.strip() for each in texts):
        raise ValueError(f"`{name}` has no text; say what must hold")
    try:
        proof = read_proof(fields.get("proof"), {key: fields[key] for key in PROOF_KEYS if key in fields})
    except ValueError as error:
        raise ValueError(f"`{name}`: {error}") from None
    return Criterion(name, " ".join(": ".join(texts).split()), proof)
