"""The gate in the place of a registry that a proxy refuses. The proxy and the mirror are on loopback."""

import json
from types import SimpleNamespace

import pytest

from sealrun.config.host import HostSettings
from sealrun.execution.registries import Registries
from tests.engines import listening

WHEEL = "my_lib-1.0-py3-none-any.whl"
PAGE = f'<a href="../../kept/{WHEEL}#sha256=ab" data-requires-python="&gt;=3.9">x</a><a href="my-lib-2.0.tar.gz">x</a>'
FILES = {"/simple/my-lib/": PAGE.encode(), "/npm/a.json": b'{"name": "a"}'}
KNOWN = Registries((), {"index.invalid": "python", "packages.invalid": "npm"})


@pytest.fixture
def detour(world):
    url = world.server(
        lambda request: (200, FILES[request.path]) if request.path in FILES else (404, b""), "localhost"
    ).url
    host = HostSettings(mirrors={"PIP_INDEX_URL": f"{url}/simple/", "npm_config_registry": f"{url}/npm"})
    proxy = world.stack.enter_context(listening(lambda _: (403, b"")))

    def through(*allowed):
        proxies = {"https_proxy": proxy.url, "no_proxy": "localhost"}
        gate = world.gate(*allowed, proxies=proxies, detours=KNOWN.detours(host))

        def get(name, path, accept="text/html"):
            answer = gate.ask(f"https://{name}{path}", Accept=accept)
            return json.loads(answer.body) if answer.status == 200 else answer.headers.get("Location", answer.status)

        def seen():
            return {each.host: each.outcome for each in gate.traffic().contacts}

        return SimpleNamespace(get=get, url=url, seen=seen, through=through)

    return through()


def test_clients_are_sent_to_where_the_mirror_keeps_it(detour):
    # A mirror on plain HTTP is asked by the gate itself.
    expected = f"{detour.url}/npm/a.json" if detour.url.startswith("https") else {"name": "a"}
    assert detour.get("packages.invalid", "/a.json") == expected
    assert detour.get("index.invalid", "/simple/my-lib/") == f"{detour.url}/simple/my-lib/"
    assert detour.get("index.invalid", f"/packages/12/34/{WHEEL}") == f"{detour.url}/kept/{WHEEL}"
    assert detour.get("index.invalid", "/p/my-lib-2.0.tar.gz") == f"{detour.url}/simple/my-lib/my-lib-2.0.tar.gz"
    assert detour.seen() == {"packages.invalid": "mirrored", "index.invalid": "mirrored", "localhost": "allowed"}


def test_json_pages_are_made_from_the_mirrors_html(detour):
    page = detour.get("index.invalid", "/simple/my-lib/", "application/vnd.pypi.simple.v1+json")
    assert (page["versions"], page["files"][0]["requires-python"]) == (["1.0", "2.0"], ">=3.9")
    files = detour.get("index.invalid", "/pypi/my-lib/1.0/json")["urls"]
    assert [(each["url"], each["digests"]) for each in files] == [(f"{detour.url}/kept/{WHEEL}", {"sha256": "ab"})]


@pytest.mark.parametrize("path", ["/p/my_lib-3.0-py3-none-any.whl", "/p/other-1.zip", "/pypi/my-lib/3/json", "/"])
def test_what_the_mirror_lacks_is_reported(detour, path):
    assert (detour.get("index.invalid", path), detour.seen()["index.invalid"]) == (404, "not_mirrored")


def test_only_an_allowed_default_registry_has_a_detour(detour):
    assert detour.get("other.invalid", "/") == 502
    narrow = detour.through("index.invalid")
    assert narrow.get("packages.invalid", "/a") == 403
    assert (narrow.get("index.invalid", f"/p/{WHEEL}"), narrow.seen()["localhost"]) == (502, "denied")
