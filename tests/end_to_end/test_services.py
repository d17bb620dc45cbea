"""Checks beside real services."""

import hashlib
import io
import json
import secrets
from contextlib import closing
from pathlib import Path

import pytest

from sealrun.engine.docker.connection import connect
from sealrun.model.plan import ImageSpec
from tests.engines import open_engine, quiet
from tests.support import config, workflow

pytestmark = pytest.mark.engine
WEB = {"command": "cd /tmp; echo hello > index.html; exec python3 -um http.server 8001", "port": 8001}
# No registry is there, and sealrun asks none on loopback.
ABSENT = "localhost:1/library"
SUITE = {
    "pyproject.toml": """
        [project]
        name = "shop"
        version = "1"
        dependencies = ["pg8000", "redis"]
    """,
    "tests/test_stores.py": """
        import os
        from urllib.parse import urlsplit

        import pg8000.native
        import pytest
        import redis

        URL = urlsplit(os.environ["DATABASE_URL"])

        def connect(password):
            return pg8000.native.Connection(URL.username, URL.hostname, URL.path[1:], URL.port, password)

        def test_postgres():
            database = connect(URL.password)
            database.run("create table item (name text)")
            database.run("insert into item values ('pen')")
            assert database.run("select name from item") == [["pen"]]

        def test_the_password_counts():
            with pytest.raises(pg8000.native.DatabaseError):
                connect("wrong")

        def test_redis():
            assert redis.from_url(os.environ["REDIS_URL"]).incr("visits") == 1
    """,
}


def service_log(run, check, name):
    (record,) = [each for each in run.check(check)["services"] if each["name"] == name]
    data = Path(run.json["run_dir"], record["log"]).read_bytes()
    assert hashlib.sha256(data).hexdigest() == record["sha256"]
    return data.decode()


def test_a_service_is_found_by_name_and_its_log_is_sealed(repo):
    commands = {"test": "curl -fsS web:8001 | grep hello", "lint": "! getent hosts web"}
    run = repo.commit(config(commands, services={"web": WEB})).run()
    assert run.code == 0, run
    assert '"GET / HTTP/1.1" 200' in service_log(run, ".:tests", "web")
    assert "healthy after" in repo.sealrun("report", "--format", "markdown").out
    Path(run.json["run_dir"], run.check(".:tests")["services"][0]["log"]).write_text("forged")
    assert repo.sealrun("evidence", "verify", run.json["run_dir"]).code != 0


def test_a_service_that_dies_fails_nothing_and_passes_nothing(repo):
    services = {"db": {"command": "echo 'fatal: no data'; exit 3", "port": 5000}}
    run = repo.commit(config({"test": "true"}, services=services)).run()
    assert (run.code, run.check(".:tests")["status"]) == (3, "error")
    assert run.check(".:tests")["reason"] == "not run: the service db exited with 3 (fatal: no data)"


@pytest.mark.slow
def test_a_failure_is_the_projects_only_while_its_service_lives(repo):
    assert repo.commit(config({"test": "curl -fsS web:8001/absent"}, services={"web": WEB})).run().code == 1
    once = "python3 -c 'import socket; socket.create_server((\"\", 8001)).accept()'; exit 9"
    services = {"web": {"command": once, "port": 8001}}
    run = repo.commit(config({"test": "curl -s web:8001 || sleep 3; false"}, services=services)).run()
    assert (run.code, run.check(".:tests")["reason"]) == (3, "exit 1, but the service web exited with 9")


@pytest.mark.slow
def test_a_suite_passes_against_postgresql_and_redis_and_replays(repo):
    services = {"db": {"preset": "postgres", "env": {"POSTGRES_DB": "shop"}}, "redis": None}
    run = repo.commit(SUITE | {".sealrun.yml": {"services": services}}).run("--only", "tests")
    assert (run.code, run.check(".:tests")["tests"]["passed"]) == (0, 3), run
    assert "PostgreSQL 17" in service_log(run, ".:tests", "db")
    assert "Ready to accept connections" in service_log(run, ".:tests", "redis")
    assert repo.sealrun("replay", run.json["run_dir"]).code == 0
    assert "Empty reply" in repo.sealrun("shell", "tests", "--", "curl", "-sS", "db:5432").out


@pytest.mark.slow
def test_debian_stands_in_for_a_compose_files_images(repo):
    compose = f"""
        services:
          db:
            image: {ABSENT}/postgres:8
            environment: [POSTGRES_USER=shop, "POSTGRES_PASSWORD=${{PASSWORD:-secret}}"]
            ports: ["15432:5432"]
            volumes: ["data:/var/lib/postgresql/data"]
            healthcheck: {{test: [CMD-SHELL, "pg_isready -U $$POSTGRES_USER"]}}
            depends_on: [cache]
          cache:
            image: {ABSENT}/redis:8-alpine
            command: redis-server --requirepass word
        volumes:
          data:
    """
    env = {"DATABASE_URL": "postgresql://shop:secret@localhost:15432/shop", "REDIS_URL": "redis://:word@cache"}
    repo.commit(SUITE | {"compose.yaml": compose, ".sealrun.yml": {"services": ["db"], "env": env}})
    run = repo.run("--only", "tests")
    assert (run.code, run.check(".:tests")["tests"]["passed"]) == (0, 3), run
    assert any("Debian's PostgreSQL 17 stood in" in note for note in run.check(".:tests")["notes"])
    run = repo.commit({"tests/test_more.py": "def test_more(): assert False"}).run("--only", "tests")
    assert (run.code, run.check(".:tests")["status"]) == (3, "error")  # it may pass on release 8


@pytest.mark.slow
def test_a_ci_jobs_steps_share_its_services(repo):
    services = {"redis": {"image": f"{ABSENT}/redis", "ports": ["6379"], "options": '--health-cmd "redis-cli ping"'}}
    ask = "exec 3<>/dev/tcp/localhost/$PORT; printf '%s\\r\\n' >&3; read -r said <&3; echo $said; [[ $said = %s* ]]"
    env = {"PORT": "${{ job.services.redis.ports[6379] }}"}
    steps = [{"run": ask % ("INCR n", reply), "env": env} for reply in (":1", ":2")]
    later = [
        {"run": "exit 4", "continue-on-error": True},
        "exit 5",
        "echo never",
        {"run": "echo last", "if": "always()"},
    ]
    assert (run := repo.commit(workflow(*steps, services=services)).run("--ci-job", "test")).code == 0, run
    run = repo.commit(workflow(*steps, *later, services=services)).run("--ci-job", "test")
    (check,) = run.json["checks"]
    assert (run.code, check["exit_code"], run.log(check["id"]).split()) == (1, 5, [":1", ":2", "last"])


@pytest.mark.slow
def test_the_other_presets_start(repo):
    script = """
        curl -s mariadb:3306 --http0.9 -m 5 -o /tmp/said || true; grep -q MariaDB /tmp/said
        exec 3<>/dev/tcp/memcached/11211; printf 'version\\r\\n' >&3; read -r said <&3; [[ $said = VERSION* ]]
    """
    login = "mariadb -h mariadb -uroot -proot test -e 'select 1' && mariadb -h mariadb -ushop -pword test -e 'select 1'"
    services = {
        "mariadb": {"env": {"MYSQL_USER": "shop", "MYSQL_PASSWORD": "word"}, "health": login},
        "memcached": None,
    }
    assert (run := repo.commit(config({"test": script}, services=services)).run()).code == 0, run


@pytest.mark.slow
def test_an_image_starts_by_its_own_entry_point_and_needs_a_grant_if_local(repo):
    with open_engine() as engine:
        base = engine.image(ImageSpec(), quiet).id
    script = ["sh", "-c", 'echo "$GREETING $0" > index.html; exec python3 -m http.server 8002']
    recipe = f"""FROM {base}
        ENV GREETING=hello
        WORKDIR /data
        VOLUME /data
        EXPOSE 8002
        ENTRYPOINT {json.dumps(script)}
        CMD ["world"]"""
    name = f"localhost:1/service:{secrets.token_hex(4)}"
    with closing(connect()) as api:
        list(api.build(fileobj=io.BytesIO(recipe.encode()), tag=name, rm=True))
        try:
            repo.commit(config({"test": "curl -fsS web:8002 | grep 'hello world'"}, services={"web": {"image": name}}))
            assert "--allow-image" in repo.run().check(".:tests")["hint"]
            assert (run := repo.run("--allow-image", name)).code == 0, run
        finally:
            api.remove_image(name, force=True)
