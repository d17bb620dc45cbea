"""How Rust's dependencies are audited."""

from sealrun.languages.rust.manifests import MANIFESTS
from sealrun.languages.topics.audit import Audit
from sealrun.tools.security.cargo_audit import CARGO_AUDIT

AUDIT = Audit(
    ecosystem="crates.io",
    lock_files=tuple(each.name for each in MANIFESTS.lock_files),
    auditor=CARGO_AUDIT,
)
