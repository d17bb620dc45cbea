"""The actions that are known not to change the job's clone."""

from sealrun.model import regex as re

# These run no `git fetch`, so the clone keeps the history that the checkout gave it.
_LEAVES_THE_CLONE = re.compile(r"actions/|[\w.-]+/(?:setup-|action-setup|rust-toolchain)", re.I)


def leaves_the_clone(uses: str) -> bool:
    return bool(_LEAVES_THE_CLONE.match(uses))
