"""Remembers the latest review of each tree."""

import json
from contextlib import suppress
from pathlib import Path

from sealrun.config.folders import state_folder
from sealrun.evidence.seal import broken_parts
from sealrun.model.errors import SealrunError
from sealrun.model.keys import digest
from sealrun.model.review import REVIEW_SCHEMA, Review
from sealrun.model.run import Verdict

RECORD, REPORT = "review.json", "verify.md"


def remember(review: Review, repository: str) -> None:
    with suppress(OSError):  # --out may be the only writable place
        for tree in (review.plan.tree, review.patched_tree):
            _pointer(repository, tree).parent.mkdir(parents=True, exist_ok=True)
            _pointer(repository, tree).write_bytes(bytes(Path(review.run_dir)))


def clean_review(repository: str, tree: str) -> str | None:
    """The path of `verify.md`, if the latest review of this tree verified this very tree, and its seal is intact."""
    with suppress(OSError, ValueError, KeyError, TypeError, SealrunError):
        folder = Path(_pointer(repository, tree).read_text(errors="surrogateescape"))
        stored = json.loads((folder / RECORD).read_bytes())
        is_clean = (stored["verdict"], stored["patched_tree"]) == (Verdict.PASS, tree)
        if is_clean and stored["schema"] <= REVIEW_SCHEMA and not broken_parts(folder):
            return str(folder / REPORT)
    return None


def _pointer(repository: str, tree: str) -> Path:
    return state_folder() / "reviews" / f"{digest(repository)}.{tree}"
