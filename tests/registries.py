"""Small package registries on loopback, with packages that the tests make."""

import base64
import gzip
import hashlib
import io
import json
import tarfile
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import format_datetime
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


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return packed.getvalue()


def wheel(name, version):
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": f"VERSION = {version!r}\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return zipped(files | {f"{info}/RECORD": "".join(f"{each},,\n" for each in files)})


class Registry:
    """It serves npm under /node, Python under /simple, and the others under /cargo, /gems, /go and /maven."""

    def __init__(self):
        self.files = {}
        self.url = ""
        self.requests = []
        # The status for what it lacks; and a token without which it answers 401.
        self.lacking, self.token = 404, None
        # By kind: the real registry, to which it sends clients for all that it lacks.
        self.upstream = {}
        # When what is added next is released; and that time for the files that tell it only in a header.
        self.today = datetime(2020, 1, 1, tzinfo=UTC)
        self.modified = {}

    def answer(self, request):
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        given = base64.b64decode(given).decode().rpartition(":")[2] if scheme == "Basic" else given
        if self.token and given != self.token:
            return 401, b"{}"
        path = request.path.partition("?")[0].rstrip("/")
        kind = "text/html" if path.startswith("/simple") else "application/json" if "." not in path else "x/bytes"
        if path in self.files:
            dated = [("Last-Modified", self.modified[path])] if path in self.modified else []
            return 200, self.files[path], ("Content-Type", kind), *dated
        if path.startswith("/maven/") and "maven" in self.upstream and "/served/" not in path:
            return 307, b"", ("Location", self.upstream["maven"] + path.removeprefix("/maven"))
        if not self.upstream or not path.startswith(("/simple/", "/node/")):
            return self.lacking, b"{}"
        if path.startswith("/simple/"):
            return 307, b"", ("Location", f"{self.upstream['python']}{path.removeprefix('/simple')}/")
        return 307, b"", ("Location", self.upstream["npm"] + path.removeprefix("/node"))

    @property
    def date(self):
        return f"{self.today:%FT%T}.000Z"

    def add_npm(self, name, version, files=None, **manifest):
        manifest = {"name": name, "version": version, **manifest}
        data = tarball(
            "package", {"package.json": manifest, "index.js": f'exports.version = "{version}"', **(files or {})}
        )
        path = f"/node/{name}/-/{name}-{version}.tgz"
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()
        dist = {"tarball": self.url + path, "integrity": integrity, "shasum": hashlib.sha1(data).hexdigest()}
        before = json.loads(self.files.get(f"/node/{name}", "{}"))
        versions = before.get("versions", {}) | {version: manifest | {"dist": dist}}
        times = {"created": self.date, **before.get("time", {}), "modified": self.date, version: self.date}
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions, "time": times}
        self.files |= {path: data, f"/node/{name}": json.dumps(listing).encode()}

    def add_wheel(self, name, version):
        data, file = wheel(name, version), f"{name}-{version}-py3-none-any.whl"
        address = f"/files/{file}#sha256={hashlib.sha256(data).hexdigest()}"
        link = f'<a href="{address}" data-upload-time="{self.date}">{file}</a>\n'
        self.files[f"/files/{file}"] = data
        self.files[f"/simple/{name}"] = self.files.get(f"/simple/{name}", b"") + link.encode()

    def append(self, path, text):
        self.files[path] = self.files.get(path, b"") + text.encode()

    def add_crate(self, name, files, version="1.0.0"):
        manifest = f'[package]\nname = "{name}"\nversion = "{version}"\n'
        data = tarball(f"{name}-{version}", {"Cargo.toml": manifest, **files})
        entry = {"name": name, "vers": version, "deps": [], "cksum": hashlib.sha256(data).hexdigest(), "features": {}}
        self.append(
            f"/cargo/{name[:2]}/{name[2:4]}/{name}", json.dumps(entry | {"pubtime": f"{self.today:%FT%TZ}"}) + "\n"
        )
        self.files["/cargo/config.json"] = json.dumps({"dl": f"{self.url}/crates"}).encode()
        self.files[f"/crates/{name}/{version}/download"] = data

    def add_module(self, name, version, source):
        manifest, folder = f"module {name}\n", f"/go/{name}/@v"
        self.append(f"{folder}/list", f"v{version}\n")
        self.files |= {
            f"{folder}/v{version}.info": json.dumps({"Version": f"v{version}", "Time": self.date}).encode(),
            f"{folder}/v{version}.mod": manifest.encode(),
            f"{folder}/v{version}.zip": zipped(
                {f"{name}@v{version}/go.mod": manifest, f"{name}@v{version}/a.go": source}
            ),
        }

    def add_jar(self, name, version):
        """In the group `served`. It holds one file, `version`."""
        folder, place = f"/maven/served/{name}", f"<groupId>served</groupId><artifactId>{name}</artifactId>"
        stem = f"{folder}/{version}/{name}-{version}"
        self.modified[f"{stem}.pom"] = format_datetime(self.today, usegmt=True)
        versions = (path.split("/")[-2] for path in self.modified if path.startswith(f"{folder}/"))
        listed = "".join(f"<version>{each}</version>" for each in versions)
        versioning = f"<versioning><release>{version}</release><versions>{listed}</versions></versioning>"
        pom = f"<project><modelVersion>4.0.0</modelVersion>{place}<version>{version}</version></project>"
        files = {
            f"{stem}.pom": pom.encode(),
            f"{stem}.jar": zipped({"version": version}),
            f"{folder}/maven-metadata.xml": f"<metadata>{place}{versioning}</metadata>".encode(),
        }
        self.files |= files | {f"{path}.sha1": hashlib.sha1(data).hexdigest().encode() for path, data in files.items()}

    def add_composer(self, name, version):
        """As `served/NAME`, under /composer. It holds one file, `version`."""
        file, page = f"/composer/{name}-{version}.zip", f"/composer/p2/served/{name}.json"
        release = {"name": f"served/{name}", "version": version, "time": self.date}
        release["dist"] = {"type": "zip", "url": self.url + file}
        before = json.loads(self.files.get(page, "{}")).get("packages", {}).get(release["name"], [])
        self.files |= {
            file: zipped({"version": version, "composer.json": "{}"}),
            page: json.dumps({"packages": {release["name"]: [release, *before]}}).encode(),
            "/composer/packages.json": json.dumps({"metadata-url": "/composer/p2/%package%.json"}).encode(),
        }

    def add_nuget(self, name, version):
        folder = f"/nuget/flat/{name}"
        about = f"<id>{name}</id><version>{version}</version><authors>a</authors><description>a</description>"
        before = json.loads(self.files.get(f"{folder}/index.json", "{}")).get("versions", [])
        resources = [{"@id": f"{self.url}/nuget/flat/", "@type": "PackageBaseAddress/3.0.0"}]
        self.files |= {
            f"{folder}/{version}/{name}.{version}.nupkg": zipped(
                {f"{name}.nuspec": f"<package><metadata>{about}</metadata></package>"}
            ),
            f"{folder}/index.json": json.dumps({"versions": [*before, version]}).encode(),
            "/nuget/index.json": json.dumps({"version": "3.0.0", "resources": resources}).encode(),
        }

    def add_gem(self, name, version="1.0.0"):
        """For Bundler's compact index, under /gems."""
        about = f"""--- !ruby/object:Gem::Specification
name: {name}
version: !ruby/object:Gem::Version
  version: {version}
platform: ruby
authors: [test]
dependencies: []
files: [lib/{name}.rb]
require_paths: [lib]
specification_version: 4
summary: {name}
"""
        code = tarball("lib", {f"{name}.rb": f"VERSION = {version!r}"})
        data = gzip.decompress(tarball("", {"metadata.gz": gzip.compress(about.encode()), "data.tar.gz": code}))
        self.files.setdefault(f"/gems/info/{name}", b"---\n")
        self.files.setdefault("/gems/versions", b"created_at: 2020-01-01\n---\n")
        self.append(
            f"/gems/info/{name}", f"{version} |checksum:{hashlib.sha256(data).hexdigest()},created_at:{self.date}\n"
        )
        self.append("/gems/versions", f"{name} {version} {hashlib.md5(self.files[f'/gems/info/{name}']).hexdigest()}\n")
        self.files[f"/gems/gems/{name}-{version}.gem"] = data

    def as_mirror(self, *stacks):
        """The variables with which a user names it."""
        variables = {
            "node": {"npm_config_registry": f"{self.url}/node/"},
            "python": {"PIP_INDEX_URL": f"{self.url}/simple/"},
            "ruby": {"BUNDLE_MIRROR__ALL": f"{self.url}/gems/"},
            "go": {"GOPROXY": f"{self.url}/go", "GOSUMDB": "off"},
            "java": {"SEALRUN_MAVEN_MIRROR": f"{self.url}/maven"},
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
def default_hosts(kind, language="node"):
    """For Python, the index's and then that of its files."""
    with open_engine() as engine:
        known = registries(engine, read_host_settings(), specs([language])[0], quiet)
    return [name for name, each in known.defaults.items() if each == kind]


def redirecting(mirror):
    """Makes it a mirror with a name of its own, which has all that the registries have."""
    own = read_host_settings().mirrors
    mirror.upstream = {
        "npm": own.get("npm_config_registry", f"https://{default_hosts('npm')[0]}").rstrip("/"),
        "python": own.get("PIP_INDEX_URL", f"https://{default_hosts('python')[0]}/simple").rstrip("/"),
    }
    return mirror
