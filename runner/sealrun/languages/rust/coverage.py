"""Rust's coverage, by cargo-llvm-cov."""

from sealrun.languages.topics.coverage import CoverageTool
from sealrun.languages.topics.project import lines
from sealrun.model.measures import Probe
from sealrun.model.plan import Step
from sealrun.source.tree import Tree

_LLVM_COV = 'eval "$(cargo llvm-cov show-env --export-prefix 2>/dev/null)"'


def _probe(_tree: Tree, _step: Step) -> Probe:
    # Otherwise Cargo would reuse the build's output, which has no counters.
    start = lines(_LLVM_COV, "cargo llvm-cov clean --workspace >/dev/null 2>&1")
    report = lines(_LLVM_COV, 'cargo llvm-cov report --lcov --output-path "$SEALRUN_PROBE/out/cargo-llvm-cov.1.report"')
    return Probe(
        "rust",
        start,
        report,
        lacks=("branch",),
        hint="Stable Rust cannot measure documentation tests. An `image` of your own needs cargo-llvm-cov.",
        note="What only documentation tests run does not count as covered.",
    )


COVERAGE = CoverageTool(
    probe=_probe,
    images={"cargo-llvm-cov": "0.8.5"},
    report_tools={"cargo-llvm-cov": "cargo-llvm-cov"},
    test_tools=("cargo",),
)
