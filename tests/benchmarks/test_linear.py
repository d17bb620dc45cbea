"""The quick part of `python -m benchmarks.linear`. It counts calls, so the machine's load cannot sway it."""

import re
from itertools import islice
from random import Random

import pytest

from benchmarks.linear.counting import excess_calls
from benchmarks.linear.fuzzing import fuzz_sample, fuzz_text, pumps_for, reached
from benchmarks.linear.readers import fetching_functions, text_readers
from benchmarks.linear.samples import read_samples
from benchmarks.linear.targets import TARGETS, open_workspace
from tests.support import ROOT

PACKAGE = ROOT / "runner/sealrun"
SAMPLES = {each.name: each for each in read_samples()}
# These need an engine or a model. Each hands a file or a log on: to the engine, or to a reader that is fuzzed.
HAND_ON = {
    "sealrun/execution/jobs/as_root.py",
    "sealrun/execution/jobs/task_runner.py",
    "sealrun/verify/planning.py",  # it only hashes the configuration
    "sealrun/verify/untrusted/configuration.py",  # it only compares the files' bytes
    "sealrun/execution/jobs/containers.py",
    "sealrun/execution/machine.py",
    "sealrun/execution/mirrors.py",
    "sealrun/execution/wants.py",
    "sealrun/execution/downloads/concluding.py",
    "sealrun/verify/drift.py",  # it only looks for two words in each file
    "sealrun/checks/runtime/running.py",
    "sealrun/checks/diagnostics/running.py",
    "sealrun/checks/logged_findings.py",
    "sealrun/execution/resolution.py",
    "sealrun/checks/security/own_audits.py",
    "sealrun/checks/security/running.py",
    "sealrun/execution/services.py",
    "sealrun/features/accept/statuses.py",
    "sealrun/features/bisect/search.py",
    "sealrun/features/contract/proof.py",
    "sealrun/features/shared/proposers/model.py",
    "sealrun/features/fix/tools.py",
}
# Programs that run in a sandbox, with only the standard library; and the two that stand in for `re`.
MAY_IMPORT_RE = re.compile(
    r"docker/watcher\.py|/(inside|probe|scripts|gate|ecosystems/formats)/|/(database_builder|model/regex|model/automaton)\.py$"
)


@pytest.fixture(scope="module")
def workspace():
    with open_workspace() as workspace:
        yield workspace


def test_every_module_that_reads_a_file_or_a_log_has_a_sample(workspace):
    seen = reached(workspace, SAMPLES.values())
    readers = fetching_functions(PACKAGE)
    missed = {path for path, names in readers.items() if seen.isdisjoint((path, name) for name in names)}
    assert missed == HAND_ON, "add to a sample under benchmarks/linear/samples what makes the module read its file"


def test_no_module_matches_with_re_itself():
    own = (each for each in PACKAGE.rglob("*.py") if not MAY_IMPORT_RE.search(each.as_posix()))
    assert [each for each in own if re.search(r"(?m)^\s*(import re\b|from re import)", each.read_text())] == []


def test_functions_of_a_text_are_linear():
    random, readers = Random(0), list(text_readers(PACKAGE))
    tried = [(reader, pump) for reader in readers for pump in pumps_for((), random, 6)]
    assert {"read_counts", "load_yaml", "redact"} <= {each.name for each in readers}
    assert [(str(reader), str(pump)) for reader, pump in tried if fuzz_text(reader, pump)] == []


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("projects", "plan"),
        ("go-workspace", "plan"),
        ("node-workspace", "inputs"),
        ("github", "plan"),
        ("hooks", "plan"),
        ("linters", "log"),
    ],
)
def test_all_parts_of_a_sample_may_grow_together(workspace, name, target):
    TARGETS[target](workspace, SAMPLES[name].files())()
    assert fuzz_sample(workspace, target, SAMPLES[name].marked()[-1]) is None


@pytest.mark.parametrize("name", ["python-setuptools", "gitlab", "configuration", "documents"])
def test_a_sample_may_grow_anywhere(workspace, name):
    sample = SAMPLES[name]
    TARGETS[target := sample.targets[0]](workspace, sample.files())()
    growths = islice(sample.at_random(Random(name)), 2, 5)
    assert [each.description for each in growths if fuzz_sample(workspace, target, each)] == []


@pytest.mark.parametrize(
    ("calls_for", "found"),
    [(lambda n: 400 * n, False), (lambda n: n * n // 2, True), (lambda n: min(n * n, 3000), False)],
    ids=["linear", "quadratic", "within a budget"],
)
def test_counting_tells_them_apart(calls_for, found):
    assert bool(excess_calls(lambda size: lambda: sum(n for n in range(calls_for(size))), 1)) is found
