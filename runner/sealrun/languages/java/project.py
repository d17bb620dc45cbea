"""Java: Maven and Gradle projects, with their modules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sealrun.languages.java import gradle, maven
from sealrun.languages.java.manifests import MANIFESTS
from sealrun.languages.java.versions import GRADLE, VERSIONS, runs_gradle
from sealrun.languages.tool_checks import tool_checks
from sealrun.languages.topics.project import Build, CheckSpec, Language, ProjectContext, ProjectSpec
from sealrun.languages.versions import Range
from sealrun.model import regex as re
from sealrun.model.plan import Environment, ImageSpec, Kind, Toolchain
from sealrun.model.releases import further_name
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.jvm_builds import is_maven, uses_plugin
from sealrun.tools.kinds import kinds_of
from sealrun.tools.pom import module_folders

_LOOKED_FOR = {
    Kind.BUILD: "a Maven or Gradle build that no test command covers",
    Kind.TYPES: "nothing: the build checks Java's types",
    Kind.LINT: "Checkstyle's plugin in the build",
    Kind.FORMAT: "Spotless's plugin in the build",
    Kind.TESTS: "source files under src/test",
}
_SOURCE = r"\.(?:java|kt|groovy|scala)$"
_TEST_SOURCE = re.compile(rf"(?:^|/)(?:tests?|src/\w+Test)/.*{_SOURCE}")
# By release: the last JDK that compiles for it.
_LAST_JDK = {5: 8, 6: 11, 7: 17}


def has_tests(_tree: Tree, directory: str, files: Sequence[str]) -> bool:
    return any(_TEST_SOURCE.search(path.removeprefix(f"{directory}/")) for path in files)


def members(tree: Tree, directory: str) -> list[str]:
    return list(dict.fromkeys([*module_folders(tree, directory)[1:], *gradle.member_folders(tree, directory)]))


def plan_project(project: ProjectContext) -> ProjectSpec:
    tree, directory = project.tree, project.directory
    uses_maven = is_maven(tree, directory)
    checks = list(_checks(project, uses_maven))
    if not uses_maven and GRADLE in project.toolchains:
        # The wrapper would ask for its own release.
        checks = [replace(each, command=re.sub(r"^(\./|bash )gradlew", GRADLE, each.command)) for each in checks]
    others = [each.command for each in checks if each.kind in (Kind.LINT, Kind.FORMAT)]
    others += _configured_commands(project, uses_maven)
    environment = Environment(
        "",
        directory,
        ImageSpec(_toolchains(project, uses_maven)),
        (maven.install if uses_maven else gradle.install)(project, others) if checks or others else None,
        # Maven's own JVM lives too briefly to gain from the optimising compiler. Tests run in another.
        {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1"} if uses_maven else {},
        offline_env={"SEALRUN_OFFLINE": "1"},
    )
    return ProjectSpec({"": environment}, checks, _LOOKED_FOR)


def _checks(project: ProjectContext, uses_maven: bool) -> Iterator[CheckSpec]:
    tree, directory = project.tree, project.directory
    manifest = project.first(*MANIFESTS.files) or ""
    is_tested = has_tests(tree, directory, project.files)
    has_sources = any(re.search(_SOURCE, path) for path in project.files)
    # An app's `android` folder needs an SDK that sealrun lacks. Only its tests are worth an error.
    if not has_sources or not (uses_maven or is_tested or not gradle.is_android(tree, directory)):
        return
    tool = "mvn" if uses_maven else GRADLE
    # Both tools compile before they test.
    builds = Kind.TESTS not in project.covered_kinds
    if builds:
        command = (maven.build_command if uses_maven else gradle.build_command)(tree, directory)
        yield CheckSpec(Kind.BUILD, tool, command, manifest, directory)
    yield from tool_checks(project, "java", manifest, partial(uses_plugin, tree, directory))
    if is_tested:
        command = (maven.test_command if uses_maven else gradle.test_command)(tree, directory)
        yield CheckSpec(Kind.TESTS, tool, command, manifest, directory, build=Build.NEEDED if builds else Build.UNUSED)


def _configured_commands(project: ProjectContext, uses_maven: bool) -> Iterator[str]:
    """The configured checks that call its build tool. They too run offline, so the install rehearses them."""
    for call in project.configured:
        is_own = call.name in (("mvn", "mvnw") if uses_maven else ("gradle", "gradlew"))
        is_known = call.directory == project.directory and not call.opaque and UNKNOWN not in call.text
        if is_own and is_known and (kinds := kinds_of(call)) and not re.search(r"deploy|publish|release", call.text):
            yield call.text + (" -x test" if Kind.TESTS in kinds and not uses_maven else "")


def _toolchains(project: ProjectContext, uses_maven: bool) -> tuple[Toolchain, ...]:
    tree, directory = project.tree, project.directory
    calls = project.suites(PROJECT)
    if uses_maven:
        return (VERSIONS.choose(project, calls, _allowed(list(maven.releases(tree, directory)), None)),)
    build_tool = gradle.toolchain(project)
    jdk = VERSIONS.choose(project, calls, _allowed(list(gradle.releases(tree, directory)), build_tool))
    others = (each for each in gradle.toolchain_jdks(tree, directory) if each.versions != jdk.versions)
    return (jdk, *(replace(each, name=further_name("java", each.versions[0])) for each in others), build_tool)


def _allowed(releases: Sequence[tuple[int, str]], build_tool: Toolchain | None) -> Range:
    """The JDKs that can run the build and compile its sources. A newer one than needed often breaks plugins."""
    floor, origin = max(releases, default=(0, build_tool.origin if build_tool else "default"))
    known = [int(each) for each in VERSIONS.known]
    usable = [each for each in known if not build_tool or runs_gradle(each, build_tool)]
    ceiling = min((_LAST_JDK.get(release, known[-1]) for release, _ in releases), default=known[-1])
    fitting = [each for each in usable if floor <= each <= max(ceiling, floor)]
    if not fitting and build_tool:
        # It must compile with a toolchain, which need not be the JDK that runs Gradle.
        fitting = usable[-1:]
    fitting = [each for each in fitting if each <= int(VERSIONS.default)] or fitting[:1]
    return Range(str(floor), origin, lambda series: int(series) in fitting)


PROJECT = Language(
    name="java",
    manifests=MANIFESTS.files,
    versions=VERSIONS,
    plan=plan_project,
    has_tests=has_tests,
    members=members,
    extra_toolchains=(GRADLE,),
)
