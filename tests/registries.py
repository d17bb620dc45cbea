"""Small package registries on loopback, with packages that the tests make."""

import base64
import gzip
import hashlib
import io
import json
import tarfile
import zipfile
from contextlib import contextmanager

from tests.engines import listening


def tarball(folder, files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            data = (json.dumps(content) if isinstance(content, dict) else content).encode()
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size, member.mtime = len(data), 1_700_000_000
            archive.addfile(member, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), mtime=0)


def wheel(name, version):
    packed, info = io.BytesIO(), f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": f"VERSION = {version!r}\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    with zipfile.ZipFile(packed, "w") as archive:
        for path, text in (files | {f"{info}/RECORD": "".join(f"{each},,\n" for each in files)}).items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return packed.getvalue()


class Registry:
    """It serves npm under /npm, Python under /simple and cargo under /cargo."""

    def __init__(self):
        self.files = {}
        self.url = ""
        self.requests = []
        # The status for what it lacks; and a token without which it answers 401.
        self.lacking, self.token = 404, None

    def answer(self, request):
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        given = base64.b64decode(given).decode().rpartition(":")[2] if scheme == "Basic" else given
        if self.token and given != self.token:
            return 401, b"{}"
        path = request.path.partition("?")[0].rstrip("/")
        kind = "text/html" if path.startswith("/simple") else "application/json" if "." not in path else "x/bytes"
        return (200, self.files[path], ("Content-Type", kind)) if path in self.files else (self.lacking, b"{}")

    def add_npm(self, name, version, files=None, **manifest):
        manifest = {"name": name, "version": version, **manifest}
        data = tarball(
            "package", {"package.json": manifest, "index.js": f'exports.version = "{version}"', **(files or {})}
        )
        path = f"/npm/{name}/-/{name}-{version}.tgz"
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()
        dist = {"tarball": self.url + path, "integrity": integrity, "shasum": hashlib.sha1(data).hexdigest()}
        versions = json.loads(self.files.get(f"/npm/{name}", "{}")).get("versions", {})
        versions[version] = manifest | {"dist": dist}
        times = dict.fromkeys(("created", "modified", *versions), "2020-01-01T00:00:00.000Z")
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions, "time": times}
        self.files |= {path: data, f"/npm/{name}": json.dumps(listing).encode()}

    def add_wheel(self, name, version):
        data, file = wheel(name, version), f"{name}-{version}-py3-none-any.whl"
        link = f'<a href="/files/{file}#sha256={hashlib.sha256(data).hexdigest()}">{file}</a>\n'
        self.files[f"/files/{file}"] = data
        self.files[f"/simple/{name}"] = self.files.get(f"/simple/{name}", b"") + link.encode()

    def add_crate(self, name, files):
        data = tarball(f"{name}-1.0.0", {"Cargo.toml": f'[package]\nname = "{name}"\nversion = "1.0.0"\n', **files})
        entry = {"name": name, "vers": "1.0.0", "deps": [], "cksum": hashlib.sha256(data).hexdigest(), "features": {}}
        self.files |= {
            "/cargo/config.json": json.dumps({"dl": f"{self.url}/crates"}).encode(),
            f"/cargo/{name[:2]}/{name[2:4]}/{name}": json.dumps(entry).encode(),
            f"/crates/{name}/1.0.0/download": data,
        }

    def as_mirror(self, *stacks):
        """The variables with which a user names it."""
        variables = {
            "node": {"npm_config_registry": f"{self.url}/npm/"},
            "python": {"PIP_INDEX_URL": f"{self.url}/simple/"},
            "rust": {"SEALRUN_CARGO_MIRROR": f"sparse+{self.url}/cargo/"},
        }
        return {name: value for stack in stacks for name, value in variables[stack].items()}


@contextmanager
def registry():
    made = Registry()
    with listening(made.answer) as server:
        made.url, made.requests = server.url, server.requests
        yield made
