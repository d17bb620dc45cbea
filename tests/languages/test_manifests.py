import subprocess

import pytest

from sealrun.languages.manifests import generated_patterns, is_lock_file, lock_file_at, read_versions
from sealrun.source.repository import open_repository
from sealrun.source.tree import Tree


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "package-lock.json",
            '{"packages": {"": {"version": "9"}, "node_modules/x/node_modules/@s/a": {"version": "1.2"}}}',
        ),
        ("pnpm-lock.yaml", "packages:\n  '@s/a@1.2':\n"),
        ("yarn.lock", '"@s/a@^1":\n  version "1.2"\n'),
        ("yarn.lock", '"@s/a@npm:^1":\n  version: 1.2\n'),
        ("bun.lock", '    "@s/a": ["@s/a@1.2", ""],\n'),
        ("Cargo.lock", '[[package]]\r\nname = "@s/a"\r\nversion = "1.2"\r\n'),
        ("Gemfile.lock", "  specs:\n    @s/a (1.2)\n      other (>= 1)\n"),
    ],
)
def test_versions(path, text):
    assert read_versions({f"repo/{path}": text.encode()}) == {"@s/a": "1.2"}


def test_what_is_installed_counts_over_what_the_same_language_locks():
    locked = b'name = "a"\nversion = "1"\n'
    files = {"home/venv.txt": b"a==2\n", "repo/uv.lock": locked, "repo/Cargo.lock": locked.replace(b'"a"', b'"b"')}
    assert read_versions(files) == {"a": "2", "b": "1"}


@pytest.mark.parametrize("name", ["npm-shrinkwrap.json", "gems.locked", "bun.lockb", "go.sum", "Pipfile.lock"])
def test_every_lock_file_is_known_as_one(name):
    assert lock_file_at(f"a/{name}").name == name


def test_a_lock_file_of_another_language_is_known_only_by_its_name():
    assert (is_lock_file("composer.lock"), lock_file_at("composer.lock")) == (True, None)
    assert not is_lock_file("go.mod")


def test_a_build_folder_is_ignored_only_beside_a_manifest(repo, tmp_path):
    repo.commit({"Cargo.toml": "", "crates/[a] b/Cargo.toml": ""})
    with open_repository(repo.path) as repository:
        (tmp_path / "ignored").write_text("\n".join(generated_patterns(Tree(repository, repository.commit("HEAD")))))
    generated = ["target/a", "crates/[a] b/target/a", "a/__pycache__/a", "a/node_modules/a"]
    command = ["git", "-c", f"core.excludesFile={tmp_path / 'ignored'}", "check-ignore", "src/target/a.rs", *generated]
    assert subprocess.check_output(command, cwd=repo.path, text=True).splitlines() == generated
