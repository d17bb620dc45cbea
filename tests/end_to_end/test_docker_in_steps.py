"""`docker run` and `docker compose` in a step, on the real engine."""

import pytest

from tests.support import workflow

pytestmark = pytest.mark.engine
# No registry is there, and sealrun asks none on loopback.
ABSENT = "localhost:1/library"
PYTHON, POSTGRES = f"{ABSENT}/python:3.13", f"{ABSENT}/postgres:17"
SERVE = "python -m http.server 8000"
# The published port takes a connection before the server does, as under Docker.
GET = "curl -fsS --retry 60 --retry-all-errors --retry-delay 1"


def steps_of(run):
    return [each for each in run.json["checks"] if each["job"]]


def compose(services, name="compose.yaml", **rest):
    return {name: {"services": services, **rest}}


def test_a_script_starts_a_server_uses_it_and_removes_it(repo):
    script = f"""
        #!/bin/bash -ex
        docker run -d --name web -p 8080:8000 -p 9000 -e WORD -v "$PWD/site:/srv" -w /srv {PYTHON} {SERVE}
        test "$({GET} localhost:8080/index.html)" = hello
        if curl -s localhost:8000; then exit 1; fi
        docker port web 9000 | grep :
        test "$(docker inspect -f '{{{{.State.Status}}}}' web)" = running
        echo given | docker exec -i web sh -c 'cat > made; echo $WORD >> made; test ! -e /sealrun/repo'
        test "$(cat site/made)" = "$(printf 'given\\nword')"
        docker exec web sh -c 'exit 7' || test $? = 7
        docker logs web 2>&1 | grep index.html
        docker rm -f web
        if curl -s localhost:8080; then exit 1; fi
    """
    files = {"serve": script, "site/index.html": "hello", **workflow("WORD=word ./serve", "docker exec web true")}
    run = repo.commit(files).run()
    first, second = steps_of(run)
    assert (first["status"], second["status"]) == ("passed", "failed"), run
    assert "No such container: web" in run.log(second["id"])
    assert [each["name"] for each in first["services"]] == ["web"]
    assert any(f"stood in for {PYTHON}" in note for note in first["notes"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"docker run -d -v /etc:/data {PYTHON}", "a host mount, /etc"),
        (f"ln -s /etc link; docker run -d -v $PWD/link:/data {PYTHON}", "a host mount"),
        (f"docker run -d {ABSENT}/unknown || true", "is not in a public registry"),
        ("docker build . || until docker exec db true; do sleep 0.1; done", "no container engine"),
    ],
)
def test_what_cannot_be_honoured_is_unsupported_even_if_the_script_goes_on(repo, command, cause):
    run = repo.commit(workflow(command)).run()
    (entry,) = run.json["ci"]
    assert (run.code, entry["disposition"]) == (3, "unsupported"), run
    assert cause in entry["reason"]


@pytest.mark.slow
def test_compose_gives_a_database_with_its_init_script_and_takes_it_away(repo):
    database = {
        "image": POSTGRES,
        "environment": ["POSTGRES_PASSWORD=${PASSWORD:?}", "POSTGRES_DB=$NAME"],
        "volumes": ["data:/var/lib/postgresql/data", "./init.sql:/docker-entrypoint-initdb.d/1.sql:ro"],
        "healthcheck": {"test": "pg_isready -U postgres"},
    }
    psql = "psql postgresql://postgres:word@localhost:{}/shop -Atc 'select name from item'".format
    files = {
        **compose({"db": database, "proxy": {"image": "proxy", "privileged": True}}, volumes={"data": None}),
        **compose(
            {"db": {"ports": ["5432:5432"]}, "copy": database | {"volumes": [], "ports": ["5433:5432"]}},
            "compose.override.yaml",
        ),
        ".env": "PASSWORD=word\nNAME=other",
        "init.sql": "create table item (name text); insert into item values ('pen');",
        **workflow(
            "docker compose down -v",
            "NAME=shop docker compose up -d --wait db copy",
            f"{psql(5432)} | grep pen",
            f"{{ {psql(5433)} || true; }} 2>&1 | grep 'does not exist'",
            f"{{ {psql(5432).replace('word', 'wrong')} || true; }} 2>&1 | grep 'authentication failed'",
            "echo 'select 6 * 7' | docker-compose exec -T db psql -h localhost -U postgres | grep 42",
            "docker compose restart db && docker compose ps | grep healthy",
            "docker compose exec -T -u postgres db psql shop -c 'select name from item' | grep pen",
            "docker compose down && if pg_isready -h localhost; then exit 1; fi",
        ),
    }
    assert (run := repo.commit(files).run()).code == 0, run
    assert (run := repo.commit({"init.sql": "crate table item;"}).run()).code == 1, run


@pytest.mark.slow
def test_compose_builds_the_project_and_runs_its_tests_beside_its_server(repo):
    built = {"context": ".", "args": {"WORD": "a $$b"}, "target": "app"}
    services = {
        "first": {"image": PYTHON, "command": "true"},
        "web": {
            "build": built,
            "healthcheck": {"test": "curl -f localhost:8000"},
            "depends_on": {"first": {"condition": "service_completed_successfully"}},
        },
        "tests": {
            "build": built,
            "command": "python check.py",
            "depends_on": {"web": {"condition": "service_healthy"}},
            "profiles": ["test"],
        },
    }
    files = {
        **compose(services),
        "Dockerfile": f"""
            FROM {PYTHON} AS app
            ARG WORD=unset
            WORKDIR /app
            COPY . .
            RUN echo "$WORD" > word
            CMD {SERVE}
            FROM {ABSENT}/unknown
        """,
        "check.py": """
            from urllib.request import urlopen
            open("report", "w").write("it may write here")
            assert urlopen("http://web:8000/word").read() == b"a $b\\n"
        """,
        **workflow(
            "docker compose build",
            "docker compose run --rm tests",
            "docker compose --profile test up --exit-code-from tests",
        ),
    }
    assert (run := repo.commit(files).run()).code == 0, run
    assert (run := repo.commit({"check.py": "assert False"}).run()).code == 1, run
    assert (run := repo.commit({"check.py": "open('/usr/file', 'w')"}).run()).code == 3, run


@pytest.mark.slow
def test_the_runners_own_postgresql_starts(repo):
    steps = [
        "sudo systemctl stop mysql && sudo systemctl start postgresql.service && pg_isready",
        """sudo -u postgres psql -c "create user shop password 'word'" -c "create database shop owner shop\"""",
        "psql postgresql://shop:word@localhost/shop -Atc 'show server_version' | grep ^16",
        "sudo service postgresql stop && ! systemctl is-active postgresql",
    ]
    assert (run := repo.commit(workflow(*steps)).run()).code == 0, run


@pytest.mark.slow
def test_a_job_in_an_image_of_its_own_has_no_docker(repo):
    run = repo.commit(workflow("docker ps", container="debian:13")).run()
    assert (run.code, run.json["ci"][0]["disposition"]) == (3, "unsupported"), run


@pytest.mark.slow
def test_containers_reach_each_other_by_name_and_not_on_localhost(repo):
    web = {"image": PYTHON, "command": SERVE, "expose": [8000], "healthcheck": {"test": "curl -f localhost:8000"}}
    healthy = {"condition": "service_healthy"}
    services = {
        "web": web,
        "twin": web,
        "client": {"image": PYTHON, "depends_on": {"web": healthy, "twin": healthy}},
        "beside": {"image": PYTHON, "network_mode": "service:web"},
    }
    steps = [
        "docker compose run --rm client curl -fsS web:8000 twin:8000",
        "docker compose run --rm beside curl -fsS localhost:8000",
        "docker compose stop twin; if docker compose run --rm --no-deps client curl -sS twin:8000; then exit 1; fi",
        f"docker network create own; docker run -d --network own --name late -p 8001:8000 {PYTHON} {SERVE}",
        f"{GET} localhost:8001; docker run --rm --network own {PYTHON} curl -fsS late:8000",
        "docker compose run --rm --no-deps client curl -sS 127.0.0.1:8000 2>&1 | grep 'Failed to connect'",
    ]
    run = repo.commit(compose(services) | workflow(*steps)).run()
    assert [each["status"] for each in steps_of(run)] == ["passed"] * len(steps), run
