"""An engine whose processor may not be this machine's, nor that of CI's machines."""

import pytest

import sealrun
from sealrun.ci import travis
from sealrun.reports.summary import tally
from sealrun.verify import engines
from tests.ci.gitlab.support import jobs
from tests.scripted_engine import ScriptedEngine

WORKFLOW = """
    on: push
    jobs:
      usual: {runs-on: ubuntu-latest, steps: [run: "make test step-usual${{ runner.arch }}"]}
      arm:
        runs-on: ubuntu-24.04-arm
        steps: [{uses: actions/setup-node@v4, with: {architecture: arm64}}, run: make test step-arm]
      x64: {runs-on: [self-hosted, x64], steps: [run: make test step-x64]}
"""


@pytest.fixture
def engine(monkeypatch):
    scripted = ScriptedEngine()
    monkeypatch.setattr(engines, "open_engine", scripted.connect)
    return scripted


def run(repo, **request):
    return sealrun.run(sealrun.Request(repo.path, **request))


def test_the_engines_processor_chooses_the_jobs_even_when_it_changes(repo, engine):
    repo.commit({".github/workflows/ci.yml": WORKFLOW})
    for architecture, started, gap in [
        ("aarch64", {"usualARM64", "arm"}, "x64"),
        ("x86_64", {"usualX64", "x64"}, "arm64"),
    ]:
        engine.architecture, engine.events = architecture, []
        finished = run(repo, no_cache=True)
        assert (finished.verdict, set(engine.started)) == ("pass", started)
        assert tally(finished).endswith(f"not covered: {gap}")


@pytest.mark.parametrize(
    ("architecture", "verdict", "gap"), [("aarch64", "incomplete", True), ("x86_64", "fail", False)]
)
def test_a_program_for_x64_is_no_failure_on_another_processor(repo, engine, architecture, verdict, gap):
    def refuse(log):
        log(b"line 1: ./tool: cannot execute binary file: Exec format error\n")
        return 126

    engine.architecture, engine.script = architecture, {"tool": [0]}
    workflow = "on: push\njobs: {a: {runs-on: ubuntu-latest, steps: [run: make test step-tool]}}"
    repo.commit({".github/workflows/ci.yml": workflow})
    assert ("not covered: x64" in tally(run(repo))) is gap
    engine.script = {"tool": [refuse]}
    assert run(repo, no_cache=True).verdict == verdict


@pytest.mark.parametrize(
    ("arch", "processor", "gap"),
    [("arm64-graviton2", "x64", "arm64"), ("arm64-graviton2", "arm64", None), ("amd64", "arm64", None)],
)
def test_travis_names_processors_too(repo, arch, processor, gap):
    files = {".travis.yml": f"{{language: c, arch: {arch}, script: make}}"}
    (job,) = jobs(repo, files, processor=processor, reader=travis).values()
    assert (job.ruling and job.ruling.gap) == gap


def test_a_gitlab_job_for_an_arm_runner_still_runs(repo):
    (job,) = jobs(repo, "test: {script: make, tags: [saas-linux-small-arm64]}", processor="x64").values()
    assert job.ruling is None
