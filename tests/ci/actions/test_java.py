"""actions/setup-java, and the validation of Gradle's wrappers."""

import hashlib
import json
import os
import subprocess

import pytest

from sealrun.ci.actions import provide
from sealrun.model.ci import Disposition
from sealrun.tools.pom import parse_xml
from tests.support import Repo

JAR = "gradle/wrapper/gradle-wrapper.jar"


def test_every_jdk_is_registered_and_the_last_is_the_default(repo, tmp_path):
    with repo.commit({"a": ""}).tree() as tree:
        inputs = {"java-version": "1.8\n21", "distribution": "temurin", "server-id": "a&b"}
        script = provide("actions/setup-java@v4", inputs, tree, None, "ci.yml").script
    for release in ("8", "21"):
        (tmp_path / release).mkdir()
        (tmp_path / release / "release").write_text(f'JAVA_VERSION="{release}.0.1"\n')
    files = {"HOME": str(tmp_path), "GITHUB_ENV": str(tmp_path / "env"), "GITHUB_OUTPUT": str(tmp_path / "out")}
    subprocess.run(
        ["bash", "-c", f'sealrun-use() {{ echo "$HOME/$2/bin"; }}\n{script}'], env=os.environ | files, check=True
    )
    assert (tmp_path / "env").read_text().split() == [f"JAVA_HOME_{each}_X64={tmp_path}/{each}" for each in (8, 21)]
    assert (tmp_path / "out").read_text().split()[-2] == "version=21.0.1"
    toolchains = parse_xml((tmp_path / ".m2/toolchains.xml").read_text())
    assert [each.text for each in toolchains.iter("id")] == ["temurin_1.8", "temurin_21"]
    assert parse_xml((tmp_path / ".m2/settings.xml").read_text()).findtext("servers/server/id") == "a&b"


@pytest.mark.parametrize(
    ("uses", "jar", "expected"),
    [
        ("gradle/actions/wrapper-validation@v4", "genuine", Disposition.PROVIDED),
        ("gradle/actions/wrapper-validation@v4", "altered", Disposition.UNSUPPORTED),
        ("gradle/actions/setup-gradle@v4", "altered", Disposition.UNSUPPORTED),
        ("gradle/actions/setup-gradle@v3", "altered", Disposition.PROVIDED),
    ],
)
def test_only_a_listed_wrapper_is_accepted(repo, tmp_path, uses, jar, expected):
    listed = json.dumps([{"checksum": hashlib.sha256(b"genuine").hexdigest()}])
    action = Repo(tmp_path / "action").commit({"src/wrapper-checksums.json": listed})
    with repo.commit({JAR: jar}).tree() as tree, action.tree() as source:
        assert provide(uses, {}, tree, lambda _address, _ref: (None, source), "ci.yml").ruling.disposition is expected
