"""What pre-commit says when a hook could not run."""

from sealrun.tools.causes import NOT_INSTALLED_HINT, Cause, find_line


def check_cause(log: str, exit_code: int) -> Cause | None:
    if (hook := find_line(r"(?m)^Executable `(\S+)` not found$", log)) and log.count("\n- hook id: ") == 1:
        return Cause(f"{hook[0]} is not installed", NOT_INSTALLED_HINT, ours=True)
    if exit_code == 3 and (crash := find_line(r"(?m)^An unexpected error has occurred: (.*)", log)):
        return Cause(f"pre-commit could not install a hook: {crash[1]}", ours=True)
    return None
