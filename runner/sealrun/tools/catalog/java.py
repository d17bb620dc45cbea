"""Maven, Gradle, the JDK's programs, and the checks that run as plugins of a build."""

from collections.abc import Sequence

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.model.reported_tests import REPORT_FOLDER, REPORTER_FOLDER
from sealrun.model.workspace import REPO
from sealrun.tools.calls import Call, quoted
from sealrun.tools.catalog import late
from sealrun.tools.output.record import Output
from sealrun.tools.record import Default, Kinds, Settings, Sign, Tool
from sealrun.tools.roles import LogFix, Reporter, Selector, SuiteFiles, TaskRunner

_MAVEN_VALUED = (
    "-D", "--define", "-P", "--activate-profiles", "-f", "--file", "-pl", "--projects", "-s", "--settings", "-gs",
    "--global-settings", "-t", "--toolchains", "-T", "--threads", "-rf", "--resume-from", "-l", "--log-file", "-b",
)  # fmt: skip
_GRADLE_VALUED = (
    "-x", "--exclude-task", "-p", "--project-dir", "-P", "-D", "-I", "--init-script", "-g", "--gradle-user-home",
    "--tests", "--console", "--warning-mode", "--max-workers", "--gradle-version",
)  # fmt: skip
# What may stand before a Gradle task's name, and after a Maven goal's.
_PROJECT, _EXECUTION = r"(?:\S*:)?", r"(?:@\S+)?"
_GRADLE_SUITE = r"(?:test|(?:[uU]nit|[iI]ntegration|[fF]unctional|integ|jvm|e2e|acceptance)Tests?)"
_SPOTLESS_COMPLAINT = "The following files had format violations"


def _without_tests(kinds: Kinds) -> Kinds:
    return tuple(kind for kind in kinds if kind is not Kind.TESTS)


def _maven_kinds(call: Call, kinds: Kinds) -> Kinds:
    defined = dict(each.partition("=")[::2] for each in call.values("-D", "--define"))
    skips = any(defined.get(name) in ("", "true") for name in ("skipTests", "maven.test.skip", "maven.test.skip.exec"))
    return _without_tests(kinds) if skips else kinds


def _gradle_kinds(call: Call, kinds: Kinds) -> Kinds:
    if "-m" in call.arguments:
        return ()
    excluded = set(call.values("-x", "--exclude-task"))
    suites = {each for each in call.operands(_GRADLE_VALUED) if re.fullmatch(_PROJECT + _GRADLE_SUITE, each)}
    return _without_tests(kinds) if excluded & {"test", "check"} and not suites - excluded else kinds


def _only_options(call: Call, valued: Sequence[str]) -> tuple[str, ...]:
    """Its flags and their values, without its goals."""
    pairs = zip(call.argv, call.arguments, strict=False)
    return quoted([word for before, word in pairs if word.startswith("-") or before in valued])


def _maven_fix(call: Call) -> list[str]:
    execution = next((each for each in call.arguments if each.startswith("spotless:check@")), "spotless:check")
    return [*_only_options(call, _MAVEN_VALUED), *quoted([execution.replace(":check", ":apply")])]


def _gradle_fix(call: Call) -> list[str]:
    return [*_only_options(call.without(valued=("--tests",)), _GRADLE_VALUED), "spotlessApply"]


def _maven_runs_tests(call: Call) -> bool:
    return bool(_maven_kinds(call, (Kind.TESTS,)))


def _gradle_runs_tests(call: Call) -> bool:
    return bool(_gradle_kinds(call, (Kind.TESTS,))) and "--dry-run" not in call.arguments


# sealrun's mavenrc and its init script for Gradle load the hooks that these variables name.
_START = f"""command -v java || [ -n "${{JAVA_HOME:-}}" ] || return 0
printf '%s\\n' {REPORT_FOLDER} {REPO} > {REPORTER_FOLDER}/jvm-folders
mkdir -p {REPORT_FOLDER}/maven-state
[ -f {REPORT_FOLDER}/maven-state/since ] || touch {REPORT_FOLDER}/maven-state/since
export SEALRUN_MAVEN_HOOK={REPORTER_FOLDER}/maven-start.sh SEALRUN_GRADLE_HOOK={REPORTER_FOLDER}/gradle-report.gradle"""

_MAVEN_REPORTER = Reporter(
    "maven",
    late("reporters.java:read_maven_report"),
    expected=_maven_runs_tests,
    hooks=("wrappers.sh", "maven.sh", "maven-start.sh", "maven-reports.awk"),
    start=_START,
    collect=f"sr_hooks={REPORTER_FOLDER} sr_reports={REPORT_FOLDER} sr_root={REPO}\n"
    '. "$sr_hooks/maven.sh" && sr_keep_reports',
)
_GRADLE_REPORTER = Reporter(
    "gradle",
    late("reporters.java:read_gradle_report"),
    expected=_gradle_runs_tests,
    hooks=("gradle-report.gradle",),
    start=_START,
)

_MAVEN = Tool(
    "mvn",
    "java",
    wrapper="mvnw",
    valued=_MAVEN_VALUED,
    goals={
        "compile|test-compile": (Kind.BUILD,),
        f"test|(?:surefire:test|failsafe:integration-test){_EXECUTION}": (Kind.TESTS,),
        "package|integration-test|verify|install": (Kind.BUILD, Kind.TESTS),
        f"(?:checkstyle|pmd|spotbugs):(?:cpd-)?check{_EXECUTION}": (Kind.LINT,),
        f"(?:spotless:check|fmt:check|formatter:validate|spring-javaformat:validate){_EXECUTION}": (Kind.FORMAT,),
    },
    refine=_maven_kinds,
    labels={"checkstyle:check": "checkstyle", "spotless:check": "spotless"},
    runs_code=True,
    settings=Settings(
        other_files=(".mvn/*", "junit-platform.properties", "testng.xml"),
        scripts=("mvnw",),
        restore={"pom.xml": late("jvm_settings:restore_pom")},
    ),
    output=Output(
        findings=(
            r"\[(?P<severity>ERROR|WARNING)\] (?P<path>/.+?\.(?:java|kt)):(?:\[| \()(?P<line>\d+)(?:, ?\d+)?[\])] "
            r"(?P<message>.*)",
        ),
        read_counts=late("output.java:surefire_counts"),
        despite_exit_status=r"^\[ERROR\] (?:There are test failures|Tests run: \d+, [^-\n]*\d$)",
        failed_tests=(
            r"^(?:\[ERROR\] )?([\w.$]+(?:[({\[]\S.*?)?)(?: --| ) Time elapsed: [^<\n]*<<< (?:FAILURE|ERROR)!",
        ),
        report_start=r"(?:\[ERROR\] )?[\w.$]+(?:[({\[]\S.*?)?(?: --| ) Time elapsed: [^<]*<<< (?:FAILURE|ERROR)!",
        report_end=r"(?:\[INFO\] )?(?:Results ?:|Running [\w.$]+$)",
        failure_readers=(late("output.java:failures"),),
        wrong_toolchain=r"Detected (?:JDK|Maven) [vV]ersion:? .{1,200} is not in the allowed range"
        r"|Cannot find matching toolchain|requires Maven version \d",
        offline=r"Cannot access .{1,200} in offline mode|No plugin found for prefix .{1,400}offline",
        broken_download=r"Could not transfer (?:artifact|metadata)|PKIX path building failed",
    ),
    log_fixes=(LogFix("spotless:apply", _SPOTLESS_COMPLAINT, arguments=_maven_fix),),
    selector=Selector(late("selectors.java:maven_test")),
    reporter=_MAVEN_REPORTER,
    suite_files=SuiteFiles(
        "java",
        late("jvm_builds:test_command"),
        title=r"(?:[a-z_]\w*\.)*[A-Z][\w$]*[.#]([a-z_]\w*)(?:[({\[].*)?|(\w+)(?:\[.*\])?\([\w$]+\.[\w.$]+\)",
        read_name=late("selectors.java:read_test_name"),
        keywords="void|class",
    ),
    describes=r"-v$|-version$",
    publishes=r"mvnw? [^\n;&|]{0,300}?(?:deploy|release:perform)",
    # It downloads plugins and dependencies as it comes to need them, and its wrapper downloads Maven.
    downloads_itself=True,
    is_offline=lambda _tree, call: call.program == "mvn" and not {"-o", "--offline"}.isdisjoint(call.arguments),
    tasks=TaskRunner(read_named=late("jvm_builds:default_goal")),
)

_GRADLE = Tool(
    "gradle",
    "java",
    wrapper="gradlew",
    valued=_GRADLE_VALUED,
    goals={
        rf"{_PROJECT}(?:assemble|classes|testClasses|jar|compile\w*Java)": (Kind.BUILD,),
        rf"{_PROJECT}(?:{_GRADLE_SUITE}|check)": (Kind.TESTS,),
        rf"{_PROJECT}build": (Kind.BUILD, Kind.TESTS),
        rf"{_PROJECT}(?:checkstyle|pmd|spotbugs)\w*": (Kind.LINT,),
        rf"{_PROJECT}spotless\w*Check": (Kind.FORMAT,),
    },
    guesses_goals=True,
    refine=_gradle_kinds,
    labels={"checkstyleMain": "checkstyle", "spotlessCheck": "spotless"},
    runs_code=True,
    settings=Settings(
        other_files=("settings.gradle*", "gradle.properties", "gradle/*.gradle*", "gradle/wrapper/*"),
        scripts=("gradlew", "buildSrc/*", "build-logic/*"),
        restore=dict.fromkeys(("build.gradle", "build.gradle.kts"), late("jvm_settings:restore_gradle_script")),
    ),
    output=Output(
        findings=(r"e: (?P<path>(?:file://)?/[^:]+\.kts?):(?P<line>\d+):\d+ (?P<message>.*)",),
        # Gradle prints no counts, and does not name a test's package. sealrun's init script prints these lines.
        summaries=(r"^Tests of :\S+: (?P<tally>\d+ passed, \d+ failed, \d+ skipped)$",),
        read_counts=late("output.java:idle_test_tasks"),
        despite_exit_status=r"^There were failing tests\. See ",
        failed_tests=(r"^Failed test: (\S.*)$",),
        report_start="Failed test: ",
        report_end=r"Tests of :\S+: \d|FAILURE: Build ",
        wrong_toolchain=r"Gradle requires JVM \d+ or later|No matching toolchains found|Cannot find a Java installation"
        r"|No compatible toolchains found|Minimum supported Gradle version is|SDK location not found",
        offline="No cached version .{0,300}available for offline mode|cannot be resolved in offline mode",
        broken_download=r"Could not (?:GET|HEAD) 'http",
    ),
    log_fixes=(LogFix("spotlessApply", _SPOTLESS_COMPLAINT, arguments=_gradle_fix),),
    selector=Selector(late("selectors.java:gradle_test")),
    reporter=_GRADLE_REPORTER,
    only_starts_tests=True,
    describes=r"-v$|--stop$",
    publishes=r"gradlew? [^\n;&|]{0,300}?(?:publish|publishPlugins|publishToSonatype|publish\w*ToMavenCentral)",
    is_offline=lambda _tree, call: "--offline" in call.arguments,
)

TOOLS = (
    _MAVEN,
    _GRADLE,
    Tool("java", "java", describes="-version$"),
    Tool(
        "javac",
        "java",
        describes="-version$",
        output=Output(
            wrong_toolchain=r"Unsupported class file major version|compiled by a more recent version of the Java"
            r"|invalid (?:target|source) release: |release version \d+ not supported"
            r"|(?:Source|Target) option [\d.]+ is no longer supported"
        ),
        suppression_in_code=r"@\s*Suppress(?:FB)?Warnings\s*\([^)]*",
    ),
    Tool(
        "checkstyle",
        "java",
        kind=Kind.LINT,
        package="checkstyle",
        settings=Settings(other_files=("*checkstyle*.xml", "checkstyle/*", "google_checks.xml", "sun_checks.xml")),
        defaults=(Default(late("jvm_builds:checkstyle_command"), signs=(Sign.DEPENDENCY,)),),
        output=Output(
            findings=(
                r"(?:\[ant:checkstyle\] )?\[(?P<severity>ERROR|WARN)\] (?P<path>/[^:]+):(?P<line>\d+)(?::\d+)?: "
                r"(?P<message>.*) \[(?P<rule>\w+)\]$",
                r"\[(?P<severity>ERROR|WARNING)\] (?P<path>[^\s:][^:]*):\[(?P<line>\d+)(?:,\d+)?\] \(\w+\) "
                r"(?P<rule>\w+): (?P<message>.*)",
            )
        ),
        suppression=r"CHECKSTYLE[:. ]\s*OFF|SUPPRESS CHECKSTYLE|CSOFF|@checkstyle\b",
    ),
    Tool(
        "spotless",
        "java",
        kind=Kind.FORMAT,
        package="spotless",
        settings=Settings(other_files=("spotless/*", "spotless.*", "*.importorder", "*eclipse*format*.xml")),
        defaults=(Default(late("jvm_builds:spotless_command"), signs=(Sign.DEPENDENCY,)),),
        output=Output(readers=(late("output.java:unformatted"),), check_cause=late("output.java:missing_ratchet")),
        suppression=r"spotless:\s*off|@formatter:off",
    ),
)
