"""Small package registries on loopback, with packages that the tests make."""

import base64
import gzip
import hashlib
import io
import json
import tarfile
import zipfile
from contextlib import contextmanager
from functools import cache

from sealrun.execution.registries import registries
from sealrun.tools.host_settings import read_host_settings
from sealrun.verify.maintenance.images import specs
from tests.engines import listening, open_engine, quiet


def tarball(folder, files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            text = json.dumps(content) if isinstance(content, dict) else content
            data = text.encode() if isinstance(text, str) else text
            member = tarfile.TarInfo(f"{folder}/{name}".lstrip("/"))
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
    """It serves npm under /node, Python under /simple and cargo under /cargo."""

    def __init__(self):
        self.files = {}
        self.url = ""
        self.requests = []
        # The status for what it lacks; and a token without which it answers 401.
        self.lacking, self.token = 404, None
        # By kind: the real registry, to which it sends clients for all that it lacks.
        self.upstream = {}

    def answer(self, request):
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        given = base64.b64decode(given).decode().rpartition(":")[2] if scheme == "Basic" else given
        if self.token and given != self.token:
            return 401, b"{}"
        path = request.path.partition("?")[0].rstrip("/")
        kind = "text/html" if path.startswith("/simple") else "application/json" if "." not in path else "x/bytes"
        if path in self.files:
            return 200, self.files[path], ("Content-Type", kind)
        if not self.upstream:
            return self.lacking, b"{}"
        if path.startswith("/simple/"):
            return 307, b"", ("Location", f"{self.upstream['python']}{path.removeprefix('/simple')}/")
        return 307, b"", ("Location", self.upstream["npm"] + path.removeprefix("/node"))

    def add_npm(self, name, version, files=None, **manifest):
        manifest = {"name": name, "version": version, **manifest}
        data = tarball(
            "package", {"package.json": manifest, "index.js": f'exports.version = "{version}"', **(files or {})}
        )
        path = f"/node/{name}/-/{name}-{version}.tgz"
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()
        dist = {"tarball": self.url + path, "integrity": integrity, "shasum": hashlib.sha1(data).hexdigest()}
        versions = json.loads(self.files.get(f"/node/{name}", "{}")).get("versions", {})
        versions[version] = manifest | {"dist": dist}
        times = dict.fromkeys(("created", "modified", *versions), "2020-01-01T00:00:00.000Z")
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions, "time": times}
        self.files |= {path: data, f"/node/{name}": json.dumps(listing).encode()}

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

    def add_gem(self, name):
        """For Bundler's compact index, under /gems."""
        about = f"""--- !ruby/object:Gem::Specification
name: {name}
version: !ruby/object:Gem::Version
  version: 1.0.0
platform: ruby
authors: [test]
dependencies: []
files: [lib/{name}.rb]
require_paths: [lib]
specification_version: 4
summary: {name}
"""
        parts = {"metadata.gz": gzip.compress(about.encode()), "data.tar.gz": tarball("lib", {f"{name}.rb": ""})}
        data = gzip.decompress(tarball("", parts))
        info = f"---\n1.0.0 |checksum:{hashlib.sha256(data).hexdigest()}\n".encode()
        self.files |= {
            "/gems/versions": f"created_at: 2020-01-01\n---\n{name} 1.0.0 {hashlib.md5(info).hexdigest()}\n".encode(),
            f"/gems/info/{name}": info,
            f"/gems/gems/{name}-1.0.0.gem": data,
        }

    def as_mirror(self, *stacks):
        """The variables with which a user names it."""
        variables = {
            "node": {"npm_config_registry": f"{self.url}/node/"},
            "python": {"PIP_INDEX_URL": f"{self.url}/simple/"},
            "ruby": {"BUNDLE_MIRROR__ALL": f"{self.url}/gems/"},
            "rust": {"SEALRUN_CARGO_MIRROR": f"sparse+{self.url}/cargo/"},
        }
        return {name: value for language in stacks for name, value in variables[language].items()}


@contextmanager
def registry():
    made = Registry()
    with listening(made.answer) as server:
        made.url, made.requests = server.url, server.requests
        yield made


@cache
def default_hosts(kind):
    """For Python, the index's and then that of its files."""
    with open_engine() as engine:
        known = registries(engine, read_host_settings(), specs(["node"])[0], quiet)
    return [name for name, each in known.defaults.items() if each == kind]


def redirecting(mirror):
    """Makes it a mirror with a name of its own, which has all that the registries have."""
    own = read_host_settings().mirrors
    mirror.upstream = {
        "npm": own.get("npm_config_registry", f"https://{default_hosts('npm')[0]}").rstrip("/"),
        "python": own.get("PIP_INDEX_URL", f"https://{default_hosts('python')[0]}/simple").rstrip("/"),
    }
    return mirror
