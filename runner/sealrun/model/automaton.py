"""Runs a pattern of `re`'s on RE2, with `re`'s meaning.

The two differ in what `\\w`, `\\b`, `$` and a letter's case mean, and RE2 counts in bytes. So RE2 never sees the text.
Characters that the pattern cannot tell apart form a class, each class gets one byte, and both the pattern and the text
are written in those bytes. `re` itself says which class a character is in, and offsets carry over unchanged.
"""

import re
import string
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, AnyStr, cast

_Test = Callable[[str], object]
_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_NEWLINE = ord("\n")
# For every line break but a text's last, where `$` may match only before that one.
_INNER_NEWLINE = 255
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_TEMPLATE_PART = re.compile(r"\\(?:g<(\w+)>|([1-9]\d?)|.)", re.DOTALL)
_KINDS = re.ASCII | re.UNICODE
_MOST_NAMED = 32
_MOST_REMEMBERED = 8192
_BOUNDARIES = {"AT_BEGINNING_STRING": r"\A", "AT_END_STRING": r"\z", "AT_BOUNDARY": r"\b", "AT_NON_BOUNDARY": r"\B"}


class _UnsupportedError(Exception):
    pass


def automaton_for(pattern: str | bytes, flags: int) -> "Automaton | None":
    """None if RE2 cannot express the pattern, or if it repeats nothing and so is linear on `re` too."""
    try:
        translation = _Translation(_parser.parse(pattern, flags | (re.ASCII if isinstance(pattern, bytes) else 0)))
    except _UnsupportedError:
        return None
    import re2  # a cached run would pay about 8 ms for it

    try:
        return Automaton(translation) if translation.repeats else None
    except re2.error:
        return None


@lru_cache(4096)
def _test(operation: Any, argument: Any, flags: int) -> _Test:
    """Whether one character fits a literal, a set or a dot."""
    return cast(_Test, _compiler.compile(_parser.SubPattern(_parser.State(), [(operation, argument)]), flags).match)


class _Translation:
    """A pattern in RE2's syntax, with a test in the place of whatever stands for one character."""

    def __init__(self, tree: Any) -> None:
        self.parts: list[str | _Test] = []
        self.names: dict[str, int] = tree.state.groupdict
        self.closing_order: list[int] = []
        self.repeats = False
        self.anchors: set[str] = set()
        self.word_tests: set[_Test] = set()
        # The ranges beyond ASCII that the pattern names.
        self.named: set[tuple[int, int]] = set()
        self._add(tree, tree.state.flags)
        if len(self.anchors) > 1 or len(self.word_tests) > 1 or len(self.named) > _MOST_NAMED:
            raise _UnsupportedError

    def _add(self, items: Any, flags: int) -> None:
        for operation, argument in items:
            match operation.name:
                case "LITERAL" | "NOT_LITERAL" | "ANY":
                    self._note([(operation, argument)])
                    self.parts.append(_test(operation, argument, flags))
                case "IN":
                    self._note(argument)
                    self.parts.append(_test(operation, tuple(argument), flags))
                case "BRANCH":
                    for index, branch in enumerate(argument[1]):
                        self.parts.append("|" if index else "(?:")
                        self._add(branch, flags)
                    self.parts.append(")")
                case "SUBPATTERN":
                    group, added, removed, body = argument
                    self.parts.append("(" if group else "(?:")
                    self._add(body, _compiler._combine_flags(flags, added, removed))
                    self.parts.append(")")
                    self.closing_order += [group] if group else []
                case "MAX_REPEAT" | "MIN_REPEAT":
                    least, most, body = argument
                    self.repeats |= most > 1
                    self.parts.append("(?:")
                    self._add(body, flags)
                    lazy = "?" if operation.name == "MIN_REPEAT" else ""
                    self.parts.append(f"){{{least},{'' if most == _parser.MAXREPEAT else most}}}{lazy}")
                case "AT":
                    self.parts.append(self._anchor(argument.name, flags))
                case _:
                    raise _UnsupportedError

    def _note(self, members: Any) -> None:
        for operation, argument in members:
            ends = {"RANGE": argument, "LITERAL": (argument, argument), "NOT_LITERAL": (argument, argument)}
            if (named := ends.get(operation.name)) and named[1] > 127:
                self.named.add(named)

    def _anchor(self, name: str, flags: int) -> str:
        if name.endswith("BOUNDARY"):
            self.word_tests.add(_test(_parser.IN, ((_parser.CATEGORY, _parser.CATEGORY_WORD),), flags & _KINDS))
        if name in _BOUNDARIES:
            return _BOUNDARIES[name]
        if name == "AT_BEGINNING" and not flags & re.MULTILINE:
            return r"\A"
        self.anchors.add("line" if flags & re.MULTILINE else "last line")
        return "(?m:^)" if name == "AT_BEGINNING" else "(?m:$)"


class _Alphabet(dict[int, int]):
    """The byte of each character. RE2's `\\b` knows only ASCII, so classes of word characters get such bytes."""

    def __init__(self, translation: _Translation) -> None:
        self.tests = list({part: None for part in translation.parts if not isinstance(part, str)})
        self._is_word = next(iter(translation.word_tests), lambda _: False)
        ranges = "".join(f"\\U{low:08x}-\\U{high:08x}" for low, high in translation.named)
        # Four characters beyond ASCII, such as the Kelvin sign, match ASCII's letters where case is ignored.
        self._is_named = re.compile(f"(?i)[{ranges}iks]").match
        self._of_category: dict[tuple[bool, bool, bool], int] = {}
        self._free = {True: list(_WORD_BYTES), False: list(set(range(255)) - {_NEWLINE, *_WORD_BYTES})}
        self._lock = threading.Lock()
        # From whether a class is of word characters, and which tests it passes.
        self.classes: dict[tuple[bool, ...], int] = {}
        self[_NEWLINE] = _NEWLINE
        self.ascii = bytes(self[code] for code in range(128)).ljust(256)

    def __missing__(self, code: int) -> int:
        character = chr(code)
        if code < 128 or self._is_named(character):
            byte = self._classify(character)
        else:
            category = (character.isalnum(), character.isdecimal(), character.isspace())
            if category not in self._of_category:
                self._of_category[category] = self._classify(character)
            byte = self._of_category[category]
        if len(self) < _MOST_REMEMBERED:
            self[code] = byte
        return byte

    def _classify(self, character: str) -> int:
        is_word = bool(self._is_word(character))
        signature = (is_word, *[test(character) is not None for test in self.tests])
        with self._lock:
            if signature not in self.classes:
                self.classes[signature] = (self._free[is_word] or self._free[False]).pop()
            return self.classes[signature]


class Automaton:
    def __init__(self, translation: _Translation) -> None:
        self._translation = translation
        self._alphabet = _Alphabet(translation)
        self._compiled = self._compile()
        # A parser calls with one text and a growing position, and must not pay for the whole text each time.
        self._encode_once = lru_cache(8)(self._encode)

    def find(self, method: str, text: AnyStr, pos: int) -> re.Match[AnyStr] | None:
        data = self._encode_once(text) if pos else self._encode(text)
        found = getattr(self._program(), method)(data, pos)
        return self._match(found, text) if found else None

    def find_all(self, text: AnyStr, pos: int) -> Iterator[re.Match[AnyStr]]:
        data = self._encode_once(text) if pos else self._encode(text)
        program = self._program()
        while pos <= len(text) and (found := program.search(data, pos)):
            yield self._match(found, text)
            start, end = found.span()
            pos = end + (start == end)

    def _match(self, found: Any, text: AnyStr) -> re.Match[AnyStr]:
        return cast(re.Match[AnyStr], _Match(found.span, text, self._translation))

    def _encode(self, text: str | bytes) -> bytes:
        text = text if isinstance(text, str) else text.decode("latin-1")
        data = text.encode("ascii", "replace").translate(self._alphabet.ascii)
        if not text.isascii():
            patched = bytearray(data)
            for run in _NOT_ASCII.finditer(text):
                patched[run.start() : run.end()] = run[0].translate(self._alphabet).encode("latin-1")
            data = bytes(patched)
        if "last line" in self._translation.anchors:
            data = data[:-1].replace(b"\n", bytes([_INNER_NEWLINE])) + data[-1:]
        return data

    def _program(self) -> Any:
        """Compiled again when a text has brought a new class."""
        compiled = self._compiled
        if compiled[0] != len(self._alphabet.classes):
            compiled = self._compiled = self._compile()
        return compiled[1]

    def _compile(self) -> tuple[int, Any]:
        import re2  # a cached run would pay about 8 ms for it

        classes = self._alphabet.classes.copy()
        sets = {}
        for index, test in enumerate(self._alphabet.tests, 1):
            members = [byte for signature, byte in classes.items() if signature[index]]
            members += [_NEWLINE, _INNER_NEWLINE] if test("\n") else []
            sets[test] = "[" + ("".join(f"\\x{byte:02x}" for byte in members) or r"^\x00-\xff") + "]"
        options = re2.Options()
        options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
        source = "".join(part if isinstance(part, str) else sets[part] for part in self._translation.parts)
        return len(classes), re2.compile(source.encode(), options)


class _Match:
    """Stands for an `re.Match`, which only `re` can make."""

    def __init__(self, span: Callable[[int], tuple[int, int]], text: Any, translation: _Translation) -> None:
        self._span, self.string, self._translation = span, text, translation

    def span(self, group: int | str = 0) -> tuple[int, int]:
        return self._span(self._translation.names[group] if isinstance(group, str) else group)

    def start(self, group: int | str = 0) -> int:
        return self.span(group)[0]

    def end(self, group: int | str = 0) -> int:
        return self.span(group)[1]

    def __getitem__(self, group: int | str) -> Any:
        start, end = self.span(group)
        return None if start < 0 else self.string[start:end]

    def group(self, *groups: int | str) -> object:
        return tuple(self[group] for group in groups) if len(groups) > 1 else self[groups[0] if groups else 0]

    def groups(self, default: object = None) -> tuple[object, ...]:
        found = (self[group + 1] for group in range(len(self._translation.closing_order)))
        return tuple(default if text is None else text for text in found)

    def groupdict(self, default: object = None) -> dict[str, object]:
        groups = self.groups(default)
        return {name: groups[group - 1] for name, group in self._translation.names.items()}

    @property
    def lastindex(self) -> int | None:
        matched = [group for group in reversed(self._translation.closing_order) if self.end(group) >= 0]
        return max(matched, key=self.end, default=None)

    @property
    def lastgroup(self) -> str | None:
        last = self.lastindex
        return next((name for name, group in self._translation.names.items() if group == last), None)

    def expand(self, template: AnyStr) -> AnyStr:
        pieces = _template(template)
        return template[:0].join(self[each] or template[:0] if at % 2 else each for at, each in enumerate(pieces))


@lru_cache(256, typed=True)
def _template(template: str | bytes) -> list[Any]:
    """Texts, with a group's number or name between each two."""
    if isinstance(template, bytes):
        pieces = _template(template.decode("latin-1"))
        return [each if at % 2 else each.encode("latin-1") for at, each in enumerate(pieces)]
    pieces, end = [], 0
    for part in _TEMPLATE_PART.finditer(template):
        if group := part[1] or part[2]:
            pieces += [re.sub("", template[end : part.start()], ""), int(group) if group.isdigit() else group]
            end = part.end()
    return [*pieces, re.sub("", template[end:], "")]
