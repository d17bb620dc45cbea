"""What a Django or Rails application with no CI is given before its tests."""

import pytest

from tests.planning.plans import PYTHON, Planned
from tests.support import config, workflow

DJANGO = {
    "manage.py": 'import django, os\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")\n',
    "requirements.txt": "django\npsycopg\n",
    "shop/tests.py": "from django.test import TestCase\n",
}
RAILS = {
    "Gemfile": 'gem "rails"\n',
    "Rakefile": "Rails.application.load_tasks\n",
    "bin/rails": "",
    "config/application.rb": "",
    "test/item_test.rb": "",
}
MANIFEST = 'STATIC_ROOT = "static"\nSTORAGES = {"staticfiles": {"BACKEND": "a.ManifestStaticFilesStorage"}}\n'
COLLECT, TEST = "python manage.py collectstatic --noinput || true", "python manage.py test"


def suite(repo, *files):
    return Planned(repo, *files).steps[".:tests"]


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"shop/settings.py": ""}, [TEST]),
        ({"shop/settings.py": MANIFEST}, [COLLECT, TEST]),
        ({"shop/settings/__init__.py": "from .base import *", "shop/settings/base.py": MANIFEST}, [COLLECT, TEST]),
        ({"shop/settings.py": "STATIC_ROOT = 1", "Procfile": "web: ./manage.py collectstatic"}, [COLLECT, TEST]),
        ({"shop/settings.py": "STATIC_ROOT = 1", "Procfile": "# ./manage.py collectstatic"}, [TEST]),
        (
            {"shop/settings.py": "from .local import *", "shop/local.py.example": MANIFEST},
            ["cp -- shop/local.py.example shop/local.py", COLLECT, TEST],
        ),
        (
            {"app.json": {"environments": {"test": {"scripts": {"test": "./manage.py test --debug-mode"}}}}},
            [f"{TEST} --debug-mode"],
        ),
    ],
)
def test_django_gets_the_commands_that_its_files_name(repo, files, commands):
    assert suite(repo, DJANGO, files).command.split("\n") == commands


def test_an_example_gives_the_variables_that_the_settings_have_no_default_for(repo):
    settings = 'SECRET_KEY = env("SECRET_KEY")\nA = os.environ["A"]\nB = env.int("B", default=1)\nC = env("C")\n'
    env = suite(repo, DJANGO, {"shop/settings.py": settings, ".env.example": "SECRET_KEY=\nA=a\nB=many\nPATH=/"}).env
    assert (env.keys(), env["A"]) == ({"SECRET_KEY", "A"}, "a")
    assert len(env["SECRET_KEY"]) > 50


SQLITE = 'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}\n'
POSTGRES = """
    HOST = os.getenv("DB_HOST", "db")
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "HOST": HOST, "PORT": 6543, "USER": "shop"}}
"""


@pytest.mark.parametrize(
    ("settings", "example", "servers"),
    [
        (POSTGRES, "", [("postgres", ("db",), 6543, "shop")]),
        ('DATABASES = {"default": env.db()}', "", [("postgres", (), 5432, "postgres")]),
        ('DATABASES = {"default": env.db()}', "DATABASE_URL=mysql://a:b@store/c", [("mysql", ("store",), 3306, "a")]),
        (f'{SQLITE}if "DATABASE_URL" in os.environ:\n DATABASES["default"] = env.db()', "DATABASE_URL=psql://a", []),
        (
            'CACHES = {"a": {"BACKEND": "a.redis.B", "LOCATION": "redis://cache"}}',
            "",
            [("redis", ("cache",), 6379, None)],
        ),
        ("DATABASES = (", "", []),
    ],
)
def test_django_gets_the_servers_that_its_settings_lead_to(repo, settings, example, servers):
    step = suite(repo, DJANGO, {"shop/settings.py": settings, ".env.example": example})
    users = [each.env.get("POSTGRES_USER") or each.env.get("MYSQL_USER") for each in step.services]
    assert [
        (each.name, each.aliases, *each.awaited, user) for each, user in zip(step.services, users, strict=True)
    ] == servers
    assert servers or "DATABASE_URL" not in step.env


def test_what_ci_or_the_configuration_says_is_left_as_it_is(repo):
    files = DJANGO | {"shop/settings.py": MANIFEST + POSTGRES.replace("    ", "")}
    assert suite(repo, files, {".sealrun.yml": {"services": []}}).services == ()
    assert suite(repo, config({"test": TEST})).command == TEST
    step = suite(repo, {".sealrun.yml": None}, workflow(TEST))
    assert (step.command, step.services) == (TEST, ())


def test_rails_gets_its_settings_its_server_and_its_schema(repo):
    database = """
        default: &default
          adapter: postgresql
          pool: <%= ENV.fetch("RAILS_MAX_THREADS") { 5 } %>
          host: <%= ENV.fetch("DB_HOST", "db") %>
          username: <%= ENV["DB_USER"] || "nobody" %>
        test:
          <<: *default
          database: shop_test
    """
    files = {"config/database.yml.sample": database, "db/schema.rb": "", ".env.example": "DB_USER=shop"}
    step = suite(repo, RAILS, files)
    assert step.command.split("\n")[:-1] == [
        "cp -- config/database.yml.sample config/database.yml",
        "ruby bin/rails db:test:prepare",
    ]
    (server,) = step.services
    assert (server.aliases, server.env["POSTGRES_USER"], server.env["POSTGRES_DB"]) == (("db",), "shop", "shop_test")
    assert step.env["RAILS_ENV"] == "test"


def test_rails_with_sqlite_and_no_schema_runs_its_migrations(repo):
    step = suite(repo, RAILS, {"config/database.yml": "test: {adapter: sqlite3}"})
    assert (step.command.split("\n")[0], step.services) == ("ruby bin/rails db:create db:migrate", ())


def test_tests_that_ci_runs_in_a_container_need_no_default_beside_them(repo):
    steps = Planned(repo, PYTHON, workflow("docker compose up -d", "docker compose exec -T -e A=b web pytest")).steps
    assert [step.command for step in steps.values() if step.kind == "tests"] == [
        "docker compose exec -T -e A=b web pytest"
    ]
