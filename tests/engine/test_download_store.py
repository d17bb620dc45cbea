"""The store of downloads: its scopes and its budget."""

import hashlib
import os

import pytest

from sealrun.config.access import Access, Secret
from sealrun.config.tokens import Token
from sealrun.engine.recording.store import DownloadStore, scope_folder, shrink
from sealrun.execution.cache.eviction import evict
from sealrun.execution.downloads.recording import Recording
from sealrun.model.downloads import Download
from sealrun.source.scope import Scope
from tests.scripted_engine import ScriptedEngine

TOKEN = Token("https://registry.invalid", "TOKEN", "hush-hush")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def added(store, content):
    store.add([content])
    return Download("https://registry.invalid/a", hashlib.sha256(content).hexdigest(), len(content))


def store_of(scope, repository="repo", **access):
    return Recording(Scope(repository, scope), Access(**access), None).store


def test_a_run_reads_its_own_scope_and_the_shared_one():
    shared, branch = added(store_of("shared"), b"a"), added(store_of("branch:a"), b"b")
    readers = [store_of("shared"), store_of("branch:a"), store_of("untrusted:1"), store_of("shared", "other")]
    found = [(bool(each.find(shared)), bool(each.find(branch))) for each in readers]
    assert found == [(True, False), (True, True), (True, False), (False, False)]


@pytest.mark.parametrize("grant", [{"tokens": (TOKEN,)}, {"secrets": (Secret("TOKEN", "hush-hush"),)}])
def test_what_needed_a_credential_is_only_for_a_run_that_has_it(grant):
    private, public = added(store_of("shared", **grant), b"a"), added(store_of("shared"), b"b")
    another = Token(TOKEN.address, "WEAKER", "hush-hush")
    readers = [store_of("untrusted:1", **grant), store_of("untrusted:1"), store_of("untrusted:1", tokens=(another,))]
    assert [(bool(each.find(private)), bool(each.find(public))) for each in readers] == [
        (True, True),
        *[(False, True)] * 2,
    ]


def test_the_least_recently_used_go_first_once_they_exceed_their_share_of_the_budget():
    store = DownloadStore(scope_folder("repo", "shared"))
    files = [added(store, bytes([number]) * 1000) for number in range(3)]
    for number, each in enumerate(files):
        os.utime(store.own / each.sha256, (number + 1, number + 1))
    store.use(files[0])
    evict(ScriptedEngine(), 4 * 3000)
    assert len(list(store.own.iterdir())) == 3
    evict(ScriptedEngine(), 4 * 2500)
    assert [bool(store.find(each)) for each in files] == [True, False, True]
    assert (shrink(2500), shrink(2500, unused_for=0), list(store.own.iterdir())) == (2000, 0, [])
