"""`verify.self_heal`."""

from pydantic import PositiveInt

from runner.config.values import Section, Words


class SelfHeal(Section):
    enabled: bool = True
    max_attempts: PositiveInt = 3
    allowed: Words[str] = ()
    disallowed: Words[str] = ()
