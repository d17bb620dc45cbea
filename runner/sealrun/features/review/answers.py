"""The shapes in which a validator answers."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator


def _all_required(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])
    for each in schema["properties"].values():
        each.pop("default", None)


class _Lenient(BaseModel):
    """The schema asks for every field. One that is missing or malformed is empty, and costs only its own entry."""

    model_config = ConfigDict(json_schema_extra=_all_required)

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_empty(cls, value: Any, validate: Any, info: ValidationInfo) -> Any:
        for attempt in (value, value.strip().lower() if isinstance(value, str) else [value]):
            try:
                return validate(attempt)
            except ValidationError:
                continue
        return cls.model_fields[str(info.field_name)].get_default(call_default_factory=True)


class Cited(_Lenient):
    path: str = ""
    text: str = ""


class Site(_Lenient):
    path: str = ""
    line: int = 0


class Mapped(_Lenient):
    id: str = ""
    quotes: list[Cited] = Field(default_factory=list)
    reason: str = ""
    status: Literal["met", "partial", "unmet", "contradicted"] | None = None


class Mapping(BaseModel):
    requirements: list[Mapped]


class Claimed(_Lenient):
    title: str = ""
    severity: Literal["critical", "high", "medium", "low"] | None = None
    sites: list[Site] = Field(default_factory=list)
    quotes: list[Cited] = Field(default_factory=list)
    trace: str = ""
    fix: str = ""
    refutation: str = ""
    structural: bool = False


class Findings(BaseModel):
    findings: list[Claimed]


class Recheck(_Lenient):
    quote: Cited = Field(default_factory=Cited)
    reason: str = ""
    status: Literal["resolved", "open", "dismissed"] | None = None
