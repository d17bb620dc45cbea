"""A mirror on loopback, with releases made on the spot in the forms that rustup, uv and nvm download."""

import gzip
import hashlib
import io
import json
import platform
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST = f"{platform.machine()}-unknown-linux-gnu"
TARGET = "riscv64gc-unknown-fuchsia"
# rustup and uv put the mirror's address in place of these. Neither is ever asked.
_RUSTS_OWN = "https://static.rust-lang.org"
_PYTHONS_OWN = {
    "cpython": "https://github.com/astral-sh/python-build-standalone/releases/download",
    "pypy": "https://downloads.python.org/pypy",
}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def packed(top, files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size, member.mode = len(text), 0o755
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def program(line):
    return f"#!/bin/sh\n{line}\n"


class Mirror:
    def __init__(self, url, files, asked):
        self.url, self.files, self.asked = url, files, asked
        self._pythons = {}

    @property
    def env(self):
        return {
            "RUSTUP_DIST_SERVER": self.url,
            "NVM_NODEJS_ORG_MIRROR": f"{self.url}/node",
            "UV_PYTHON_INSTALL_MIRROR": f"{self.url}/cpython",
            "UV_PYPY_INSTALL_MIRROR": f"{self.url}/pypy",
            **({"UV_PYTHON_DOWNLOADS_JSON_URL": f"{self.url}/pythons.json"} if self._pythons else {}),
        }

    def add_rust(self, channel, version, date):
        """Its programs only say what they are."""
        required = {
            ("rustc", HOST): {"bin/rustc": program(f'echo "rustc {version} (0000000 {date})"')},
            ("cargo", HOST): {"bin/cargo": program(f'echo "cargo {version} $*"')},
            ("rust-std", HOST): {f"lib/rustlib/{HOST}/lib/libstd.rlib": version},
        }
        optional = {
            ("rust-std", TARGET): {f"lib/rustlib/{TARGET}/lib/libstd.rlib": version},
            ("rust-src", "*"): {"lib/rustlib/src/rust/library/version": version},
            ("miri", HOST): {"bin/cargo-miri": program(f"echo miri {version}")},
            ("rustfmt", HOST): {"bin/rustfmt": program(f"echo rustfmt {version}")},
        }
        lines = ['manifest-version = "2"', f'date = "{date}"', "[profiles]"]
        lines += [f'{name} = ["rustc", "cargo", "rust-std"]' for name in ("minimal", "default", "complete")]
        packages = {("rust", HOST): {}} | required | optional
        for name in dict.fromkeys(name for name, _ in packages):
            lines += [f"[pkg.{name}]", f'version = "{version} (0000000 {date})"']
        for (name, target), files in packages.items():
            part = f"{name}-{target}" if name == "rust-std" else name
            listed = {f"{part}/manifest.in": "".join(f"file:{each}\n" for each in files)}
            contents = {"rust-installer-version": "3\n", "components": f"{part}\n", **listed}
            path = f"/dist/{date}/{part}-{channel}.tar.gz"
            self.files[path] = packed(part, contents | {f"{part}/{each}": text for each, text in files.items()})
            lines += [f'[pkg.{name}.target."{target}"]', "available = true", f'url = "{_RUSTS_OWN}{path}"']
            lines.append(f'hash = "{sha256(self.files[path])}"')
        for kind, parts in (("components", required), ("extensions", optional)):
            for name, target in parts:
                lines += [f'[[pkg.rust.target."{HOST}".{kind}]]', f'pkg = "{name}"', f'target = "{target}"']
        manifest, name = "\n".join(lines).encode(), f"channel-rust-{channel}.toml"
        for folder in ("/dist", f"/dist/{date}"):
            self.files[f"{folder}/{name}"] = manifest
            self.files[f"{folder}/{name}.sha256"] = f"{sha256(manifest)}  {name}\n".encode()

    def add_node(self, version):
        name = f"node-v{version}-linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}"
        data = packed(name, {"bin/node": program(f"echo v{version}"), "bin/npm": program("true")})
        self.files["/node/index.json"] = json.dumps([{"version": f"v{version}"}]).encode()
        self.files[f"/node/v{version}/SHASUMS256.txt"] = f"{sha256(data)}  {name}.tar.gz\n".encode()
        self.files[f"/node/v{version}/{name}.tar.gz"] = data

    def add_python(self, name, version, tar, variant=None):
        """`tar` holds one folder, with a real Python."""
        path, data = f"/1/{name}-{version}.tar.gz", gzip.compress(tar, compresslevel=0)
        self.files[f"/{name}{path}"] = data
        self._pythons[f"{name}-{version}"] = {
            "name": name,
            **dict(zip(("major", "minor", "patch"), map(int, version.split(".")), strict=True)),
            "variant": variant,
            "arch": {"family": platform.machine()},
            "os": "linux",
            "libc": "gnu",
            "url": _PYTHONS_OWN[name] + path,
            "sha256": sha256(data),
        }
        self.files["/pythons.json"] = json.dumps(self._pythons).encode()


@contextmanager
def serving():
    files, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            body = files.get(self.path, b"")
            self.send_response(200 if self.path in files else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield Mirror(f"http://127.0.0.1:{server.server_port}", files, asked)
        finally:
            server.shutdown()
