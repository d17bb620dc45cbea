import subprocess
import sys

from tests.checks import samples

PLAIN = """
import sys
import sealrun
from sealrun.checks.runners import runner_for
from sealrun.checks.sections import report_sections
from sealrun.model.run import Platform, Run, Verdict

for step in sealrun.plan(sys.argv[1]).steps:
    runner_for(step)
report_sections(Run("run", "", "", "", Verdict.PASS, (), Platform("1")))
print(*sys.modules)
"""


def test_a_plain_run_loads_no_check_that_full_adds(repo):
    done = subprocess.run([sys.executable, "-c", PLAIN, repo.commit(samples.GO).path], capture_output=True, text=True)
    loaded = [name for name in done.stdout.split() if name.startswith("sealrun.checks.")]
    assert "sealrun.checks.extensions" in loaded, done.stderr
    assert [name for name in loaded if name.endswith((".planning", ".running", ".section", ".usual_tools"))] == []
