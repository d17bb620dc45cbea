"""Tells the scripts that only download, and so may have a secret that was granted to the fetch."""

from runner.model import regex as re

_FLAGS = r"(?: +--(?:frozen-lockfile|locked|no-audit|no-fund|prefer-offline|silent|quiet))*"
_CD = r"\(cd [\w./-]+ && "
_COMMAND = "|".join(
    (
        rf"(?:(?:npm|pnpm|yarn|bun) (?:install|i|ci)|yarn){_FLAGS} +--ignore-scripts{_FLAGS}",
        rf"cargo(?: \+[\w.-]+)? fetch(?: --manifest-path [\w./-]+)?{_FLAGS}",
        "go mod download",
        # As a step's preparation has it.
        re.escape('copy=$(mktemp -d) && cp go.mod $(ls go.sum 2>/dev/null) "$copy" && ')
        + re.escape('go mod download -modfile="$copy/go.mod"'),
    )
)
_LINE = re.compile(rf"(?:{_COMMAND})|{_CD}(?:{_COMMAND})\)")


def only_fetches(script: str) -> bool:
    """Any other flag or command may start the project's own code."""
    lines = [line.strip() for line in script.split("\n") if line.strip()]
    return bool(lines) and all(map(_LINE.fullmatch, lines))
