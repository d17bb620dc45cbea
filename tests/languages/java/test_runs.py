"""Real Maven and Gradle builds, through a mirror on loopback. They need the Java image."""

import io
import zipfile

import pytest

from sealrun.execution.registries import registries
from sealrun.tools.host_settings import read_host_settings
from sealrun.verify.maintenance.images import specs
from tests.engines import listening, open_engine, quiet
from tests.languages.java.projects import CART, JUNIT, MAIN, MAVEN, SOURCES, TEST, pom
from tests.planning.plans import under

pytestmark = [pytest.mark.engine, pytest.mark.slow]

SERVED = "/maven2/shop/served/1/served-1"
BROKEN = CART.replace("* 2", "* 3")
KOTLIN_SCRIPT = """plugins { java }
repositories { mavenCentral() }
dependencies {
  implementation("shop:served:1")
  testImplementation("org.junit.jupiter:junit-jupiter:5.10.2")
}
tasks.test { useJUnitPlatform() }
"""


@pytest.fixture
def mirror(monkeypatch):
    """It has one artifact of its own, and sends clients on to Maven Central for the rest."""
    with open_engine() as engine:
        defaults = registries(engine, read_host_settings(), specs(["java"])[0], quiet).defaults
    (central,) = (host for host, kind in defaults.items() if kind == "maven")
    with zipfile.ZipFile(jar := io.BytesIO(), "w") as archive:
        archive.writestr("served.txt", "")
    files = {f"{SERVED}.jar": jar.getvalue(), f"{SERVED}.pom": pom("", "served").encode()}

    def answer(request):
        if request.path.startswith(SERVED):
            return (200, files[request.path]) if request.path in files else (404, b"")
        return 302, b"", ("Location", f"https://{central}{request.path}")

    with listening(answer) as server:
        monkeypatch.setenv("SEALRUN_MAVEN_MIRROR", f"{server.url}/maven2")
        yield server


def served(mirror):
    return any(f"{SERVED}.jar" in line for line, _ in mirror.requests)


def test_maven_downloads_once_and_an_ignored_failure_still_fails_the_default_check(repo, mirror):
    own = "<dependency><groupId>shop</groupId><artifactId>served</artifactId><version>1</version></dependency>"
    ignoring = "<maven.test.failure.ignore>true</maven.test.failure.ignore>"
    body = JUNIT.replace("<dependencies>", f"<dependencies>{own}")
    run = repo.commit(MAVEN | {"pom.xml": pom(body, properties=ignoring)}).run()
    assert (run.code, run.check(".:tests")["tests"]["passed"], served(mirror)) == (0, 2, True), run
    mirror.requests.clear()
    run = repo.commit({MAIN: BROKEN}).run()
    assert (run.code, run.check(".:deps")["cached"], mirror.requests) == (1, True, []), run
    assert run.check(".:tests")["failed_tests"] == ["shop.CartTest.doubles"]
    assert run.places(".:tests") == [f"{TEST}:10"]


def test_gradle_runs_a_gitlab_job_and_its_next_commit_downloads_nothing(repo, mirror):
    job = "test:\n  image: gradle:8.9-jdk17\n  script: gradle --build-cache test\n"
    core = under("core", {"build.gradle.kts": KOTLIN_SCRIPT, **SOURCES})
    run = repo.commit({".gitlab-ci.yml": job, "settings.gradle.kts": 'include("core")', **core}).run()
    assert (run.code, run.check(".:tests")["tests"]["passed"], served(mirror)) == (0, 2, True), run
    mirror.requests.clear()
    run = repo.commit({f"core/{MAIN}": BROKEN}).run()
    assert (run.code, mirror.requests) == (1, []), run
    assert run.check(".:tests")["failed_tests"] == ["shop.CartTest.doubles"]
    assert run.places(".:tests") == [f"core/{TEST}:10"]
