"""How coverage, the audit and complexity are planned, and the scripts that need no JDK."""

import os
import subprocess

import pytest

from sealrun.checks.coverage.collect import locator
from tests.languages.java.projects import CART, GRADLE, MAIN, MAVEN, SOURCES, pom
from tests.planning.plans import Planned, under
from tests.support import workflow

OSV, LISTING = ".:security:osv-scanner", ".:deps:list-java"
TREES = """shop:all:pom:1
shop:core:jar:1
+- a:direct:jar:1.0:compile (optional)
|  \\- a:native:jar:linux:2.0:runtime
\\- (a:omitted:jar:0.1:compile - omitted for conflict with 0.2)
shop:app:jar:1
\\- shop:core:jar:1:compile
   \\- a:direct:jar:1.0:compile
"""
# Stands in for Maven, and writes what the test gives it.
MVN = """#!/bin/sh
for each; do case $each in -DoutputFile=*) [ -z "$TREES" ] || printf %s "$TREES" > "${each#*=}" ;; esac; done
echo "$SAYS"
exit $STATUS
"""


@pytest.mark.parametrize(
    "files",
    [MAVEN, GRADLE, MAVEN | workflow({"uses": "actions/setup-java@v4", "with": {"java-version": "21"}}, "mvn verify")],
    ids=["maven", "gradle", "ci"],
)
def test_full_measures_and_audits(repo, files):
    planned = Planned(repo, files, full=True)
    steps = planned.steps
    assert [each.name for each in steps[".:tests"].measure.probes] == ["java"]
    assert all(".java" in steps[each].measure.suffixes for each in (".:coverage", ".:complexity"))
    assert (steps[OSV].scan.database, steps[OSV].scan.expects_packages, steps[OSV].builds_on) == (
        "Maven",
        True,
        LISTING,
    )
    listing, tests = (planned.plan.environment(steps[each]).image.toolchains for each in (LISTING, ".:tests"))
    assert [each.name for each in listing] == [each.name for each in tests]


def test_a_project_without_dependencies_need_have_no_package(repo):
    assert not Planned(repo, {"pom.xml": pom(""), **SOURCES}, only=("security",)).steps[OSV].scan.expects_packages


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, "a:direct:1.0=resolved\na:native:2.0=resolved\n"),
        ({"STATUS": "1"}, None),
        ({"TREES": ""}, None),
        ({"TREES": 'digraph "shop:core:jar:1" {\n'}, None),
        ({"SAYS": "[WARNING] The POM for a:b:jar:1 is missing, no dependency information available"}, None),
        ({"SAYS": "[INFO] Skipping plugin execution"}, None),
    ],
)
def test_mavens_list_is_whole_or_absent(repo, tmp_path, given, expected):
    script = Planned(repo, MAVEN, only=("security",)).steps[LISTING].command.replace("/sealrun/home", str(tmp_path))
    (tmp_path / "mvn").write_text(MVN)
    (tmp_path / "mvn").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TREES": TREES, "SAYS": "[INFO]", "STATUS": "0"} | given
    done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, check=False)
    listed = tmp_path / ".sealrun-packages/gradle.lockfile"
    assert (done.returncode == 0, listed.read_text() if listed.exists() else None) == (bool(expected), expected)


def test_a_report_names_a_file_by_its_module_and_its_declared_package(repo):
    files = {**under("a", SOURCES), **under("libs/b", SOURCES), "c/Flat.java": CART, "a/src/test/java/Cart.java": CART}
    counted = [f"a/{MAIN}", f"libs/b/{MAIN}", "c/Flat.java"]
    with repo.commit(files).tree() as tree:
        locate = locator(tree, counted)
        names = ["./a:shop/Cart.java", "b:shop/Cart.java", "Shop: all:shop/Flat.java"]
        assert [locate(each)[0] for each in names] == counted
        assert (locate("a:shop/CartTest.java"), locate("a:till/Cart.java")) == (None, None)
