"""The checks know a language only by its records: other records give other plans, and a missing one is said."""

import pytest

from sealrun.checks.coverage.collect import locator
from sealrun.languages import registry
from sealrun.languages.topics.audit import Audit
from sealrun.languages.topics.coverage import CoverageTool
from sealrun.model.errors import UsageError
from sealrun.model.measures import Probe
from sealrun.model.security import Listing
from sealrun.planning.configuration import load_config
from tests.checks import samples
from tests.planning.plans import Planned


@pytest.fixture
def give_ruby(monkeypatch):
    def give(**topics):
        load = registry._load
        monkeypatch.setattr(
            registry,
            "_load",
            lambda name, topic: topics[topic] if name == "ruby" and topic in topics else load(name, topic),
        )

    return give


def test_a_language_without_the_topics_gets_a_reason_for_each_check(repo, give_ruby):
    give_ruby(audit=None, coverage=None, runtime=None, analysis=None)
    base = repo.commit(samples.RUBY).head
    steps = Planned(repo, {"lib/new.rb": ""}, full=True, base=base).plan.steps
    reasons = {step.id: step.reason for step in steps if step.command is None}
    assert reasons[".:security:osv-scanner-ruby"] == "there is no dependency audit for ruby"
    assert "cannot measure coverage" in reasons[".:coverage"]
    assert "runtime.start" in reasons[".:runtime:ruby"]
    assert reasons[".:runtime:ruby-diagnostics"] == "there is no language server for ruby"
    assert ".:complexity" in reasons


def test_an_audit_may_take_its_packages_from_the_install(repo, give_ruby):
    def resolved(project):
        return [Listing(project.manifest, "gradle.lockfile", "repo/Gemfile.lock")]

    give_ruby(audit=Audit(ecosystem="Maven", resolved=resolved))
    step = Planned(repo, samples.RUBY, only=("security",)).steps[".:security:osv-scanner"]
    assert (step.scan.database, step.builds_on) == ("Maven", ".:deps")
    assert step.command.startswith("with-advisories Maven ")
    assert "-L gradle.lockfile:" in step.command


@pytest.mark.parametrize("script", [{}, {"verify.sh": "rspec\n"}], ids=["its own checks", "a script"])
def test_an_audit_may_list_its_packages_in_an_install_of_its_own(repo, give_ruby, script):
    def resolved(project):
        return [Listing(project.manifest, "Gemfile.lock", "home/listed")]

    give_ruby(audit=Audit(ecosystem="RubyGems", resolved=resolved, list_packages=lambda _: "list > ~/listed"))
    planned = Planned(repo, samples.RUBY | script, only=("security",))
    listing = planned.steps[planned.steps[".:security:osv-scanner"].builds_on]
    environment = planned.plan.environment(listing)
    assert (listing.id, listing.command, listing.required) == (".:deps:list-ruby", "list > ~/listed", False)
    assert (environment.resolution.files, environment.tools_only) == (("home/listed",), True)
    assert [each.name for each in environment.image.toolchains] == ["ruby"]
    assert listing.id not in Planned(repo, {"README": ""}).steps


def test_a_probe_may_start_by_a_variable_and_name_files_by_package(repo, give_ruby):
    probe = Probe("ruby", "export AGENT=on", "write-report")
    tool = CoverageTool(
        probe=lambda _tree, _step: probe,
        images={"agent": "1"},
        report_tools={"agent": "An agent"},
        path_resolver=lambda _tree: lambda printed: [f"lib/{printed}"],
    )
    give_ruby(coverage=tool)
    measure = Planned(repo, samples.RUBY, only=("coverage",)).steps[".:tests"].measure
    assert (measure.probes, measure.tools) == ((probe,), {"agent": "1"})
    with repo.tree() as tree:
        locate = locator(tree, ["lib/sign.rb"])
        assert (locate("sign.rb")[0], locate("unused.rb")) == ("lib/sign.rb", None)


@pytest.mark.parametrize("value", ["snyk", "[npm-audit, [nested]]"])
def test_an_unknown_auditor_is_refused_with_the_known_ones(value):
    with pytest.raises(UsageError) as refused:
        load_config({".sealrun.yml": f"verify:\n  security:\n    audit_tool: {value}\n".encode()}.get)
    assert refused.value.cause == (
        ".sealrun.yml:3: `verify.security.audit_tool`: Input should be 'osv-scanner', 'npm-audit', 'pip-audit', "
        "'cargo-audit', 'govulncheck' or 'bundle-audit'"
    )
