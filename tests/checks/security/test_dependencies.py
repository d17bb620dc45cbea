"""osv-scanner, on a real engine."""

from datetime import UTC, datetime, timedelta

import pytest

from sealrun import api
from sealrun.checks.security import databases
from tests.checks.security.advisories import (
    CRITICAL,
    advisory,
    cargo_lock,
    folder_of,
    gem_lock,
    listener,
    npm_lock,
    settings,
    under,
    zipped,
)

pytestmark = [pytest.mark.engine, pytest.mark.slow]
OSV = ".:security:osv-scanner"
POETRY = {
    "pyproject.toml": '[tool.poetry]\nname = "app"\nversion = "1"\n',
    "poetry.lock": '[[package]]\nname = "Some_Package"\nversion = "1.0"\n',
}
GO = {"go.mod": "module example.test/app\n\ngo 1.21\n\nrequire example.test/lib v1.0.0\n", "a.go": "package app\n"}


def test_all_five_languages(repo, tmp_path):
    projects = {
        "node": (npm_lock(leaky="1.0.0"), "npm", "leaky", "package-lock.json:12"),
        "python": (POETRY, "PyPI", "some.package", "poetry.lock:2"),
        "rust": (cargo_lock("leaky", "1.0.0"), "crates.io", "leaky", "Cargo.lock:9"),
        "go": (GO, "Go", "example.test/lib", "go.mod:5"),
        "ruby": (gem_lock("leaky", "1.0.0"), "RubyGems", "leaky", "Gemfile.lock:4"),
    }
    for name, (files, *_) in projects.items():
        repo.write(under(name, files))
    repo.commit({".sealrun.yml": {"projects": list(projects)}})
    folder = folder_of(
        tmp_path / "advisories",
        *(
            advisory(f"OWN-{name}", ecosystem, package, "1.0.1")
            for name, (_, ecosystem, package, _) in projects.items()
        ),
        advisory("OWN-fixed", "npm", "leaky", "0.9.0"),
        advisory("OWN-withdrawn", "npm", "leaky", withdrawn="2024-01-01T00:00:00Z"),
        advisory("OWN-floor", "Go", "stdlib"),
    )
    done = repo.run("--only", ",".join(f"{name}:security:osv-scanner" for name in projects), "--advisories", folder)
    assert done.code == 1, done
    for name, (*_, place) in projects.items():
        check = done.check(f"{name}:security:osv-scanner")
        assert check["status"] == "failed", done
        (finding,) = check["findings"]
        assert (finding["rule"], finding["level"]) == (f"OWN-{name}", "high")
        assert done.places(check["id"]) == [f"{name}/{place}"]
        assert finding["remedy"].endswith("to 1.0.1 or later.")
        assert finding["rule"] in done.log(check["id"]).split("\n")[finding["log_line"] - 1]
        assert check["scan"]["database"]["age_days"] == 2


@pytest.mark.parametrize(
    ("ecosystem", "files"),
    [
        ("npm", {"yarn.lock": '# yarn lockfile v1\n\nleaky@^1:\n  version "1.0.0"\n'}),
        ("npm", {"bun.lock": {"lockfileVersion": 1, "packages": {"leaky": ["leaky@1.0.0", "", {}, ""]}}}),
        ("npm", {"npm-shrinkwrap.json": npm_lock(leaky="1.0.0")["package-lock.json"]}),
        ("PyPI", {"pdm.lock": '[[package]]\nname = "Leaky"\nversion = "1.0.0"\ngroups = ["default"]\n'}),
        ("PyPI", {"Pipfile.lock": {"default": {"leaky": {"version": "==1.0.0"}}}}),
        ("PyPI", {"uv.lock": "version = 1\n", "requirements.txt": "LEAKY==1.0.0\r\n".encode("utf-16")}),
        ("RubyGems", {"gems.locked": gem_lock("leaky", "1.0.0")["Gemfile.lock"]}),
    ],
    ids=lambda value: list(value)[-1] if isinstance(value, dict) else value,
)
def test_other_lock_files(repo, tmp_path, ecosystem, files):
    manifest = {"npm": {"package.json": {"name": "app"}}, "PyPI": {"setup.py": ""}, "RubyGems": {"gems.rb": ""}}
    folder = folder_of(tmp_path / "advisories", advisory("OWN-1", ecosystem, "leaky"))
    done = repo.commit(manifest[ecosystem] | files).run("--only", OSV, "--advisories", folder)
    assert (done.code, [each["path"] for each in done.check(OSV)["findings"]]) == (1, [list(files)[-1]]), done


def test_a_lock_file_that_the_install_wrote_is_audited_and_replayed(repo, tmp_path):
    repo.commit({"package.json": {"name": "app", "dependencies": {"ms": "^2.0.0"}}})
    options = "--advisories", folder_of(tmp_path / "advisories", advisory("OWN-1", "npm", "ms"))
    for _ in ("installed", "from the cache"):
        done = repo.run("--only", OSV, *options)
        assert (done.code, done.places(OSV)) == (1, ["package.json:4"]), done
    replayed = repo.sealrun("replay", "--json", done.json["run_dir"], *options)
    assert replayed.places(OSV) == ["package.json:4"], replayed


def test_the_level_decides_and_an_edited_folder_is_read_again(repo, tmp_path):
    folder = folder_of(tmp_path / "advisories", advisory("OWN-1", "npm", "leaky", label="MODERATE", days_old=40))
    repo.commit(npm_lock(leaky="1.0.0"))
    mild = repo.run("--only", OSV, "--advisories", folder)
    assert (mild.code, mild.check(OSV)["scan"]["counts"]) == (0, {"medium": 1}), mild
    assert "40 days old" in mild.check(OSV)["notes"][0]
    assert repo.commit(settings(max_database_age=30)).run("--only", OSV, "--advisories", folder).code == 3
    assert repo.commit(settings(audit_level="moderate")).run("--only", OSV, "--advisories", folder).code == 1
    folder_of(folder, advisory("OWN-1", "npm", "leaky", label=None, severity=[{"type": "CVSS_V3", "score": CRITICAL}]))
    assert repo.run("--only", OSV, "--advisories", folder).check(OSV)["scan"]["counts"] == {"critical": 1}


@pytest.mark.parametrize(
    ("files", "advisories", "reason"),
    [
        ({}, [advisory("OWN-1", "PyPI", "other")], "no advisory database for npm"),
        ({}, [advisory("OWN-1", "npm", "other"), advisory("OWN-2", "npm", "leaky", modified="today")], "OWN-2"),
        ({"package-lock.json": "{"}, [advisory("OWN-1", "npm", "other")], "could not extract"),
        ({"package-lock.json": "{}"}, [advisory("OWN-1", "npm", "other")], "found no package"),
    ],
)
def test_what_cannot_be_matched_is_never_clean(repo, tmp_path, files, advisories, reason):
    repo.commit(npm_lock(leaky="1.0.0") | files)
    done = repo.run("--only", OSV, "--advisories", folder_of(tmp_path / "advisories", *advisories))
    assert (done.code, done.check(OSV)["status"]) == (3, "error"), done
    assert reason in done.check(OSV)["reason"]


def test_with_no_lock_file_the_installed_versions_are_audited(repo, tmp_path):
    """A range's lower bound is not the version in use, and a dependency's own dependencies count."""
    repo.commit({"requirements.txt": "requests>=2.0\n", "app.py": ""})
    found = [
        advisory("OWN-bound", "PyPI", "requests", "2.1"),
        advisory("OWN-indirect", "PyPI", "idna"),
        advisory("OWN-ours", "PyPI", "pip"),
    ]
    done = repo.run("--only", OSV, "--advisories", folder_of(tmp_path / "advisories", *found))
    assert [(each["rule"], each["path"]) for each in done.check(OSV)["findings"]] == [
        ("OWN-indirect", "requirements.txt")
    ], done
    skipped = repo.run("--only", OSV, "--skip", "deps", "--advisories", tmp_path / "advisories")
    assert (skipped.code, skipped.check(OSV)["status"]) == (3, "error")


def test_the_database_is_refreshed_daily_through_the_gate(repo, monkeypatch):
    served = {"/npm/all.zip": b"not a zip"}
    repo.commit(npm_lock(leaky="1.0.0"))

    def scan(days_later=0):
        class Later(datetime):
            @classmethod
            def now(cls, tz=UTC):
                return datetime.now(tz) + timedelta(days=days_later)

        monkeypatch.setattr(databases, "datetime", Later)
        return next(each for each in api.run(api.Request(repo.path, only=(OSV,))).checks if each.id == OSV)

    with listener(lambda path, _: served.get(path)) as (url, asked):
        monkeypatch.setenv("SEALRUN_OSV_MIRROR", url)
        assert "all.zip is damaged" in scan().reason
        served["/npm/all.zip"] = zipped(advisory("OWN-1", "npm", "other"))
        first = scan()
        assert (first.status, first.scan.database.source) == ("passed", f"{url}/npm/all.zip")
        assert [(each.host, each.outcome) for each in first.hosts] == [("127.0.0.1", "allowed")]
        assert first.scan.database.fetched_at
        served["/npm/all.zip"] = zipped(advisory("OWN-2", "npm", "leaky"))
        assert (scan().status, len(asked)) == ("passed", 2)
        assert scan(days_later=1).status == "failed"
        served.clear()
        stale = scan(days_later=9)
        assert (stale.status, stale.scan.database.age_days) == ("failed", 11)
        assert "could not be refreshed" in stale.notes[0]


def test_a_new_vulnerability_is_told_from_an_old_one(repo, tmp_path):
    found = advisory("OWN-old", "npm", "old"), advisory("OWN-new", "npm", "new", label="LOW")
    base = repo.commit(npm_lock(old="1.0.0")).head
    repo.commit(npm_lock(new="1.0.0", old="1.0.1"))
    done = repo.run("--only", OSV, "--base", base, "--advisories", folder_of(tmp_path / "advisories", *found))
    assert {each["rule"]: each["novelty"] for each in done.check(OSV)["findings"]} == {
        "OWN-old": "existing",
        "OWN-new": "new",
    }
    assert (done.code, done.check(OSV)["novelty"]) == (1, "existing")


def test_an_untrusted_change_cannot_waive_its_own_vulnerability(repo, tmp_path):
    folder = folder_of(tmp_path / "advisories", advisory("OWN-1", "npm", "leaky"))
    base = repo.commit(npm_lock(sound="1.0.0")).head
    repo.commit(npm_lock(leaky="1.0.0") | {"osv-scanner.toml": '[[IgnoredVulns]]\nid = "OWN-1"\nreason = "no"\n'})
    own = repo.run("--only", OSV, "--advisories", folder)
    assert (own.code, own.check(OSV)["notes"]) == (0, ["osv-scanner.toml leaves out OWN-1."]), own
    done = repo.run("--only", OSV, "--base", base, "--untrusted", "--advisories", folder)
    assert (done.code, done.places(f"{OSV}@base")) == (3, ["package-lock.json:12"]), done
