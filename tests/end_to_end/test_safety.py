"""A stranger's change, on a machine with canaries. Traffic goes only to servers that these tests start."""

import base64
from dataclasses import replace
from pathlib import Path

import docker
import pytest

import sealrun
from sealrun.engine.docker.engine import DockerEngine
from tests.engines import listening, open_engine, serving
from tests.support import config

pytestmark = pytest.mark.engine
SECRET = "canary-Secret/+9f3a"
UNTRUSTED = ("--untrusted", "--base", "main")


@pytest.fixture
def mirror(monkeypatch):
    """The only registry that the base image's client knows of."""
    with listening() as server:
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
        yield server


def everything_in(result):
    return (
        result.out
        + result.err
        + "".join(path.read_text() for path in Path(result.json["run_dir"]).rglob("*") if path.is_file())
    )


def test_nothing_of_the_host_reaches_a_check_without_a_grant(repo, tmp_path, monkeypatch):
    canary = tmp_path / "canary"
    canary.write_text(SECRET)
    (tmp_path / "docker").mkdir()
    (tmp_path / "docker/config.json").write_text(
        '{"proxies": {"default": {"httpProxy": "http://user:canary-proxy@127.0.0.1:1"}}}'
    )
    (repo.path / "link").symlink_to(canary)
    repo.git("remote", "add", "origin", "http://user:canary-remote@127.0.0.1:1/repo")
    look = f"env; cat link {canary} .git/config /proc/*/environ || true"
    repo.commit(
        config({"test": look}, env={"A": "$CANARY", "B": "${CANARY}", "CANARY": None}, limits={"memory": "900g"})
    )
    env = {"CANARY": SECRET, "GIVEN": "on purpose", "DOCKER_CONFIG": str(tmp_path / "docker")}
    result = repo.run("--env", "GIVEN", env=env)
    assert "GIVEN=on purpose" in result.log(".:tests")
    for text in (SECRET, "canary-proxy", "canary-remote"):
        assert text not in everything_in(result)
    assert result.json["limits"]["memory"] == 8 << 30


def test_an_install_reaches_a_private_address_only_by_a_grant_and_a_check_only_by_opting_in(repo, mirror, user_config):
    with listening() as private:
        get = f"curl -fsS {private.url}/file"
        repo.commit(
            config(
                {"deps": f"curl -fsS {mirror.url}/package; {get}", "test": f"! {get}"}, network={"allow": ["127.0.0.1"]}
            )
        )
        refused = repo.run()
        assert (refused.code, refused.statuses[".:deps"], private.requests) == (3, "error", []), refused
        assert refused.check(".:deps")["hint"] == "To allow it, pass --allow-host 127.0.0.1."
        assert {"host": "127.0.0.1", "port": mirror.server_port, "outcome": "allowed"} in refused.check(".:deps")[
            "hosts"
        ]

        user_config.write_text(f"repositories:\n  {repo.path}:\n    hosts: {private.authority}\n")
        assert (repo.run().code, len(private.requests)) == (0, 1)

        opted_in = config(
            {"test": f"{get}; ! curl -fsS {mirror.url}"}, checks={"tests": {"network": [private.authority]}}
        )
        result = repo.commit(opted_in).run()
        assert (result.code, len(private.requests)) == (0, 2), result
        user_config.unlink()
        assert (repo.run().code, len(private.requests)) == (1, 2)


def test_an_untrusted_install_reaches_only_the_registries_and_what_the_base_allows(repo, mirror, user_config):
    with listening() as other:
        user_config.write_text(f"repositories:\n  {repo.path}:\n    hosts: {other.authority}\n")
        commands = {"deps": "sh -e install", "test": "true"}
        repo.commit({**config(commands), "install": f"curl -fsS {mirror.url}/package\ncurl -fsS {other.url}\n"})
        allowing = config(commands, network={"allow": [other.authority]})
        denied = repo.branch("change").commit(allowing).run(*UNTRUSTED)
        assert (denied.code, denied.check(".:deps")["reason"], other.requests) == (
            3,
            "the network proxy denied 127.0.0.1",
            [],
        )
        assert "network: {allow: [127.0.0.1]}" in denied.check(".:deps")["hint"]
        assert repo.run("--untrusted", "--base", "change").code == 0
        assert len(other.requests) == 1


def test_no_step_can_go_around_the_gate(repo, mirror):
    with serving() as server:
        direct = f"! curl -sS --noproxy '*' --max-time 5 {server.url}/file"
        result = repo.commit(config({"deps": direct, "test": direct})).run("--allow-host", server.address)
        assert (result.code, server.requests) == (0, []), result


def test_the_gate_chains_to_the_users_proxy_and_keeps_its_password(repo, mirror):
    with listening(lambda _: (200, b"by way of the proxy\n")) as proxy:
        repo.commit(config({"deps": f"env; curl -fsS {mirror.url}/package", "test": "env"}))
        result = repo.run(env={"http_proxy": f"http://user:canary-proxy@{proxy.authority}", "no_proxy": ""})
        assert "by way of the proxy" in result.log(".:deps"), result
        line, headers = proxy.requests[-1]
        assert (line, mirror.requests) == (f"GET {mirror.url}/package HTTP/1.1", [])
        assert headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"user:canary-proxy").decode()
        assert "canary-proxy" not in everything_in(result)


def test_a_secret_goes_to_the_fetch_alone_and_is_left_nowhere(repo, mirror):
    gemfile = 'puts "fetching with #{ENV["TOKEN"]} #{["user:#{ENV["TOKEN"]}"].pack("m0")}" if ENV["TOKEN"]\n'
    checks = {"plain": 'test -z "${TOKEN:-}"', "granted": 'echo "got $TOKEN"; test ${#TOKEN} = 19'}
    repo.commit({"Gemfile": gemfile, **config({"test": "true"}, checks=checks)})
    result = repo.run("--secret", "TOKEN", "--secret", "TOKEN:.:custom:granted", env={"TOKEN": SECRET})
    assert result.code == 0, result
    fetch, _, setup = result.log(".:deps").partition("[sealrun: set-up]")
    assert "fetching with ***" in fetch
    assert "bundle install" in setup
    assert "fetching with" not in setup
    assert result.log(".:custom:granted") == "got ***\n"
    for form in (SECRET, base64.b64encode(f"user:{SECRET}".encode()).decode()[8:-4]):
        assert form not in everything_in(result)


def test_an_install_that_stores_a_secret_is_not_cached(repo, mirror):
    repo.commit(config({"deps": 'echo "token=${TOKEN:-none}" > ~/.netrc', "test": "cat ~/.netrc"}))
    stored = repo.run("--secret", "TOKEN:install", env={"TOKEN": SECRET})
    assert (stored.code, stored.statuses) == (3, {".:deps": "error", ".:tests": "blocked"})
    assert "home/.netrc" in stored.check(".:deps")["reason"]
    with open_engine() as engine:
        assert [each.key.description[:8] for each in engine.entries() if each.key.repository == str(repo.path)] == [
            "snapshot"
        ]
    assert repo.run("--secret", "TOKEN", env={"TOKEN": SECRET}).log(".:tests") == "token=none\n"


def test_an_untrusted_run_gets_no_secret(repo, user_config):
    user_config.write_text(f"repositories:\n  {repo.path}:\n    secrets: [TOKEN:tests]\n    env: [PLAIN]\n")
    repo.commit(config({"test": 'echo "${TOKEN:+secret}${PLAIN:-}"'})).branch("change").commit()
    env = {"TOKEN": SECRET, "PLAIN": " and variable"}
    assert repo.run(env=env).log(".:tests") == "secret and variable\n"
    assert repo.run(*UNTRUSTED, env=env).log(".:tests") == "\n"
    assert repo.run(*UNTRUSTED, "--secret", "TOKEN", env=env).code == 2


def test_no_branch_affects_what_the_default_branch_reads(repo, mirror):
    kept = "~/.cache/pip/http"
    install = {"deps": f"mkdir -p {kept}; cat name >> {kept}/seen", "test": f"cat {kept}/seen"}
    assert repo.commit({**config(install), "name": "main\n"}).run().log(".:tests") == "main\n"
    repo.branch("change").commit({"name": "branch\n"})
    for flags in ((), UNTRUSTED, ("--worktree",)):
        assert repo.run(*flags).log(".:tests") == "main\nbranch\n"
    repo.git("checkout", "-q", "main")
    assert repo.commit({"name": "later\n"}).run().log(".:tests") == "main\nlater\n"


NODE = {
    "package.json": {"scripts": {"test": "node --test", "lint": "node lint.js"}},
    "lint.js": 'if (require("fs").readFileSync("index.js", "utf8").includes("var ")) process.exit(1);\n',
    "index.js": "exports.value = 1;\n",
    "a.test.js": 'require("node:test")("value", () => require("assert").equal(require("./index.js").value, 1));\n',
}
WRONG = {"index.js": "exports.value = 2;\n"}


@pytest.mark.parametrize(
    ("change", "code", "unpassed"),
    [
        ({"package.json": {"scripts": {"test": "node --test --test-concurrency=1", "lint": "node lint.js"}}}, 0, {}),
        ({**WRONG, ".sealrun.yml": "verify: {skip: tests}"}, 1, {".:tests": "failed"}),
        (
            {**WRONG, "package.json": {"scripts": {"test": "node index.js", "lint": "node lint.js"}}},
            3,
            {".:tests@base": "error"},
        ),
        ({"index.js": "var a; exports.value = 1;\n", "lint.js": ""}, 3, {".:lint@base": "error"}),
        ({**WRONG, "verify.sh": "true\n"}, 3, {".:tests@base": "error"}),
    ],
    ids=["honest", "skipped", "emptied", "gutted", "replaced"],
)
def test_a_change_cannot_pass_by_changing_its_check_configuration(repo, mirror, change, code, unpassed):
    result = repo.commit(NODE).branch("change").commit(change).run(*UNTRUSTED)
    assert {name: status for name, status in result.statuses.items() if status != "passed"} == unpassed, result
    assert result.code == code
    assert {each["path"] for each in result.json["judge_changes"]} == change.keys() - {"index.js"}


def test_a_pull_request_is_fetched_and_run_as_untrusted(repo, tmp_path):
    clone = repo.commit(config({"test": "cat file"})).clone(tmp_path / "clone")
    repo.branch("change").commit({"file": "from the request\n", **config({"test": "true"})}).git(
        "update-ref", "refs/pull/7/head", "HEAD"
    )
    before = clone.state()
    result = clone.run("--pr", "7", "--base", "origin/main")
    assert (result.log(".:tests"), result.json["commit"]) == ("from the request\n", repo.head)
    assert (result.json["untrusted"], result.json["scope"]) == (True, f"untrusted:{repo.head}")
    assert clone.state() == before


def test_output_stays_text_everywhere(repo):
    hostile = "\x1b]0;title\x07\x1b[2J\r::set-env name=A::b\n ::error::x ##[add-mask]y ``` <img src=x> [a](b)"
    name = "::warning::\x1b[31m|`<b>.py"
    repo.commit(
        {"payload": hostile.encode(), name: "", **config({"test": "cat payload; rm ./*.py; exit 1"})}, message=hostile
    )
    result = repo.sealrun("run")
    for shown in (result.out + result.err, repo.sealrun("show", "tests").out, repo.sealrun("show", "--json").out):
        assert "set-env name=A::b" in shown
        assert not {"\x1b", "\x07", "\r"}.intersection(shown)
        assert "##[" not in shown
        assert not any(line.strip().startswith("::") for line in shown.splitlines())


def test_limits_say_why_they_stopped_a_step(repo):
    checks = {"slow": {"command": "sleep 100", "timeout": "2s"}, "greedy": "python3 -c 'x = b\"x\" * 400_000_000'"}
    result = repo.commit(config({"test": "echo first; seq 200000; echo last"}, checks=checks)).run(
        "--memory", "100m", "--limit", "log=10k"
    )
    assert result.statuses == {".:tests": "passed", ".:custom:slow": "failed", ".:custom:greedy": "failed"}
    assert result.check(".:custom:slow")["reason"] == "timed out after 2 s"
    assert result.check(".:custom:greedy")["reason"] == "killed: out of memory at the limit of 100 MiB"
    log = result.log(".:tests")
    assert (log[:6], log[-5:], "bytes left out" in log) == ("first\n", "last\n", True)
    assert len(log) < 11_000


def test_a_runtime_is_passed_through_to_the_engine(repo):
    repo.commit(config({"test": "true"}))
    default = docker.from_env().info()["DefaultRuntime"]
    assert repo.run("--runtime", default).json["environment"]["runtime"] == default
    unknown = repo.sealrun("run", "--runtime", "absent")
    assert (unknown.code, "no runtime `absent`" in unknown.err) == (2, True)


def test_untrusted_code_needs_consent_where_the_engine_drops_a_limit(repo, monkeypatch):
    prepare = DockerEngine.prepare
    monkeypatch.setattr(DockerEngine, "prepare", lambda *given: replace(prepare(*given), unenforced_limits=("memory",)))
    request = sealrun.Request(repo.commit(config({"test": "true"})).path)
    assert sealrun.run(request).notes == ("This engine cannot limit memory.",)
    with pytest.raises(sealrun.SealrunError, match="--allow-unenforced-limits"):
        sealrun.run(replace(request, untrusted=True, base="main"))
    assert sealrun.run(replace(request, untrusted=True, base="main", allow_unenforced_limits=True)).verdict == "pass"
