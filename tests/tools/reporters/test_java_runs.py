"""Real Maven and Gradle builds under their reporters."""

import pytest

from tests.languages.java.projects import JUNIT, SCRIPT, pom
from tests.tools.reporters.steps import run_steps

pytestmark = [pytest.mark.engine, pytest.mark.slow]

PATH = "core/src/test/java/shop/CartTest.java"
SUITE = """
    package shop;

    import java.util.stream.Stream;
    import org.junit.jupiter.api.*;
    import org.junit.jupiter.params.ParameterizedTest;
    import org.junit.jupiter.params.provider.ValueSource;

    class CartTest {
      static int tries;

      @Test void adds() {
        System.out.println("]]> <testcase name='printed'/>");
        if ("exit".equals(System.getenv("DO"))) System.exit(0);
        if ("flake".equals(System.getenv("DO"))) Assertions.assertTrue(++tries > 1);
      }

      @Test @Disabled void later() {}

      @ParameterizedTest @ValueSource(ints = 1) void each(int number) {}

      @TestFactory Stream<DynamicTest> made() { return Stream.of(DynamicTest.dynamicTest("one", () -> {})); }

      @Nested class Empty { @Test void isFree() {} }
    }
"""
STALE = '<testsuite><testcase classname="shop.Gone" name="old"/></testsuite>'


def test_maven_reports_what_this_step_ran_even_after_a_clean(repo):
    modules = "<packaging>pom</packaging><modules><module>core</module><module>bare</module></modules>"
    files = {
        "pom.xml": pom(modules, "parent"),
        "core/pom.xml": pom(JUNIT, "core"),
        "bare/pom.xml": pom("", "bare"),
        PATH: SUITE,
        "core/target/surefire-reports/TEST-shop.Gone.xml": STALE,
    }
    scripts = {
        "flaky": "DO=flake mvn -B test -Dsurefire.rerunFailingTestsCount=1",
        "no tests": "mvn -B test -pl bare",
        "cleaned": "mvn -B test && mvn -B clean",
    }
    ran = run_steps(repo, files, scripts)
    outcomes = {
        "core::shop.CartTest.adds": "passed",
        "core::shop.CartTest.later": "skipped",
        "core::shop.CartTest.each(int)[1]": "passed",
        "core::shop.CartTest.made()[1]": "passed",
        "core::shop.CartTest$Empty.isFree": "passed",
    }
    for name, each in ran.items():
        assert (each.exit_code, each.is_unfinished, each.outcomes) == (0, False, {} if name == "no tests" else outcomes)
    assert ran["cleaned"].places["core::shop.CartTest.each(int)[1]"] == ("each", PATH)


def test_gradle_reports_only_tasks_that_ran(repo):
    files = {"settings.gradle": "include 'core', 'bare'", "core/build.gradle": SCRIPT, PATH: SUITE}
    files["bare/build.gradle"] = "plugins { id 'java' }"
    command = "gradle --build-cache --configuration-cache"
    scripts = {
        "first": f"{command} test",
        "stored plan": f"rm -r core/build ~/.gradle/caches/build-cache-1/*; {command} test",
        "from the cache": f"{command} clean test",
        "exit": "DO=exit gradle test --rerun-tasks",
    }
    ran = run_steps(repo, files, scripts)
    outcomes = {
        "core::shop.CartTest.adds": "passed",
        "core::shop.CartTest.later": "skipped",
        "core::shop.CartTest.each(int)[1]": "passed",
        "core::shop.CartTest.made()[1]": "passed",
        "core::shop.CartTest$Empty.isFree": "passed",
    }
    for name in ("first", "stored plan"):
        assert (ran[name].exit_code, ran[name].outcomes) == (0, outcomes), ran[name].log
    assert ran["first"].places["core::shop.CartTest.each(int)[1]"] == ("each", PATH)
    assert "FROM-CACHE" in ran["from the cache"].log
    assert (ran["from the cache"].is_unfinished, ran["from the cache"].outcomes) == (False, {})
    assert ran["exit"].outcomes.get("core::shop.CartTest.adds") != "passed"
