"""What a reviewer must look at in an untrusted change, and the approval that accepts it."""

from dataclasses import dataclass
from enum import StrEnum

SKIP = "skip"
# What a suppression can silence: a kind of check, or a test.
SUPPRESSION_KINDS = ("lint", "format", "types", "coverage", "security", SKIP)


class Concern(StrEnum):
    """In the order in which reports list them."""

    # A test of the base fails on the change's code; or it is gone, skipped or not collected.
    TEST_FAILS = "test_fails"
    TEST_NOT_RUN = "test_not_run"
    # The same for a whole check.
    CHECK_FAILS = "check_fails"
    CHECK_NOT_RUN = "check_not_run"
    # A package that tests or checks use now comes from a folder, a repository or another package.
    PACKAGE_REPLACED = "package_replaced"
    # The change adds or edits sealrun's own configuration, which counts only once it is approved.
    CONFIGURATION = "configuration"
    # A comment that silences a tool, or a skip on a new test.
    SUPPRESSION = "suppression"
    # A test of the base that still passes, and that the change edits or moves.
    TEST_EDITED = "test_edited"
    TEST_MOVED = "test_moved"
    # A suite whose runner sealrun does not know, so that its tests cannot be compared one by one.
    UNACCOUNTED = "unaccounted"


@dataclass(frozen=True)
class ReviewItem:
    """One thing for a reviewer to look at."""

    concern: Concern
    # A test's id, a check's id, a file, or a suppression's text.
    name: str
    # What happened to it, as the end of a sentence that starts with the name: "is skipped".
    reason: str
    needs_approval: bool
    # The id of the check in which it was seen.
    check: str = ""
    path: str = ""
    line: int | None = None
    # What the change does to it, as a unified diff.
    diff: str = ""
    # For a suppression: its kind, as the configuration names it.
    kind: str = ""


@dataclass(frozen=True)
class Approval:
    """Someone accepted the items that need approval, for this commit alone."""

    commit: str
    # Who did, if the command line said.
    by: str = ""
