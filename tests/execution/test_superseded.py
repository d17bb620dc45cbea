"""Which cache entries a run drops as it ends. Each was last used when it was made, unless a test says otherwise."""

from sealrun.engine.protocol import CacheEntry, CacheKey, Layer
from sealrun.execution.cache.superseded import superseded


def entry(name, made, description="", *, on=(), repository="repo", scope="shared", family=""):
    key = CacheKey(repository, scope, name, description or f"snapshot of {made:012x}", family)
    return CacheEntry(name, key, Layer((name, *on)), made)


def dropped(entries, since, **used):
    return [each.id for each in superseded(entries, lambda each: used.get(each.id, each.created), since)]


def snapshots(count, **where):
    return [entry(f"s{number}", number, **where) for number in range(count)]


def test_the_three_that_were_last_used_stay():
    assert dropped(snapshots(5), since=4) == ["s0", "s1"]
    assert dropped(snapshots(5), since=4, s0=3.5) == ["s1", "s2"]


def test_what_the_run_used_stays():
    assert dropped(snapshots(6), since=1) == ["s0"]


def test_another_repository_is_left_alone():
    assert dropped([*snapshots(5, repository="other"), entry("new", 9)], since=9) == []


def test_a_branch_does_not_push_out_the_default_branchs():
    assert dropped([entry("main", -1), *snapshots(4, scope="branch:a")], since=3) == ["s0"]


def test_each_project_has_its_own_generations():
    installs = [entry(f"i{number}", number, f"fetch for project{number}", family="f") for number in range(9)]
    assert dropped(installs, since=8) == []


def test_a_snapshot_stays_while_a_layer_stands_on_it():
    assert dropped([*snapshots(5), entry("install", 0, "setup for .:deps", on=["s0"])], since=4) == ["s1"]


def test_an_install_and_its_snapshot_go_together():
    installs = [entry(f"i{number}", number, "setup for .:deps", on=[f"s{number}"]) for number in range(4)]
    assert dropped([*snapshots(4), *installs], since=3) == ["s0", "i0"]


def test_only_the_newest_compiler_cache_stays():
    caches = [entry(f"c{number}", number, "compiler caches", family="warm:a") for number in range(3)]
    assert dropped(caches, since=1) == ["c0", "c1"]


def test_five_scopes_of_single_commits_stay_and_every_branch_does():
    changes = [entry(f"u{number}", 10 + number, scope=f"untrusted:{number}") for number in range(6)]
    branches = [entry(f"b{number}", number, scope=f"uncommitted:refs/heads/{number}") for number in range(7)]
    assert dropped([entry("base", 9, scope="base:a"), *changes, *branches], since=15) == ["base", "u0"]
