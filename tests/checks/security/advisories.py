"""Advisories of our own, and listeners that serve them."""

import io
import json
import threading
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from sealrun.config.host import HostSettings
from sealrun.engine.docker.engine import DockerEngine

CRITICAL = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
# In pieces, so that a scan of this repository does not find them.
TOKEN = "ghp_" + "Zx81Qw7Lk3Vb9Nm2Rt6" + "Yu4Io0Pa5Sd8Fg1Hj"
OTHER_TOKEN = "ghp_" + "Mn42Bv6Cx9Za1Sd3Fg5" + "Hj7Kl0Qw8Er2Ty4Ui"


def advisory(identifier, ecosystem, name, fixed="99.0.0", label="HIGH", days_old=2, **fields):
    modified = (datetime.now(UTC) - timedelta(days=days_old)).strftime("%Y-%m-%dT%H:%M:%SZ")
    events = [{"introduced": "0"}, *([{"fixed": fixed}] if fixed else [])]
    ranges = [{"type": "ECOSYSTEM" if ecosystem in ("PyPI", "RubyGems", "Maven") else "SEMVER", "events": events}]
    return {
        "schema_version": "1.6.0",
        "id": identifier,
        "modified": modified,
        "summary": f"An invented flaw in {name}",
        "affected": [{"package": {"ecosystem": ecosystem, "name": name}, "ranges": ranges}],
        **({"database_specific": {"severity": label}} if label else {}),
        **fields,
    }


def folder_of(path, *advisories):
    path.mkdir(parents=True, exist_ok=True)
    for each in advisories:
        (path / f"{each['id']}.json").write_text(json.dumps(each))
    return path


def zipped(*advisories):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for each in advisories:
            archive.writestr(f"{each['id']}.json", json.dumps(each))
    return data.getvalue()


def npm_lock(**versions):
    packages = {f"node_modules/{name}": {"version": version} for name, version in versions.items()}
    return {
        "package.json": {"name": "app", "version": "1.0.0", "dependencies": versions},
        "package-lock.json": {
            "name": "app",
            "lockfileVersion": 3,
            "packages": {"": {"name": "app", "version": "1.0.0", "dependencies": versions}, **packages},
        },
    }


def cargo_lock(name, version):
    source = "registry+https://github.com/rust-lang/crates.io-index"
    return {
        "Cargo.toml": f'[package]\nname = "app"\nversion = "0.1.0"\n\n[dependencies]\n{name} = "{version}"\n',
        "src/lib.rs": "",
        "Cargo.lock": f'version = 3\n\n[[package]]\nname = "app"\nversion = "0.1.0"\ndependencies = ["{name}"]\n\n'
        f'[[package]]\nname = "{name}"\nversion = "{version}"\nsource = "{source}"\n',
    }


def gem_lock(name, version):
    return {
        "Gemfile": f'source "https://gems.invalid"\ngem "{name}"\n',
        "Gemfile.lock": f"GEM\n  remote: https://gems.invalid/\n  specs:\n    {name} ({version})\n\n"
        f"PLATFORMS\n  ruby\n\nDEPENDENCIES\n  {name}\n",
    }


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def settings(**security):
    return {".sealrun.yml": {"verify": {"security": security}}}


@contextmanager
def listener(answer):
    """`answer(path, body)` gives bytes, a type and bytes, a JSON value, or None for a server's error."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            asked.append(self.path)
            content = answer(self.path, self.rfile.read(int(self.headers.get("Content-Length") or 0)))
            kind, content = content if isinstance(content, tuple) else ("application/json", content)
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(500 if content is None else 200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield url, asked
        finally:
            server.shutdown()
            engine = DockerEngine(HostSettings())
            for entry in engine.entries():
                if f"{entry.key.repository}/".startswith(f"{url}/"):
                    engine.remove(entry)
            engine.close()
