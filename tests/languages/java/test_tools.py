"""What is read from Maven's and Gradle's output and settings, and the commands that select their tests."""

import subprocess

import pytest

from sealrun.features.fix.fixers.rewriters import rewriters
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Counts
from sealrun.planning.check_config_files import restorer_of
from sealrun.tools.calls import Call, Job
from sealrun.tools.catalog import tool_for
from sealrun.tools.causes import check_cause
from sealrun.tools.counts import hides_failures, read_counts
from sealrun.tools.download_caches import cleaning
from sealrun.tools.failed_tests import read_failed_tests
from sealrun.tools.failures import TEST_FAILURES
from sealrun.tools.findings import DIAGNOSTICS, read_findings
from sealrun.tools.host_settings import read_host_settings
from sealrun.tools.selectors.base import Invocation
from sealrun.tools.selectors.java import read_test_name
from tests.languages.java.projects import GRADLE, JUNIT, MAVEN, SCRIPT, SOURCES, pom, with_plugin
from tests.planning.plans import under

TRACE = """org.opentest4j.AssertionFailedError: expected: <4> but was: <6>
\tat org.junit.jupiter.api.Assertions.assertEquals(Assertions.java:531)
\tat shop.CartTest.doubles(CartTest.java:10)
"""
SUREFIRE = f"""[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0 s <<< FAILURE! -- in a.B
[ERROR] shop.CartTest.doubles -- Time elapsed: 0.01 s <<< FAILURE!
{TRACE}
[INFO] Results:
[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1
"""
GRADLE_LOG = f"Failed test: shop.CartTest.doubles\n{TRACE}\nTests of :test: 1 passed, 1 failed, 1 skipped\n"


def findings(log, readers):
    return [(each.path, each.line, each.rule, each.message) for each in read_findings(log, str, readers)]


@pytest.mark.parametrize("log", [SUREFIRE, GRADLE_LOG], ids=["maven", "gradle"])
def test_a_failed_suite_is_read(log):
    assert read_counts(log) == [Counts(1, 1, 1)]
    assert read_failed_tests(log) == ("shop.CartTest.doubles",)
    assert findings(log, TEST_FAILURES) == [("shop/CartTest.java", 10, None, TRACE.partition("\n")[0])]


def test_an_older_surefire_names_the_method_first():
    log = "Tests run: 1, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0 sec <<< FAILURE!\n"
    log += "doubles(shop.CartTest)  Time elapsed: 0.004 sec  <<< FAILURE!\n"
    assert read_failed_tests(log) == ("doubles(shop.CartTest)",)


@pytest.mark.parametrize(
    "line",
    ["[INFO] Tests are skipped.", "[INFO] No tests to run.", "> Task :a:test FROM-CACHE", "> Task :test UP-TO-DATE"],
)
def test_a_suite_that_did_not_run_counts_no_test(line):
    assert read_counts(f"{line}\nBUILD SUCCESS\n") == [Counts()]


def test_only_a_runners_own_words_show_that_it_ignored_failures():
    assert hides_failures(SUREFIRE)
    assert hides_failures(f"{GRADLE_LOG}There were failing tests. See the report at: file:///a\n")
    flaky = SUREFIRE.replace("[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1\n", "")
    assert not hides_failures(flaky)


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("[ERROR] /a/Cart.java:[5,12] cannot find symbol", ("/a/Cart.java", 5, None, "cannot find symbol")),
        ("/a/Cart.java:5: error: ';' expected", ("/a/Cart.java", 5, None, "';' expected")),
        ("[WARN] /a/Cart.java:5:3: No braces. [NeedBraces]", ("/a/Cart.java", 5, "NeedBraces", "No braces.")),
        ("[ant:checkstyle] [ERROR] /a/Cart.java:5: Long. [LineLength]", ("/a/Cart.java", 5, "LineLength", "Long.")),
        ("[ERROR] src/Cart.java:[5,3] (blocks) NeedBraces: None.", ("src/Cart.java", 5, "NeedBraces", "None.")),
        (
            "> The following files had format violations:\n      src/Cart.java\n          @@ -3,4 +3,4 @@\n"
            "          -a.b\n  Run './gradlew spotlessApply' to fix these violations.\n  other.txt",
            ("src/Cart.java", 3, None, "not formatted"),
        ),
    ],
)
def test_findings(log, expected):
    assert findings(log, DIAGNOSTICS) == [expected]


@pytest.mark.parametrize(
    ("log", "ours"),
    [
        ("Fatal error compiling: error: release version 21 not supported", True),
        (
            "Cannot access central (https://a.invalid) in offline mode and the artifact a:b has not been downloaded",
            True,
        ),
        ("Execution failed for task ':spotlessJava'.\n> No such reference 'origin/main'", True),
        ("[ERROR] /a/Cart.java:[5,12] cannot find symbol", False),
    ],
)
def test_whose_failure_it_is(log, ours):
    assert check_cause(log, 1, "build").ours is ours


@pytest.mark.parametrize(
    ("command", "name", "expected"),
    [
        (
            "mvn -B -P all clean verify",
            "shop.CartTest.doubles(int)[1]",
            "mvn -B -P all test '-Dtest=shop.CartTest#doubles*' ",
        ),
        ("./mvnw test -Dtest=A", "doubles(shop.CartTest)", "./mvnw test '-Dtest=shop.CartTest#doubles*' "),
        ("mvn test", "shop.CartTest", "mvn test -Dtest=shop.CartTest "),
        (
            "./gradlew --info build",
            "shop.CartTest.doubles",
            "./gradlew --info :core:test --tests=shop.CartTest.doubles",
        ),
    ],
)
def test_one_test_is_selected(repo, command, name, expected):
    call = Call(tuple(command.split()), ".", "", Job(""))
    with repo.commit({"settings.gradle": "include 'core'", **under("core", SOURCES)}).tree() as tree:
        selected = tool_for(call).selector.select(Invocation((), (), call, tree), [read_test_name(name, tree, ".")])
    assert selected.startswith(expected)


def restored(repo, before, after, path):
    with repo.commit(before).tree() as base, repo.commit(after).tree() as head:
        sections, text = restorer_of(path)(base, head, path)
    return text if sections else None


def test_an_untrusted_pom_keeps_its_dependencies_and_loses_its_settings(repo):
    skipping = with_plugin("maven-surefire-plugin", "<configuration><skip>true</skip></configuration>")
    changed = pom(skipping.replace("5.10.2", "5.11.0"), properties="<skipTests>true</skipTests>")
    assert restored(repo, MAVEN, {"pom.xml": changed}, "pom.xml") == pom(JUNIT.replace("5.10.2", "5.11.0"))


def test_an_untrusted_script_keeps_its_dependencies_and_loses_the_rest(repo):
    bumped = SCRIPT.replace("5.10.2", "5.11.0")
    assert restored(repo, GRADLE, {"build.gradle": bumped}, "build.gradle") is None
    text = restored(repo, GRADLE, {"build.gradle": bumped + "test.enabled = false\n"}, "build.gradle")
    assert ("5.11.0" in text, "enabled" in text) == (True, False)


@pytest.mark.parametrize(
    ("patterns", "chosen"),
    [(["*", "central"], 1), (["*,!central", "external:*"], 1), (["snapshots"], None)],
)
def test_the_users_mirror_of_central_is_read_without_credentials(tmp_path, patterns, chosen):
    mirrors = "".join(
        f"<mirror><mirrorOf>{each}</mirrorOf><url>https://me:pw@${{env.HOST}}/{at}/</url></mirror>"
        for at, each in enumerate(patterns)
    )
    (tmp_path / ".m2").mkdir()
    (tmp_path / ".m2/settings.xml").write_text(f'<settings xmlns="urn:a"><mirrors>{mirrors}</mirrors></settings>')
    found = read_host_settings({"HOME": str(tmp_path), "HOST": "mirror.invalid"}).mirrors
    assert found.get("SEALRUN_MAVEN_MIRROR") == (chosen and f"https://mirror.invalid/{chosen}")


def test_only_downloads_from_central_are_inherited(tmp_path):
    origins = {
        "kept/1": "central",
        "installed/1": "",
        "checkout/1": "local",
        "copied/1": None,
        "a/1-SNAPSHOT": "central",
    }
    for folder, origin in origins.items():
        (path := tmp_path / "maven/repository" / folder).mkdir(parents=True)
        (path / "a.jar").touch()
        if origin is not None:
            (path / "_remote.repositories").write_text(f"#NOTE\na.jar>{origin}=\n")
    for name in ("build-cache-1", "modules-2"):
        (tmp_path / "gradle" / name).mkdir(parents=True)
    subprocess.run(["sh", "-ec", f"CACHE={tmp_path}\n" + cleaning().partition("\n")[2]], check=True)
    assert [each.parent.parent.name for each in tmp_path.rglob("*.jar")] == ["kept"]
    assert [each.name for each in (tmp_path / "gradle").iterdir()] == ["modules-2"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [("./mvnw -B -P all verify", "./mvnw -B -P all spotless:apply"), ("gradle check", "gradle spotlessApply")],
)
def test_spotless_repairs_what_it_reports(repo, command, expected):
    step = Step(".:tests", ".", Kind.TESTS, command)
    with repo.commit(MAVEN).tree() as tree:
        assert not list(rewriters(tree, step, SUREFIRE, []))
        (fixer,) = rewriters(tree, step, "The following files had format violations:", [])
    assert fixer.command == expected
