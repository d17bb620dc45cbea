"""Failures of C, PHP and .NET builds that come from what CI's machine has and sealrun's image lacks."""

from sealrun.tools.causes import Cause, find_line
from sealrun.tools.counts import read_counts

_ADD_PACKAGE = "Add the Debian package that has it under `packages` in .sealrun.yml."
_ADD_EXTENSION = "Name it under `extensions` of setup-php, on a PHP that sealrun has it for."
# A pattern for the message, what is lacking, and the remedy.
_LACKING = (
    (
        r"Could not find (?:the )?compiler (?:set|specified) in (?:the )?environment variable \w+:\s+(\S+)"
        r"|(?m:^ +(\S+)\n\n  is not a full path)",
        "the image lacks a compiler",
        _ADD_PACKAGE,
    ),
    (r"(?m)^  Could NOT find (\w+)", "the image lacks a library", _ADD_PACKAGE),
    (r"requires .{0,40}?(ext-\w+) .{0,80}it is missing from your system", "PHP lacks an extension", _ADD_EXTENSION),
    (
        r"Call to undefined function (?:\w{1,80}\\){0,9}((?:mb|curl|gmp|mysqli|sodium|pcntl|socket)_\w+|gz\w+)\(",
        "PHP lacks an extension",
        _ADD_EXTENSION,
    ),
    (
        r"A compatible \.NET SDK was not found|error NETSDK1045|You must install or update \.NET to run"
        r"|No usable version of libssl was found",
        "the image lacks a version of .NET",
        "Name each version that the project needs under `dotnet-version` of setup-dotnet.",
    ),
)
_NO_COVERAGE = r"No code coverage driver (?:is )?available"


def check_cause(log: str, exit_code: int) -> Cause | None:
    for pattern, reason, hint in _LACKING:
        if found := find_line(pattern, log):
            return Cause(f"{reason}: {found[0]}", hint, ours=True)
    # This is only a warning where tests failed too.
    if find_line(_NO_COVERAGE, log) and not any(each.failed for each in read_counts(log)):
        return Cause("PHP has no coverage driver", "Set `coverage` of setup-php, on a PHP that has one.", ours=True)
    return None
