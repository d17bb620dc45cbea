"""A language brings its facts from its own folder. For each topic that it lacks, sealrun says that it cannot tell."""

import sys
from dataclasses import replace
from importlib import invalidate_caches

import pytest

import sealrun.languages
from sealrun.features.shared.guardrails.change import Change, Target
from sealrun.features.shared.guardrails.rules import unguarded_paths
from sealrun.features.shared.guardrails.tests import suite_breaches
from sealrun.languages import manifests, registry, sources
from sealrun.languages.file_roles import role_of
from sealrun.languages.suites import suite_changes
from sealrun.planning import unchecked
from sealrun.source.repository import open_repository
from sealrun.source.tree import Tree
from tests.features.contract.changes import check, statuses
from tests.planning.plans import PYTHON, Planned, under

# It has Go's grammar under another ending, and lays its files out in packages.
TOPICS = {
    "__init__": "",
    "sources": r"""
from sealrun.languages.topics.sources import Sources
from sealrun.source.syntax import Grammar
SOURCES = Sources(
    (".toy",), (Grammar("tree_sitter_go", (".toy",)),), test_files=r"Test[.]toy$", package_roots="(^|/)src/main/toy/"
)""",
    "manifests": """
from sealrun.languages.topics.manifests import LockFile, Manifests, by_pattern
MANIFESTS = Manifests(("toy.build",), (LockFile("toy.pins", by_pattern("^(.+):(.+)$")),))""",
}
CODE, TEST = "src/main/toy/com/example/spec/Sum.toy", "src/test/toy/com/example/SumTest.toy"
BEFORE = {"toy.build": "a\n", CODE: "package a\nfunc Sum() {}\n", TEST: "package a\nfunc Sums() { Is(Sum(), 4) }\n"}
AFTER = {"toy.build": "a\nb\n", CODE: "package a\n", TEST: "package a\nfunc Sums() { Is(Sum(), 0) }\n"}


def forget_languages():
    for module in (sources, manifests):
        for each in vars(module).values():
            getattr(each, "cache_clear", lambda: None)()


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "languages/toy").mkdir(parents=True)
    for topic, text in TOPICS.items():
        (tmp_path / f"languages/toy/{topic}.py").write_text(text)
    monkeypatch.setattr(sealrun.languages, "__path__", [*sealrun.languages.__path__, str(tmp_path / "languages")])
    monkeypatch.setattr(registry, "NAMES", (*registry.NAMES, "toy"))
    invalidate_caches()
    forget_languages()
    yield
    forget_languages()
    for name in [name for name in sys.modules if name.startswith("sealrun.languages.toy")]:
        del sys.modules[name]


def test_its_files_are_known(toy):
    assert sources.language_of(CODE) == "toy"
    assert list(map(role_of, (CODE, TEST, "toy.build", "toy.pins"))) == ["source", "test", "config", "lock"]
    assert manifests.read_versions({"repo/toy.pins": b"a:1\n"}) == {"a": "1"}


def test_a_package_is_no_folder_of_tests_or_examples(toy):
    paths = [CODE, "src/main/toy/vendor/golden/A.toy", f"examples/{CODE}", f"a/tests/{CODE}", "src/test/toy/A.toy"]
    assert list(filter(sources.is_product, paths)) == paths[:2]
    assert list(filter(sources.may_be_test_path, paths)) == paths[3:]
    assert not any(map(sources.is_vendored, paths))


def test_what_it_does_not_say_is_never_taken_for_unchanged(toy, repo):
    repo.commit(BEFORE).commit(AFTER)
    assert statuses(check(repo, "No new dependencies. No breaking changes.")) == ["unverified", "unverified"]
    with open_repository(repo.path) as repository:
        base, head = (Tree(repository, repository.commit(each)) for each in ("HEAD^", "HEAD"))
        assert [(each.path, each.change) for each in suite_changes(base, head, list(AFTER))] == [(TEST, "changed")]
        change = Change(base, head, Target(), mechanical=True)
        assert [(each.path, each.guardrail) for each in suite_breaches(change)] == [(TEST, "test_assertions")]
        assert unguarded_paths(change) == [CODE, TEST]


def test_a_manifest_that_a_language_claims_is_no_longer_unchecked(repo, monkeypatch):
    files = {"a/build.sbt": "", "a/A.scala": "", "b/deps.edn": "", "b/b.clj": ""}
    claimant = replace(registry.languages()[0], manifests=("*.sbt",))
    monkeypatch.setattr(unchecked, "languages", lambda: (claimant,))
    assert [step.waiver for step in Planned(repo, under("c", PYTHON), files).steps.values() if step.waiver] == [
        "b/deps.edn:jvm"
    ]
    assert unchecked.is_manifest_waiver("a/build.sbt:jvm")
