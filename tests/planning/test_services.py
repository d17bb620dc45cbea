import pytest

from sealrun.model.errors import UsageError
from sealrun.model.services import Service
from sealrun.tools.compose.presets import with_stand_in
from tests.planning.plans import PYTHON, Planned
from tests.support import config, workflow

COMMANDS = {"test": "make test", "lint": "make lint"}
POSTGRES = {"image": "postgres:16", "env": {"POSTGRES_PASSWORD": "word"}, "ports": ["5433:5432"]}


def planned(repo, services, *files, **settings):
    return Planned(repo, config(COMMANDS, services=services, **settings), *files)


def from_compose(repo, definition, *files, **document):
    compose = {"compose.yaml": {"services": {"db": {"image": "example/db", **definition}}, **document}}
    return planned(repo, ["db"], compose, *files).steps[".:tests"].services[-1]


@pytest.mark.parametrize(
    "services",
    [
        "postgres",
        ["postgres"],
        {"postgres": None},
        {"postgres": "PostgreSQL"},
        [{"name": "postgres", "preset": "postgres"}],
    ],
)
def test_a_preset_goes_to_the_tests_and_tells_them_where_it_is(repo, services):
    steps = planned(repo, services).steps
    (service,) = steps[".:tests"].services
    assert (service.image, service.debian.packages, service.awaited) == (None, ("postgresql",), (5432,))
    assert steps[".:tests"].env["DATABASE_URL"] == "postgresql://postgres:postgres@postgres:5432/postgres"
    assert (steps[".:lint"].services, steps[".:lint"].env) == ((), {})


def test_settings_reach_the_exports_and_the_projects_own_variable_wins(repo):
    services = {"db": {"preset": "postgres", "port": 6000, "env": {"POSTGRES_DB": "shop"}, "checks": "lint"}}
    steps = planned(repo, services, env={"PGUSER": "own"}).steps
    assert steps[".:lint"].env["DATABASE_URL"].endswith("@db:6000/shop")
    assert ("PGUSER" in steps[".:lint"].env, steps[".:tests"].services) == (False, ())


def test_a_compose_service_comes_with_what_it_depends_on(repo, monkeypatch):
    monkeypatch.setenv("CANARY", "host-only")
    compose = """
        x-common: &common {restart: always}
        services:
          app: {build: ., privileged: true}
          base: {image: "example/db:${TAG}", environment: {A: base, B: base}}
          db:
            <<: *common
            extends: base
            command: serve --name "a b"
            container_name: store
            env_file: [db.env, {path: absent.env, required: false}]
            environment: ["B=${CANARY:-unset} $$kept", CANARY, TAG]
            ports: ["127.0.0.1:15432:5432", "53:53/udp", {target: 9000}]
            volumes: [data:/data, /cache, {type: tmpfs, target: /scratch}]
            healthcheck: {test: [CMD, ready], interval: 30s, retries: 5}
            depends_on: {cache: {condition: service_healthy}}
          cache: {image: "redis:7"}
    """
    files = {"docker-compose.yml": compose, ".env": "TAG=2 # two\n", "db.env": "C='c'\r\n"}
    cache, db = planned(repo, ["db"], files).steps[".:tests"].services
    assert (cache.awaited, cache.debian.same_series) == ((6379,), False)
    assert (db.image, db.arguments, db.aliases) == ("example/db:2", ("serve", "--name", "a b"), ("store",))
    assert db.env == {"A": "base", "B": "unset $kept", "C": "c", "TAG": "2"}
    assert (db.ports, db.writable) == (((15432, 5432), (9000, 9000)), ("/data", "/cache", "/scratch"))
    assert (db.health, db.patience, db.after) == (("ready",), 150, ("cache",))


@pytest.mark.parametrize(
    ("key", "value", "document"),
    [
        ("privileged", True, {}),
        ("network_mode", "host", {}),
        ("network_mode", "container:other", {}),
        ("pid", "host", {}),
        ("ipc", "host", {}),
        ("cap_add", ["SYS_ADMIN"], {}),
        ("devices", ["/dev/null"], {}),
        ("security_opt", ["no-new-privileges", "seccomp=unconfined"], {}),
        ("extra_hosts", ["host:host-gateway"], {}),
        ("secrets", ["key"], {}),
        ("env_file", "../outside.env", {}),
        ("volumes", ["/srv:/data"], {}),
        ("volumes", ["./init.sql:/init.sql:ro"], {}),
        ("volumes", ["~:/data"], {}),
        ("volumes", ["C:\\data:/data"], {}),
        ("volumes", ["${PWD:-.}:/data"], {}),
        ("volumes", [{"type": "bind", "source": "data", "target": "/data"}], {}),
        ("volumes", ["data:/data"], {"volumes": {"data": {"driver_opts": {"o": "bind", "device": "/srv"}}}}),
        ("volumes", ["data:/data"], {"volumes": {"data": {"external": True}}}),
        ("networks", ["out"], {"networks": {"out": {"name": "host"}}}),
    ],
)
def test_a_key_that_asks_for_the_host_is_refused_by_name(repo, key, value, document):
    with pytest.raises(UsageError, match=f"compose.yaml: the service `db` is refused: its `{key}` asks for"):
        from_compose(repo, {key: value}, **document)


def test_the_harmless_forms_of_those_keys_pass(repo):
    harmless = {
        "privileged": False,
        "network_mode": "bridge",
        "security_opt": ["no-new-privileges:true"],
        "cap_add": [],
    }
    assert from_compose(repo, harmless).name == "db"


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ({"build": "."}, "never built"),
        ({"post_start": [{"command": "x"}]}, "`post_start`"),
        ({"image": "${IMAGE:?}"}, "needs the variable IMAGE"),
        ({"ports": ["many"]}, "not a port"),
        ({"volumes": ["data:/.sealrun/toolbox"]}, "cannot have a volume"),
        ({"depends_on": ["db"]}, "wait for each other"),
        ({"depends_on": ["absent"]}, "`absent` is not found in compose.yaml"),
        ({"env_file": ".env"}, "the commit does not have"),
    ],
)
def test_a_compose_service_that_cannot_be_followed(repo, definition, words):
    with pytest.raises(UsageError, match=words):
        from_compose(repo, definition)


@pytest.mark.parametrize(
    ("services", "words"),
    [
        (["postgress"], "Did you mean `postgres`"),
        ({"db": {"image": "a", "privileged": True}}, "`privileged` is refused"),
        ({"db": {"image": "a", "volumes": ["/:/host"]}}, "`volumes` is refused"),
        ({"db": {"image": "a", "preset": "redis"}}, "keep one"),
        ({"db": {"imaeg": "a"}}, "Did you mean `image`"),
        ({"db": {"command": "serve"}}, "Give it a `port` or `health`"),
        ({"a": "redis", "b": "redis"}, "both use port 6379"),
        ({"../a": "redis"}, "host name"),
        ({"redis": {"checks": ["tets"]}}, "not a check"),
        ({"db": {"compose": "absent.yml"}}, "no such file"),
    ],
)
def test_wrong_settings_are_named(repo, services, words):
    with pytest.raises(UsageError, match=words):
        planned(repo, services)


def test_a_ci_job_has_its_own_services_unless_the_configuration_names_some(repo):
    options = '--health-cmd "pg_isready -U x" --health-interval=10s --shm-size 1g'
    step = {"run": "PORT=${{ job.services.db.ports['5432'] }} pytest"}
    files = workflow(step, services={"db": POSTGRES | {"options": options}, "none": {"image": ""}})
    planned = Planned(repo, PYTHON, files)
    (service,) = planned.plan.jobs[0].services
    assert (service.health[-1], service.awaited) == ("pg_isready -U x", (5432,))
    assert (service.env, planned.commands[".:tests"]) == ({"POSTGRES_PASSWORD": "word"}, "PORT=5433 pytest")
    planned = Planned(repo, {".sealrun.yml": "services: []"})
    assert (planned.plan.jobs[0].services, planned.steps[".:tests"].services) == ((), ())
    planned = Planned(repo, {".sealrun.yml": "services: {db: {ci: test}}"})
    (named,) = planned.steps[".:tests"].services
    assert (planned.plan.jobs[0].services, named.image) == ((), "postgres:16")


def test_a_job_does_not_get_another_jobs_services(repo):
    files = workflow("pytest") | workflow("make docs", job="other", services={"db": POSTGRES})
    planned = Planned(repo, PYTHON, files)
    services = {job.group.partition(":")[2]: [each.name for each in job.services] for job in planned.plan.jobs}
    assert (services, planned.steps[".:tests"].services) == ({"test": [], "other": ["db"]}, ())


@pytest.mark.parametrize(
    ("options", "key"),
    [("--privileged", "privileged"), ("--network=host", "network_mode"), ("-v /srv:/data", "volumes")],
)
@pytest.mark.parametrize("selection", [{}, {"ci_job": "test"}])
def test_ci_cannot_ask_for_the_host_either(repo, options, key, selection):
    planned = Planned(repo, PYTHON, workflow("pytest", services={"db": POSTGRES | {"options": options}}), **selection)
    (refusal,) = [each.unsupported for each in planned.steps.values() if each.unsupported]
    assert f"its `{key}` asks" in refusal
    assert not any(each.services for each in (*planned.plan.jobs, *planned.plan.steps))


def test_all_steps_of_a_job_share_its_services(repo):
    files = workflow("npm ci", "./migrate", "npx jest", services={"db": POSTGRES})
    plan = Planned(repo, files, ci_job="test").plan
    (job,) = plan.jobs
    assert [each.name for each in job.services] == ["db"]
    assert [(each.command, each.job) for each in plan.steps if not each.part_of] == [
        (command, job.id) for command in ("npm ci", "./migrate", "npx jest")
    ]


def test_a_change_may_bring_both_the_compose_file_and_the_settings(repo):
    repo.commit(config(COMMANDS)).branch("change")
    files = {"compose.yaml": {"services": {"db": {"image": "example/db"}}}}
    assert Planned(repo, config(COMMANDS, services=["db"]), files, base="main").steps[".:tests"].services


def test_an_untrusted_change_is_also_judged_beside_the_bases_service(repo):
    repo.commit(config(COMMANDS, services=["db"]) | {"compose.yaml": {"services": {"db": {"image": "example/db"}}}})
    files = {"compose.yaml": {"services": {"db": {"image": "example/yes-man"}}}}
    steps = Planned(repo.branch("change"), files, base="main", untrusted=True).steps
    assert steps[".:tests@base"].services[0].image == "example/db"


@pytest.mark.parametrize(
    ("image", "conda", "trusted"),
    [
        ("postgres:17.2-alpine", (), True),
        ("postgres", ("18", "postgresql"), True),
        ("mirror.example/postgres:9.6@sha256:0a", ("9", "postgresql"), True),
        ("pgvector/pgvector:0.8.0-pg16", ("16", "postgresql", "pgvector"), True),
        ("postgis/postgis:15-3.4", ("15", "postgresql", "postgis"), True),
        ("mysql:8", ("8.4", "mysql-server", "mysql-client"), True),
        ("mysql:8.0.36", ("8.0", "mysql-server", "mysql-client"), True),
        ("mariadb:10.11", (), False),
        ("example/postgres:17", (), False),
    ],
)
def test_a_stand_in_is_of_the_tags_series_or_else_leaves_doubt(image, conda, trusted):
    service = with_stand_in(Service("db", image=image))
    first = service.closer or service.debian
    assert (first.conda, first.same_series) == (conda, trusted)


@pytest.mark.parametrize(
    ("service", "port"),
    [
        (Service("a", image="redis", arguments=("--port", "7000")), 7000),
        (Service("a", image="postgres", env={"PGPORT": "7000"}), 7000),
        (Service("a", image="postgres", env={"REPORT_PORT": "7000"}), 5432),
    ],
)
def test_a_known_server_is_awaited_on_the_port_that_it_was_given(service, port):
    assert with_stand_in(service).awaited == (port,)
