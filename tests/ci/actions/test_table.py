"""What the table makes of an action, without running it."""

import json
import subprocess

import pytest

from sealrun.ci.actions import knows, provide
from sealrun.ci.actions.table import entries
from sealrun.ci.actions.tools import specifier, tools
from sealrun.model.ci import Disposition
from sealrun.source.remote import Remotes
from sealrun.tools.calls import UNKNOWN
from tests.support import ROOT

WORKFLOW = ".github/workflows/ci.yml"
PROVIDED = [entry for entry in entries() if entry.ruling is Disposition.PROVIDED]


@pytest.fixture
def use(repo):
    repo.commit({WORKFLOW: "on: push\n"})

    def provided(uses, **inputs):
        with repo.tree() as tree:
            given = {name.replace("__", "-"): value for name, value in inputs.items()}
            return provide(uses, given, tree, Remotes(tree.repository, []).fetch, WORKFLOW)

    return provided


def versions(provision):
    return [(each.name, each.versions[0]) for each in provision.toolchains]


def refused(provision):
    assert provision.ruling.disposition is Disposition.UNSUPPORTED
    return provision.ruling.reason


@pytest.mark.parametrize(
    ("uses", "known"),
    [
        ("Actions/Checkout@v4", True),
        ("github/codeql-action/init@v3", True),
        ("someone/sealrun@main", True),
        ("someone/else/sealrun@main", False),
        ("./actions/checkout", False),
        ("actions/checkout-more@v1", False),
        ("actions/github-script@v7", False),
        ("docker://owner/sealrun@sha256:0", False),
    ],
)
def test_an_action_is_known_by_its_whole_name(uses, known):
    assert knows(uses) is known


def test_the_table_is_consistent_and_documented():
    names = [name for entry in entries() for name in entry.names]
    manual = "".join((ROOT / "docs" / page).read_text().lower() for page in ("actions.md", "other-languages.md"))
    assert len(names) == len(set(names))
    assert [name for name in names if name != name.lower()] == []
    assert [name for entry in PROVIDED for name in entry.names if name not in manual] == []
    assert {entry.tool for entry in entries()} - {""} <= tools().keys()
    assert all(entry.gap for entry in entries() if entry.ruling is Disposition.ELSEWHERE)


@pytest.mark.parametrize("value", [None, "", "true", "1.2", UNKNOWN, "a'b \"c\n-d"])
def test_no_input_makes_an_entry_raise_or_write_a_broken_script(repo, value):
    scripts = []
    with repo.commit({WORKFLOW: "on: push\n"}).tree() as tree:
        fetch = Remotes(tree.repository, []).fetch
        for entry in PROVIDED:
            for inputs in [dict.fromkeys(entry.inputs, value), *({name: value} for name in entry.inputs)]:
                uses = f"{entry.names[0]}@v9".replace("*", "x")
                found = provide(uses, {} if value is None else inputs, tree, fetch, "", has_id=True)
                assert (
                    value != UNKNOWN or not all(map(inputs.get, entry.inputs)) or found.ruling.disposition == "provided"
                )
                scripts.append(found.script)
    subprocess.run(["bash", "-n"], input="\n".join(set(scripts)).encode(), check=True)


def test_an_input_that_is_not_honoured_is_refused(use):
    assert "architecture: x86" in refused(use("actions/setup-python@v5", architecture="x86"))
    assert "new-input" in refused(use("astral-sh/ruff-action@v3", new__input="yes"))
    assert "fail-on-cache-miss" in refused(use("actions/cache/restore@v4", key="k", fail__on__cache__miss="true"))
    assert "run-id" in refused(use("actions/download-artifact@v4", run__id="7"))
    assert use("actions/setup-python@v5", architecture="x64", cache="pip", other="").ruling.disposition == "provided"


def test_a_cache_misses(use):
    assert use("actions/cache@v4", key="k").outputs == {
        "cache-hit": "",
        "cache-matched-key": "",
        "cache-primary-key": "k",
    }
    assert "cache-primary-key" not in use("actions/cache@v4", key=f"k-{UNKNOWN}").outputs


def test_rulings(use):
    assert use("release-plz/action@v0.5").ruling.gap == use("changesets/action@v1").ruling.gap == "releases"
    assert use("codecov/codecov-action@v5").ruling.disposition is Disposition.NOT_GATING
    assert use("github/codeql-action/upload-sarif@v3").ruling.disposition is Disposition.NOT_GATING
    junit, unit = "mikepenz/action-junit-report@v5", "EnricoMi/publish-unit-test-result-action@v2"
    for quiet in (use(junit, annotate_only="true"), use(unit, check_run="false"), use(unit, fail_on="nothing")):
        assert quiet.ruling.disposition is Disposition.NOT_GATING
    assert use(junit).post_gates and use(unit).post_gates
    assert use(junit, annotate_only="true", fail_on_failure="true").gates
    assert "dotnet-trx" in refused(use("dorny/test-reporter@v2", path="*.trx", reporter="dotnet-trx"))
    goveralls, publish = "shogo82148/actions-goveralls@v1", "pypa/gh-action-pypi-publish@release/v1"
    assert use(goveralls).command.startswith("go test ")
    assert use(publish, packages_dir="out/").command == "twine check out/*"
    for quiet in (use(goveralls, path__to__profile="c.out"), use(publish, verify__metadata="false")):
        assert quiet.ruling.disposition is Disposition.NOT_GATING
    assert use("github/codeql-action/analyze@v3").ruling.gap == "CodeQL"
    assert "container engine" in refused(use("docker/build-push-action@v6"))


@pytest.mark.parametrize(
    ("uses", "inputs", "files", "expected"),
    [
        ("actions/setup-python@v5", {"python-version": "3.10\n3.12"}, {}, [("python", "3.10"), ("python", "3.12")]),
        ("actions/setup-python@v5", {}, {".python-version": "# pin\n3.11\n"}, [("python", "3.11")]),
        (
            "actions/setup-python@v5",
            {"python-version-file": "pyproject.toml"},
            {"pyproject.toml": '[project]\nrequires-python = ">=3.9,<3.12"\n'},
            [("python", "3.11")],
        ),
        ("astral-sh/setup-uv@v6", {"python-version": "3.10"}, {}, [("python", "3.10")]),
        ("actions/setup-node@v4", {"node-version-file": ".nvmrc"}, {".nvmrc": "v20\n"}, [("node", "20")]),
        (
            "actions/setup-node@v4",
            {"node-version-file": ".tool-versions"},
            {".tool-versions": "python 3.12\nnodejs 18\n"},
            [("node", "18")],
        ),
        (
            "actions/setup-node@v4",
            {"node-version-file": "app/package.json"},
            {"package.json": {"engines": {"node": "^20"}}, WORKFLOW: "with:\n  path: app\n"},
            [("node", "20")],
        ),
        ("actions/setup-go@v5", {"go-version-file": "go.mod"}, {"go.mod": "module m\ngo 1.22\n"}, [("go", "1.22")]),
        ("ruby/setup-ruby@v1", {}, {".ruby-version": "ruby-3.2\n"}, [("ruby", "3.2")]),
        ("dtolnay/rust-toolchain@1.80", {}, {}, [("rust", "1.80")]),
        (
            "dtolnay/rust-toolchain@master",
            {"toolchain": "1.80", "target": "thumbv6m-none-eabi"},
            {},
            [("rust", "1.80"), ("rust-1-80-std-thumbv6m-none-eabi", "1.80")],
        ),
        (
            "actions-rust-lang/setup-rust-toolchain@v1",
            {},
            {"rust-toolchain.toml": '[toolchain]\nchannel = "1.81"\n'},
            [("rust", "1.81")],
        ),
        ("actions/setup-java@v4", {"java-version": "17.0.2", "distribution": "zulu"}, {}, [("java", "17")]),
        ("golangci/golangci-lint-action@v6", {"version": "latest"}, {}, [("golangci-lint", "1.64.8")]),
    ],
)
def test_toolchains(use, repo, uses, inputs, files, expected):
    repo.commit(files)
    provision = use(uses, **inputs)
    assert (provision.ruling.disposition, versions(provision)) == (Disposition.PROVIDED, expected)


def test_flavours_and_their_parts(use):
    threads = use("actions/setup-python@v5", freethreaded="true", **{"python-version": "3.14"})
    assert versions(threads) == [("python", "3.14t")]
    names = [name for name, version in versions(use("dtolnay/rust-toolchain@miri")) if version == "nightly"]
    assert names == ["rust", "rust-nightly-src", "rust-nightly-with-miri"]


def test_a_toolchain_that_cannot_be_had_blocks_and_is_named(use):
    tip = use("actions/setup-go@v5", **{"go-version": "tip"})
    assert "tip is not available" in refused(tip)
    assert tip.blocks and versions(tip) == [("go", "tip")]
    assert "not a file of the commit" in refused(use("actions/setup-node@v4", node__version__file=".nvmrc"))


def test_a_version_that_only_the_run_knows_is_left_open(use):
    provision = use("actions/setup-python@v5", python__version=UNKNOWN)
    assert provision.ruling.disposition is Disposition.PROVIDED
    assert UNKNOWN in provision.script and not provision.toolchains


def test_a_pinned_action_tells_its_tool_version_by_its_tag(use, hub):
    assert "cannot be fetched" in refused(use(f"crate-ci/typos@{'a' * 40}"))
    typos = hub("github.com/crate-ci/typos").commit()
    typos.git("tag", "v1")
    typos.git("tag", "v1.30.2")
    assert "typos==1.30.2.*" in use(f"crate-ci/typos@{typos.head}").script


def test_pnpm_comes_with_the_runtime_that_the_input_or_the_manifest_names(use, repo):
    runtimes = [{"name": "other", "version": "1"}, {"name": "node", "version": "22"}]
    repo.commit({"package.json": {"packageManager": "pnpm@11.1.0", "devEngines": {"runtime": runtimes}}})
    plain, named = use("pnpm/setup@v1"), use("pnpm/setup@v1", runtime="node@20", version="11")
    assert (versions(plain), plain.command) == ([("node", "22")], "pnpm install")
    assert (versions(named), named.command) == ([("node", "20")], "pnpm install --no-runtime")
    assert "pnpm@11.1.0\n" in plain.script and "pnpm@11\n" in named.script
    other = use("pnpm/setup@v1", runtime="bun@1.2", install="false")
    assert (versions(other), other.command, "bun@1.2\n" in other.script) == ([], "", True)
    assert "must be node, bun or deno" in use("pnpm/setup@v1", runtime="ruby").script


def test_tool_versions_come_from_the_project(use, repo):
    settings = '[dependency-groups]\ndev = ["ruff-lsp==9", "ruff==0.9.1"]\n[tool.uv]\nrequired-version = ">=0.5"\n'
    repo.commit({"pyproject.toml": settings, "package.json": {"packageManager": "pnpm@9.1.0+sha512.ab"}})
    assert "ruff==0.9.1" in use("astral-sh/ruff-action@v3").script
    assert "'uv>=0.5'" in use("astral-sh/setup-uv@v6").script
    assert "pnpm@9.1.0\n" in use("pnpm/action-setup@v4").script
    conflict = use("pnpm/action-setup@v4", version="8")
    assert conflict.gates and "two versions of pnpm" in conflict.script


@pytest.mark.parametrize(
    ("version", "expected"),
    [("v1.2.x", "==1.2.*"), ("^1.2", ">=1.2,==1.*"), ("^0.4.1", ">=0.4.1,==0.4.*"), (">=1 <2", ">=1,<2"), ("", "")],
)
def test_npm_ranges_as_pip_writes_them(version, expected):
    assert specifier(version) == expected


@pytest.mark.parametrize(
    ("uses", "inputs", "command"),
    [
        ("pre-commit/action@v3.0.1", {}, "pre-commit run --show-diff-on-failure --all-files"),
        ("astral-sh/ruff-action@v3", {"args": "format --check", "src": "a b"}, "ruff format --check a b"),
        ("psf/black@stable", {}, "black --check --diff ."),
        ("crate-ci/typos@master", {"config": "my file", "isolated": "true"}, "typos . --config 'my file' --isolated"),
        ("codespell-project/actions-codespell@v2", {"only_warn": "1"}, "codespell --skip ./.git || true"),
        ("actions-rs/cargo@v1", {"command": "test", "args": "--features 'a b'"}, "cargo test --features 'a b'"),
        ("pnpm/action-setup@v4", {"version": "9", "run_install": "- args: [--prod]"}, "pnpm install --prod"),
        ("golangci/golangci-lint-action@v8", {"install-only": "true"}, ""),
    ],
)
def test_commands(use, uses, inputs, command):
    assert use(uses, **inputs).command == command


def test_only_the_commits_own_history_can_be_checked_out(use, repo):
    base = repo.head
    repo.git("tag", "v1")
    unrelated = repo.git("commit-tree", "-m", "site", "HEAD^{tree}")
    repo.git("branch", "gh-pages", unrelated)
    repo.branch("topic").commit()
    for ref in ("", repo.head, "topic", "refs/pull/1/head", base, "main", "v1"):
        assert use("actions/checkout@v4", ref=ref).ruling.disposition is Disposition.PROVIDED
    for ref in (unrelated, "gh-pages"):
        other = use("actions/checkout@v4", ref=ref)
        assert "only the commit and its base" in refused(other) and other.blocks


def test_another_repository_is_pinned(use, repo, hub):
    repo.git("remote", "add", "origin", "git@github.com:me/own.git")
    other = hub("github.com/them/other").commit()
    assert not use("actions/checkout@v4", repository="Me/Own").remotes
    assert [each.commit for each in use("actions/checkout@v4", repository="them/other").remotes] == [other.head]
    assert "history" in refused(use("actions/checkout@v4", repository="them/other", fetch__depth="0"))
    assert "cannot be fetched" in refused(use("actions/checkout@v4", repository="them/absent"))


@pytest.mark.parametrize(
    ("result", "allowed", "verdict"),
    [
        ("success", {}, "success"),
        ("failure", {}, "failure"),
        ("skipped", {}, "failure"),
        ("skipped", {"allowed-skips": "x, b"}, "success"),
        ("failure", {"allowed-skips": "b"}, "failure"),
        ("failure", {"allowed-failures": '["b"]'}, "success"),
        ("failure", {"allowed-failures": "b", "allowed-skips": "b"}, "failure"),
    ],
)
def test_alls_green(use, result, allowed, verdict):
    jobs = json.dumps({"a": {"result": "success"}, "b": {"result": result}})
    provision = use("re-actors/alls-green@release/v1", jobs=jobs, **allowed)
    assert provision.outputs["result"] == verdict
    assert provision.gates and ("had to succeed" in provision.script) == (verdict == "failure")


def test_a_dry_run_of_publishing_is_a_check(use):
    action = "JS-DevTools/npm-publish@v3"
    assert use(action, token="x").ruling.disposition is Disposition.NOT_GATING
    assert use(action, dry__run="true").command == "npm pack --dry-run --ignore-scripts ."
    scripted = use(action, dry__run="true", package="lib/package.json", ignore__scripts="false")
    assert scripted.command == "(cd ./lib && npm run --if-present prepublishOnly)\nnpm pack --dry-run ./lib"


def test_inputs_that_make_an_action_gate(use):
    strict = use("codecov/codecov-action@v5", fail_ci_if_error="true").ruling
    assert (strict.disposition, strict.gap) == (Disposition.ELSEWHERE, "uploads that must succeed")
    assert use("codecov/codecov-action@v5", fail_ci_if_error="false").ruling.gap == ""
    assert use("softprops/action-gh-release@v2", files="a").ruling.disposition is Disposition.NOT_GATING
    assert use("softprops/action-gh-release@v2", files="a", fail_on_unmatched_files="true").gates
    assert use("pmeier/pytest-results-action@main", path="a.xml").gates
    assert use("actions/upload-pages-artifact@v3").gates
    assert use("CodSpeedHQ/action@v3", run="node bench.js", token="x").command == "node bench.js"
    assert use("CodSpeedHQ/action@v4").ruling.disposition is Disposition.ELSEWHERE


@pytest.mark.parametrize(
    ("uses", "inputs", "files", "looks"),
    [
        ("actions/setup-node@v4", {"cache": "npm"}, {"sub/package-lock.json": ""}, True),
        ("actions/setup-node@v4", {"cache": "npm"}, {"yarn.lock": ""}, False),
        ("actions/setup-node@v4", {"cache": "pnpm"}, {"yarn.lock": ""}, True),
        ("actions/setup-node@v4", {"cache": "npm", "cache-dependency-path": "a/lock"}, {"a/lock": ""}, False),
        ("actions/setup-node@v4", {}, {"package.json": {"packageManager": "npm@10.0.0"}}, False),
        ("actions/setup-node@v6", {}, {"package.json": {"packageManager": "npm@10.0.0"}}, True),
        ("actions/setup-python@v5", {"python-version": "3.12", "cache": "pip"}, {"setup.py": ""}, True),
        ("actions/setup-python@v5", {"python-version": "3.12", "cache": "pip"}, {"a/pyproject.toml": ""}, False),
        ("actions/setup-python@v5", {"python-version": "3.12", "cache": "poetry"}, {"pyproject.toml": ""}, True),
        ("actions/setup-python@v5", {"cache": "pip"}, {"setup.py": ""}, False),
    ],
)
def test_a_set_up_with_a_cache_looks_for_a_lock_file_that_the_commit_lacks(use, repo, uses, inputs, files, looks):
    repo.commit(files)
    provision = use(uses, **inputs)
    assert (provision.gates, "needs a file that matches" in provision.script) == (looks, looks)
