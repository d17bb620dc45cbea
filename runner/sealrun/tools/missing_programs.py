"""Finds in a log the programs that a step tried to run and did not find."""

from sealrun.model import regex as re
from sealrun.tools.system_packages import package_for, well_known

# A program that is named by its whole path counts only in the system's folders.
_NAME = r"(?:/usr(?:/local)?)?(?:/s?bin/)?([\w+-][\w.+-]{0,79})"
_MISSING = re.compile(
    rf"(?m)(?:^|[ '\"]){_NAME}: command not found|(?:: [0-9]+|sh): {_NAME}: not found|command not found: {_NAME}$"
    rf"|spawn(?:Sync)? {_NAME} ENOENT|exec: \"{_NAME}\": executable file not found"
    r"|(?:^| )(?:/usr(?:/local)?)?/s?bin/([\w.+-]{1,80}): (?:[Nn]o such file|bad interpreter|cannot execute: required)"
    rf"|env: ['‘]?{_NAME}['’]?: No such file"  # noqa: RUF001
)
# Python and Ruby say the same of any file, so these count only for a known name, or after a call that starts a program.
_MISSING_FILE = re.compile(
    rf"(?m)FileNotFoundError: .* directory: '{_NAME}'$|No such file or directory - {_NAME}(?: |$)"
)
_STARTS_A_PROGRAM = re.compile(
    r"subprocess\.py|_execute_child|\bexec[vl]p?e?\b|[`'#.](?:spawn|popen\w*|system|`)'|open3"
)


def missing_programs(log: str) -> list[str]:
    programs, files = (
        [next(filter(None, each.groups())) for each in one.finditer(log)] for one in (_MISSING, _MISSING_FILE)
    )
    if files and not _STARTS_A_PROGRAM.search(log):
        files = [name for name in files if "." not in name and well_known({package_for(name)})]
    return list(dict.fromkeys([*programs, *files]))
