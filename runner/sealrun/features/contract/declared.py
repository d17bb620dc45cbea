"""Compares the breaking changes that were found with those that the description declares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sealrun.features.contract.change import Change
from sealrun.features.contract.interface import Interface, last_name
from sealrun.features.contract.statements import NOT_BREAKING, Statement
from sealrun.features.contract.words import names
from sealrun.languages.entry_points import ROUTE, route_shape
from sealrun.model import regex as re
from sealrun.model.contract import Breaking, Claim, ClaimKind, ClaimStatus
from sealrun.model.text import listing

_ADMITS = re.compile(
    r"(?i)\b(remov|delet|drop|renam|replac|mov(e|ed|es|ing)\b|unexport|privat|no longer|signature|require[sd]\b"
    r"|now (takes|returns|accepts|expects)|chang\w+ (\S+ ){0,4}(param|arg|return|type|to\b)|(->|\u2192))"
)


def mark_declared(found: Sequence[Breaking], statements: Sequence[Statement], *, strict: bool) -> list[Breaking]:
    """A change is declared by a sentence that names it and says that it goes or breaks.

    A bare mark, such as `feat!:`, declares them all, unless the marked sentences name some and not others.
    """
    marked = [each for each in statements if each.breaking]
    admitting = [each for each in statements if each.breaking or _ADMITS.search(each.body)]
    blanket = bool(marked) and not strict and not any(_names(one, each) for one in marked for each in found)
    return [replace(each, declared=blanket or any(_names(one, each) for one in admitting)) for each in found]


def breaking_claim(statement: Statement, change: Change, interface: Interface) -> Iterator[Claim]:
    kind = ClaimKind.BREAKING
    if statement.breaking:
        named = [each for each in interface.breaking if _names(statement, each)]
        if named:
            yield statement.claim(kind, ClaimStatus.VERIFIED, named[0].message, *named[0].evidence)
        else:
            reason = "it names no public name, signature, route or flag that was found to break"
            yield statement.claim(kind, ClaimStatus.UNVERIFIED, reason)
    elif NOT_BREAKING.search(statement.text) and not re.search(
        r"(?i)\b(for|keep\w*|kept|remov\w+) (\w+ )?backward", statement.text
    ):
        if found := interface.breaking:
            reason = found[0].message + (f", and {len(found) - 1} more" if found[1:] else "")
            yield statement.claim(kind, ClaimStatus.MISMATCH, reason, *found[0].evidence)
        elif interface.unread or not change.files:
            reason = f"{listing(interface.unread)} could not be parsed" if change.files else "it changes nothing"
            yield statement.claim(kind, ClaimStatus.UNVERIFIED, reason)
        else:
            reason = "no public name, signature, route or flag breaks; behaviour is not compared"
            yield statement.claim(kind, ClaimStatus.VERIFIED, reason, *(each.quote for each in change.files[:3]))


def _names(statement: Statement, found: Breaking) -> bool:
    if found.kind == ROUTE:
        shape = route_shape(found.name.partition(" ")[2])
        return any(route_shape(path).endswith(shape) for path in re.findall(r"/[\w{}<>:/-]*\w[}>]?", statement.text))
    if found.change == "removed" and names(statement.text, found.evidence[0].path.rpartition("/")[2]):
        return True
    name = last_name(found.name).rstrip("=")
    return names(statement.text, name) or (len(name) > 3 and names(statement.text.lower(), name.lower()))
