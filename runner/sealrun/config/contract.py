"""`contract`."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from sealrun.config.values import Lowercase, Section, Words

RuleName = Annotated[str, AfterValidator(lambda name: name.strip().lower().replace("-", "_"))]


class ContractModel(Section):
    extract_claims: bool = True
    """Let the model pick out claims that the rules miss."""
    verify_breaking_changes: bool = True
    """Let the model say whom each breaking change affects."""
    check_security_implications: bool = True
    """Let the model point at security-relevant lines that the description leaves out."""


class Contract(Section):
    enabled: bool = True
    strictness: Annotated[Literal["relaxed", "normal", "strict"], Lowercase] = "normal"
    """`relaxed` counts only undocumented changes of high severity; under `strict`, `warn_on` fails too."""
    fail_on: Words[RuleName] = ("claim_mismatch", "missing_breaking_change", "security_undocumented")
    """The rules that make `sealrun contract` exit 1."""
    warn_on: Words[RuleName] = ("undocumented_changes", "config_mismatch", "scope_creep", "unproven_fix")
    """The rules that only warn."""
    ignore: Words[str] = ()
    """Files whose changes need no mention, as patterns in the form of `.gitignore`."""
    llm: ContractModel | None = None
