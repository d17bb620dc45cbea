"""A download that is far larger than the gate's memory, over HTTPS from loopback."""

import hashlib
from contextlib import closing

import docker
import pytest

from sealrun.config.host import HostSettings
from sealrun.engine.docker.engine import DockerEngine
from sealrun.engine.docker.owners import OWNER
from sealrun.engine.gate.authority import Authority
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Command, Job
from sealrun.engine.recording.recorder import Recorder, by_request
from sealrun.engine.recording.store import DownloadStore
from sealrun.model.limits import GIB, MIB
from sealrun.model.plan import ImageSpec
from tests.engines import quiet
from tests.gates import web_server

pytestmark = [pytest.mark.engine, pytest.mark.slow]
BLOCK = hashlib.shake_128().digest(MIB)
PEAKS = "cat /proc/[0-9]*/status | awk '/^VmHWM/ {total += $2} END {print total * 1024}'"


def test_a_gigabyte_is_recorded_and_replayed_in_under_200_mb(tmp_path):
    def answer(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % GIB)
        for _ in range(GIB // MIB):
            request.wfile.write(BLOCK)

    authority, store, log = Authority(), DownloadStore(tmp_path / "store", room=2 * GIB), bytearray()
    with (
        web_server(answer, authority.context("localhost"), "localhost") as server,
        closing(DockerEngine(HostSettings(authority.certificate))) as engine,
    ):
        engine.prepare(quiet)
        hosts, script = ("localhost",), f"curl -fsS {server.url}/large.zip | sha256sum"
        with closing(
            engine.open(Job(engine.image(ImageSpec(), quiet), "", network=NetworkPolicy(hosts, hosts)))
        ) as box:
            policy = NetworkPolicy(hosts, hosts, recorder=Recorder(store))
            (download,) = box.run(Command(script, "/", network=policy), log.extend)[0].downloads
            policy = NetworkPolicy(replays=True, offline=True, recorder=Recorder(store, [by_request([download])]))
            box.run(Command(script, "/", network=policy), log.extend)
            own = docker.from_env().containers.list(filters={"label": f"{OWNER}={engine._session.owner}"})
            (gate,) = (each for each in own if each.attrs["HostConfig"]["NetworkMode"] == "host")
            peak = int(gate.exec_run(["sh", "-c", PEAKS]).output)
    print(f"The gate's peak was {peak / 1e6:.0f} MB.")
    assert (download.bytes, log.decode().count(download.sha256), len(server.requests)) == (GIB, 2, 1)
    assert 0 < peak < 200e6
