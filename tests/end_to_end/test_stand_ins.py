"""Servers from Debian and conda-forge, where a public image cannot be pulled."""

import pytest

from tests.support import workflow

pytestmark = [pytest.mark.engine, pytest.mark.slow]
# No registry is there, and sealrun asks none on loopback.
ABSENT = "localhost:1"
POSTGRES = {"POSTGRES_PASSWORD": "word", "POSTGRES_DB": "shop"}
MYSQL = {"MYSQL_ROOT_PASSWORD": "it's", "MYSQL_DATABASE": "shop", "MYSQL_USER": "shop", "MYSQL_PASSWORD": "word"}
MONGO = {"MONGO_INITDB_ROOT_USERNAME": "shop", "MONGO_INITDB_ROOT_PASSWORD": "word"}
PSQL = "psql postgresql://postgres:word@db/shop -Atc"
SQL = "mysql -h db -ushop -pword shop -e"
PYMONGO = "import pymongo; pymongo.MongoClient('mongodb://shop:word@db').shop.items.insert_one({})"


@pytest.mark.parametrize(
    ("image", "env", "use", "stand_in"),
    [
        ("library/postgres:17", POSTGRES, f"{PSQL} 'show server_version' | grep ^17", "Debian's PostgreSQL 17"),
        ("library/postgres:11", POSTGRES, f"{PSQL} 'show server_version' | grep ^11", "conda-forge's PostgreSQL 11"),
        ("pgvector/pgvector:pg16", POSTGRES, f"{PSQL} 'create extension if not exists vector'", "PostgreSQL 16"),
        ("postgis/postgis:17-3.5", POSTGRES, f"{PSQL} 'select postgis_version()'", "PostGIS on PostgreSQL 17"),
        (
            "library/mysql:8.0",
            MYSQL,
            f"{SQL} 'select version(), @@collation_database' | grep ^8.0.*mb4_0900",
            "MySQL 8.0",
        ),
        ("library/mariadb:11", MYSQL, f"{SQL} 'create table if not exists item (a int)'", "MariaDB 11.8"),
        ("library/redis:7-alpine", {}, "redis-cli -h db info | grep redis_version:7", "Redis 7"),
        ("valkey/valkey:8", {}, "valkey-cli -h db ping | grep PONG", "Valkey 8"),
        ("library/mongo:8", MONGO, f'python -c "{PYMONGO}"', "MongoDB 8.0"),
        ("library/rabbitmq:4-management", {}, "curl -fsu guest:guest db:15672/api/overview", "RabbitMQ 4"),
        ("axllent/mailpit", {}, "curl -fs db:8025/api/v1/messages", "Mailpit 1"),
    ],
)
def test_the_images_own_series_stands_in_so_a_failure_is_the_projects(repo, image, env, use, stand_in):
    services = {"db": {"image": f"{ABSENT}/{image}", "env": env, "options": "--health-cmd " + _quoted(use)}}
    run = repo.commit(workflow("exit 1", services=services)).run()
    (check,) = (each for each in run.json["checks"] if each["services"])
    assert (check["status"], check["services"][0]["state"]) == ("failed", "healthy"), run
    assert any(f"{stand_in} stood in" in note for note in check["notes"])


def _quoted(command):
    return '"' + command.replace('"', '\\"') + '"'


def test_a_stand_in_that_is_not_the_images_leaves_no_doubt_about_an_install(repo):
    services = {"db": {"image": f"{ABSENT}/others/postgres:17", "env": POSTGRES}}
    steps = ["pip install ./absent", {"run": "./test", "if": "always()"}]
    run = repo.commit({"test": "#!/bin/sh\nexit 1", **workflow(*steps, services=services)}).run()
    assert [each["status"] for each in run.json["checks"] if each["job"]] == ["failed", "error"], run


def test_as_with_the_official_image_postgresql_needs_a_password(repo):
    run = repo.commit(workflow("true", services={"db": {"image": f"{ABSENT}/library/postgres:17"}})).run()
    assert run.code == 3
    assert any("needs POSTGRES_PASSWORD" in str(each["reason"]) for each in run.json["checks"]), run


def test_a_gitlab_job_finds_its_services_by_alias_and_they_get_its_variables(repo):
    pipeline = f"""
        variables: {{POSTGRES_USER: shop, POSTGRES_PASSWORD: word, PGHOST: db}}
        test:
          variables: {{NAME: orders}}
          services:
            - name: {ABSENT}/library/postgres:17
              alias: db,store
              variables: {{POSTGRES_DB: $NAME}}
            - name: {ABSENT}/library/redis:8
              command: [redis-server, --requirepass, word]
          script:
            - PGPASSWORD=word psql -h store -U shop orders -c 'create table item (name text)'
            - if PGPASSWORD=wrong psql -U shop orders -c 'select 1'; then exit 1; fi
            - exec 3<>/dev/tcp/localhost-library-redis/6379; printf 'AUTH word\\r\\n' >&3; read -r said <&3
            - '[[ $said = +OK* ]]'
    """
    assert (run := repo.commit({".gitlab-ci.yml": pipeline}).run()).code == 0, run
