"""What sealrun records of a dependency auditor, and of the advisories that it needs.

To add an auditor, write a module beside this one with its reader and its `Auditor`, list it in `scanners.AUDITORS`,
and name it in its language's `audit.py`. A language needs none: osv-scanner audits every language by default.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from sealrun.model.plan import DOWNLOADS
from sealrun.model.security import Listing
from sealrun.tools.security.report import Output, ScanReport

# Where a scan finds its database.
ADVISORIES = f"{DOWNLOADS}/advisories"


@dataclass(frozen=True)
class Source:
    """A server that has advisories or rules. The user may set a mirror for it, by its name."""

    name: str
    url: str
    # The variables that point a scanner at an address, given whether that is a mirror.
    env: Callable[[str, bool], Mapping[str, str]] = lambda _url, _is_mirror: {}
    # Further hosts, as `name:port`, that the scanner needs if there is no mirror.
    other_hosts: tuple[str, ...] = ()


@dataclass(frozen=True)
class AdvisoryDatabase:
    """Advisories that are downloaded once a day and read offline. `database_builder.py` builds it by its name."""

    name: str
    source: Source
    # If it is built from OSV's export: the ecosystem.
    ecosystem: str = ""
    # If it is a git repository: the folder with the advisories, by which a checkout is found under --advisories.
    folder: str = ""


class Scope(Enum):
    """Which of a project's package lists an auditor is given."""

    ROOT = "the one in the project's own folder"
    INSTALLED = "the one that the install wrote, even where there is a lock file"
    ALL = "those of the workspace's members too"


@dataclass(frozen=True, kw_only=True)
class OwnCommand:
    """How to recognise the auditor in a project's own command, and how to read the outcome."""

    # Matches the program and its subcommand.
    pattern: str
    # Findings are placed in the first of these files that exists.
    files: tuple[str, ...]
    # Matches the text output only if there are findings, which tells them from a failure to run.
    has_findings: str
    # Matches the options with which it exits 0 even with findings; and the hint if that output is unreadable.
    always_exits_zero: str = ""
    format_hint: str = ""


@dataclass(frozen=True, kw_only=True)
class Auditor:
    # As `verify.security.audit_tool` spells it, and other spellings that are accepted there.
    name: str
    aliases: tuple[str, ...] = ()
    # As messages spell it, if differently.
    title: str = ""
    # The version of its folder under `images/`. Empty if it comes with the language.
    version: str = ""
    # It runs on the language's toolchain.
    needs_toolchain: bool = False
    # It reads the code of the installed dependencies, so it runs after the install and on the project's version.
    reads_code: bool = False
    scope: Scope = Scope.ROOT
    # The only lock file format that it reads, if the language has several; and the message for the others.
    lock_format: str = ""
    wrong_format: str = ""
    # From the package lists and their paths to the command, which must print the report on standard output.
    command: Callable[[Sequence[Listing], Sequence[str]], str]
    read: Callable[[Output], ScanReport]
    # Where its advisories come from. Give one: a database, a service, or a name for the package registry's service.
    database: AdvisoryDatabase | None = None
    service: Source | None = None
    registry: str = ""
    own_command: OwnCommand
