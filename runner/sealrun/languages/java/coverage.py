"""Java's coverage, by JaCoCo: the build's own agent and reports where it has them, and otherwise sealrun's."""

import posixpath
from functools import cache

from sealrun.languages.java.packages import module_of, package_of
from sealrun.languages.sources import is_test_path
from sealrun.languages.topics.coverage import CoverageTool, PathResolver, probe_scripts
from sealrun.model.measures import Probe
from sealrun.model.plan import Step
from sealrun.source.tree import Tree

_STARTER = "/opt/jacoco/starter.jar"
# Every JVM reads this variable, so it reaches the tests whatever Surefire's `argLine` or Gradle's `jvmArgs` say.
# A JVM whose agent is missing does not start, and an image of the project's own lacks it.
_START = f"""[ -f {_STARTER} ] && sh "$SEALRUN_PROBE/includes.sh" > "$SEALRUN_PROBE/includes" &&
    export JAVA_TOOL_OPTIONS="-javaagent:{_STARTER}=$SEALRUN_PROBE ${{JAVA_TOOL_OPTIONS:-}}\""""
# A project's own report may name the files of other languages on the JVM.
_SOURCES = (".java", ".kt", ".groovy", ".scala")


def _probe(_tree: Tree, _step: Step) -> Probe:
    return Probe(
        "java",
        _START,
        '/usr/bin/python3 -I "$SEALRUN_PROBE/report_java.py"',
        probe_scripts("java", "includes.sh", "report_java.py"),
        hint="The tests must keep JAVA_TOOL_OPTIONS, and leave the classes in `target` or `build`. "
        "With an `image` of your own, name JaCoCo's XML report under `thresholds.coverage.reports`.",
    )


def _path_resolver(tree: Tree) -> PathResolver:
    """For `MODULE:shop/Cart.java`. The module is a folder, a folder's name, or a title that tells nothing."""

    @cache
    def index() -> dict[tuple[str, str], str]:
        found: dict[tuple[str, str], str] = {}
        paths = (path for path in tree.entries if path.endswith(_SOURCES))
        for path in sorted(paths, key=lambda path: (is_test_path(path), len(path))):
            name = posixpath.join(package_of(tree.text(path)).replace(".", "/"), posixpath.basename(path))
            folder = module_of(path)
            for module in (folder, posixpath.basename(folder), ""):
                found.setdefault((module, name), path)
        return found

    def resolve(printed: str) -> list[str]:
        module, colon, name = printed.rpartition(":")
        if not (colon and name.endswith(_SOURCES)):
            return []
        return [index()[key] for key in ((posixpath.normpath(module), name), ("", name)) if key in index()]

    return resolve


COVERAGE = CoverageTool(
    probe=_probe,
    # `images/java/jacoco/checksums` is for this release.
    images={"jacoco": "0.8.14"},
    report_tools={"jacoco": "JaCoCo"},
    test_tools=("mvn", "gradle"),
    path_resolver=_path_resolver,
)
