"""`verify.self_heal`."""

from difflib import get_close_matches

from pydantic import PositiveInt

from sealrun.config.values import Section, Words
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind

_KINDS = {kind.value: kind for kind in Kind} | {
    "test": Kind.TESTS,
    "type": Kind.TYPES,
    "typecheck": Kind.TYPES,
    "formatting": Kind.FORMAT,
    "dependencies": Kind.DEPS,
}


class SelfHeal(Section):
    enabled: bool = True
    """Whether `fix` and `review` may change anything."""
    max_attempts: PositiveInt = 3
    """Attempts at one failure."""
    allowed: Words[str] = ()
    """The only kinds of check whose failures may be repaired. The default is all."""
    disallowed: Words[str] = ()
    """Kinds of check whose failures are left alone. Guardrails, such as test_assertions, apply in any case."""

    def forbids(self, kind: Kind) -> bool:
        return kind in map(_kind, self.disallowed)

    def refusal_reason(self, kind: Kind) -> str | None:
        """Why a failure of this kind may not be repaired."""
        if not self.enabled:
            return "`self_heal.enabled` is false"
        if self.forbids(kind):
            return f"`self_heal.disallowed` names {kind}"
        if "allowed" in self.model_fields_set and kind not in map(_kind, self.allowed):
            return f"`self_heal.allowed` does not name {kind}"
        return None

    def unknown_words(self) -> list[str]:
        """The words with no effect. A misspelt kind raises, since it would allow what it was meant to forbid."""
        # Imported here, since it would add about 10 ms to every plan.
        from sealrun.model.repair import Guardrail

        unknown = [each for each in (*self.allowed, *self.disallowed) if _plain(each) not in (*_KINDS, *Guardrail)]
        for word in unknown:
            if near := get_close_matches(_plain(word), list(Kind), n=1, cutoff=0.75):
                raise UsageError(
                    f"`self_heal` names `{word}`, which is not a kind of check", f"Did you mean `{near[0]}`?"
                )
        return unknown


def _plain(word: str) -> str:
    return word.strip().lower().replace("-", "_")


def _kind(word: str) -> Kind | None:
    return _KINDS.get(_plain(word))
