"""Each registry's index page, as a step sees it when later releases are hidden."""

import base64
import gzip
import hashlib
import json

import pytest

pytestmark = pytest.mark.parametrize("world", ["http"], indirect=True)
DATES = {"1.0.0": "2020-01-01T00:00:00Z", "1.1.0": "2021-06-30T12:00:00.5Z", "2.0.0": "2022-01-01T00:00:00Z"}
EARLIER = ["1.0.0", "1.1.0"]
MAVEN = "<metadata><latest>2.0.0</latest><release>2.0.0</release><versions>{}</versions></metadata>"


def wheel(version):
    return f"a-{version}-py3-none-any.whl"


def npm(**changes):
    versions = {each: {"version": each, "dist": {}} for each in DATES}
    return {
        "dist-tags": {"latest": "2.0.0", "old": "1.0.0", "next": "2.0.0"},
        "versions": versions,
        "time": DATES,
    } | changes


@pytest.fixture
def registry(world):
    def answer(request):
        if request.path.endswith(".pom"):
            return 200, b"", ("Last-Modified", f"Wed, 01 Jan {DATES[request.path.split('/')[-2]][:4]} 00:00:00 GMT")
        if (page := server.pages.get(request.path)) is None:
            return 404, b""
        body = (page if isinstance(page, str) else json.dumps(page)).encode()
        packed = "gzip" in request.headers["Accept-Encoding"]
        return (200, gzip.compress(body), ("Content-Encoding", "gzip"), ("ETag", '"a"')) if packed else (200, body)

    server = world.server(answer)
    server.pages, server.gate = {}, world.gate(as_of="2021-12-31T23:59:59+00:00")

    def shown(path, page, **headers):
        server.pages[path] = page
        found = server.gate.ask(server.url + path, **headers)
        return found.body.decode() if found.status == 200 else found.status

    server.shown = shown
    return server


def test_pythons_pages(registry):
    files = [{"filename": wheel(version), "upload-time": date} for version, date in DATES.items()]
    page = json.loads(registry.shown("/simple/a/", {"meta": {}, "files": files, "versions": [*DATES]}))
    assert (page["files"], page["versions"]) == (files[:2], EARLIER)
    links = [f'<a href="{wheel(each)}" data-upload-time="{date}">{wheel(each)}</a>' for each, date in DATES.items()]
    assert registry.shown("/simple/a/", "".join(links)) == "".join(links[:2])
    releases = {version: [{"upload_time_iso_8601": date}] for version, date in DATES.items()}
    assert [*json.loads(registry.shown("/pypi/a/json", {"info": {}, "releases": releases}))["releases"]] == EARLIER


def test_npms_pages(registry):
    asked = {"Accept": "application/vnd.npm.install-v1+json", "Accept_Encoding": "gzip", "If_None_Match": '"a"'}
    page = json.loads(registry.shown("/a", npm(), **asked))
    assert ([*page["versions"]], page["dist-tags"], [*page["time"]]) == (
        EARLIER,
        {"latest": "1.1.0", "old": "1.0.0"},
        EARLIER,
    )
    sent = registry.requests[0].headers
    assert (sent["Accept"], sent["If-None-Match"]) == ("application/json", None)
    assert json.loads(registry.shown("/a/latest", npm()["versions"]["2.0.0"]))["version"] == "1.1.0"
    assert registry.shown("/new", npm(time=dict.fromkeys(DATES, DATES["2.0.0"]))) == 404


def test_cargos_and_bundlers_pages(registry):
    lines = [json.dumps({"vers": version, "cksum": "", "pubtime": date}) + "\n" for version, date in DATES.items()]
    assert registry.shown("/1/a", "".join(lines)) == "".join(lines[:2])
    lines = ["---\n", *(f"{version} |checksum:0,created_at:{date}\n" for version, date in DATES.items())]
    assert registry.shown("/info/a", "".join(lines)) == "".join(lines[:3])


def test_composers_pages(registry):
    newest = {"name": "a/a", "version": "2.0.0", "time": DATES["2.0.0"], "require": {"b/b": "*"}}
    older = [{"version": "1.1.0", "time": DATES["1.1.0"]}, {"version": "1.0.0", "require": "__unset"}]
    page = json.loads(
        registry.shown("/p2/a/a.json", {"minified": "composer/2.0", "packages": {"a/a": [newest, *older]}})
    )
    assert page == {
        "packages": {"a/a": [newest | older[0], {"name": "a/a", "version": "1.0.0", "time": DATES["1.1.0"]}]}
    }


def test_gos_pages(registry):
    registry.pages |= {f"/a/@v/v{version}.info": {"Time": date} for version, date in DATES.items()}
    assert registry.shown("/a/@v/list", "v2.0.0\nv1.0.0\nv1.1.0\n") == "v1.0.0\nv1.1.0\n"
    assert registry.shown("/a/@latest", {"Time": DATES["2.0.0"]}) == 404
    # The step's record has what it saw, and none of the gate's own requests.
    assert [each.url.rpartition("/")[2] for each in registry.gate.traffic().downloads] == ["list", "@latest"]


def test_mavens_pages_and_their_checksums(registry):
    shown = registry.shown(
        "/g/a/maven-metadata.xml", MAVEN.format("".join(f"<version>{each}</version>" for each in DATES))
    )
    assert shown == MAVEN.replace("2.0.0", "1.1.0").format("".join(f"<version>{each}</version>" for each in EARLIER))
    assert registry.shown("/g/a/maven-metadata.xml.sha1", "0" * 40) == hashlib.sha1(shown.encode()).hexdigest()


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/simple/a/", f'<a href="x">{wheel("2.0.0")}</a>'),
        ("/simple/a/", json.dumps({"meta": {}, "files": [{"filename": wheel("2.0.0")}]})),
        ("/a", json.dumps(npm(time={}))),
        ("/1/a", '{"vers": "2.0.0", "cksum": ""}\n'),
        ("/info/a", "---\n2.0.0 |checksum:0\n"),
        ("/a/@v/list", "v2.0.0\n"),
    ],
)
def test_a_page_with_no_dates_passes_and_is_reported(registry, path, page):
    assert (registry.shown(path, page), "undated" in registry.gate.traffic().outcomes) == (page, True)


@pytest.mark.parametrize(
    "page", ["", "text", "{", '{"files": 1, "meta": 1}', '{"a": 1}', "{" + '"a":[' * 100_000], ids=len
)
def test_any_other_page_passes_unchanged(registry, page):
    assert (registry.shown("/a", page), registry.gate.traffic().outcomes) == (page, {"allowed"})


def test_a_tool_that_sealrun_chose_sees_every_release_and_is_recorded_apart(registry):
    today = f"Basic {base64.b64encode(b'today:today').decode()}"
    pages = [json.loads(registry.shown("/a", npm(), **each)) for each in ({"Proxy_Authorization": today}, {})]
    assert [each["dist-tags"]["latest"] for each in pages] == ["2.0.0", "1.1.0"]
    assert len({each.key for each in registry.gate.traffic().downloads}) == 2
