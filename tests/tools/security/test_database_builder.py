import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from sealrun.tools.security.database_builder import BuildError, build
from tests.checks.security.advisories import advisory, zipped

ONE = advisory("OWN-1", "PyPI", "Some_Package", modified="2024-05-01T10:00:00.123456789Z")


def built(tmp_path, files, name="PyPI"):
    for path, content in files.items():
        file = tmp_path / "given" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    build(name, "", tmp_path / "given", tmp_path / "out")
    return json.loads((tmp_path / "out/database.json").read_text())


@pytest.mark.parametrize(
    "files",
    [
        {"a/b/OWN-1.JSON": ONE, "package.json": {"name": "no advisory"}},
        {"osv-scanner/PyPI/all.zip": zipped(ONE, advisory("OWN-2", "npm", "other"))},
        {"many.json": [ONE]},
        {"answer.json": {"vulns": [ONE]}},
        {"windows.json": json.dumps(ONE).encode("utf-16")},
        {"marked.json": json.dumps(ONE).replace("PyPI", "pypi").encode("utf-8-sig")},
    ],
)
def test_advisories_are_read_however_they_are_kept(tmp_path, files):
    facts = built(tmp_path, files)
    assert (facts["advisories"], facts["newest"], facts["fetched_at"]) == (1, "2024-05-01T10:00:00+00:00", None)
    with closing(sqlite3.connect(tmp_path / "out/PyPI.sqlite")) as database:
        rows = database.execute("select content from packages join advisories using (file) where name = 'some-package'")
        (kept,) = (json.loads(zlib.decompress(content)) for (content,) in rows)
    assert kept["affected"][0]["package"] == {"ecosystem": "PyPI", "name": "some-package"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.json": ONE, "b.json": b'{"id": '}, "b.json is not JSON"),
        ({"a.json": ONE, "all.zip": zipped(ONE)[:-30]}, "all.zip is damaged"),
        ({"a.json": ONE | {"affected": [{"package": {"name": "a"}}]}}, "a.json is not in the OSV format"),
        ({"a.json": ONE | {"id": ""}}, "a.json is not in the OSV format"),
        ({"a.json": advisory("OWN-2", "npm", "other")}, "no advisory for PyPI"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, files, message):
    with pytest.raises(BuildError, match=message):
        built(tmp_path, files)


def test_go_s_own_advisory_stands_for_its_aliases(tmp_path):
    found = [
        advisory("GO-1", "Go", "m", aliases=["GHSA-1"]),
        advisory("GHSA-1", "Go", "m"),
        advisory("OWN-1", "Go", "m"),
    ]
    built(tmp_path, {"all.json": found}, "govulndb")
    (module,) = json.loads((tmp_path / "out/govulndb/index/modules.json").read_text())
    assert [each["id"] for each in module["vulns"]] == ["GO-1", "OWN-1"]


def test_a_checkout_s_age_is_that_of_its_newest_advisory(tmp_path):
    files = {"gems/a/1.yml": b"gem: a\ndate: 2020-01-01\n", "gems/b/2.yml": b"date: 2023-02-03\n"}
    facts = built(tmp_path, files, "rubysec")
    assert (facts["advisories"], facts["newest"]) == (2, "2023-02-03T00:00:00+00:00")
