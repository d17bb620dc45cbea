"""Node's and Ruby's real runners, in a sandbox."""

import pytest

from tests.tools.reporters import node_suites, ruby_suites
from tests.tools.reporters.suites import run_suites

pytestmark = pytest.mark.engine
PACKAGE = {"package.json": {"private": True}}
INSTALL = "npm install --ignore-scripts --no-audit --no-fund"


def test_nodes_own_runner(repo):
    assert run_suites(repo, node_suites.BUILT_IN | node_suites.NEW_NODE) == {}


def test_rubys_runners(repo):
    assert run_suites(repo, ruby_suites.SUITES) == {}


@pytest.mark.slow
def test_current_runners_of_node(repo):
    suites, package = node_suites.ANY_VERSION | node_suites.ONLY_CURRENT, {"devDependencies": node_suites.CURRENT}
    assert run_suites(repo, suites, INSTALL, files={"package.json": package}, each_has=PACKAGE) == {}


@pytest.mark.slow
def test_old_runners_on_an_old_node(repo):
    suites, package = node_suites.ANY_VERSION | node_suites.BUILT_IN, {"devDependencies": node_suites.OLD}
    node = {"uses": "actions/setup-node@v4", "with": {"node-version": "18"}}
    assert run_suites(repo, suites, node, INSTALL, files={"package.json": package}, each_has=PACKAGE) == {}


@pytest.mark.slow
def test_bun(repo):
    assert run_suites(repo, node_suites.BUN, {"uses": "oven-sh/setup-bun@v2"}) == {}
