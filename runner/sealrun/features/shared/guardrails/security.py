"""No new secret, and none of the dangerous constructs that need no scanner to see."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache

from sealrun.config.access import Access
from sealrun.evidence.masking import secret_forms
from sealrun.features.shared.guardrails.change import Change
from sealrun.languages.manifests import lock_file_at
from sealrun.languages.sources import is_code
from sealrun.languages.topics.dangers import danger_pattern
from sealrun.model import regex as re
from sealrun.model.repair import Breach, Guardrail
from sealrun.tools.redaction import credentials_in


@cache
def _dangers() -> dict[str, re.Pattern[str]]:
    evaluation = r"(?<![\w.])(?<!def )(?<!fn )(?<!function )(?:eval|exec)\("
    return {
        "code made from text": danger_pattern(lambda each: each.code_from_text, evaluation),
        "a command run through a shell": danger_pattern(lambda each: each.shell_commands),
        "unchecked certificates": danger_pattern(lambda each: each.unchecked_certificates),
        "unsafe deserialising": danger_pattern(lambda each: each.unsafe_deserialising),
        "unescaped HTML": danger_pattern(lambda each: each.unescaped_html),
        "an unsafe block": danger_pattern(lambda each: each.unsafe_blocks),
    }


def security_breaches(change: Change, access: Access) -> Iterator[Breach]:
    granted = {form for secret in access.secrets for form in secret_forms(secret.value)}
    for path in change.paths:
        before, after = change.before.text(path), change.after.text(path)
        found = {each for each in credentials_in(after, named=not lock_file_at(path)) if _is_random(each)}
        if any(each in after and each not in before for each in granted | found):
            yield Breach(Guardrail.SECRET, path, "it adds a credential")
        for name, pattern in _dangers().items() if is_code(path) and not change.mechanical else ():
            if len(pattern.findall(after)) > len(pattern.findall(before)):
                yield Breach(Guardrail.SECURITY, path, f"it adds {name}")


def _is_random(text: str) -> bool:
    """A name, a placeholder or a word is no credential."""
    entropy = -sum(count / len(text) * math.log2(count / len(text)) for count in Counter(text).values())
    return entropy > 2.9 and not re.fullmatch(r"[a-z_./-]+|[A-Z_]+|.*[${<%].*[})>].*", text)
