"""The record of downloads, where several machines share a cluster's cache."""

from tests.other_engines.kubernetes.cluster import ENGINE
from tests.support import another_machine, workflow


def test_a_warm_run_from_another_machine_replays_offline(repo, tmp_path):
    repo.commit(workflow("pip install six", {"name": "check", "run": "python -c 'import six'"}))
    assert (first := repo.run(*ENGINE)).code == 0, first
    second = another_machine(tmp_path / "second")
    warm = repo.commit().run(*ENGINE, env=second)
    sources = {each["source"] for check in warm.json["checks"] for each in check["downloads"] if "six" in each["url"]}
    assert (warm.code, sources <= {"fetched", "inherited"}, bool(sources)) == (0, True, True), warm
    assert repo.sealrun("evidence", "export", "-o", tmp_path / "a", "--json", env=second).json["missing_pages"] == []
    assert (fetching := repo.sealrun("replay", tmp_path / "a", *ENGINE, "--json", env=second)).code == 0, fetching
    exported = repo.sealrun("evidence", "export", tmp_path / "a", "-o", tmp_path / "b", "--with-downloads", env=second)
    assert exported.code == 0, exported
    offline = repo.sealrun("replay", tmp_path / "b", *ENGINE, "--offline", "--json", env=another_machine(tmp_path))
    outcomes = {each["outcome"] for check in offline.json["checks"] for each in check["hosts"]}
    assert (offline.code, outcomes) == (0, {"replayed"}), offline


def test_a_cached_install_brings_its_record_to_another_machine(repo, tmp_path):
    repo.commit({"requirements.txt": "six\n", ".sealrun.yml": {"verify": {"commands": {"test": "python -m six"}}}})
    fetched = {each["sha256"] for each in repo.run(*ENGINE).check(".:deps")["downloads"]}
    second = another_machine(tmp_path)
    install = repo.commit().run(*ENGINE, env=second).check(".:deps")
    assert (install["cached"], {each["sha256"] for each in install["downloads"]}) == (True, fetched)
    assert repo.sealrun("evidence", "export", "-o", tmp_path, "--json", env=second).json["missing_pages"] == []
