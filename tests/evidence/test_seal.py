import base64
import hashlib
import io
import json
import os
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization

import sealrun
from sealrun.cli.main import invoke
from sealrun.engine.recording.store import DownloadStore, scope_folder
from sealrun.evidence import store
from sealrun.evidence.attestation import make_key, statement
from sealrun.evidence.bundle import DamagedBundleError, unpack
from sealrun.evidence.inputs import save_inputs
from sealrun.evidence.logs import LogWriter
from sealrun.evidence.seal import seal
from sealrun.model.downloads import Download, DownloadRecord
from sealrun.model.plan import Kind, Plan
from sealrun.model.run import Platform, Result, Run, Status, Verdict


@pytest.fixture
def run(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(repo.commit({"a": "1"}).path)
    folder = store.new_run_folder(tmp_path / "runs")
    log = LogWriter(folder, "logs/tests.log", 1000)
    log.say("1 passed")
    checks = (Result(".:tests", ".", Kind.TESTS, True, Status.PASSED, evidence=log.close()),)
    tree = repo.git("rev-parse", "HEAD^{tree}")
    made = Run(
        folder.name, str(folder), repo.head, tree, Verdict.PASS, checks, Platform("1"), repository=str(repo.path)
    )
    store.save(made, "words", made.repository)
    return made


def problems(name=None, **demands):
    return list(sealrun.verify_evidence(name, **demands).problems)


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("tamper", "problem"),
    [
        (lambda folder: replace_in(folder / "logs/tests.log", "1", "2"), "logs/tests.log was changed"),
        (
            lambda folder: replace_in(folder / "report.json", '"partial": false', '"partial": true'),
            "report.json was changed",
        ),
        (lambda folder: (folder / "report.md").unlink(), "report.md is missing"),
        (lambda folder: (folder / "report.json").unlink(), "report.json is missing"),
        (lambda folder: (folder / "manifest.json").unlink(), "manifest.json is missing"),
        (lambda folder: (folder / "logs/.extra").touch(), "logs/.extra was added"),
        (lambda folder: (folder / "link").symlink_to("logs"), "link was added"),
        (lambda folder: (folder / "attestation.json").write_text("{}"), "attestation.json was changed"),
        (lambda folder: replace_in(folder / "manifest.json", '"pass"', '"fail"'), "manifest.json was changed"),
        (lambda folder: (folder / "manifest.json").write_text("[]"), "manifest.json was changed"),
        (
            lambda folder: (replace_in(folder / "logs/tests.log", "1", "2"), seal(folder)),
            "logs/tests.log does not match report.json",
        ),
    ],
)
def test_anything_changed_missing_or_added_is_named(run, capsys, tamper, problem):
    assert invoke(["evidence", "verify"]) == 0
    tamper(Path(run.run_dir))
    assert invoke(["evidence", "verify", run.run_dir]) == 1
    assert capsys.readouterr().out.endswith(f"broken: {problem}\n")
    assert problems() == [problem]


def test_a_commit_can_be_demanded(run, repo):
    assert problems(commit="main") == problems(commit=run.commit[:8]) == []
    assert f"not of {repo.commit().head}" in problems(commit="HEAD")[0]


def test_a_signature_is_standard_dsse_and_survives_no_resealing(run, tmp_path):
    for name in ("mine", "other"):
        make_key(tmp_path / f"{name}.pem")
    mine = tmp_path / "mine.pub"
    assert "not signed" in problems(key=mine)[0]
    envelope = json.loads(sealrun.sign(key=tmp_path / "mine.pem").read_text())
    assert problems(key=mine) == problems() == []
    assert "not signed with that key" in problems(key=tmp_path / "other.pub")[0]

    payload, kind = base64.b64decode(envelope["payload"]), b"application/vnd.in-toto+json"
    signed = b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)
    serialization.load_pem_public_key(mine.read_bytes()).verify(
        base64.b64decode(envelope["signatures"][0]["sig"]), signed
    )
    said = json.loads(payload)
    assert (said["subject"][0]["digest"], said["predicate"]["result"]) == ({"gitCommit": run.commit}, "PASSED")

    Path(run.run_dir, "report.md").write_text("other words")
    seal(Path(run.run_dir))
    assert "does not describe this run" in problems(key=mine)[0]


@pytest.mark.parametrize(
    ("change", "result"),
    [({"partial": True}, "WARNED"), ({"replay_of": "x"}, "WARNED"), ({"verdict": Verdict.INCOMPLETE}, "FAILED")],
)
def test_only_a_whole_pass_is_attested_as_passed(run, change, result):
    assert statement(replace(run, **change))["predicate"]["result"] == result


def test_a_key_is_private_and_never_one_that_a_snapshot_could_hold(run, repo, user_config):
    sealrun.sign()
    assert user_config.with_name("signing-key.pem").stat().st_mode & 0o077 == 0
    make_key(repo.path / "key.pem")
    with pytest.raises(sealrun.UsageError, match="a check could read it"):
        sealrun.sign(key=repo.path / "key.pem")


def test_a_broken_seal_is_neither_signed_nor_exported(run, tmp_path):
    Path(run.run_dir, "extra").touch()
    for action in (sealrun.sign, lambda: sealrun.export(run, tmp_path)):
        with pytest.raises(sealrun.SealrunError, match="extra was added"):
            action()


def repacked(bundle, changes):
    with tarfile.open(bundle) as tar:
        files = {each.name: tar.extractfile(each).read() for each in tar} | changes
    with tarfile.open(bundle, "w:gz") as tar:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return bundle


def test_a_bundle_is_checked_and_signed_with_no_trace_of_its_run(run, tmp_path):
    bundle = sealrun.export(run, tmp_path)
    shutil.rmtree(run.run_dir)
    os.chdir(tmp_path)
    make_key(tmp_path / "key.pem")
    assert sealrun.sign(bundle, tmp_path / "key.pem") == bundle
    assert problems(bundle, commit=run.commit, key=tmp_path / "key.pub") == []
    assert replace(sealrun.load(bundle), run_dir=run.run_dir) == run
    changed = repacked(bundle, {"run/logs/tests.log": b"", "source.pack": b"", "extra": b""})
    assert [each.split()[0] for each in problems(changed)] == ["logs/tests.log", "extra", "source.pack"]
    bundle.write_bytes(bundle.read_bytes()[:-20])
    assert "damaged" in problems(bundle)[0]


@pytest.mark.parametrize(
    "member",
    [
        {"../outside": b"x"},
        {"run/../../outside": b"x"},
        {"/outside": b"x"},
        {"run/.git/config": b"x"},
        {"run/link": "/etc"},
    ],
)
def test_a_bundle_cannot_write_outside_its_folder(run, tmp_path, member):
    with pytest.raises(DamagedBundleError, match="not a plain file"):
        unpack(repacked(sealrun.export(run, tmp_path), member))


@pytest.fixture
def downloading(run):
    """A run with one page and one package in the cache."""
    cache, downloads = DownloadStore(scope_folder(run.repository, "shared")), []
    for kind in ("page", "package"):
        cache.add([kind.encode()])
        downloads.append(
            Download(f"https://a.invalid/{kind}", hashlib.sha256(kind.encode()).hexdigest(), len(kind), kind)
        )
    check = Result(".:deps", ".", Kind.DEPS, True, Status.PASSED, downloads=tuple(downloads))
    made = replace(run, checks=(check,), record=DownloadRecord())
    save_inputs(made, Plan((), (), ()), {}, {}, set(), None)
    store.save(made, "words", made.repository)
    return made


def carried(bundle):
    return sorted(each.read_text() for each in (unpack(bundle).parent / "downloads").iterdir())


def test_a_bundle_carries_the_pages_or_everything_and_keeps_them_when_it_is_signed(downloading, tmp_path):
    assert carried(sealrun.export(downloading, tmp_path / "pages")) == ["page"]
    whole = sealrun.export(downloading, tmp_path / "whole", with_downloads=True)
    sealrun.sign(whole)
    assert (carried(whole), problems(whole)) == (["package", "page"], [])


def test_a_download_that_was_changed_in_a_bundle_is_noticed(downloading, tmp_path):
    folder = unpack(sealrun.export(downloading, tmp_path))
    (file,) = (folder.parent / "downloads").iterdir()
    file.write_text("other")
    assert problems(folder) == [f"downloads/{file.name} was changed or is missing"]


def test_an_export_says_what_the_cache_has_lost(downloading, tmp_path, capsys):
    shutil.rmtree(scope_folder(downloading.repository, "shared"))
    with pytest.raises(sealrun.SealrunError, match="no longer has 2 downloads"):
        sealrun.export(downloading, tmp_path, with_downloads=True)
    assert not invoke(["evidence", "export", "-o", str(tmp_path)])
    assert "1 index page, such as https://a.invalid/page" in capsys.readouterr().err


def test_a_pass_on_old_releases_is_attested_with_a_warning(downloading):
    records = (DownloadRecord(), DownloadRecord(as_of="2025-01-01T00:00:00+00:00"), DownloadRecord(offline=True))
    results = [statement(replace(downloading, record=each))["predicate"]["result"] for each in records]
    assert results == ["PASSED", "WARNED", "WARNED"]
