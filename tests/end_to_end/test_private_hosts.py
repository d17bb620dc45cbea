"""Tokens, tunnels and refused uploads, against HTTPS servers on loopback."""

import base64
import os
import subprocess
from pathlib import Path

import docker
import pytest

from sealrun.engine.gate.authority import Authority
from tests.engines import image_of
from tests.gates import web_server
from tests.registries import Registry
from tests.support import Repo, config, workflow

pytestmark = pytest.mark.engine
TOKEN = "hush-0123456789"


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """One that the user's machine trusts, as it would a company's."""
    made = Authority()
    (tmp_path / "company.crt").write_bytes(made.certificate)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "company.crt"))
    monkeypatch.setenv("CORP_TOKEN", TOKEN)
    return made


def test_an_untrusted_change_installs_privately_and_can_neither_see_the_token_nor_upload(repo, tmp_path, authority):
    index = Registry()
    index.token = TOKEN
    index.add_wheel("served", "1.0")
    with web_server(index.answer, authority.context("localhost"), "localhost") as server:
        install = f"pip install --index-url {server.url}/simple served && python -c 'import served'"
        search = f"! grep -rsa {TOKEN[:6]}[0-9] /proc/*/environ /sealrun /tmp /.sealrun/trust"
        # wget reads only the system's certificates.
        upload = f"wget -qO- {server.url}/simple/served/ && curl -f -d data {server.url}/upload"
        repo.commit(
            workflow(*({"name": name, "run": run} for name, run in {"a": install, "b": search, "c": upload}.items()))
        )
        untrusted, grant = ("--untrusted", "--base", "main"), f"{server.authority}=CORP_TOKEN"
        repo.branch("change").commit({"file": "changed"})
        refused = repo.sealrun("run", *untrusted, "--token", grant)
        assert (refused.code, ":untrusted" in refused.err) == (2, True)
        result = repo.run(*untrusted, "--token", f"{grant}:untrusted")
        assert list(result.statuses.values()) == ["passed", "passed", "error"], result
        assert f"could upload: {server.url}/upload" in result.json["reasons"][0]
        assert {each.method for each in server.requests} == {"GET"}
        # Nothing that the token fetched is there for a run without it.
        assert repo.run(*untrusted, "--allow-host", server.authority, "--offline").statuses.popitem()[1] != "passed"
    kept = (
        each for each in (*Path(result.json["run_dir"]).rglob("*"), *(tmp_path / "state").rglob("*")) if each.is_file()
    )
    assert [each for each in kept if TOKEN.encode() in each.read_bytes()] == []


def git_server(folder):
    def answer(request):
        if request.headers["Authorization"] != f"Basic {base64.b64encode(f'x-access-token:{TOKEN}'.encode()).decode()}":
            return 401, b""
        path, _, query = request.path.partition("?")
        env = {"GIT_PROJECT_ROOT": folder, "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": path, "QUERY_STRING": query}
        env |= {"REQUEST_METHOD": request.command, "CONTENT_TYPE": request.headers.get("Content-Type", "")}
        env |= {"GIT_PROTOCOL": request.headers.get("Git-Protocol", "")}
        output = subprocess.run(["git", "http-backend"], input=request.body, env=env, capture_output=True, check=True)
        head, _, body = output.stdout.partition(b"\r\n\r\n")
        return 200, body, *(line.split(": ") for line in head.decode().splitlines())

    return answer


def test_a_git_dependency_with_an_ssh_address_is_fetched_over_https_and_replayed(repo, tmp_path, authority):
    Repo(tmp_path / "served/team/library.git").commit({"package.json": {"name": "library", "version": "1.2.3"}})
    with web_server(git_server(tmp_path / "served"), authority.context("localhost"), "localhost") as server:
        # An SSH address has no place for the port of a web server.
        port = f"git config --global url.{server.url}/.insteadOf https://code.invalid/"
        clone = "git clone git@code.invalid:team/library.git && git -C library remote get-url origin"
        install = "npm install git+ssh://git@code.invalid/team/library.git && grep 1.2.3 node_modules/library/*.json"
        repo.commit(workflow({"name": "all", "run": f"{port} && {clone} && {install}"}))
        result = repo.run("--token", f"{server.authority}/team=CORP_TOKEN")
    assert (result.code, "git@code.invalid:team" in result.log(next(iter(result.statuses)))) == (0, True), result
    assert (replayed := repo.sealrun("replay", "--offline", "--json")).code == 0, replayed


def test_a_client_that_refuses_the_proxys_certificate_can_be_tunnelled_and_the_record_says_so(repo, authority):
    with web_server(lambda _: (200, b"served"), authority.context("localhost"), "localhost") as server:
        command = f"env -u SSL_CERT_FILE curl -f --capath /nowhere --cacert pinned.crt {server.url}"
        repo.commit(
            {
                "pinned.crt": authority.certificate,
                **config({"test": command}, checks={"tests": {"network": "localhost"}}),
            }
        )
        refused = repo.run("--allow-host", server.authority)
        assert (refused.code, f"--tunnel {server.authority}" in refused.check(".:tests")["hint"]) == (3, True), refused
        result = repo.run("--allow-host", server.authority, "--tunnel", server.authority)
    assert (result.code, result.json["record"]["unrecorded"]) == (0, ["localhost"]), result
    assert "record of downloads is partial" in repo.sealrun("report").out


@pytest.mark.slow
def test_maven_in_an_image_of_the_projects_own_trusts_the_proxy(repo, tmp_path):
    # Without sealrun's launcher, the JDK has only its own trust store.
    plain = "ln -s /toolchains/java-*/lib/jvm /srv/jdk && rm -r /opt/java /opt/sealrun /etc/mavenrc"
    (tmp_path / "Dockerfile").write_text(
        f"FROM {image_of('java').id}\nUSER 0\nRUN {plain}\n"
        "ENV JAVA_HOME=/srv/jdk PATH=/srv/jdk/bin:/opt/maven/home/bin:/usr/bin:/bin\n"
    )
    name, client = f"localhost:1/sealrun-jdk:{os.getpid()}", docker.from_env()
    client.images.build(path=str(tmp_path), tag=name, rm=True, network_mode="none")
    command = "mvn -B org.apache.maven.plugins:maven-help-plugin:3.5.1:help"
    flags = ("--ci-job", "test", "--allow-image", name)
    try:
        refused = repo.commit(workflow(command, container=name)).run(*flags)
        (host,) = {each["host"] for check in refused.json["checks"] for each in check["hosts"]}
        result = repo.run(*flags, "--online", "--allow-host", host)
    finally:
        client.images.remove(name)
    assert result.code == 0, result
