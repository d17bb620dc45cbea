"""Finding the engine, where the system's own does not answer, and reading what it streams."""

import hashlib
import json
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer

import docker
import pytest

from sealrun.engine.docker.connection import connect, error_in
from sealrun.model.errors import EngineError


class Ping(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("API-Version", "1.99")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def runtime_folder(tmp_path, monkeypatch):
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        monkeypatch.setattr(docker.ContextAPI, "kwargs_from_context", lambda **_: {"base_url": f"unix://{folder}/none"})
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        Path(folder, "podman").mkdir()
        yield Path(folder)


@pytest.mark.parametrize("name", ["docker.sock", "podman/podman.sock"])
def test_a_rootless_engine_is_found_unless_the_user_chose_another(runtime_folder, tmp_path, name):
    with pytest.raises(EngineError, match="no Docker engine answers"):
        connect()
    with ThreadingUnixStreamServer(str(runtime_folder / name), Ping) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            assert connect().api_version == "1.99"
            (tmp_path / "config.json").write_text(json.dumps({"currentContext": "desktop-linux"}))
            with pytest.raises(EngineError, match="in the context desktop-linux"):
                connect()
        finally:
            server.shutdown()


@pytest.mark.parametrize("has_config", [True, False])
def test_an_unknown_context_is_neither_the_systems_engine_nor_the_repositorys_choice(tmp_path, monkeypatch, has_config):
    planted = tmp_path / "repo/contexts/meta" / hashlib.sha256(b"far").hexdigest() / "meta.json"
    planted.parent.mkdir(parents=True)
    endpoint = {"Host": f"unix://{tmp_path}/planted"}
    planted.write_text(json.dumps({"Name": "far", "Metadata": {}, "Endpoints": {"docker": endpoint}}))
    if has_config:
        (tmp_path / "config.json").write_text("{}")
    monkeypatch.chdir(tmp_path / "repo")
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    for name, value in {"HOME": tmp_path, "DOCKER_CONFIG": tmp_path, "DOCKER_CONTEXT": "far"}.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(EngineError, match="context far was not found"):
        connect()


def test_an_error_is_read_in_its_old_form_and_its_new_one():
    events = [{"error": "old"}, {"errorDetail": {"message": "new"}}, {"errorDetail": {}, "stream": "fine"}]
    assert [error_in(each) for each in events] == ["old", "new", ""]
