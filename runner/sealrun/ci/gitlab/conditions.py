"""The language of `rules:if` and `only:variables`."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from sealrun.ci.gitlab.errors import LimitError, Place, RejectedError
from sealrun.ci.gitlab.patterns import slashed
from sealrun.model import regex as re
from sealrun.model.text import one_line

# GitLab allows 100.
_MAX_TOKENS = 1000
_TOKEN = re.compile(
    r"""\s*(\$\w+|"[^"\n]*"|'[^'\n]*'|/(?:\\.|[^\\/])++//?[ismU]*|null|true|false|[=!][=~]|&&|\|\||[()!])""", re.ASCII
)
_PRECEDENCE = {"!": 4, "==": 3, "!=": 3, "=~": 3, "!~": 3, "&&": 2, "||": 1, "(": 0}
_CONSTANTS = {"null": None, "true": True, "false": False}


def check(expression: Any, place: Place) -> tuple[str, ...]:
    """Its tokens, with each operator after its operands."""
    try:
        if not isinstance(expression, str):
            raise ValueError("it must be a string")
        return _parsed(expression)
    except ValueError as error:
        raise RejectedError(place, f"invalid expression `{one_line(str(expression), 80)}`: {error}") from None
    except OverflowError:
        raise LimitError(place, f"an expression has over {_MAX_TOKENS} tokens, which is sealrun's limit") from None


def holds(expression: Any, variables: Mapping[str, str], place: Place) -> bool:
    stack: list[Any] = []
    for token in check(expression, place):
        if token == "!":
            stack.append(not _present(stack.pop()))
        elif token in _PRECEDENCE:
            right = stack.pop()
            stack.append(_apply(token, stack.pop(), right))
        elif token[0] == "$":
            stack.append(variables.get(token[1:]))
        else:
            stack.append(token[1:-1] if token[0] in "\"'" else _CONSTANTS.get(token, token))
    return _present(stack[-1])


def _present(value: Any) -> bool:
    return bool(value.strip() if isinstance(value, str) else value)


def _apply(operator: str, left: Any, right: Any) -> Any:
    if operator in ("&&", "||"):
        # As in Ruby, an empty string counts as true here.
        return right if (left is not None and left is not False) == (operator == "&&") else left
    if operator in ("==", "!="):
        return (left == right) == (operator == "==")
    subject = left if isinstance(left, str) else ""
    if not isinstance(right, str):
        found = False
    else:
        # A right side that is no pattern is searched for the left side.
        matches = slashed(right)
        found = matches(subject) if matches else subject in right
    return found == (operator == "=~")


@lru_cache(1024)
def _parsed(expression: str) -> tuple[str, ...]:
    output = tuple(_postfix(_tokens(expression.strip())))
    operands = 0
    for token in output:
        taken = 1 if token == "!" else 2 if token in _PRECEDENCE else 0
        if operands < taken:
            raise ValueError(f"`{token}` lacks an operand")
        operands += 1 - taken
    if not operands:
        raise ValueError("it is empty")
    return output


def _tokens(expression: str) -> Iterator[str]:
    position = 0
    for _ in range(_MAX_TOKENS):
        if position == len(expression):
            return
        found = _TOKEN.match(expression, position)
        if not found:
            raise ValueError(f"cannot read `{one_line(expression[position:], 20)}`")
        if found[1][0] == "/" and not slashed(found[1]):
            raise ValueError(f"{one_line(found[1], 40)} is not a regular expression of RE2")
        position = found.end()
        yield found[1]
    raise OverflowError


def _postfix(tokens: Iterator[str]) -> Iterator[str]:
    waiting: list[str] = []
    for token in tokens:
        if token in ("(", "!"):
            waiting.append(token)
        elif token == ")" or token in _PRECEDENCE:
            while waiting and _PRECEDENCE[waiting[-1]] >= _PRECEDENCE.get(token, 1):
                yield waiting.pop()
            if token != ")":
                waiting.append(token)
            elif not waiting:
                raise ValueError("a parenthesis was never opened")
            else:
                waiting.pop()
        else:
            yield token
    if "(" in waiting:
        raise ValueError("a parenthesis is never closed")
    yield from reversed(waiting)
