"""No new secret, and none of the dangerous constructs that need no scanner to see."""

import math
from collections import Counter
from collections.abc import Iterator

from sealrun.config.access import Access
from sealrun.evidence.masking import secret_forms
from sealrun.features.shared.guardrails.change import Change
from sealrun.languages.sources import language_of
from sealrun.model import regex as re
from sealrun.model.repair import Breach, Guardrail
from sealrun.tools.redaction import credentials_in

_LOCK_FILES = (".lock", "-lock.json", "-lock.yaml", "go.sum")
_DANGERS = {
    name: re.compile(pattern)
    for name, pattern in {
        "code made from text": r"(?<![\w.])(?<!def )(?<!fn )(?<!function )(?:eval|exec|new Function)\(",
        "a command run through a shell": r"\bshell\s*(?:=\s*True|:\s*true)|\bos\.(?:system|popen)\("
        r"""|\bexecSync\(|[cC]ommand(?:::new)?\("(?:/bin/)?(?:ba)?sh\"""",
        "unchecked certificates": r"\bverify\s*=\s*False|_create_unverified_context|\bCERT_NONE\b|\bVERIFY_NONE\b"
        r"|rejectUnauthorized:\s*false|NODE_TLS_REJECT_UNAUTHORIZED|InsecureSkipVerify:\s*true"
        r"|danger_accept_invalid_\w+\(true",
        "unsafe deserialising": r"\b(?:pickle|marshal|Marshal)\.loads?\(|\.unsafe_load\("
        r"|\byaml\.load\((?!.{0,300}(?:Safe|Base)Loader)",
        "unescaped HTML": r"\.innerHTML\s*=(?!=)|dangerouslySetInnerHTML",
        "an unsafe block": r"\bunsafe\s*\{",
    }.items()
}


def security_breaches(change: Change, access: Access) -> Iterator[Breach]:
    granted = {form for secret in access.secrets for form in secret_forms(secret.value)}
    for path in change.paths:
        before, after = change.before.text(path), change.after.text(path)
        found = {each for each in credentials_in(after, named=not path.endswith(_LOCK_FILES)) if _is_random(each)}
        if any(each in after and each not in before for each in granted | found):
            yield Breach(Guardrail.SECRET, path, "it adds a credential")
        for name, pattern in _DANGERS.items() if language_of(path) and not change.mechanical else ():
            if len(pattern.findall(after)) > len(pattern.findall(before)):
                yield Breach(Guardrail.SECURITY, path, f"it adds {name}")


def _is_random(text: str) -> bool:
    """A name, a placeholder or a word is no credential."""
    entropy = -sum(count / len(text) * math.log2(count / len(text)) for count in Counter(text).values())
    return entropy > 2.9 and not re.fullmatch(r"[a-z_./-]+|[A-Z_]+|.*[${<%].*[})>].*", text)
