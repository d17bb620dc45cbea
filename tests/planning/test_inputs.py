import re
import subprocess

import pytest
import yaml

from sealrun.model.errors import UsageError
from sealrun.planning.local_dependencies import local_dependencies
from sealrun.source.narrow import rows_in
from tests.end_to_end.projects import PYTHON, RUST

TEST = {"commands": {"test": "true"}}


def seen_by(repo, step_id):
    view = next(step.view for step in repo.planned().plan.steps if step.id == step_id)
    with repo.tree() as tree:
        return view and sorted(rows_in(tree, view))


def test_a_project_sees_its_folder_its_inputs_and_the_settings_above_them(repo):
    projects = {
        ".": {"inputs": [], **TEST},
        "apps/web": {"inputs": ["data/*.csv", "libs/a/**"], **TEST},
        "libs/a": TEST,
    }
    names = (
        "apps/web/x apps/.eslintrc apps/notes.md apps/cli/x data/1.csv data/2.txt libs/a/x libs/ab/x .cargo/config.toml"
    )
    repo.commit({".sealrun.yml": {"projects": projects}, **dict.fromkeys(names.split(), "")})
    assert seen_by(repo, "apps/web:tests") == [
        ".cargo/config.toml",
        "apps/.eslintrc",
        "apps/web/x",
        "data/1.csv",
        "libs/a/x",
    ]
    assert seen_by(repo, "libs/a:tests") is None
    assert {"apps/cli/x", "apps/web/x", "libs/a/x", "libs/ab/x"}.intersection(seen_by(repo, ".:tests")) == {
        "apps/cli/x",
        "libs/ab/x",
    }


def test_an_input_that_matches_nothing_is_refused(repo):
    repo.commit({".sealrun.yml": {"projects": {"a": {"inputs": "lbi", **TEST}}}, "a/x": "", "lib/x": ""})
    with pytest.raises(UsageError, match="the input `lbi` of `a` matches nothing"):
        repo.planned()


@pytest.mark.parametrize(
    "files",
    [
        {
            "p/a/package.json": {"dependencies": {"b": "workspace:*"}},
            "p/b/package.json": {"name": "b", "dependencies": {"c": "file:../c"}},
        },
        {
            "p/a/Cargo.toml": "[dependencies]\nb.workspace = true",
            "Cargo.toml": '[workspace.dependencies]\nb = {path = "p/b"}',
            "p/b/Cargo.toml": '[dependencies]\nc = {path = "../c"}',
        },
        {"p/a/go.mod": "require x/b v0.0.0", "p/b/go.mod": "module x/b\nreplace x/c => ../c"},
        {
            "p/a/pyproject.toml": "[tool.uv.sources]\nB_b = {workspace = true}",
            "p/b/pyproject.toml": '[project]\nname = "b-b"',
            "p/b/requirements.txt": "-e ../c",
        },
        {"p/a/Gemfile": 'gem "b", path: "../b"', "p/b/Gemfile": 'gem "c", path: "../c/"\ngem "a", path: "../a"'},
    ],
)
def test_local_dependencies_are_followed_to_their_end(repo, files):
    with repo.commit(files | {"p/c/x": "", "p/d/x": ""}).tree() as tree:
        assert local_dependencies(tree, "p/a") == ["p/b", "p/c"]


def test_init_proposes_inputs_that_can_be_uncommented(repo):
    package = {"scripts": {"test": "node --test"}}
    repo.commit({"a/package.json": {"dependencies": {"b": "file:../b"}, **package}, "b/package.json": package})
    block = re.search(r"# projects:.*?\n\n", repo.sealrun("init", "--print").out, re.DOTALL)[0]
    text = re.sub(r"(?m)^# ", "", block)
    assert {name: each["inputs"] for name, each in yaml.safe_load(text)["projects"].items()} == {"a": ["b"], "b": []}
    assert seen_by(repo.commit({".sealrun.yml": text}), "b:tests") == ["b/package.json"]


def warm_of(repo, files, kind):
    return next(step.warm for step in repo.commit(files).planned().plan.steps if step.kind == kind)


def test_nothing_built_from_the_repository_is_taken_over_but_rustcs_own_cache(repo):
    warm = warm_of(repo, RUST | {"x/Cargo.toml": '[package]\nname = "two-words"'}, "tests")
    digits = "0123456789abcdef"
    own = [f".fingerprint/demo-{digits}/lib", f"build/two-words-{digits}/out/a", f"deps/libtwo_words-{digits}.rlib"]
    others = [f".fingerprint/itoa-{digits}/lib", f"deps/libdemo_more-{digits}.rlib", "incremental/demo-1x/s-1/a.o"]
    listed = "\n".join(f"repo/target/debug/{each}" for each in own + others)
    kept = subprocess.run(["grep", "-vE", warm.without], input=listed, text=True, capture_output=True, check=True)
    assert [each.removeprefix("repo/target/debug/") for each in kept.stdout.split()] == others


def test_mypy_starts_cold_where_it_has_plugins(repo):
    assert warm_of(repo, PYTHON, "types").paths == ("repo/.mypy_cache",)
    assert warm_of(repo, {"mypy.ini": "[mypy]\nplugins = reads_files.py"}, "types") is None
