"""How Java's dependencies are audited: as Maven or Gradle resolves them, with the transitive ones.

Maven has no lock file, and Gradle's may cover only some class paths. Gradle obeys it as it resolves.
"""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files

from sealrun.languages.java.dependencies import CATALOG, declared
from sealrun.languages.topics.audit import Audit, AuditedProject
from sealrun.languages.topics.project import lines
from sealrun.model.security import Listing
from sealrun.model.workspace import HOME
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join
from sealrun.tools.jvm_builds import gradle, gradle_scripts, is_maven, maven
from sealrun.tools.pom import module_folders
from sealrun.tools.security.report import ScanReport

# osv-scanner reads this format, which is a line for each package, whichever tool resolved them.
_FORMAT = "gradle.lockfile"
_FOLDER = ".sealrun-packages"


def _script(name: str) -> str:
    return (files(__package__) / "scripts" / name).read_text()


def _list_packages(project: AuditedProject) -> str:
    tree, directory = project.tree, project.directory
    if is_maven(tree, directory):
        listing = lines(f"set -- {maven(tree, directory)}", _script("list_maven.sh").rstrip())
    else:
        listing = lines(
            f'printf %s {shlex.quote(_script("list.gradle"))} > "$folder/list.gradle"',
            f'{gradle(tree, directory)} -q -I "$folder/list.gradle" -Dorg.gradle.configuration-cache=false '
            '--no-parallel sealrunList > "$folder/log" || exit',
            "sed -n 's/^sealrun package //p' \"$folder/log\"",
        )
    return lines(
        f'folder={HOME}/{_FOLDER} && mkdir -p "$folder"',
        # A replay audits the versions of the run that it repeats.
        f'if [ -f "$folder/{_FORMAT}.pinned" ]; then cp "$folder/{_FORMAT}.pinned" "$folder/{_FORMAT}"; else (',
        listing,
        ') > "$folder/found" || exit',
        f"""sort -u "$folder/found" | sed 's/$/=resolved/' | tee "$folder/{_FORMAT}"; fi""",
    )


def _build_files(tree: Tree, directory: str) -> Iterator[str]:
    if is_maven(tree, directory):
        yield from (join(folder, "pom.xml") for folder in module_folders(tree, directory))
    else:
        yield join(directory, CATALOG)
        yield from gradle_scripts(tree, directory)


def _has_packages(project: AuditedProject) -> bool:
    """A catalog may name a library that nothing uses, and a script may name local files."""
    paths = (path for path in _build_files(project.tree, project.directory) if not path.endswith(CATALOG))
    return any(":" in name or name.startswith("libs.") for path in paths for name, _ in declared(project.tree, path))


def _placed_where_declared(report: ScanReport, tree: Tree) -> ScanReport:
    """A transitive dependency stays with the project's main build file."""
    places: dict[tuple[str, str], str] = {}
    for manifest in {each.path for each in report.issues}:
        for path in _build_files(tree, folder_of(manifest)):
            for name, _ in declared(tree, path):
                places.setdefault((manifest, name), path)
    issues = (replace(each, path=places.get((each.path, each.package), each.path)) for each in report.issues)
    return replace(report, issues=tuple(issues))


AUDIT = Audit(
    ecosystem="Maven",
    resolved=lambda project: [Listing(project.manifest, _FORMAT, f"home/{_FOLDER}/{_FORMAT}")],
    list_packages=_list_packages,
    has_packages=_has_packages,
    refine=_placed_where_declared,
)
