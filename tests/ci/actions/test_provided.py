"""The table's scripts, in a sandbox. Those that download something are slow."""

import pytest

from tests.planning.workflows import job

pytestmark = pytest.mark.engine
CHECKOUT = {"uses": "actions/checkout@v4"}


def uses(action, id=None, **inputs):
    step = {"uses": action, "with": {name.replace("__", "-"): value for name, value in inputs.items()}}
    return step | ({"id": id} if id else {})


def run(script):
    """`set -e` passes over a failure before `&&`, so each part gets a line."""
    return {"run": "set -x\n" + script.replace(" && ", "\n")}


def rejected(action, id, **inputs):
    """The step, and one that requires it to have failed."""
    step = uses(action, id, **inputs) | {"continue-on-error": True}
    return step, run(f"test '${{{{ steps.{id}.outcome }}}}' = failure")


def passes(repo, files=None, **jobs):
    """Each job is a list of steps, and needs the one before it."""
    names = list(jobs)
    listed = {
        name: {"runs-on": "ubuntu-latest", "needs": names[:index], "steps": jobs[name]}
        for index, name in enumerate(names)
    }
    done = repo.commit({**(files or {}), ".github/workflows/ci.yml": {"on": "push", "jobs": listed}}).run()
    assert {entry["disposition"] for entry in done.json["ci"]} <= {"run", "provided"}, done.json["ci"]
    # These projects have no tests, so the verdict may be `incomplete`. Only a rejected step may fail.
    required = {check["status"] for check in done.json["checks"] if check["required"]}
    assert done.code != 1 and required - {"not_applicable"} == {"passed"}, done
    return done


def test_checkouts_and_artifacts(repo, hub):
    hub("github.com/them/other").commit({"theirs": "1"}).git("tag", "v1")
    upload, download = "actions/upload-artifact@v4", "actions/download-artifact@v5"
    build = [
        uses("actions/checkout@v4", repository="them/other", ref="v1"),
        uses("actions/checkout@v4", path="own", ref="${{ github.ref }}"),
        uses("actions/checkout@v4", path="again", sparse__checkout="docs"),
        run("""
            test "$(echo *)" = "again own theirs" && test "$(git describe --tags)" = v1
            test "$(git -C own rev-parse HEAD)" = "$GITHUB_SHA" && test -z "$(git -C own status --porcelain)"
            test "$(echo again/*)" = again/docs
            mkdir -p out/a/.hidden 'out/b c' && touch out/a/{one,two.log,.dot,.hidden/x} 'out/b c/three'
            chmod +x out/a/one && ln -s one out/a/link
        """),
        uses(upload, name="part one", path="out/a\nout/b c/*\n!**/*.log"),
        uses(upload, "single", name="part two", path="./out/a/.dot", include__hidden__files="true"),
        *rejected(upload, "twice", name="part two", path="out"),
        *rejected(upload, "none", path="out/a/.dot", if__no__files__found="error"),
        uses(download, artifact__ids="${{ steps.single.outputs.artifact-id }}", path="here"),
        run("test -f here/.dot"),
    ]
    consume = [
        uses(download, name="part one", path="named"),
        uses(download, pattern="part {one,two}", path="apart"),
        uses(download, merge__multiple="true", path="~/merged"),
        *rejected(download, "absent", name="part"),
        run("""
            test "$(find named -type f -perm 644 | sort | tr '\\n' ,)" = 'named/a/link,named/a/one,named/b c/three,'
            test -f 'apart/part two/.dot' && test -f ~/merged/.dot && test -f ~/merged/a/one
        """),
    ]
    done = passes(repo, {"docs/index.md": "", "src/code.txt": ""}, build=build, consume=consume)
    assert sum(entry["disposition"] == "provided" for entry in done.json["ci"]) >= 10


@pytest.mark.slow
def test_attributes_and_required_files(repo):
    repo.commit({"a b.bat": "a\n", "id.c": "$Id$\n", "plain": "a\n"})
    (repo.path / "wide.txt").write_bytes("a\n".encode("utf-16-le"))
    attributes = "*.bat text eol=crlf\n*.c ident\nwide.txt text working-tree-encoding=UTF-16LE\n"
    pages, release = "actions/upload-pages-artifact@v3", "softprops/action-gh-release@v2"
    steps = [
        CHECKOUT,
        run("""
            test "$(wc -c < 'a b.bat') $(wc -c < plain) $(wc -c < wide.txt)" = '3 2 4' && grep 'Id: ' id.c
            test -z "$(git status --porcelain)" && mkdir _site && touch _site/index.html
        """),
        uses(pages),
        *rejected(pages, "pages", name="other", path="missing"),
        uses(release, files="_site/*.html", fail_on_unmatched_files="true"),
        *rejected(release, "release", files="plain, *.zip", fail_on_unmatched_files="true"),
        *rejected("actions/setup-node@v4", "lock", cache="npm"),
        *rejected("JS-DevTools/npm-publish@v3", "manifest", dry__run="true"),
        run("""touch yarn.lock && echo '{"name": "a", "version": "1.0.0"}' > package.json"""),
        uses("actions/setup-node@v4", cache="npm"),
        uses("JS-DevTools/npm-publish@v3", dry__run="true"),
    ]
    assert passes(repo, {".gitattributes": attributes}, checks=steps)


@pytest.mark.slow
def test_no_files_are_required_of_tests_that_are_skipped(repo):
    excused = [
        uses("pmeier/pytest-results-action@main", path="a.xml"),
        uses("dorny/test-reporter@v2", path="a.xml", reporter="java-junit"),
        uses("actions/upload-artifact@v4", name="report", path="a.xml", if__no__files__found="error"),
    ]
    kept = uses("actions/upload-artifact@v4", name="built", path="built", if__no__files__found="error")
    steps = [CHECKOUT, {"run": "touch built"}, {"run": "pytest"}, *excused, kept]
    later = [uses("actions/download-artifact@v4"), {"run": "test -f built/built"}]
    jobs = {"a": job(*steps), "b": job(*later, needs="a")}
    done = repo.commit({".github/workflows/ci.yml": {"on": "push", "jobs": jobs}}).run("--skip", "tests")
    reasons = [each["reason"] for each in done.json["ci"]]
    assert reasons.count("a step that may make its files did not run") == len(excused), done
    assert not {"failed", "error", "blocked"} & set(done.statuses.values()), done


@pytest.mark.slow
def test_reporters(repo):
    dorny, mikepenz = "dorny/test-reporter@v2", "mikepenz/action-junit-report@v5"
    files = {
        "r/good.xml": "<testsuite><testcase><system-out><![CDATA[<error >]]></system-out></testcase></testsuite>",
        "r/good.xml.d/notes": "",
        "bad.xml": "<testsuites><testsuite><testcase/><testcase><failure/></testcase></testsuite></testsuites>",
        "none.xml": "<testsuite/>",
        "mocha.json": {"passes": [{}], "failures": [{}], "pending": []},
        "rspec.json": {"examples": [{"status": "passed"}, {"status": "pending"}]},
        "go.json": '{"Action": "run", "Package": "a", "Test": "TestEndless"}\n',
    }
    steps = [
        CHECKOUT,
        uses(dorny, path="r/*", reporter="java-junit"),
        uses(dorny, path="rspec.json", reporter="rspec-json"),
        *rejected(dorny, "junit", path="**/*.xml", reporter="jest-junit"),
        *rejected(dorny, "go", path="go.json", reporter="golang-json"),
        *rejected(dorny, "unread", path="bad.xml", reporter="mocha-json"),
        uses("actions/upload-artifact@v4", name="kept", path="mocha.json"),
        uses(dorny, "mocha", artifact="kept", path="*.json", reporter="mocha-json", fail__on__error="false"),
        *rejected(mikepenz, "empty", report_paths="none.xml", require_tests="true"),
        uses(mikepenz, "counted", report_paths="{bad,r/good}.xml", annotate_only="true"),
        uses("EnricoMi/publish-unit-test-result-action@v2", "unit", files="bad.xml", check_run="false"),
        uses(mikepenz, report_paths="r/good.xml"),
        run("""
            test '${{ steps.mocha.outputs.conclusion }} ${{ steps.counted.outputs.total }}' = 'failure 3'
            test ${{ fromJSON(steps.unit.outputs.json).stats.tests_fail }} = 1
        """),
    ]
    assert passes(repo, files, reports=steps)


@pytest.mark.slow
def test_a_reporters_check_run_fails_the_commit_and_stops_no_step(repo):
    reporters = {
        "junit": uses("mikepenz/action-junit-report@v5", report_paths="*.xml"),
        "unit": uses("EnricoMi/publish-unit-test-result-action@v2", files="*.xml") | {"continue-on-error": True},
    }
    jobs = {name: job(CHECKOUT, step, "test -f report.xml") for name, step in reporters.items()}
    report = "<testsuite><testcase/><testcase><failure/></testcase></testsuite>"
    done = repo.commit({"report.xml": report, ".github/workflows/ci.yml": {"on": "push", "jobs": jobs}}).run()
    found = sorted((each["job"], each["status"]) for each in done.json["checks"] if each["required"] and each["job"])
    assert found == [(f"ci.yml:{name}", status) for name in reporters for status in ("failed", "passed")], done
    assert done.code == 1
    assert repo.commit({"report.xml": report.replace("<failure/>", "")}).run().code == 0


@pytest.mark.slow
def test_commits_and_packages(repo):
    auto, publish = "stefanzweifel/git-auto-commit-action@v5", "pypa/gh-action-pypi-publish@release/v1"
    pack = "mkdir -p {0}/a-1 && printf '{1}' > {0}/a-1/PKG-INFO && tar -czf {0}/a-1.tar.gz -C {0} a-1 && rm -r {0}/a-1"
    metadata = r"Metadata-Version: 2.1\nName: a\nVersion: 1\nDescription-Content-Type: text/x-rst\n\n"
    steps = [
        CHECKOUT,
        uses(auto, "clean"),
        uses("peter-evans/create-pull-request@v7", "nothing"),
        run("touch one.py two.md three.txt"),
        uses("peter-evans/create-pull-request@v7", "proposed"),
        uses(auto, "dirty", file_pattern="*.py"),
        uses("EndBug/add-and-commit@v9", "added", add='["*.md", "absent"]'),
        run("""
            test ${{ steps.clean.outputs.changes_detected }}-${{ steps.dirty.outputs.changes_detected }} = false-true
            test ${{ steps.nothing.outputs.pull-request-operation }} = none
            test ${{ steps.proposed.outputs.pull-request-operation }} = created
            test "${{ steps.added.outputs.committed }} $(git status --porcelain)" = 'true ?? three.txt'
        """),
        run(pack.format("dist", metadata + "Fine.")),
        run(pack.format("broken", metadata + "A `link <to`_ nowhere_.")),
        uses(publish),
        *rejected(publish, "readme", packages__dir="broken"),
    ]
    assert passes(repo, publish=steps)


@pytest.mark.slow
def test_wrappers_and_gates(repo):
    retry = {"timeout_seconds": 30, "retry_wait_seconds": 0, "max_attempts": 3}
    steps = [
        CHECKOUT,
        uses("autofix-ci/action@v1"),
        uses("nick-fields/retry@v3", "again", command="echo >> tries; test $(wc -l < tries) = 2", **retry),
        run("test ${{ steps.again.outputs.total_attempts }} = 2"),
        *rejected("nick-fields/retry@v3", "never", command="exit 3", **retry),
        *rejected("autofix-ci/action@v1", "changed"),
        uses("coactions/setup-xvfb@v1", run="printenv DISPLAY"),
        uses("mozilla-actions/sccache-action@v0.0.9"),
        run('test "$(sccache echo hi)" = hi'),
        uses("actions/upload-artifact@v4", name="a", path="tries"),
        uses("actions/upload-artifact/merge@v4", separate__directories="true"),
        uses("actions/download-artifact@v4", name="merged-artifacts", path="all"),
        run("test -f all/a/tries"),
    ]
    assert passes(repo, first=steps, gate=[uses("re-actors/alls-green@release/v1", jobs="${{ toJSON(needs) }}")])


@pytest.mark.slow
def test_python_installers(repo):
    steps = [
        CHECKOUT,
        uses("actions/setup-python@v5", "python", python__version="3.x"),
        run("pip install -q six && '${{ steps.python.outputs.python-path }}' -c 'import six'"),
        uses("astral-sh/setup-uv@v6", "uv", version="0.8.x", activate__environment="true"),
        run('uv --version | grep " 0.8." && test "$(command -v python)" = "$PWD/.venv/bin/python"'),
        uses("snok/install-poetry@v1", version="2.1.1", virtualenvs__in__project="true"),
        run("poetry --version | grep 2.1.1 && poetry config virtualenvs.in-project | grep true"),
        uses("pdm-project/setup-pdm@v4"),
        uses("pypa/hatch@install"),
        uses("wntrblm/nox@2025.05.01"),
        uses("extractions/setup-just@v3"),
        run("mkdir p; cd p; pdm init --non-interactive; pdm add --no-sync six"),
        run("pdm --version && hatch --version && just --version && nox --version 2>&1 | grep 2025.5.1"),
    ]
    assert passes(repo, tools=steps)


PACKAGE = """
    [build-system]
    requires = ["flit_core"]
    build-backend = "flit_core.buildapi"
    [project]
    name = "good"
    version = "1.0"
    description = "A package."
    readme = "README.md"
    classifiers = ["Programming Language :: Python :: 3.13"]
"""


@pytest.mark.slow
def test_package_inspection(repo):
    steps = [
        CHECKOUT,
        uses("hynek/build-and-inspect-python-package@v2", "built"),
        uses("actions/download-artifact@v4", name="Packages", path="dist"),
        run("""
            test '${{ steps.built.outputs.supported_python_classifiers_json_array }}' = '["3.13"]'
            test -f dist/good-1.0.tar.gz
        """),
    ]
    assert passes(repo, {"pyproject.toml": PACKAGE, "README.md": "# Good\n", "good.py": ""}, package=steps)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("action", "name"),
    [
        ("astral-sh/ruff-action@v3", "src"),
        ("psf/black@stable", "src"),
        ("isort/isort-action@v1", "sort-paths"),
        ("py-actions/flake8@v2", "path"),
        ("jakebailey/pyright-action@v2", "extra-args"),
        ("crate-ci/typos@v1.30.2", "files"),
        ("codespell-project/actions-codespell@v2", "path"),
    ],
)
def test_linters(repo, action, name):
    files = {"good.py": "VALUE = 1\n", "bad.py": "import sys\nimport os\nvalue:int='' # recieve\n"}
    steps = [CHECKOUT, uses(action, **{name: "good.py"}), *rejected(action, "bad", **{name: "bad.py"})]
    assert passes(repo, files, lint=steps)


@pytest.mark.slow
@pytest.mark.parametrize(
    "action", ["pre-commit/action@v3.0.1", "j178/prek-action@v1", "tox-dev/action-pre-commit-uv@v1"]
)
def test_hooks(repo, hub, action):
    hook = "- {id: word, name: word, language: pygrep, entry: forbidden}\n"
    hub("github.com/them/hooks").commit({".pre-commit-hooks.yaml": hook}).git("tag", "v1")
    settings = "repos: [{repo: 'https://github.com/them/hooks', rev: v1, hooks: [{id: word}]}]\n"
    files = {".pre-commit-config.yaml": settings, "good": "fine\n", "bad": "forbidden\n"}
    assert passes(repo, files, hooks=[CHECKOUT, uses(action, extra_args="--files good"), *rejected(action, "bad")])


@pytest.mark.slow
def test_tox(repo):
    files = {"tox.ini": "[testenv]\nskip_install = true\nallowlist_externals = touch\ncommands = touch ran\n"}
    assert passes(repo, files, tox=[CHECKOUT, uses("fedora-python/tox-github-action@main"), run("test -f ran")])


@pytest.mark.slow
def test_node(repo, hub):
    action = hub("github.com/DavidAnson/markdownlint-cli2-action")
    action.commit({"package.json": {"dependencies": {"markdownlint-cli2": "0.18.1"}}}).git("tag", "v20")
    files = {"package.json": {"packageManager": "pnpm@9.15.0"}, "good.md": "# Good\n", "bad.md": "#Bad\n"}
    steps = [
        CHECKOUT,
        uses("pnpm/action-setup@v4", run_install="true"),
        uses("oven-sh/setup-bun@v2", bun__version="1.2.x"),
        uses("denoland/setup-deno@v2", deno__version="v2.x"),
        uses("biomejs/setup-biome@v2", version="1.9.4"),
        uses("DavidAnson/markdownlint-cli2-action@v20", globs="good.md"),
        *rejected("DavidAnson/markdownlint-cli2-action@v20", "markdown"),
        uses("actions/setup-node@v4", node__version="lts/*", registry__url="https://npm.example.invalid", scope="me"),
        run("""
            test "$(pnpm --version)" = 9.15.0 && test -f pnpm-lock.yaml && bun --version | grep '^1.2' && deno --version
            biome --version && test "$(npm config get @me:registry)" = https://npm.example.invalid/
        """),
    ]
    assert passes(repo, files, node=steps)


@pytest.mark.slow
def test_go(repo):
    files = {
        "go.mod": "module example.invalid/m\n\ngo 1.22\n",
        ".golangci.yml": 'version: "2"\n',
        "old.yml": "linters: {enable: [misspell]}\n",
        "odd.yml": 'version: "2"\nlinters: {unheard: true}\n',
        "m.go": "// Package m is empty.\npackage m\n",
        "bad/bad.go": "package bad\n\nfunc unused() {}\n",
    }
    linter = "golangci/golangci-lint-action@v8"
    steps = [
        CHECKOUT,
        uses("actions/setup-go@v6", "go", go__version="stable"),
        run("go version | grep ' go${{ steps.go.outputs.go-version }} ' && test $GOTOOLCHAIN = local"),
        uses(linter, version="v2.12.2", args="."),
        *rejected(linter, "finding", version="v2.12.2"),
        *rejected(linter, "settings", version="v2.12.2", args="--config odd.yml ."),
    ]
    old = [CHECKOUT, uses("golangci/golangci-lint-action@v6", version="v1.64.8", args="--config old.yml --help")]
    assert passes(repo, files, go=steps, old=old)


@pytest.mark.slow
def test_rust(repo):
    files = {
        "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "#![no_std]\nfn   unused() {}\n",
    }
    steps = [
        CHECKOUT,
        uses("dtolnay/rust-toolchain@stable", "rust", components="clippy", targets="wasm32-unknown-unknown"),
        run("test -n '${{ steps.rust.outputs.cachekey }}' && cargo build --target wasm32-unknown-unknown"),
        uses("actions-rs/toolchain@v1", toolchain="stable", override="true"),
        uses("actions-rs/clippy-check@v1"),
        *rejected("actions-rust-lang/rustfmt@v1", "format"),
        uses("actions-rust-lang/setup-rust-toolchain@v1"),
        *rejected("actions-rs/cargo@v1", "warning", command="check"),
        uses("taiki-e/install-action@nextest"),
        uses("EmbarkStudios/cargo-deny-action@v2", command="check bans"),
        run("cargo nextest --version"),
    ]
    assert passes(repo, files, rust=steps)


@pytest.mark.slow
def test_ruby(repo):
    files = {"Gemfile": 'source "https://gems.example.invalid"\ngem "rake"\n', "Rakefile": "task :default\n"}
    steps = [CHECKOUT, uses("ruby/setup-ruby@v1", ruby__version="ruby", bundler__cache="true"), run("bundle exec rake")]
    assert passes(repo, files, ruby=steps)


@pytest.mark.slow
def test_other_tools(repo):
    risky = "on: issues\njobs:\n  a:\n    runs-on: x\n    steps:\n      - run: echo ${{ github.event.issue.title }}\n"
    files = {"good/ok.sh": "#!/bin/sh\ntrue\n", "bad/tool": "#!/bin/sh\nrm $1\n", "bad/.github/workflows/a.yml": risky}
    steps = [
        CHECKOUT,
        uses("ludeeus/action-shellcheck@master", ignore_paths="bad"),
        *rejected("ludeeus/action-shellcheck@master", "shell"),
        uses("zizmorcore/zizmor-action@v0.1.1", inputs="bad"),
        *rejected("zizmorcore/zizmor-action@v0.1.1", "zizmor", inputs="bad", advanced__security="false"),
        uses("raven-actions/actionlint@v2", files="bad/.github/**/*.yml", fail__on__error="false"),
        *rejected("raven-actions/actionlint@v2", "actionlint", files="bad/.github/**/*.yml"),
        uses("actions/setup-java@v4", java__version="17", distribution="temurin"),
        uses("arduino/setup-protoc@v3", version="25.x"),
        run('"$JAVA_HOME/bin/javac" -version | grep " 17" && protoc --version | grep " 25"'),
    ]
    assert passes(repo, files, tools=steps)


@pytest.mark.slow
def test_tools_that_are_compiled(repo):
    files = {"go.mod": "module example.invalid/m\n\ngo 1.22\n", "m.go": "package m\n\nfunc unused() {}\n"}
    staticcheck = "dominikh/staticcheck-action@v1"
    go = [CHECKOUT, uses(staticcheck, checks="SA*"), *rejected(staticcheck, "unused")]
    rust = [uses("taiki-e/install-action@v2", tool="cargo-hack@0.6"), run("cargo hack --version | grep ' 0.6'")]
    assert passes(repo, files, go=go, rust=rust)
