"""The proposer that the user named. Nothing in a repository can name one."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from sealrun.config.access import Access
from sealrun.features.shared.proposers.agent import Agent
from sealrun.features.shared.proposers.protocol import Proposer
from sealrun.features.shared.proposers.redaction import PromptRedactor
from sealrun.model.errors import UsageError


@dataclass(frozen=True)
class ProposerChoice:
    agent: str | None = None
    model: str | None = None
    model_url: str | None = None
    # Seconds for one answer.
    timeout: int = 600
    # Characters of source that one prompt to a model may hold.
    context: int = 60_000
    # A folder for prompts and answers, which are otherwise not kept.
    transcripts: Path | None = None
    key_variable: str = "SEALRUN_MODEL_KEY"

    def __bool__(self) -> bool:
        return bool(self.agent or self.model)

    def check(self, *, untrusted: bool) -> None:
        if self.agent is not None and not self.agent.strip():
            raise UsageError("--agent names no command", "Pass the command that starts your coding tool.")
        if self.agent and (self.model or self.model_url):
            raise UsageError("--agent and --model cannot be combined", "Pass one.")
        if bool(self.model) != bool(self.model_url):
            raise UsageError("--model and --model-url go together", "Pass the model's name and its endpoint.")
        if self.model_url and not _host(self.model_url):
            raise UsageError("--model-url is not an HTTP address", "Write it as http://localhost:8080/v1.")
        if self.agent and untrusted:
            raise UsageError(
                "--agent runs on this machine, outside the sandbox, so it is refused on untrusted code",
                "Use --model with --model-url, or leave it out.",
            )


def open_proposer(choice: ProposerChoice, access: Access) -> Proposer | None:
    choice.check(untrusted=access.untrusted)
    if not choice:
        return None
    redactor = redactor_for(choice, access)
    if choice.agent:
        return Agent(choice.agent, choice.timeout, redactor, withheld=[secret.name for secret in access.secrets])
    # Imported late: openai takes longer to load than all the rest of a command that uses no model.
    from sealrun.features.shared.proposers.model import Model

    return Model(choice, _key(choice), redactor)


def redactor_for(choice: ProposerChoice, access: Access) -> PromptRedactor:
    return PromptRedactor([*(secret.value for secret in access.secrets), _key(choice)], choice.transcripts)


def _host(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        return parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:
        return None


def _key(choice: ProposerChoice) -> str:
    """A key goes only to the host that it is for."""
    for_openai = _host(choice.model_url or "") == _host(os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com")
    return os.environ.get(choice.key_variable) or (os.environ.get("OPENAI_API_KEY", "") if for_openai else "")
