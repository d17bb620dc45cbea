import pytest

from sealrun.config.access import Flags
from sealrun.model.errors import UsageError
from sealrun.tools.host_settings import read_host_settings
from tests.support import config

CERTIFICATE = b"-----BEGIN CERTIFICATE-----\nprivateCA\n-----END CERTIFICATE-----"


def test_a_repository_can_lower_a_limit_and_only_the_user_can_raise_one(repo, user_config):
    repo.commit(config({"test": "true"}, limits={"timeout": "1m", "memory": "64g", "disk": "30g"}))
    user_config.write_text("limits: {disk: 40g}\n")
    planned = repo.planned()
    limits = planned.access.limits
    assert (limits.timeout, limits.memory >> 30, limits.disk >> 30) == (60, 8, 30)
    assert "cannot raise the memory limit" in planned.notes[0]
    assert repo.planned(flags=Flags(limits={"timeout": 5000})).access.limits.timeout == 5000


def test_grants_are_kept_by_repository(repo, user_config):
    repo.commit(config({"test": "true"})).git("remote", "add", "origin", "git@forge.invalid:team/app.git")
    user_config.write_text("repositories:\n  forge.invalid/team/other: {hosts: other.invalid}\n")
    assert repo.planned().access.private_hosts == ()
    user_config.write_text("repositories:\n  forge.invalid/team/app: {hosts: registry.invalid}\n")
    assert repo.planned().access.private_hosts == ("registry.invalid",)


@pytest.mark.parametrize(
    ("grant", "message"),
    [
        ("ABSENT", "not set"),
        ("SHORT", "too short"),
        ("A=value", "never its value"),
        ("PATH:tets", "Did you mean `tests`"),
    ],
)
def test_a_secret_that_cannot_be_kept_is_refused(repo, monkeypatch, grant, message):
    monkeypatch.setenv("SHORT", "abc")
    with pytest.raises(UsageError, match=message):
        repo.commit(config({"test": "true"})).planned(flags=Flags(secrets=(grant,)))


def test_mirrors_and_certificates_are_read_without_credentials_or_paths(tmp_path):
    files = {
        ".npmrc": "registry=https://me:canary@npm.invalid/\n//npm.invalid/:_authToken=canary\ncache=/canary\n",
        ".config/pip/pip.conf": "[global]\nindex-url = https://canary@pip.invalid/simple\nfind-links = /canary\n",
        ".cargo/config.toml": '[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+https://cargo.invalid/"\n',
        ".bundle/config": 'BUNDLE_MIRROR__ALL: "https://gems.invalid"\nBUNDLE_GEMS__INVALID: "me:canary"\n',
        "bundle.pem": "-----BEGIN PRIVATE KEY-----\ncanary\n-----END PRIVATE KEY-----\n" + CERTIFICATE.decode(),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    host = read_host_settings(
        {"HOME": str(tmp_path), "SSL_CERT_FILE": str(tmp_path / "bundle.pem"), "GOPROXY": "file:///canary"}
    )
    assert {url.split("/")[2] for url in host.mirror_urls} == {
        "npm.invalid",
        "pip.invalid",
        "cargo.invalid",
        "gems.invalid",
    }
    assert CERTIFICATE in host.certificates
    assert "canary" not in repr(host)
