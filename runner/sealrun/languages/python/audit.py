"""How Python's dependencies are audited."""

from sealrun.languages.python.manifests import MANIFESTS
from sealrun.languages.python.venv import venv_name
from sealrun.languages.topics.audit import Audit, AuditedProject
from sealrun.model import regex as re
from sealrun.model.security import Listing
from sealrun.tools.files import first, join, matching, read_toml, relative, strings
from sealrun.tools.security.listings import REQUIREMENTS, exact_pins
from sealrun.tools.security.pip_audit import PIP_AUDIT

# These pin old releases on purpose, or serve only the documentation.
_NOT_SHIPPED = re.compile(r"(?<![a-z])(min(imum|imal)?|old(est)?|lowest|docs?)(?![a-z])")


def _requirements(project: AuditedProject) -> list[Listing]:
    return [
        Listing(path, REQUIREMENTS)
        for path in matching(project.tree, project.directory, "*requirements*.txt", "requirements/*.txt")
        if not _NOT_SHIPPED.search(relative(path, project.directory)) and exact_pins(project.tree.text(path))
    ]


def _frozen_environment(project: AuditedProject) -> list[Listing]:
    directory = project.directory
    frozen = f"home/{venv_name(directory)}.txt"
    return [Listing(first(project.tree, directory, REQUIREMENTS) or project.manifest, REQUIREMENTS, frozen)]


def _has_packages(project: AuditedProject) -> bool:
    """A requirement with a marker, an address or a path does not count."""
    needs = strings(read_toml(project.tree, join(project.directory, "pyproject.toml")), "project", "dependencies")
    needs += project.tree.text(join(project.directory, REQUIREMENTS)).split("\n")
    return not project.members and any(re.fullmatch(r"[A-Za-z][^;@:/]*", each) for each in needs)


AUDIT = Audit(
    ecosystem="PyPI",
    lock_files=tuple(each.name for each in MANIFESTS.lock_files),
    other_listings=_requirements,
    resolved=_frozen_environment,
    has_packages=_has_packages,
    auditor=PIP_AUDIT,
)
