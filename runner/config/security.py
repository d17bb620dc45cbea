"""`verify.security`."""

from typing import Annotated, Literal

from runner.config.values import Lowercase, Section


class Security(Section):
    audit_level: Annotated[Literal["low", "moderate", "medium", "high", "critical"], Lowercase] = "high"
    fail_on_secrets: bool = True
    sast_config: str | None = None
