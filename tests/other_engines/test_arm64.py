"""Each language's image and small project on arm64, under QEMU. `scripts/test-engines` runs this file."""

from pathlib import Path

import pytest

from sealrun.engine.bootstrap import SUITE, bootstrap
from sealrun.engine.docker.connection import connect
from sealrun.tools.host_settings import read_host_settings
from tests.end_to_end import projects
from tests.engines import lock, quiet
from tests.other_engines.nested import ARM64, nested
from tests.support import config

pytestmark = pytest.mark.skipif(
    not Path("/proc/sys/fs/binfmt_misc/qemu-aarch64").exists(), reason="it needs qemu-user-static and arch-test"
)

RUBY = {**projects.RUBY, "Gemfile": "gemspec\n", "lib/greeting.rb": 'GREETING = "hello"\n'}
RUBY["demo.gemspec"] = RUBY["demo.gemspec"].replace('spec.add_dependency "greeting"', 'spec.license = "MIT"')
# For each language: what to install, the project, its faults, and the command that writes its lock file.
LANGUAGES = {
    "python": ("python", projects.PYTHON, projects.PYTHON_FAULTS, "uv lock", "uv.lock"),
    "node": (
        "node=20",
        {**projects.NODE, ".nvmrc": "20\n"},
        projects.NODE_FAULTS,
        "npm install --package-lock-only",
        "package-lock.json",
    ),
    "ruby": ("ruby", RUBY, projects.RUBY_FAULTS),
    "go": ("go", projects.GO, projects.GO_FAULTS, "go mod tidy", "go.sum"),
    "rust": ("rust", projects.RUST, projects.RUST_FAULTS, "cargo generate-lockfile", "Cargo.lock"),
}


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    """The engine is this machine's kind, and Debian's image is arm64. So is all that is built on it."""
    folder = tmp_path_factory.mktemp("arm64")
    with nested(ARM64, folder) as engine:
        root = bootstrap(folder, "aarch64", read_host_settings(), quiet)
        with pytest.MonkeyPatch.context() as patch:
            engine.use(patch)
            connect().import_image_from_file(str(root), "sealrun/debian", SUITE)
        yield engine


def build(repo, engine, name):
    """Under emulation, a build takes longer than a test's other commands may."""
    process = repo.start("images", "build", name, env=engine.env)
    said = "".join(process.communicate(timeout=3600))
    if process.returncode and "conda-forge has no such version" in said:
        pytest.skip(f"this mirror of conda-forge lacks {name} for arm64")
    assert process.returncode == 0, said


def test_steps_run_on_arm64(repo, arm64):
    build(repo.commit(config({"test": "uname -m"})), arm64, "base")
    result = repo.run(env=arm64.env)
    assert (result.code, result.log(".:tests")) == (0, "aarch64\n"), result


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_project_passes_and_its_faults_fail(repo, arm64, language):
    name, files, faults, *locking = LANGUAGES[language]
    build(repo.commit(files), arm64, name)
    if locking:
        lock(repo, language, *locking)
    green = repo.run(env=arm64.env)
    assert (green.code, green.check(".:tests")["tests"]["passed"]) == (0, 1), green
    red = repo.commit({path: text for path, text, _ in faults.values()}).run(env=arm64.env)
    assert (red.code, {check for check, status in red.statuses.items() if status != "passed"}) == (1, set(faults)), red


def test_the_java_image_builds(repo, arm64):
    build(repo, arm64, "java")
