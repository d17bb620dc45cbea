"""How Ruby's dependencies are audited."""

from sealrun.languages.ruby.manifests import MANIFESTS
from sealrun.languages.topics.audit import Audit, AuditedProject
from sealrun.model import regex as re
from sealrun.model.security import Listing
from sealrun.tools.files import first, join
from sealrun.tools.security.bundle_audit import BUNDLE_AUDIT

_LOCKS = tuple(each.name for each in MANIFESTS.lock_files)
_FROM_A_REGISTRY = re.compile(r"(?m)^gem\b(?!.*\b(path|git|github|if|unless)\b)")


def _written_lock(project: AuditedProject) -> list[Listing]:
    """Bundler names the lock file after the manifest."""
    names = _LOCKS[::-1] if first(project.tree, project.directory, "gems.rb") else _LOCKS
    return [Listing(project.manifest, "Gemfile.lock", f"repo/{join(project.directory, name)}") for name in names]


AUDIT = Audit(
    ecosystem="RubyGems",
    lock_files=_LOCKS,
    resolved=_written_lock,
    has_packages=lambda project: bool(_FROM_A_REGISTRY.search(project.tree.text(project.manifest))),
    auditor=BUNDLE_AUDIT,
)
