"""The plans of Maven and Gradle projects."""

import pytest

from sealrun.ci import machine
from sealrun.ci.inspection import inspect
from sealrun.languages.java.versions import gradle_toolchain
from sealrun.model.ci import Reach
from sealrun.model.plan import Kind
from sealrun.verify.maintenance.images import specs
from tests.languages.java.projects import GRADLE, JUNIT, MAVEN, SCRIPT, SOURCES, pom, with_plugin, wrapper
from tests.planning.plans import PYTHON, Planned, under
from tests.support import config, workflow


def setup_java(**inputs):
    return {"uses": "actions/setup-java@v4", "with": {name.replace("_", "-"): each for name, each in inputs.items()}}


def test_a_maven_project_is_built_and_tested_offline_after_a_fetch_that_sees_no_source(repo):
    planned = Planned(repo, MAVEN)
    assert planned.commands == {".:build": "mvn -B test-compile", ".:tests": "mvn -B --fail-at-end test"}
    assert planned.install().inputs == ("pom.xml",)
    assert (planned.steps[".:tests"].reach, planned.versions()) == (Reach.NOTHING, {"java": "17"})


def test_a_plugin_that_may_download_for_the_sources_makes_the_install_see_them(repo):
    bound = with_plugin("protobuf-maven-plugin", "<executions><execution/></executions>")
    assert Planned(repo, MAVEN, {"pom.xml": pom(bound)}).install().fetch is None


def test_integration_tests_are_not_left_out(repo):
    planned = Planned(repo, MAVEN, {"pom.xml": pom(with_plugin("maven-failsafe-plugin"))})
    assert " verify" in planned.commands[".:tests"]


@pytest.mark.parametrize(
    "files",
    [
        {"pom.xml": pom("<modules><module>core</module></modules>"), **under("core", MAVEN)},
        {"settings.gradle.kts": 'include("core")', **under("core", {"build.gradle.kts": "", **SOURCES})},
    ],
    ids=["maven", "gradle"],
)
def test_modules_belong_to_their_build(repo, files):
    planned = Planned(repo, files)
    assert (planned.projects, list(planned.commands)) == (["."], [".:build", ".:tests"])
    assert any(path.startswith("core/") for path in planned.install().inputs)


def test_an_apps_android_folder_gets_no_check(repo):
    android = {"build.gradle": "plugins { id 'com.android.application' }", "src/main/java/A.java": ""}
    assert list(Planned(repo, PYTHON, under("android", android)).commands) == [".:tests"]


def test_a_configured_goal_is_rehearsed_by_the_install(repo):
    assert (
        "attempt mvn -B verify -Pall -Dtest="
        in Planned(repo, MAVEN, config({"test": "mvn -B verify -Pall"})).install().whole
    )


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".java-version": "1.8\n"}, {"java": "8"}),
        ({".sdkmanrc": "# pins\njava=21.0.2-tem\n"}, {"java": "21"}),
        ({".sdkmanrc": "java=22.3.r11-grl\n"}, {"java": "11"}),
        ({".tool-versions": "java temurin-11.0.21+9\n"}, {"java": "11"}),
        ({"mise.toml": '[tools]\njava = "corretto-25"\n'}, {"java": "25"}),
        ({"pom.xml": pom(release="8")}, {"java": "17"}),
        ({"pom.xml": pom(release="1.6")}, {"java": "11"}),
        ({"pom.xml": pom(release="${jdk}", properties="<jdk>21</jdk>")}, {"java": "21"}),
        ({"pom.xml": pom("<name>S&oslash;ren</name>", release="21")}, {"java": "21"}),
    ],
)
def test_the_jdk_of_a_maven_project(repo, files, expected):
    assert Planned(repo, MAVEN, files).versions() == expected


@pytest.mark.parametrize(
    ("version", "script", "expected"),
    [
        ("6.8.2", "", {"java": "11", "gradle": "6.8.2"}),
        ("8.9", "sourceCompatibility = JavaVersion.VERSION_21", {"java": "21", "gradle": "8.9.0"}),
        ("8.9", "languageVersion = JavaLanguageVersion.of(25)", {"java": "21", "java-25": "25", "gradle": "8.9.0"}),
        ("9.2.1", "languageVersion = JavaLanguageVersion.of(8)", {"java": "17", "java-8": "8", "gradle": "9.2.1"}),
    ],
)
def test_gradle_gets_a_jdk_that_it_runs_on_and_those_of_its_toolchains(repo, version, script, expected):
    assert Planned(repo, GRADLE, wrapper(version), {"build.gradle": SCRIPT + script}).versions() == expected


@pytest.mark.parametrize(
    ("wanted", "tried"),
    [
        ("8.5", ("8.5.0", "8.5", "8.9.0")),
        ("8.14.3", ("8.14.3", "8.14", "8.11.1")),
        ("8.99", ("8.99.0",)),
        ("4.10.2", ("4.10.2",)),
    ],
)
def test_only_a_release_of_the_same_major_version_stands_in_for_one_that_exists(wanted, tried):
    assert gradle_toolchain(wanted, "").versions == tried


@pytest.mark.parametrize(
    ("files", "step", "command"),
    [
        ({"pom.xml": pom(with_plugin("maven-checkstyle-plugin"))}, ".:lint", "mvn -B checkstyle:check"),
        (
            {
                "pom.xml": pom(
                    with_plugin(
                        "spotless-maven-plugin",
                        "<executions><execution><id>style</id><goals><goal>check</goal></goals><configuration/>"
                        "</execution></executions>",
                    )
                )
            },
            ".:format",
            "mvn -B spotless:check@style",
        ),
        (
            {"build.gradle.kts": "plugins {\n  java\n  checkstyle\n}"},
            ".:lint",
            "gradle --continue checkstyleMain checkstyleTest",
        ),
        ({"build.gradle": "spotless {\n}"}, ".:format", "gradle --continue spotlessCheck"),
    ],
)
def test_checkstyle_and_spotless_run_where_the_build_has_them(repo, files, step, command):
    planned = Planned(repo, SOURCES, files)
    assert planned.commands[step] == command
    assert f"attempt {command}" in planned.install(step).whole


KINDS = {
    "mvn -B test": "tests",
    "./mvnw clean verify -pl core": "build tests",
    "mvn install -DskipTests": "build",
    "mvn package -D maven.test.skip=true": "build",
    "mvn package -DskipTests=false": "build tests",
    "mvn test -DskipTests": "custom",
    "mvn -P test site": "custom",
    "mvn checkstyle:check spotless:check": "format lint",
    "mvn -B": "build lint tests",
    "./gradlew build": "build tests",
    "./gradlew build -x test": "build",
    "./gradlew build integrationTest -x test": "build tests",
    "gradle :core:check": "tests",
    "gradle checkstyleTest": "lint",
    "gradle spotlessCheck": "format",
    "gradle -m test": "custom",
}


def test_calls_are_labelled(repo):
    files = {"pom.xml": pom(f"{JUNIT}<build><defaultGoal>verify pmd:check</defaultGoal></build>")}
    with repo.commit(files).tree() as tree:
        found = {script: inspect(tree, script, ".", {}) for script in KINDS}
    assert {script: " ".join(sorted(each.kind for each in one.labels)) for script, one in found.items()} == KINDS
    assert {each.reach for each in found.values()} == {Reach.REGISTRIES}


def job_image(planned):
    (step,) = (
        each
        for each in planned.steps.values()
        if each.job and Kind.TESTS in (each.kind, *each.kinds) and not each.part_of
    )
    return {tool.name: tool.versions[0] for tool in planned.plan.environment(step).image.toolchains}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["mvn test"], {"java": "17"}),
        ([setup_java(java_version="8\n21"), "./mvnw test"], {"java": "8", "java-21": "21"}),
        ([setup_java(java_version_file="ci/.sdkmanrc"), "./gradlew test"], {"java": "11", "gradle": "8.5.0"}),
        (["gradle test"], {"java": "17", "gradle": "9.3.1"}),
        (
            [{"uses": "gradle/gradle-build-action@v2", "with": {"gradle-version": "7.4.2", "arguments": "test"}}],
            {"java": "17", "gradle": "7.4.2"},
        ),
    ],
)
def test_a_job_gets_its_jdks_and_its_gradle(repo, steps, expected):
    planned = Planned(repo, GRADLE, wrapper("8.5"), {"ci/.sdkmanrc": "java=11.0.2-open"}, workflow(*steps))
    assert job_image(planned) == expected
    assert not [each.id for each in planned.steps.values() if not each.job and each.kind in (Kind.BUILD, Kind.TESTS)]


def test_a_job_that_skips_the_tests_leaves_them_to_the_default(repo):
    assert Planned(repo, MAVEN, workflow("mvn package -DskipTests")).commands[".:tests"] == "mvn -B --fail-at-end test"


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("maven:3.9-eclipse-temurin-21", "java 21"),
        ("maven:3.6.3-jdk-8", "java 8 + conda-maven 3.6.3"),
        ("gradle:8.9-jdk17-alpine", "java 17 + gradle 8.9.0"),
        ("eclipse-temurin:11.0.21_9-jdk", "java 11"),
        ("cimg/openjdk:17.0", "java 17"),
    ],
)
def test_public_images_have_stand_ins(repo, image, expected):
    with repo.commit(MAVEN).tree() as tree:
        assert str(machine.image_for(tree, image, (), (), ())) == expected


def test_travis_runs_its_defaults(repo):
    planned = Planned(repo, MAVEN, {".travis.yml": "language: java\njdk: openjdk8\n"})
    assert job_image(planned) == {"java": "8"}
    assert "mvn test -B" in planned.commands[".:tests"]


def test_its_image_is_built_only_when_asked_for():
    assert "java 17" not in map(str, specs([]))
    assert list(map(str, specs(["java"]))) == ["java 17"]
