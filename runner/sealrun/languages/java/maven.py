"""Maven projects: the Java that they need, their downloads and their default commands."""

import shlex
from collections.abc import Iterator, Sequence

from sealrun.languages.java.downloads import in_copy
from sealrun.languages.java.versions import feature_release
from sealrun.languages.topics.project import ProjectContext
from sealrun.model import regex as re
from sealrun.model.plan import Install
from sealrun.source.tree import Tree
from sealrun.tools.files import existing, join, relative, upwards
from sealrun.tools.jvm_builds import maven
from sealrun.tools.pom import module_folders, plugin, plugins, properties, read_pom, resolved, text_at

_RELEASE_PROPERTIES = ("maven.compiler.release", "maven.compiler.target", "maven.compiler.source", "java.version")
# What these download does not depend on the sources.
_PLAIN_PLUGINS = re.compile(
    r"maven-(compiler|surefire|resources|enforcer|checkstyle|jar|source|javadoc|gpg|shade|assembly|bundle)-plugin"
    r"|(jacoco|build-helper|spring-boot|moditect|nexus-staging|central-publishing|bnd)-maven-plugin"
)
# Surefire downloads its provider only once it has found a test class. These flags then let it run none of its tests.
_NO_TESTS = (
    "-Dtest='*#sealrunNone' -Dit.test='*#sealrunNone' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false "
    "-Dmaven.test.failure.ignore"
)
_STUBS = (
    "mkdir -p $module/src/main/java $module/src/test/java && "
    "echo 'class Stub {}' > $module/src/main/java/Stub.java && "
    "echo 'public class StubTest {}' > $module/src/test/java/StubTest.java"
).replace("$module", '"$module"')


def releases(tree: Tree, directory: str) -> Iterator[tuple[int, str]]:
    """Each Java release that a module compiles for or that the build insists on, with its file."""
    root = read_pom(tree, directory)
    for folder in module_folders(tree, directory):
        pom = read_pom(tree, folder)
        values = [properties(pom).get(name, "") for name in _RELEASE_PROPERTIES]
        for each in (*pom.iterfind("build/plugins/plugin"), *pom.iterfind("build/pluginManagement/plugins/plugin")):
            if text_at(each, "artifactId") == "maven-compiler-plugin":
                values += (text_at(each, f"configuration/{name}") for name in ("release", "target", "source"))
            values += (text_at(rule, "version").lstrip("[(") for rule in each.iter("requireJavaVersion"))
        found = (feature_release(resolved(value.rstrip(",)]"), pom, root)) for value in values)
        yield from ((int(each), join(folder, "pom.xml")) for each in found if re.fullmatch("[0-9]{1,2}", each))


def build_command(tree: Tree, directory: str) -> str:
    return f"{maven(tree, directory)} test-compile"


def test_command(tree: Tree, directory: str) -> str:
    """Integration tests run only in the later phases."""
    poms = (read_pom(tree, folder) for folder in module_folders(tree, directory))
    integrates = any(plugin(pom, "maven-failsafe-plugin") is not None for pom in poms)
    return f"{maven(tree, directory)} --fail-at-end {'verify -Dgpg.skip' if integrates else 'test'}"


def install(project: ProjectContext, others: Sequence[str]) -> Install:
    """`others` are the further commands that must then run offline."""
    tree, directory = project.tree, project.directory
    folders = module_folders(tree, directory)
    commands = list(dict.fromkeys([test_command(tree, directory), *others]))
    whole = in_copy(directory, *(f"attempt {each} {_NO_TESTS}" for each in commands))
    poms = sorted({path for folder in (*folders, *upwards(directory)) for path in existing(tree, folder, "pom.xml")})
    locked = not any(
        re.search(r"<version>\s*(?:[\[(][^<]*,\s*\)|LATEST|RELEASE)</version>\s*(?:<scope|</dep)", tree.text(each))
        for each in poms
    )
    if others or not all(_is_plain(tree, folder) for folder in folders):
        return Install(whole, locked=locked)
    # From the POMs and one empty class, so that a commit which changes only sources needs no install.
    stubs = f"for module in {shlex.join(f'./{relative(each, directory)}' for each in folders)}; do {_STUBS}; done"
    fetch = in_copy(directory, stubs, f"{commands[0]} {_NO_TESTS}")
    settings = [path for folder in upwards(directory) for path in tree.under(join(folder, ".mvn"))]
    return Install(whole, fetch, (*poms, *settings, *project.existing("mvnw")), locked=locked)


def _is_plain(tree: Tree, folder: str) -> bool:
    pom = read_pom(tree, folder)
    bound = (name for name, each in plugins(pom) if each.find("executions/execution") is not None)
    has_own_layout = text_at(pom, "build/sourceDirectory") or text_at(pom, "build/testSourceDirectory")
    return not has_own_layout and all(map(_PLAIN_PLUGINS.fullmatch, bound))
