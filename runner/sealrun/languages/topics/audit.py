"""The topic `audit`: how a language's dependencies are checked for known vulnerabilities.

`languages/NAME/audit.py` defines `AUDIT = Audit(...)`. osv-scanner is given the project's lock files. If the commit
has none, it is given the list of packages that the install wrote: name that file in the environment's `Resolution`
(see the topic `project`), and here in `resolved`. If the install writes no such list, give `list_packages` too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sealrun.model.security import Listing
from sealrun.source.tree import Tree
from sealrun.tools.security.records import Auditor
from sealrun.tools.security.report import ScanReport


@dataclass(frozen=True)
class AuditedProject:
    tree: Tree
    directory: str
    # The path of its main manifest, and the folders of its workspace's members.
    manifest: str
    members: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Audit:
    # As OSV names it, such as `PyPI` or `Maven`.
    ecosystem: str
    # The names of the files with exact versions that osv-scanner reads.
    lock_files: tuple[str, ...] = ()
    # Each member of a workspace has its own lock file, so the root needs none.
    members_have_locks: bool = False
    # Committed lists to scan as well, which do not stand in for a lock file.
    other_listings: Callable[[AuditedProject], Sequence[Listing]] = lambda _: ()
    # Where an install may leave its list of packages, the likeliest first. Each `Listing` has the file that findings
    # are placed in, osv-scanner's name for the format, and the path as `Resolution.files` has it.
    # By default, the install writes one of `lock_files` into the project's folder.
    resolved: Callable[[AuditedProject], Sequence[Listing]] | None = None
    # A script that writes the first of `resolved`, and fails if that would be incomplete. It runs only for an audit,
    # as an install of its own: in the project's folder and image, and with the network that an install has.
    list_packages: Callable[[AuditedProject], str] | None = None
    # Whether a scan must find at least one package. If it then finds none, it is an error and not a pass.
    has_packages: Callable[[AuditedProject], bool] = lambda _: True
    # Corrects what osv-scanner reported. The issues' paths are from the repository's root.
    refine: Callable[[ScanReport, Tree], ScanReport] = lambda report, _: report
    # The language's own auditor, which `verify.security.audit_tool` may choose.
    auditor: Auditor | None = None
