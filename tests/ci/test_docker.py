"""What `docker` and `docker compose` ask of the sandbox, which here only writes that down."""

import json
import threading
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.ci.docker import Client
from sealrun.model.containers import DockerError, Mount
from sealrun.model.errors import SealrunError
from sealrun.model.workspace import REPO


class Noted:
    def __init__(self, spec, events):
        self.spec, self.events, self.id = spec, events, f"{len(events):064x}"
        self.state, self.exit_code, self.ports = "created", None, {}

    def start(self, output=None, reading=None):
        self.events.append(self.spec.service.name)
        self.ports = {inner: outer or 40000 for outer, inner in self.spec.published}
        arguments = self.spec.service.arguments or ()
        self.state, self.exit_code = ("exited", int(arguments[1])) if "exit" in arguments else ("running", None)

    def settle(self, caller):
        pass

    def health(self):
        return "healthy" if self.spec.service.health else ""

    def stop(self, patience):
        self.state, self.exit_code = "exited", 143 if self.exit_code is None else self.exit_code


class Job:
    processor = "x64"

    def __init__(self, files=None, **env):
        self.files = {f"{REPO}/{name}": each for name, each in (files or {}).items()}
        self.directory, self.env, self.gone = REPO, env, threading.Event()
        self.containers, self.started, self.built, self.said = {}, [], {}, b""
        self._client = Client(self)

    def __call__(self, line):
        self.said = b""
        return self._client(self, ["docker", *(line.split() if isinstance(line, str) else line)])

    def spec(self, name):
        return next(each.spec for each in self.containers.values() if each.spec.service.name == name)

    def read(self, path):
        found = self.files.get(path if path.startswith("/") else f"{REPO}/{path}")
        return found and (dedent(found) if isinstance(found, str) else json.dumps(found)).encode()

    def write(self, stream, data):
        self.said += data * (stream == 1)

    def create(self, spec):
        return self.containers.setdefault(spec.name, Noted(spec, self.started))

    def remove(self, container):
        del self.containers[container.spec.name]

    def build(self, caller, image, build):
        self.built[image] = build

    def has_built(self, image):
        return image in self.built

    def forget_volumes(self, names):
        pass


def project(env=None, **services):
    return Job({"compose.yaml": {"services": services}}, **(env or {}))


def is_unsupported(job, line, words):
    with pytest.raises(SealrunError, match=words) as caught:
        job(line)
    return not isinstance(caught.value, DockerError) and not job.containers


def test_run_reads_dockers_options():
    job = Job({"vars": "# none\nA=1\nB"}, B="2", C="3")
    job("network create shop")
    job(
        "run -dit --rm --name=db --net shop -p127.0.0.1:15432:5432 -p 80-81 --env-file vars -e C -e D "
        "-v ./a:/b:ro x/y -p 1"
    )
    spec = job.spec("db")
    assert (spec.service.image, spec.service.arguments) == ("x/y", ("-p", "1"))
    assert (spec.service.env, spec.network) == ({"A": "1", "B": "2", "C": "3"}, "shop")
    assert (spec.published, spec.mounts) == (((15432, 5432), (0, 80), (0, 81)), (Mount(f"{REPO}/a", "/b", True),))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run -d --privileged x", "privileges"),
        ("run -d --network host x", "the host's network"),
        ("run -d --network container:other x", "the host's network"),
        ("run -d --pid=host x", "the host's processes"),
        ("run -d --cap-add NET_ADMIN x", "capabilities"),
        ("run -d --mount type=volume,dst=/a,volume-opt=device=/srv x", "a host mount"),
        ("run -d --platform linux/s390x x", "another processor"),
        ("run -d --link db x", "--link"),
        ("build .", "no container engine"),
        ("-H tcp://other ps", "no container engine"),
        ("compose push", "compose push"),
    ],
)
def test_what_cannot_be_honoured_is_not_the_commands_failure(line, words):
    assert is_unsupported(Job(), line, words)


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ({"privileged": True}, "privileges"),
        ({"network_mode": "host"}, "the host's network"),
        ({"post_start": [{"command": "x"}]}, "post_start"),
        ({"deploy": {"replicas": 2}}, "one container"),
        ({"build": {"context": ".", "ssh": ["default"]}}, "`ssh`"),
    ],
)
def test_nothing_starts_unless_every_service_that_is_asked_for_can(definition, words):
    job = project(db={"image": "a"}, web={"image": "b", **definition})
    assert is_unsupported(job, "compose up -d", words)
    assert (job("compose up -d db"), job.started) == (0, ["db"])


@pytest.mark.parametrize(
    ("job", "line", "words"),
    [
        (Job(), "compose up", "no configuration file"),
        (Job({"compose.yaml": "services: ["}), "compose up", "broken YAML"),
        (project(a={"image": "a"}), "compose up b", "no such service"),
        (project(a={"image": "a"}, b={"image": "${B:?}"}), "compose up a", "needs the variable B"),
        (project(a={"image": "a", "depends_on": ["b"]}), "compose up", "undefined service"),
        (project(a={"image": "a", "volumes": ["b:/b"]}), "compose up", "undefined volume"),
        (project(a={"image": "a", "env_file": "absent"}), "compose up", "absent"),
        (project(a={"image": "a", "command": "exit 3"}), "compose up --wait", r"exited \(3\)"),
        (Job(), "run -it x", "not a TTY"),
        (Job(), "run -d --network absent x", "not found"),
    ],
)
def test_what_docker_rejects_fails(job, line, words):
    with pytest.raises(DockerError, match=words):
        job(line)


def test_files_are_merged_and_filled_in_as_by_compose():
    files = {
        "compose.yml": """
            include: [more/compose.yml]
            services:
              db:
                extends: {file: more/base.yml, service: base}
                environment: [A=$A, B=$B, C=$C, D=base]
                command: [one, two]
                ports: ["1:1"]
                volumes: [./old:/data]
                healthcheck: {test: ready}
        """,
        "compose.override.yml": """
            services:
              db:
                environment: {D: override}
                command: three
                ports: !override ["2:2"]
                volumes: [./new:/data]
                healthcheck: !reset null
        """,
        "more/base.yml": "services: {base: {image: 'db:${TAG:-1}', volumes: [./init:/init]}}",
        "more/compose.yml": "services: {cache: {image: $IMAGE}}",
        "more/.env": "IMAGE=included",
        ".env": "A=file\nB=\"${A}\\n\" # note\nC='$A'",
    }
    job = Job(files, A="step")
    job.directory = f"{REPO}/below"
    job("compose up -d")
    spec = job.spec("db")
    assert spec.service.env == {"A": "step", "B": "step\n", "C": "$A", "D": "override"}
    assert (spec.service.image, spec.service.arguments, spec.service.health) == ("db:1", ("three",), ())
    assert (spec.published, job.spec("cache").service.image) == (((2, 2),), "included")
    assert spec.mounts == (Mount(f"{REPO}/more/init", "/init"), Mount(f"{REPO}/new", "/data"))


def test_up_starts_what_is_named_or_enabled_after_what_it_depends_on():
    services = {
        "web": {"build": ".", "depends_on": {"migrate": {"condition": "service_completed_successfully"}}},
        "migrate": {"image": "a", "command": "exit 0", "depends_on": ["db"]},
        "db": {"image": "a"},
        "debug": {"image": "a", "profiles": ["debug"]},
    }
    for line, started in {
        "up --wait": ["db", "migrate", "web"],
        "up -d debug": ["debug"],
        "up -d --no-deps web": ["web"],
        "--profile debug up -d": ["db", "debug", "migrate", "web"],
    }.items():
        job = project(**services)
        assert (job(f"compose {line}"), job.started) == (0, started)
    assert job.built["repo-web"].dockerfile == f"{REPO}/Dockerfile"
    job("compose down")
    assert list(job.containers) == ["repo-debug-1"]


@pytest.mark.parametrize("line", ["run --rm tests", "up --exit-code-from tests", "up --abort-on-container-exit"])
def test_the_exit_status_of_tests_in_a_container_is_the_commands(line):
    assert (
        project(db={"image": "a"}, tests={"image": "a", "command": "exit 4", "depends_on": ["db"]})(f"compose {line}")
        == 4
    )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["inspect", "-f", "{{.State.Health.Status}}", "my-shop-db-1"], "healthy"),
        (["inspect", "--format={{json .State.Running}}", "other_db_1"], "true"),
        (["inspect", "-f", "{{if .State.Health}}a{{else}}b{{end}}", "my-shop-db-1"], "a"),
        (["inspect", "-f", '{{(index (index .NetworkSettings.Ports "5432/tcp") 0).HostPort}}', "a-db-1"], "40000"),
        (["ps", "--filter", "name=^my-", "--format", "{{.Names}} {{.Status}}"], "my-shop-db-1 Up (healthy)"),
        (["ps", "-q", "--filter", "status=exited"], ""),
        (["compose", "port", "db", "5432"], "0.0.0.0:40000"),
    ],
)
def test_what_a_script_asks_about_a_container(words, said):
    job = project({"GITHUB_REPOSITORY": "a/My-Shop"}, db={"image": "a", "ports": [5432], "healthcheck": {"test": "a"}})
    job("compose up -d")
    assert (job(words), job.said.decode().strip()) == (0, said)


def test_variables_cannot_grow_without_bound():
    doubling = "A0=ab\n" + "".join(f"A{each + 1}=$A{each}$A{each}\n" for each in range(60))
    assert is_unsupported(Job({".env": doubling, "compose.yaml": {"services": {}}}), "compose up", "expand to more")


KEYS = "image build command ports volumes environment env_file depends_on extends healthcheck networks secrets links"
WORDS = st.sampled_from(["a", "b", "", "./a:/b", "1:2", "$", "file", "service", "source", "type", "bind", "path"])
VALUES = st.recursive(
    st.none() | WORDS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2)
)


@given(st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=3), VALUES)
def test_any_file_is_followed_or_refused_with_a_cause(definition, declared):
    document = {"services": {"a": {"image": "a", **definition}}, "secrets": declared, "networks": declared}
    try:
        assert Job({"compose.yaml": document})("compose up -d") == 0
    except SealrunError as error:
        assert error.cause
