"""`verify.security`."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainValidator, PositiveInt, ValidationInfo, WithJsonSchema

from sealrun.config.values import Lowercase, Section
from sealrun.model import regex as re

# Gives each accepted spelling of an auditor, and its name. `load.parse_config` passes one as the validation context.
AuditorNames = Callable[[], Mapping[str, str]]


def _auditor(value: Any, info: ValidationInfo) -> str:
    assert info.context
    known: Mapping[str, str] = info.context()
    if isinstance(value, str) and value in known:
        return known[value]
    *others, last = map(repr, dict.fromkeys(known.values()))
    raise ValueError(f"Input should be {', '.join(others)} or {last}")


Auditor = Annotated[str, PlainValidator(_auditor)]


def _tool_names(value: Any) -> Any:
    """`npm audit` is `npm-audit`, and a list may be written with commas or spaces."""
    if isinstance(value, list) and all(isinstance(item, str | None) for item in value):
        value = ",".join(filter(None, value))
    if not isinstance(value, str):
        return value
    text = re.sub(r"(?<![\s_])[\s_]++(?=(audit|scanner)\b)", "-", value.lower())
    return text.replace(",", " ").split()


def _rule_sources(value: Any) -> Any:
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str | None) for item in items):
        return value
    names = [item.strip() for item in items if item and item.strip()]
    return [name.lower() if name.lower() in ("auto", "builtin") else name for name in names]


_ONE_OR_MANY = WithJsonSchema({"type": ["string", "array"], "items": {"type": "string"}})


class Security(Section):
    audit_level: Annotated[Literal["low", "moderate", "medium", "high", "critical"], Lowercase] = "high"
    """The lowest level at which a vulnerable dependency or a finding in the code fails its check."""
    fail_on_secrets: bool = True
    sast_config: Annotated[tuple[str, ...], BeforeValidator(_rule_sources), _ONE_OR_MANY] = ()
    """Semgrep's rules: files or folders, `builtin`, `auto`, or names in its registry such as `p/python`."""
    audit_tool: Annotated[tuple[Auditor, ...], BeforeValidator(_tool_names), _ONE_OR_MANY] = ()
    """Tools to use in place of osv-scanner, each for its own language."""
    max_database_age: PositiveInt | None = None
    """In days. With older advisories, a scan that finds nothing is an error."""

    @property
    def fails_at(self) -> str:
        return "medium" if self.audit_level == "moderate" else self.audit_level
