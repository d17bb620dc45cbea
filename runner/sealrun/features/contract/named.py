"""Claims that name something: an endpoint, a flag or an identifier that is added, removed or renamed."""

from collections.abc import Iterator, Sequence

from sealrun.features.contract.change import Change
from sealrun.features.contract.interface import Interface
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.words import names, parts
from sealrun.languages.entry_points import ANY, FLAG, METHODS, ROUTE, route_shape
from sealrun.languages.file_roles import PRODUCT, Role
from sealrun.languages.source_file import Line
from sealrun.languages.topics.api import Symbol
from sealrun.model import regex as re
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus

_VERB = re.compile(
    r"(?i)\b(?:(?P<add>add(?:s|ed)?|introduc(?:e|es|ed)|implement(?:s|ed)?|expos(?:e|es|ed)|creat(?:e|es|ed)|new)"
    r"|(?P<remove>remov(?:e|es|ed)|delet(?:e|es|ed)|drop(?:s|ped)?)|(?P<rename>renam(?:e|es|ed)))\b(?! ?/ ?(?:add"
    r"|remov)\b)"
)
_THING = re.compile(
    rf"`?(?:(?P<method>{'|'.join(METHODS)}) +`?|(?<![\w/.:~*<>]))(?P<path>/[A-Za-z{{:<][\w{{}}<>:/.-]*(?<![.:]))`?"
    r"|`?(?<![\w-])(?P<flag>--[a-z][\w-]*)(?:[ =][^`\s]{0,200}+`|`)?"
    r"|`(?P<quoted>[A-Za-z_.#][\w.:#]*[?!]?)(?:\([^`]*\))?`|(?<![\w`])(?P<called>[A-Za-z_.][\w.:#]{0,200}+)\(\)"
)
_NOUNS = (
    "a an the new old unused deprecated obsolete legacy public optional missing cli command line command-line http "
    "rest "
    "api flags? options? switch endpoints? routes? functions? methods? class helpers? parameters? arguments? and for"
)
# Between a verb and its object there may be only such words. "Add tests for `x`" does not add x.
_LEAD = re.compile(rf"(?i)[\s,:]*(?:(?:{'|'.join(_NOUNS.split()[:-1])}|support for)\b[\s,:]*)*")
_MODIFIES = re.compile(
    r"(?i)('s| (\w+ )?(tests?|docs?|documentation|examples?|usages?|uses?|calls?|checks?|support|handling|warnings?"
    r"|sections?|references?|links?|comments?|notes?|imports?|types?|typings?|logic|workaround))\b"
)
# What may come before a verb whose subject is the change itself.
_OF_THE_CHANGE = re.compile(r"(?i)(^|[,:;(-] ?|\b(this( \w+)?|it|we|i|also|and|now|an?|the) )$")
_PLACED = re.compile(r"(?i)(?: (?!to |for )[\w-]+){0,4}? (?:endpoint|route)s?(?: at| on|:)? (?=`?(?:/|[A-Z]+ ))")
_RENAMED_TO = re.compile(r"(?: \w+)? (?:to|->|as|\u2192) ")
_ABOUT_ROUTES = re.compile(r"(?i)\b(endpoint|route|api|handler)s?\b")


class NameClaims:
    def __init__(self, change: Change, interface: Interface) -> None:
        self._change = change
        self._interface = interface

    def claims(self, statement: Statement) -> Iterator[Claim]:
        seen = set()
        for thing, side, sure in _objects(statement):
            seen.add(thing.start())
            yield self._check(statement, thing, side, sure=sure and statement.label not in ("docs", "test"))
        # A route or flag that is mentioned without a verb is checked only if the change adds one of that name.
        for thing in _THING.finditer(statement.body):
            if thing.start() not in seen and (thing["method"] or thing["flag"]):
                new = not self._declared("base", thing) and self._declared("head", thing)
                yield from [self._check(statement, thing, "head", sure=True)] if new else []

    def _check(self, statement: Statement, thing: re.Match[str], side: str, *, sure: bool) -> Claim:
        """The thing should exist on `side`, and not on the other side."""
        kind = ClaimKind.ENDPOINT if thing["path"] else ClaimKind.FLAG if thing["flag"] else ClaimKind.NAME
        shown = " ".join(thing[0].replace("`", "").split())
        verb = "adds" if side == "head" else "removes"
        lines = self._change.added if side == "head" else self._change.removed
        doubt = ClaimStatus.MISMATCH if sure else ClaimStatus.UNVERIFIED
        if kind is not ClaimKind.NAME:
            here, there = self._declared(side, thing), self._declared("base" if side == "head" else "head", thing)
            fitting = [each for each in here if _takes(each, thing["method"])]
            kept = [each for each in there if _takes(each, thing["method"])]
            if len(fitting) > len(kept):
                found = next((each for each in fitting if each.line in lines), fitting[0])
                return statement.claim(kind, ClaimStatus.VERIFIED, f"it {verb} {found.name}", found.line.quote)
            if kept:
                status = ClaimStatus.WARNING if sure and side == "head" else doubt
                reason = f"{kept[0].name} is {'already on the base' if side == 'head' else 'still there'}"
                return statement.claim(kind, status, reason, kept[0].line.quote)
            if others := [each for each in here if each.line in lines]:
                reason = f"it says {shown}, and it {verb} {others[0].name}"
                return statement.claim(kind, doubt, reason, others[0].line.quote)
        word = thing["flag"] or _last_word(thing["path"] or thing["quoted"] or thing["called"])
        spelled = [line for line in lines if names(line.code, thing["path"] or word)]
        if spelled := sorted(spelled, key=lambda line: line.role not in PRODUCT):
            return self._spelled(statement, kind, word, spelled[0], sure=sure)
        if _has_trace(word, lines) or any(_squeezed(word) in _squeezed(each.path) for each in self._change.files):
            return statement.claim(kind, ClaimStatus.UNVERIFIED, f"no line that it {verb} spells out {shown}")
        instead = [each for each in self._symbols(side, kind) if each.line in lines][:3]
        reason = f"no line that it {verb} has {shown}" + "".join(f"; it {verb} {each.name}" for each in instead)
        quotes = [each.line.quote for each in instead] or [each.quote for each in self._change.files[:1]]
        return statement.claim(kind, doubt, reason, *quotes)

    def _spelled(self, statement: Statement, kind: ClaimKind, word: str, line: Line, *, sure: bool) -> Claim:
        adding = line.file.side == "head"
        others = self._change.removed if adding else self._change.added
        if (
            line.role in (Role.DOCS, Role.TEST)
            and sure
            and (kind is not ClaimKind.NAME or self._change.of(Role.SOURCE))
        ):
            status, reason = (
                ClaimStatus.WARNING,
                f"only the {'docs' if line.role is Role.DOCS else 'tests'} have {word}",
            )
        elif not adding and (left := self._definition_left(word)):
            status, reason, line = (
                ClaimStatus.WARNING if sure else ClaimStatus.UNVERIFIED,
                f"{word} is still defined",
                left,
            )
        elif _count(word, others) >= _count(word, self._change.added if adding else self._change.removed):
            status, reason = ClaimStatus.UNVERIFIED, f"the lines that it changes have {word} before and after"
        else:
            status, reason = ClaimStatus.VERIFIED, f"it {'adds' if adding else 'removes'} {word}"
        return statement.claim(kind, status, reason, line.quote)

    def _definition_left(self, word: str) -> Line | None:
        defines = re.compile(rf"\b(def|class|fn|func|function|struct|type) (\([^)]*\) |self\.)?{re.escape(word)}\b")
        if any(defines.search(line.code) for line in self._change.removed) and not _count(word, self._change.added):
            return None
        lines = (line for each in self._change.of(Role.SOURCE) if each.new for line in each.new.lines())
        return next((line for line in lines if defines.search(line.code)), None)

    def _symbols(self, side: str, kind: ClaimKind) -> list[Symbol]:
        wanted = {ClaimKind.ENDPOINT: ROUTE, ClaimKind.FLAG: FLAG}.get(kind)
        return [each for each in self._interface.entry_points[side == "head"].symbols if each.kind == wanted]

    def _declared(self, side: str, thing: re.Match[str]) -> list[Symbol]:
        if thing["flag"]:
            return [each for each in self._symbols(side, ClaimKind.FLAG) if each.name == thing["flag"]]
        # A router may be mounted under a prefix that another file gives.
        return [
            each
            for each in self._symbols(side, ClaimKind.ENDPOINT)
            if (shape := route_shape(each.name.partition(" ")[2])) == route_shape(thing["path"])
            or (
                route_shape(thing["path"]).endswith(shape.rstrip("/"))
                and self._mounted(route_shape(thing["path"]).removesuffix(shape.rstrip("/")), each)
            )
        ]

    def _mounted(self, prefix: str, route: Symbol) -> bool:
        """Whether the route's own path has a word, or else its file is named for the prefix."""
        has_word = re.search(r"[A-Za-z]", route_shape(route.name.partition(" ")[2]))
        return bool(has_word) or _squeezed(_last_word(prefix)).rstrip("s") in _squeezed(route.line.file.path)


def _objects(statement: Statement) -> Iterator[tuple[re.Match[str], str, bool]]:
    """Each verb's object, the side on which it should exist, and whether the wording is unambiguous."""
    text = statement.body
    verbs = [
        (each.lastgroup, each.end()) for each in _VERB.finditer(text) if _OF_THE_CHANGE.search(text[: each.start()])
    ]
    for action, position in verbs or ([("add", 0)] if statement.label == "feat" else []):
        placed = _PLACED.match(text, position)
        position = placed.end() if placed else position
        while (lead := _LEAD.match(text, position)) and (thing := _THING.match(text, lead.end())):
            if thing["path"] and not (thing["method"] or _ABOUT_ROUTES.search(text)):
                break
            position = thing.end()
            link = _RENAMED_TO.match(text, position) if action == "rename" else None
            renamed = _THING.match(text, link.end()) if link else None
            doubts = (
                _MODIFIES.match(text, position),
                # "Remove `x` from the output" leaves x where it is, and an interface is implemented unnamed.
                action == "remove" and re.search(r" (from|in|on) ", text[position:]),
                (thing["quoted"] or thing["called"]) and re.search(r"(?i)\bimplement", text),
                action == "rename" and not renamed,
            )
            sure = bool(verbs) and not any(doubts)
            yield thing, "head" if action == "add" else "base", sure
            if renamed:
                yield renamed, "head", sure
                position = renamed.end()


def _takes(symbol: Symbol, method: str | None) -> bool:
    return not method or symbol.name.partition(" ")[0] in (method, ANY)


def _last_word(name: str) -> str:
    found = re.findall(r"[A-Za-z_][\w-]*", route_shape(name) if name.startswith("/") else name)
    return str(found[-1]) if found else name


def _squeezed(text: str) -> str:
    return "".join(parts(text))


def _count(word: str, lines: Sequence[Line]) -> int:
    return sum(names(line.code, word) for line in lines if line.role is not Role.DOCS)


def _has_trace(word: str, lines: Sequence[Line]) -> bool:
    """A framework may derive `--dry-run` from `dry_run`, and `--no-color` from `color`."""
    wanted = _squeezed(word.removeprefix("--no-"))
    return any(wanted in _squeezed(line.text) for line in lines)
