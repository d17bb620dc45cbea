"""`accept freeze` and `accept revise`: the only ways in which a proof's frozen form changes."""

import getpass
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sealrun.config.values import suggestion
from sealrun.features.accept.context import AcceptContext, AcceptOptions, open_context
from sealrun.features.accept.differences import difference, weakenings, what_differs
from sealrun.features.accept.fingerprints import texts_of
from sealrun.features.accept.record import PLANNER, FrozenProof, Record, edit_record
from sealrun.model.acceptance import Fingerprint, Revision
from sealrun.model.errors import UsageError
from sealrun.model.text import listing
from sealrun.source.repository import Repository
from sealrun.verify.request import Request


@dataclass(frozen=True)
class Freeze:
    criteria_file: str
    record: str
    commit: str
    frozen: tuple[Fingerprint, ...]
    # The ids that were not frozen before.
    added: tuple[str, ...]
    notes: tuple[str, ...]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def freeze(request: Request, options: AcceptOptions, by: str | None = None) -> Freeze:
    with open_context(request, options) as context, edit_record(context.record) as record:
        if altered := _altered(context, record):
            raise UsageError(
                f"already frozen in another form: {listing(altered)}",
                "Record the change with `sealrun accept revise --reason TEXT`.",
            )
        by = by or _user(context.proofs.planned.repository)
        added = [key for key in context.fingerprints if key not in record.frozen]
        record.frozen |= {key: _frozen(context, key, by) for key in added}
        record.criteria_file = context.name
    notes = [f"{key}: {reason}" for key, reason in context.proofs.refusals.items()]
    notes += [
        f"{key}: {path} is not in the commit; once it is, record that with `accept revise`"
        for key, each in context.fingerprints.items()
        for path, sha256 in each.files.items()
        if sha256 is None
    ]
    frozen = tuple(context.fingerprints.values())
    return Freeze(context.name, str(context.record), context.commit, frozen, tuple(added), tuple(notes))


def revise(
    request: Request,
    options: AcceptOptions,
    reason: str,
    ids: Sequence[str] = (),
    justification: str | None = None,
    by: str | None = None,
) -> list[Revision]:
    """Freezes these criteria, or else all that changed, as they are now. It records all of them or none."""
    if not reason.strip():
        raise UsageError("--reason is empty", "Say why the criteria change.")
    justification = (justification or "").strip() or None
    with open_context(request, options) as context, edit_record(context.record) as record:
        by, revisions = by or _user(context.proofs.planned.repository), []
        for key in _chosen(context, record, ids):
            old = context.comparable(record.frozen[key])
            new = _frozen(context, key, by) if key in context.fingerprints else None
            if (weaker := weakenings(old, new)) and not justification:
                raise UsageError(
                    f"this may weaken {key}: {listing(weaker, 3)}", "Say why that is right, with --justification TEXT."
                )
            facts = (key, by, now(), reason.strip(), context.commit, difference(old, new))
            revisions.append(Revision(*facts, tuple(weaker), justification, len(record.attempts)))
            if new:
                record.frozen[key] = new
            else:
                del record.frozen[key]
        record.revisions += revisions
    return revisions


def _altered(context: AcceptContext, record: Record) -> list[str]:
    current = context.fingerprints
    return [
        key
        for key, each in record.frozen.items()
        if key not in current or what_differs(context.comparable(each).fingerprint, current[key])
    ]


def _chosen(context: AcceptContext, record: Record, ids: Sequence[str]) -> list[str]:
    if not record.frozen:
        raise UsageError(f"nothing of {context.name} is frozen", "Run `sealrun accept freeze` first.")
    if unknown := next((key for key in ids if key not in record.frozen), None):
        new = unknown in context.fingerprints
        remedy = "Run `sealrun accept freeze` to add it." if new else suggestion(unknown, list(record.frozen))
        raise UsageError(f"`{unknown}` is not frozen", remedy)
    altered = _altered(context, record)
    if not altered or set(ids) - set(altered):
        raise UsageError(
            f"{listing([key for key in ids if key not in altered]) or 'every criterion'} "
            "has not changed since it was frozen",
            "Edit the criteria, or commit the proof's files, first.",
        )
    return list(dict.fromkeys(ids)) or altered


def _frozen(context: AcceptContext, key: str, by: str) -> FrozenProof:
    return FrozenProof(context.fingerprints[key], by, now(), context.commit, texts_of(context.contents[key]), PLANNER)


def _user(repository: Repository) -> str:
    name, email = (repository.git.ask("config", f"user.{key}") for key in ("name", "email"))
    try:
        return " ".join(filter(None, [name or getpass.getuser(), email and f"<{email}>"]))
    except (KeyError, OSError):
        raise UsageError("cannot tell who you are", "Pass --by NAME.") from None
