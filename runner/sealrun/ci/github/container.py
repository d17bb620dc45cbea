"""What a job's `container` asks of Docker, beyond its image."""

from itertools import pairwise

from sealrun.model.text import listing
from sealrun.model.words import split_words

# A sandbox cannot honour these options. The others only set limits, or choose the user.
_NOT_GIVEN = (
    "-v", "--volume", "--mount", "--tmpfs", "--privileged", "--cap-add", "--device", "--gpus", "--sysctl",
    "-h", "--hostname", "--add-host", "--env-file",
)  # fmt: skip


def option_variables(options: str) -> dict[str, str]:
    """The variables that `-e` and `--env` set."""
    words = _words(options)
    given = [after for word, after in pairwise(words) if word in ("-e", "--env")]
    given += (word.partition("=")[2] for word in words if word.startswith(("--env=", "-e=")))
    return dict(each.split("=", 1) for each in given if "=" in each)


def container_doubt(options: str, *, has_volumes: bool) -> str:
    """Why a failure in this container may not be the project's fault."""
    flags = dict.fromkeys(word.partition("=")[0] for word in _words(options))
    lacking = ["volumes"] * has_volumes + [flag for flag in flags if flag in _NOT_GIVEN]
    return f"sealrun does not support {listing(lacking)} for a job's container" if lacking else ""


def _words(options: str) -> list[str]:
    try:
        return split_words(options)
    except ValueError:
        return options.split()
