"""Keeps secrets out of prompts, and transcripts out of everything but the folder that the user names."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path

from sealrun.config.access import SHORTEST_SECRET
from sealrun.evidence.masking import Masker
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.tools.redaction import redact

_SECRET_VARIABLE = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|(?:_|API)KEY(?:$|_)", re.IGNORECASE)
# Shorter values of the user's own variables are too often plain words.
_SHORTEST_GUESS = 12


class PromptRedactor:
    def __init__(self, secrets: Iterable[str], transcripts: Path | None = None) -> None:
        likely = [v for name, v in os.environ.items() if _SECRET_VARIABLE.search(name) and len(v) >= _SHORTEST_GUESS]
        self._masker = Masker(value for value in (*secrets, *likely) if len(value) >= SHORTEST_SECRET)
        self._transcripts = transcripts
        self._numbers = itertools.count(1)
        if transcripts:
            try:
                transcripts.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise UsageError(
                    f"cannot make {transcripts}: {error.strerror}", "Pass --transcripts a writable folder."
                ) from None

    def clean(self, text: str) -> str:
        """Line numbers are kept."""
        return redact(self._masker.text(text.encode(errors="replace").decode()))

    def keep(self, task: str, prompt: str, answer: str) -> None:
        while self._transcripts:
            try:
                with (self._transcripts / f"{next(self._numbers):03}-{task}.txt").open("x", encoding="utf-8") as file:
                    file.write(f"{prompt}\n\n=== answer ===\n\n{self.clean(answer)}\n")
                return
            except FileExistsError:
                continue
