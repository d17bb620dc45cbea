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


def access_with(repo, untrusted=False, **flags):
    return repo.planned(flags=Flags(**flags), **({"untrusted": True, "base": "main"} if untrusted else {})).access


@pytest.mark.parametrize(
    ("grant", "address", "host"),
    [
        ("Packages.invalid=CORP", "https://packages.invalid", "packages.invalid:443"),
        (
            "packages.invalid:8443/npm/@team=CORP:untrusted",
            "https://packages.invalid:8443/npm/@team",
            "packages.invalid:8443",
        ),
        ("http://[::1]=CORP", "http://[::1]", "[::1]:80"),
    ],
)
def test_a_token_is_granted_to_an_address(repo, monkeypatch, grant, address, host):
    monkeypatch.setenv("CORP", "hush-hush\r\n")
    access = access_with(repo.commit(config({"test": "true"})), tokens=(grant,))
    assert [(each.address, each.host, each.value) for each in access.tokens] == [(address, host, "hush-hush")]
    assert "hush" not in repr((access, access.names(), access.network_key, access.credentials))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"tokens": ("a.invalid=hush-hush",)}, "HOST=NAME"),
        ({"tokens": ("a.invalid=hush_hush",)}, "is not set"),
        ({"tokens": ("*.invalid=CORP",)}, "HOST=NAME"),
        ({"tokens": ("me:hush@a.invalid=CORP",)}, "HOST=NAME"),
        ({"tokens": ("a.invalid=SHORT",)}, "does not hold a token"),
        ({"tunnels": ("https://a.invalid/",)}, "not a host"),
        ({"online": True, "offline": True}, "cannot be combined"),
        ({"as_of": "last week"}, "names no moment"),
        ({"as_of": "03/04/2025"}, "names no moment"),
        ({"as_of": ""}, "names no moment"),
    ],
)
def test_a_wrong_grant_is_refused_without_repeating_a_token(repo, monkeypatch, flags, message):
    monkeypatch.setenv("SHORT", "me:abc")
    with pytest.raises(UsageError, match=message) as raised:
        access_with(repo.commit(config({"test": "true"})), **flags)
    assert "hush" not in raised.value.cause + raised.value.remedy


def test_an_untrusted_run_gets_only_the_stored_tokens_that_say_so_and_no_stored_tunnel(repo, user_config, monkeypatch):
    monkeypatch.setenv("CORP", "hush-hush")
    grants = "{tokens: [a.invalid=CORP, 'b.invalid=CORP:untrusted'], tunnels: [c.invalid]}"
    user_config.write_text(f"repositories:\n  {repo.commit(config({'test': 'true'})).path}: {grants}\n")
    own, untrusted = access_with(repo), access_with(repo, untrusted=True)
    assert (own.granted_hosts, own.tunnels) == (("a.invalid:443", "b.invalid:443"), ("c.invalid",))
    assert (untrusted.granted_hosts, untrusted.tunnels, "withheld" in untrusted.notes[0]) == (
        ("b.invalid:443",),
        (),
        True,
    )


def test_as_of_takes_the_commit_a_date_or_a_time(repo):
    repo.commit(config({"test": "true"}))
    moments = [access_with(repo, as_of=each).as_of for each in ("commit", "2025-03-31", "2025-03-31T12:00+02:00")]
    committed = repo.git("log", "-1", "--format=%cI").replace("Z", "+00:00")
    assert moments == [committed, "2025-03-31T23:59:59+00:00", "2025-03-31T10:00:00+00:00"]
