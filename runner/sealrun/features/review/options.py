"""What a review is asked to do."""

from dataclasses import dataclass, field
from pathlib import Path

from sealrun.features.shared.proposers.choice import ProposerChoice
from sealrun.model.errors import UsageError

MODES = ("plan", "light", "full")


@dataclass(frozen=True)
class ReviewOptions:
    # A file, or the words themselves. None takes the pull request's text.
    intent: str | Path | None = None
    # changed, staged, branch or a path.
    scope: str | None = None
    mode: str = "light"
    # The fixer, and the validator too unless another is named.
    proposer: ProposerChoice = field(default_factory=ProposerChoice)
    validator: ProposerChoice = field(default_factory=ProposerChoice)
    apply: bool = False

    def check(self, *, untrusted: bool) -> None:
        if self.mode not in MODES:
            raise UsageError(f"`{self.mode}` is not a mode", f"Choose from: {', '.join(MODES)}.")
        if self.mode == "plan" and self.apply:
            raise UsageError("--mode plan writes nothing, so there is nothing to --apply", "Leave one out.")
        self.proposer.check(untrusted=untrusted)
        try:
            self.validator.check(untrusted=untrusted)
        except UsageError as error:
            cause = error.cause.replace("--model-url", "--validator-url").replace("--model", "--validator-model")
            raise UsageError(cause.replace("--agent", "--validator-agent"), error.remedy) from None
