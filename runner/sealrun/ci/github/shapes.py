"""Checks a document against a description of its shape, as GitHub's template reader does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, NamedTuple, Protocol

from sealrun.ci.expressions import ExpressionError, to_text, validate
from sealrun.ci.expressions.syntax import MAX_LENGTH
from sealrun.ci.github.document import Map, Seq
from sealrun.ci.github.errors import InvalidError

# As a key, it merges the mapping that its value gives into the one around it.
INSERT = "${{insert}}"


def is_template(value: Any) -> bool:
    return isinstance(value, str) and "${{" in value


def has_template(value: Any) -> bool:
    if isinstance(value, dict):
        return any(is_template(key) or has_template(item) for key, item in value.items())
    return any(map(has_template, value)) if isinstance(value, list) else is_template(value)


class Place(NamedTuple):
    key: str
    line: int
    # The contexts and functions that an expression may use here. With none, there may be no expression.
    allowed: frozenset[str] = frozenset()

    def error(self, problem: str) -> InvalidError:
        return InvalidError(self.line, f"{f'`{self.key}`' if self.key else 'the file'} {problem}")


class Shape(Protocol):
    @property
    def expected(self) -> str: ...

    def fits(self, value: Any) -> bool:
        """Whether the value is of this shape's type, whatever it holds."""

    def check(self, value: Any, place: Place) -> None:
        """Checks the content of a value that `fits`."""


def check(shape: Shape, value: Any, place: Place) -> None:
    if isinstance(shape, Using):
        check(shape.shape, value, place._replace(allowed=place.allowed | frozenset(shape.names.split())))
    elif is_template(value) and not isinstance(shape, Unread | Condition):
        _check_template(value, place)
    elif shape.fits(value):
        shape.check(value, place)
    else:
        found = "a mapping" if isinstance(value, dict) else "a list" if isinstance(value, list) else None
        found = found or (f"`{to_text(value)[:60]}`" if to_text(value) else "empty")
        kind = "the text " if value and isinstance(value, str) else ""
        raise place.error(f"must be {shape.expected}, but is {kind}{found}")


def _check_template(text: str, place: Place, condition: bool = False) -> None:
    try:
        validate(text, place.allowed, condition=condition)
    except ExpressionError as error:
        raise InvalidError(place.line, f"in `{place.key}`, {error}") from None
    if not place.allowed:
        raise place.error("cannot hold an expression")
    # GitHub makes one expression of the whole text.
    if len(text) - 3 * text.count("${{") > MAX_LENGTH:
        raise place.error(f"holds an expression, and so must be shorter than {MAX_LENGTH:,} characters")


@dataclass(frozen=True)
class Scalar:
    expected: str
    test: Callable[[Any], bool]

    def fits(self, value: Any) -> bool:
        return not isinstance(value, dict | list) and self.test(value)

    def check(self, value: Any, place: Place) -> None:
        pass


# Any scalar serves as text.
TEXT = Scalar("text", lambda value: True)
WORD = Scalar("text", lambda value: value not in (None, ""))
NULL = Scalar("empty", lambda value: value is None)
BOOLEAN = Scalar("true or false", lambda value: isinstance(value, bool))
NUMBER = Scalar("a number", lambda value: type(value) in (int, float))


def choice(*words: str) -> Scalar:
    return Scalar(" or ".join(f"`{word}`" for word in words), lambda value: value in words)


class Condition:
    """An `if`, which is an expression with or without `${{ }}`."""

    expected = "a condition"

    def fits(self, value: Any) -> bool:
        return TEXT.fits(value)

    def check(self, value: Any, place: Place) -> None:
        _check_template(to_text(value), place, condition=True)


@dataclass(frozen=True)
class Unread:
    """A value in which `${{` means nothing. By default, anything at all."""

    scalar: bool = False
    expected = "text"

    def fits(self, value: Any) -> bool:
        return not self.scalar or TEXT.fits(value)

    def check(self, value: Any, place: Place) -> None:
        pass


class Data:
    """Any value, in which expressions are evaluated."""

    expected = "anything"

    def fits(self, value: Any) -> bool:
        return True

    def check(self, value: Any, place: Place) -> None:
        if isinstance(value, Map):
            Fields(others=self).check(value, place)
        elif isinstance(value, Seq):
            Items(self).check(value, place)


@dataclass(frozen=True)
class Using:
    """A shape in which expressions may also use these contexts and functions."""

    names: str
    shape: Shape

    @property
    def expected(self) -> str:
        return self.shape.expected

    def fits(self, value: Any) -> bool:
        return self.shape.fits(value)

    def check(self, value: Any, place: Place) -> None:
        check(self, value, place)


@dataclass(frozen=True)
class Items:
    item: Shape
    expected = "a list"

    def fits(self, value: Any) -> bool:
        return isinstance(value, list)

    def check(self, value: Seq, place: Place) -> None:
        for item, line in zip(value, value.lines, strict=True):
            check(self.item, item, place._replace(line=line))


@dataclass(frozen=True)
class Fields:
    known: Mapping[str, Shape] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    # The shape under any other key. With None, there may be no other key.
    others: Shape | None = None
    expected = "a mapping"

    def fits(self, value: Any) -> bool:
        return isinstance(value, dict)

    def check(self, value: Map, place: Place) -> None:
        for key, item in value.items():
            shape = self.known.get(key, self.others)
            if is_template(key):
                if "".join(key.split()) != INSERT or not place.allowed:
                    _check_template(key, place._replace(line=value.key_lines[key]))
                shape = Data()
            elif key == "<<" and not (shape and shape.fits(item)):
                raise InvalidError(value.key_lines[key], "GitHub does not support YAML's merge key `<<`")
            elif shape is None or not key:
                raise InvalidError(value.key_lines[key], self._unknown(key, place))
            check(shape, item, Place(key, value.lines[key], place.allowed))
        if missing := [key for key in self.required if key not in value and not any(map(is_template, value))]:
            raise place.error(f"lacks `{missing[0]}`")

    def _unknown(self, key: str, place: Place) -> str:
        close = get_close_matches(key[:60], self.known, 1)
        where = f"in `{place.key}`" if place.key else "at the top of the file"
        return f"`{key[:60]}` is not a valid key {where}" + (f"; did you mean `{close[0]}`?" if close else "")


class Either:
    """One of several shapes, each of another type."""

    def __init__(self, *shapes: Shape) -> None:
        self._shapes = shapes
        self.expected = " or ".join(shape.expected for shape in shapes)

    def fits(self, value: Any) -> bool:
        return any(shape.fits(value) for shape in self._shapes)

    def check(self, value: Any, place: Place) -> None:
        next(shape for shape in self._shapes if shape.fits(value)).check(value, place)


class Variants:
    """One of several mappings, which their required keys tell apart."""

    expected = "a mapping"

    def __init__(self, *variants: Fields) -> None:
        self._variants = variants

    def fits(self, value: Any) -> bool:
        return isinstance(value, dict)

    def check(self, value: Map, place: Place) -> None:
        chosen = next((each for key in value for each in self._variants if key == each.required[0]), None)
        if chosen is None:
            Fields({key: Unread() for each in self._variants for key in each.known}).check(value, place)
            keys = " or ".join(f"`{each.required[0]}`" for each in self._variants[:2])
            raise InvalidError(place.line, f"{keys} is missing in `{place.key}`")
        chosen.check(value, place)
