"""Maven and Gradle download as they build. So an install builds a copy of the checkout, for its downloads."""

import shlex

from sealrun.languages.topics.project import lines
from sealrun.model.workspace import HOME, REPO

_COPY = f"{HOME}/.copy"
# Code that does not compile is for the checks to report. Only a failure to download fails the install.
_ATTEMPT = f"""attempt() {{
  "$@" > {_COPY}.log 2>&1 && cat {_COPY}.log && return
  cat {_COPY}.log
  grep -qE 'Failed to execute goal|Execution failed for task' {_COPY}.log &&
    ! grep -qE 'Could not (resolve|transfer|find artifact)|could not be resolved' {_COPY}.log
}}"""


def in_copy(directory: str, *commands: str) -> str:
    """A command that starts with `attempt` may fail for the project's own faults."""
    # Gradle names a project after its folder, so the copy has the same name.
    start = f"mkdir {_COPY} && cp -a {REPO} {_COPY}/repo && cd {shlex.quote(f'{_COPY}/repo/{directory}')} || exit"
    attempts = any(each.startswith("attempt ") for each in commands)
    body = (f"{each} || exit" for each in commands)
    return lines("(", _ATTEMPT if attempts else None, start, *body, f"cd / && rm -rf {_COPY} {_COPY}.log", ")")
