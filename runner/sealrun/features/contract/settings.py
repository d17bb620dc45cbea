"""The values that a line of code or configuration gives, each with the name that it gives it to."""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from sealrun.features.contract.units import UNIT, UNITS, Quantity, Unit
from sealrun.features.contract.words import parts, words
from sealrun.languages.registry import any_of
from sealrun.languages.source_file import Line
from sealrun.languages.topics.syntax import Syntax
from sealrun.model import regex as re

_NUMBER = r"(?:0[xob][0-9a-fA-F_]+|\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?)"
_NAMED_UNIT = r"(?:[KMG]i?B|SECONDS?|MINUTES?|HOURS?|DAYS?)\b"
_WORD_VALUE = re.compile(
    r"""(?P<key>[A-Za-z_][\w.-]{0,100}+)["']?\s*+(?::\s*+[\w&\[\]| ]{1,100}+\s*+)?(?::=|=>|[:=])\s*+"""
    r"""(?:(?P<mark>["'`])(?P<text>[^"'`]*+)(?P=mark)|:?(?P<bare>[A-Za-z][\w.-]*+)(?=\s*+(?:[,;)}]|$)))"""
)
_NAME = re.compile(r"[A-Za-z_][\w-]*")
# Names that stand between a setting and its value, and say nothing of what it sets.
_WRAPPER = re.compile(
    r"(?i)[uif](8|16|32|64|128|size)|u?int\d*|float\d*|number|integer|str|bool|final|optional|some|duration|timedelta"
    r"|time|datetime|std|new|default|value|field|type|from_\w+|or|unwrap_or|parse\w*|env|environ|getenv|get|fetch|os"
    rf"|process|const|let|var|{UNIT}"
)
# The 1 in `a[1]` or `a + 1` is not a setting.
_IN_A_SUM = re.compile(r"[\w)\]]( ?[-+] ?|\[)$")
# In a name these more often mean something else: `min_length`, `retry_s3`.
_DOUBTFUL_UNITS = {"m", "d", "h", "us", "min", "ns", "mi", "ki", "gi", "byte", "day", "year", "week"}
_NO_SYNTAX = Syntax()


@dataclass(frozen=True)
class Setting:
    line: Line
    key: str
    written: str
    quantity: Quantity | None = None
    # The seconds in the period of a rate, such as "100/minute".
    period: float | None = None

    @property
    def key_words(self) -> frozenset[str]:
        return words(" ".join(part for part in parts(self.key) if part not in UNITS or part == "min"))


@lru_cache
def _quantity_pattern(unit_constants: str, number_suffix: str) -> re.Pattern[str]:
    """A number or a sum of numbers, with its unit and, for a rate, its period."""
    first = "|".join(filter(None, [_NUMBER, unit_constants]))
    term = rf"\(?(?:{first}|{_NAMED_UNIT})\)?"
    suffix = "|".join(filter(None, [number_suffix, rf"(?:\.| ?)(?P<unit>(?i:{UNIT}))"]))
    return re.compile(
        rf"(?<![\w.$#{{\\])(?P<sum>(?:(?<=[=:(, ])-)?\(?(?:{first})\)?(?:\s*(?:\*\*|<<|[*+]| / )\s*{term})*)"
        rf"(?:{suffix})?(?!\w|\.\d)"
        rf"(?:\s*(?:/|per )\s*(?P<every>\d+ ?)?(?P<period>(?i:{UNIT}))\b)?"
    )


def settings_in(line: Line) -> Iterator[Setting]:
    code, syntax = line.code, line.file.syntax or _NO_SYNTAX
    quantities = _quantity_pattern(syntax.unit_constants, syntax.number_suffix)
    for match in quantities.finditer(code) if any_of([r"\d", syntax.unit_constants]).search(code) else ():
        before = code[: match.start()]
        if (quantity := _quantity(match["sum"], syntax)) is None or _IN_A_SUM.search(before):
            continue
        key = _key(before) or _key(" ".join(line.enclosing(1)))
        unit = quantity.unit or UNITS.get((match["unit"] or "").lower()) or _unit_named(before, key, syntax)
        period = UNITS[match["period"].lower()].scales[0] * int(match["every"] or 1) if match["period"] else None
        yield Setting(line, key, _balanced(match[0]), Quantity(quantity.number, None if period else unit), period)
    for match in _WORD_VALUE.finditer(code):
        value = match["text"] if match["mark"] else match["bare"]
        # In a program a bare word is a variable, whose value is not known here.
        literal = match["mark"] or not line.file.language or value.lower() in ("true", "false", "none", "null", "nil")
        if literal and not quantities.fullmatch(value):
            yield Setting(line, _key(code[: match.end("key")]), value)


def _key(before: str) -> str:
    """The nearest name before a value; for an argument, also what the call is assigned to."""
    before = re.sub(r"\([^()]*\)", "", before)
    found = [name for name in _NAME.findall(before) if not _WRAPPER.fullmatch(name)]
    assigned = re.match(r"[^=(]*?([A-Za-z_][\w-]*)[\"']?\s*(?::[^=]*=|:?=|:)", before)
    direct = re.search(r"([A-Za-z_][\w-]*)[\"']?\s*[:=]\s*[\"']?$", before)
    if direct and not _WRAPPER.fullmatch(direct[1]):
        return direct[1]
    flag = re.search(r"[\"']--([\w-]+)", before)
    return " ".join(dict.fromkeys(filter(None, [assigned and assigned[1], flag and flag[1], *found[-1:]])))


def _unit_named(before: str, key: str, syntax: Syntax) -> Unit | None:
    if any_of([syntax.millisecond_calls]).search(before):
        return UNITS["ms"]
    nearest = parts(" ".join(_NAME.findall(before)[-1:]))[-1:]
    for name in (nearest, *map(parts, key.split())):
        if name and "per" not in parts(key) and name[-1] in UNITS and name[-1] not in _DOUBTFUL_UNITS:
            return UNITS[name[-1]]
    return None


def _balanced(text: str) -> str:
    text = text.strip()
    while text.count(")") > text.count("(") and text.endswith(")"):
        text = text[:-1]
    return text[text.count("(") - text.count(")") :] if text.startswith("(") else text


def _quantity(expression: str, syntax: Syntax) -> Quantity | None:
    pattern = any_of([syntax.unit_constants, f"(?<![0-9a-fA-Fx]){_NAMED_UNIT}"])
    named = re.search(pattern, expression)
    plain = re.sub(r"(?<![\w.])0+(?=\d)", "", re.sub(pattern, "1", _balanced(expression)))
    try:
        number = _evaluate(ast.parse(plain, mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError, RecursionError):
        return None
    unit = UNITS.get(named[0].rpartition(".")[2].lower()) if named else None
    return Quantity(number, unit) if math.isfinite(number) else None


def _evaluate(node: ast.expr) -> float:
    """Uses floats, which overflow at once where huge integers would fill the memory."""
    match node:
        case ast.Constant(value=int() | float() as value):
            return float(value)
        case ast.UnaryOp(op=ast.USub()):
            return -_evaluate(node.operand)
        case ast.BinOp(op=ast.Mult()):
            return _evaluate(node.left) * _evaluate(node.right)
        case ast.BinOp(op=ast.Add()):
            return _evaluate(node.left) + _evaluate(node.right)
        case ast.BinOp(op=ast.Div()):
            return _evaluate(node.left) / _evaluate(node.right)
        case ast.BinOp(op=ast.Pow()):
            return math.pow(_evaluate(node.left), _evaluate(node.right))
        case ast.BinOp(op=ast.LShift()):
            return _evaluate(node.left) * math.pow(2, _evaluate(node.right))
    raise ValueError
