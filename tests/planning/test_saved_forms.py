"""Manifests and workflows as editors and other systems save them."""

import pytest

from sealrun.model.text import decode
from tests.support import Repo

FILES = {
    ".github/workflows/ci.yml": "on: push\njobs:\n a:\n  runs-on: ubuntu-latest\n  steps:\n  - run: ruff check\n",
    "pyproject.toml": '[project]\nname = "a"\nrequires-python = "==3.12.*"\ndependencies = ["pytest"]\n',
    "tests/test_a.py": "def test_a(): pass\n",
    "web/package.json": '{\n"scripts": {"test": "jest"}\n}\n',
    "web/.nvmrc": "22\n",
}


def test_a_byte_order_mark_or_crlf_changes_no_plan(tmp_path):
    def planned(name, saved):
        plan = Repo(tmp_path / name).commit({path: saved(text) for path, text in FILES.items()}).planned().plan
        return [(step.id, step.command) for step in plan.steps], [each.image for each in plan.environments]

    plain = planned("plain", str.encode)
    assert {".:lint", ".:tests", "web:tests"} <= dict(plain[0]).keys()
    assert planned("windows", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")) == plain
    assert planned("powershell", lambda text: text.encode("utf-16")) == plain


def test_a_bad_byte_spoils_only_itself():
    assert decode(b"# caf\xe9\r\n" + "name = 'é'\r".encode()) == "# caf\ufffd\nname = 'é'\n"


@pytest.mark.parametrize("path", [".github/workflows/ci.yml", ".gitlab-ci.yml"])
def test_broken_yaml_names_a_no_break_space(repo, path):
    steps = repo.commit({path: "a: b\nc:\xa0d\ne: f\n"}).planned().plan.steps
    assert any("line 2 has a no-break space" in (step.rejected or "") for step in steps)


@pytest.mark.parametrize(
    ("manifest", "path"), [("package.json", "pnpm-workspace.yaml"), ("Cargo.toml", "rust-toolchain.toml")]
)
def test_a_broken_file_beside_a_manifest_is_named(repo, manifest, path):
    files = {manifest: "{}" if manifest.endswith(".json") else '[package]\nname = "a"\n', path: "```\na\n```\n"}
    assert any(note.startswith(path) for note in repo.commit(files).planned().plan.notes)
