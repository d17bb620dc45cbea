"""`contract`."""

from typing import Annotated, Literal

from runner.config.values import Lowercase, Section, Words


class ContractModel(Section):
    extract_claims: bool = True
    verify_breaking_changes: bool = True
    check_security_implications: bool = True


class Contract(Section):
    enabled: bool = True
    strictness: Annotated[Literal["relaxed", "normal", "strict"], Lowercase] = "normal"
    fail_on: Words[str] = ()
    warn_on: Words[str] = ()
    ignore: Words[str] = ()
    llm: ContractModel | None = None
