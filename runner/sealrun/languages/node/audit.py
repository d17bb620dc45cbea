"""How Node's dependencies are audited."""

from sealrun.languages.topics.audit import Audit, AuditedProject
from sealrun.model import regex as re
from sealrun.tools.files import join, read_json, table
from sealrun.tools.security.npm_audit import NPM_AUDIT


def _has_packages(project: AuditedProject) -> bool:
    """A dependency on a workspace's member, a file or a repository does not count."""
    package = read_json(project.tree, join(project.directory, "package.json"))
    ranges = [*table(package, "dependencies").values(), *table(package, "devDependencies").values()]
    return not project.members and any(re.match(r"[~^]?\d", str(each)) for each in ranges)


AUDIT = Audit(
    ecosystem="npm",
    # osv-scanner cannot read the binary bun.lockb.
    lock_files=("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
    has_packages=_has_packages,
    auditor=NPM_AUDIT,
)
