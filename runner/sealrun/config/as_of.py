"""The moment that `--as-of` names."""

from datetime import UTC, date, datetime, time

from sealrun.model.errors import UsageError

COMMIT = "commit"


def moment_of(given: str, commit_time: int) -> str:
    """In UTC, as ISO text. A date means the end of that day, and a time with no zone is in UTC."""
    try:
        if (text := given.strip()).lower() == COMMIT:
            found = datetime.fromtimestamp(commit_time, UTC)
        elif len(text) <= len("2025-01-31"):
            found = datetime.combine(date.fromisoformat(text), time(23, 59, 59))
        else:
            found = datetime.fromisoformat(text)
        return found.replace(tzinfo=found.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")
    except (ValueError, OverflowError):
        raise UsageError(
            f"--as-of {given} names no moment", f"Pass `{COMMIT}`, a date such as 2025-03-31, or an ISO time."
        ) from None
