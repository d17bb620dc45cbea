"""Coverage and the audit, on real Maven and Gradle builds with several modules."""

from pathlib import Path

import pytest

from tests.checks.samples import missing, shares
from tests.checks.security.advisories import advisory, folder_of
from tests.languages.java.projects import CART, JUNIT, MAIN, SCRIPT, SOURCES, pom
from tests.planning.plans import under

pytestmark = [pytest.mark.engine, pytest.mark.slow]

OSV = ".:security:osv-scanner"
# Its test runs three of its four lines of code, and one of two branches.
BRANCHING = CART.replace("    return", "    if (price < 0)\n      return 0;\n    return")
UNUSED = {"src/main/java/shop/Unused.java": CART.replace("Cart", "Unused")}
OWN_JACOCO = """<build><plugins><plugin>
<groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId><version>0.8.12</version>
<configuration><excludes><exclude>**/Unused.class</exclude></excludes></configuration>
<executions>
<execution><id>agent</id><goals><goal>prepare-agent</goal></goals></execution>
<execution><id>report</id><phase>test</phase><goals><goal>report</goal></goals></execution>
</executions></plugin></plugins></build>"""
TILL = {
    path.replace("shop", "till"): text.replace("shop", "till") for path, text in (SOURCES | {MAIN: BRANCHING}).items()
}
# `plain` has no JaCoCo, `own` has, and `idle` has no tests. `own` and `idle` have a class of the same name.
MODULES = {
    **under("plain", TILL),
    **under("own", SOURCES | UNUSED),
    **under("idle", {MAIN: CART.replace("* 2", "* 3")}),
}
MISSED = {"plain/src/main/java/till/Cart.java": [[6, 6]], f"own/{MAIN}": [], f"idle/{MAIN}": [[3, 5]]}


def run_both(repo, tmp_path, files):
    folder = folder_of(
        tmp_path / "advisories",
        advisory("OWN-direct", "Maven", "org.junit.jupiter:junit-jupiter", "5.11.0"),
        advisory("OWN-transitive", "Maven", "org.opentest4j:opentest4j"),
        advisory("OWN-fixed", "Maven", "org.opentest4j:opentest4j", "1.0.0"),
        advisory("OWN-module", "Maven", "shop:plain"),
    )
    run = repo.commit(MODULES | files).run("--only", f"coverage,{OSV}", "--advisories", folder)
    assert (run.statuses[".:coverage"], run.statuses[OSV]) == ("passed", "failed"), run
    assert run.check(".:coverage")["measured"]["tools"] == ["JaCoCo"]
    assert not list(Path(run.json["run_dir"]).glob("logs/*.watched.log"))
    return run, {each["rule"]: each["path"] for each in run.check(OSV)["findings"]}


def test_maven(repo, tmp_path):
    modules = "".join(f"<module>{name}</module>" for name in ("plain", "own", "idle"))
    sibling = "<dependency><groupId>shop</groupId><artifactId>plain</artifactId><version>1</version></dependency>"
    files = {
        "pom.xml": pom(f"<packaging>pom</packaging><modules>{modules}</modules>"),
        "plain/pom.xml": pom(name="plain", properties="<argLine>-Xmx200m</argLine>"),
        "own/pom.xml": pom(JUNIT + OWN_JACOCO, "own"),
        "idle/pom.xml": pom(f"<dependencies>{sibling}</dependencies>", "idle"),
    }
    run, findings = run_both(repo, tmp_path, files)
    assert missing(run) == MISSED
    assert [shares(run)[name] for name in ("line", "branch", "function")] == [(5, 8), (1, 2), (4, 6)]
    assert findings == {"OWN-direct": "plain/pom.xml", "OWN-transitive": "pom.xml"}


def test_gradle(repo, tmp_path):
    files = {
        ".sealrun.yml": {"toolchains": {"gradle": "8.9"}},
        "settings.gradle": "include 'plain', 'own', 'idle'\n",
        "plain/build.gradle": SCRIPT,
        "own/build.gradle": SCRIPT.replace("id 'java'", "id 'java'; id 'jacoco'"),
        "idle/build.gradle": "plugins { id 'java' }\ndependencies { implementation project(':plain') }\n",
    }
    run, findings = run_both(repo, tmp_path, files)
    assert missing(run) == MISSED | {"own/src/main/java/shop/Unused.java": [[3, 5]]}
    assert findings == {"OWN-direct": "own/build.gradle", "OWN-transitive": "settings.gradle"}
