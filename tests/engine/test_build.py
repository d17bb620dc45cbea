"""Building a repository's Dockerfile. Every address here is on the build's own loopback, or is never connected to."""

import secrets
import threading

import pytest

from sealrun.engine.docker.connection import connect
from sealrun.engine.dockerfile import references, rewrite
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import BuildError, Command, Job
from sealrun.model.errors import EngineError, InterruptError
from sealrun.model.limits import MIB, Limits
from sealrun.source import archive


def test_every_image_is_named_by_its_id_and_stages_are_told_apart():
    text = """\
# syntax=docker/dockerfile:1
ARG VERSION=3.13 EMPTY
ARG BASE="python:${VERSION}${EMPTY:--slim}"
from --platform=$BUILDPLATFORM $BASE as Build
RUN --mount=type=cache,target=/x one \\
# a comment
    && echo "1 <<EOF two"
COPY --from=later /a /b
FROM build
FROM scratch AS later
COPY --link --from=0 --chown=1:1 /a /b
CO\\
PY --from=tools:1 /a /b
ADD local.tar $HOME/
"""
    assert references(text) == ["python:3.13-slim", "later", "tools:1"]
    assert rewrite(text, lambda name: f"id-of-{name}", ["ARG own"]).splitlines()[3:] == [
        "FROM id-of-python:3.13-slim AS stage-0",
        "ARG own",
        'RUN one     && echo "1 <<EOF two"',
        "COPY --from=id-of-later /a /b",
        "FROM stage-0 AS stage-1",
        "ARG own",
        "FROM scratch AS stage-2",
        "ARG own",
        "COPY --from=stage-0 --chown=1:1 /a /b",
        "COPY --from=id-of-tools:1 /a /b",
        'ADD ["local.tar", "$HOME/"]',
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ADD https://a.invalid/x /x", "bypass the network proxy"),
        ('add --chown=1 ["https\\u003a//a.invalid/x", "/x"]', "bypass the network proxy"),
        ("ADD ht\\\ntp://a.invalid/x /x", "bypass the network proxy"),
        ("ADD $URL /x", "bypass the network proxy"),
        ("ONBUILD ADD https://a.invalid/x /x", "ONBUILD is not supported"),
        ('COPY --fr"om"=private /a /b', "quoted or malformed"),
        ("RUN --network=host true", "BuildKit"),
        ("RUN --mount=type=cache,from=private,target=/x true", "BuildKit"),
        ("RUN <<EOF\ntrue\nEOF", "BuildKit"),
        ("RUN true \\\\", "no line follows"),
        ("FROM $UNSET", "not the name of an image"),
    ],
)
def test_what_would_pass_the_gate_by_is_refused(line, cause):
    with pytest.raises(EngineError, match=f"line 2 .*{cause}"):
        references(f"FROM scratch\n{line}\n")


@pytest.fixture
def build(harness):
    built = []

    def run(text, files=None, *, key=secrets.token_hex(8), log=None, **settings):  # noqa: B008
        members = {"sub/Dockerfile": text, **(files or {})}
        context = [*(archive.file(name, each.encode(), 0) for name, each in members.items()), archive.END]
        run.log = bytearray()
        settings = {"bases": {"debian:13": harness.image}} | settings
        built.append(
            harness.engine.build(context, "sub/Dockerfile", key, NetworkPolicy(), log or run.log.extend, **settings)
        )
        return built[-1]

    yield run
    harness.engine.close()  # an image that a container uses cannot be removed
    for name in {each.name for each in built}:
        connect().remove_image(name)


@pytest.mark.engine
def test_a_built_image_has_only_the_gate_and_runs_as_a_job(harness, build):
    text = """FROM debian:13 AS first
COPY . /in
RUN (ls -A /in; echo $GIVEN; grep -c eth /proc/net/dev; curl -s --noproxy '' http://127.0.0.1:1) > /seen
FROM scratch
COPY --from=first /usr/bin/busybox /bin/sh
COPY --from=first /seen /
ENTRYPOINT ["/bin/sh", "-c"]
CMD ["cat /seen; env"]
"""
    image = build(text, {".dockerignore": "*.log", "a.log": "", "kept": ""}, env={"GIVEN": "given"})
    assert (image.entrypoint, image.command) == (("/bin/sh", "-c"), ("cat /seen; env",))
    assert image in harness.engine.images.all()
    assert (build(text), build.log) == (image, b"")

    sandbox, log = harness.engine.open(Job(image, "", (harness.tree,))), bytearray()
    outcome, files = sandbox.run(Command(f"{image.command[0]}; printf 1 > ~/out/a", take="home/out"), log.extend)
    assert (outcome.succeeded, files.contents, sandbox.finish(keep=False).succeeded) == (True, {"a": b"1"}, True)
    assert log.startswith(b"kept\nsub\ngiven\n0\nsealrun proxy: 127.0.0.1 is not allowed\n")
    assert b"proxy" not in log.partition(b"is not allowed\n")[2].lower()


@pytest.mark.engine
@pytest.mark.slow
def test_a_failed_build_says_whose_fault_it_is(harness, build):
    def failure(line, **settings):
        with pytest.raises(EngineError) as caught:
            build(f"FROM debian:13\nRUN {line}\n", **settings)
        return isinstance(caught.value, BuildError), str(caught.value)

    assert failure("exit 3")[0]
    own, said = failure("curl -fs --noproxy '' http://127.0.0.1:1")
    assert (own, "could not reach 127.0.0.1" in said) == (False, True)
    assert not failure("python3 -c 'x = b\"x\" * 400_000_000'", limits=Limits(memory=64 * MIB))[0]
    assert "within 5 s" in failure("sleep 500", limits=Limits(timeout=5))[1]
    with pytest.raises(EngineError, match="not in a public registry"):
        build("FROM scratch\nCOPY --from=localhost:1/private /a /b\n")
    assert build(f"FROM {harness.image.name}\n", granted=[harness.image.name]).path == harness.image.path

    started = threading.Event()
    threading.Thread(target=lambda: started.wait() and harness.engine.cancel(), daemon=True).start()
    with pytest.raises(InterruptError):
        build("FROM debian:13\nRUN seq 7 7; sleep 500\n", log=lambda data: data == b"7\n" and started.set())
