"""A signal in each phase of a run. Each phase would last minutes. `python -m benchmarks.signals` has the times."""

import signal

import pytest

from benchmarks.signals.phases import PHASES
from benchmarks.signals.trial import Trial
from tests.support import eventually

WITHOUT_ENGINE = ("planning", "fetching-an-action", "silent-engine")
# The others are left to `-m slow`.
IN_CI = (*WITHOUT_ENGINE, "clean-up")


def marks(phase):
    return [*[pytest.mark.engine] * (phase not in WITHOUT_ENGINE), *[pytest.mark.slow] * (phase not in IN_CI)]


@pytest.mark.parametrize("phase", [pytest.param(each, marks=marks(each)) for each in PHASES])
def test_sigterm_ends_a_run_and_leaves_nothing(tmp_path, phase):
    with PHASES[phase](trial := Trial(tmp_path)):
        end = trial.interrupt(signal.SIGTERM, whole_group=False)
        assert (end.exit_code, "Traceback" in end.errors) == (130, False), end
        assert end.document.get("interrupted") or end.document["error"] == "interrupted"
        # A busy engine may still be carrying a removal out.
        eventually(lambda: not trial.left(), 30)


def test_ctrl_c_is_the_cause_even_though_it_reaches_git_too(tmp_path):
    with PHASES["planning"](trial := Trial(tmp_path)):
        end = trial.interrupt(signal.SIGINT, whole_group=True)
    assert (end.exit_code, end.errors.strip()) == (130, "sealrun: interrupted")
    eventually(lambda: not trial.left(), 30)
