"""The value types of the configuration, each accepting what people write for it."""

import posixpath
from collections.abc import Callable
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from sealrun.model import regex as re
from sealrun.model.limits import parse_duration, parse_size
from sealrun.model.plan import Kind
from sealrun.model.releases import WRITTEN
from sealrun.model.text import VARIABLE_PATTERN as VARIABLE_PATTERN

T = TypeVar("T")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, value: Any) -> Any:
        """Keys are matched in any case, and a known key with no value counts as absent."""
        if not isinstance(value, dict):
            return {} if value is None else value
        tidy: dict[str, Any] = {}
        for key, item in value.items():
            name = key.strip().lower().replace("-", "_")
            name = "test" if name == "tests" else name
            if name not in cls.model_fields:
                tidy[key] = item
            elif name in tidy:
                raise ValueError(f"`{key}` is given twice; keep one")
            elif item is not None:
                tidy[name] = item
        return tidy


def suggestion(word: str, known: list[str]) -> str:
    nearest = get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    return f"Did you mean `{nearest[0]}`?" if nearest else f"Choose from: {', '.join(known)}."


def parse_kind(word: Any) -> Kind:
    name = str(word).strip().lower()
    try:
        return Kind("tests" if name == "test" else name)
    except ValueError:
        raise ValueError(f"`{word}` is not a kind of check. {suggestion(name, list(Kind))}") from None


def _words(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return [item for item in value if item is not None] if isinstance(value, list) else value


def _matching(pattern: str, what: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value.strip(), re.ASCII):
            raise ValueError(f"{value!r} is not {what}")
        return value.strip()

    return AfterValidator(check)


def _parsed(parse: Callable[[str], Any]) -> BeforeValidator:
    return BeforeValidator(lambda value: parse(value) if isinstance(value, str) else value)


def _command(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        # The shell's -e ignores a failure on the left of && and after !, so `(exit $?)` raises it again.
        value = "\n".join(f"{line}\n(exit $?)" if re.search(r"&&|^!", line) else line for line in value)
    if isinstance(value, str) and (not value.strip() or "\0" in value):
        raise ValueError("an empty command would pass without checking anything; to leave a check out, use `skip`")
    return value.strip() if isinstance(value, str) else value


def _inside_repository(value: str) -> str:
    path = posixpath.normpath(value.strip().replace("\\", "/"))
    if path.startswith(("/", "~")) or path.split("/")[0] == "..":
        raise ValueError(f"{value!r} is outside the repository; give a path from its root")
    return path


def _types(*names: str) -> WithJsonSchema:
    return WithJsonSchema({"type": list(names)})


HOST_PATTERN = r"(\*\.)?[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?(:\d{1,5})?"

Words = Annotated[tuple[T, ...], BeforeValidator(_words)]
KindName = Annotated[Kind, BeforeValidator(parse_kind), WithJsonSchema({"enum": [*Kind, "test"]})]
Command = Annotated[str, BeforeValidator(_command), _types("string", "array")]
Folder = Annotated[str, AfterValidator(_inside_repository)]
Paths = Annotated[tuple[Folder, ...], _parsed(lambda text: [text])]
Name = Annotated[str, _matching(r"[\w.][\w./-]*", "a name of letters, digits, dots, dashes and slashes")]
Host = Annotated[str, _matching(HOST_PATTERN, "a host name, such as example.org or *.example.org:443")]
Variable = Annotated[str, _matching(VARIABLE_PATTERN, "a variable's name")]
Text = Annotated[str, BeforeValidator(lambda value: value or ""), _types("string", "number", "boolean", "null")]
# Images are built as root, so these two allow no option, path, URL or channel. A final dash would make apt remove it.
Package = Annotated[str, _matching(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+](?<!\.deb)", "the name of a Debian package")]
Version = Annotated[str, _matching(f"(?:{WRITTEN})", "a version, such as 3.12"), _types("string", "number")]
ImageName = Annotated[str, _matching(r"[A-Za-z0-9][\w./:@-]{0,254}", "an image's name")]
Size = Annotated[int, Field(gt=0), _parsed(parse_size), _types("string", "integer")]
Seconds = Annotated[int, Field(gt=0), _parsed(parse_duration), _types("string", "integer")]
Percent = Annotated[float, Field(ge=0, le=100), _parsed(lambda text: text.rstrip("% ")), _types("string", "number")]
Lowercase = _parsed(lambda text: text.strip().lower())
