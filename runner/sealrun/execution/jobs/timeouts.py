"""Whose a time-out is. CI gives each job a machine of its own, and sets no limit of 30 minutes on a step."""

from dataclasses import replace

from sealrun.engine.commands import BUSYBOX
from sealrun.model import regex as re
from sealrun.model.limits import Limits
from sealrun.model.plan import Step
from sealrun.model.tasks import Task
from sealrun.tools.causes import Cause
from sealrun.tools.failure_reports import failure_reports

# Prints the machine's load over 1 and 5 minutes, its processors, and the microseconds of them that the job has used.
READ_LOAD = f"""read -r minute five _ < /proc/loadavg
used=$({BUSYBOX} sed -n 's/^usage_usec //p' /sys/fs/cgroup/cpu.stat 2> /dev/null) || true
[ -n "$used" ] || used=$({BUSYBOX} sed 's/...$//' /sys/fs/cgroup/cpuacct/cpuacct.usage 2> /dev/null)
echo "$minute $five $({BUSYBOX} grep -c ^processor /proc/cpuinfo) $used"
"""
WHEN_LESS_BUSY = "Run it again when the machine is less busy."
_LOAD = re.compile(r"(\d{1,6}\.\d{1,2}) (\d{1,6}\.\d{1,2}) ([1-9]\d{0,4}) (\d{1,18})\n?", re.ASCII)
_TIMED_OUT = re.compile(r"(?i)timed out|time-?out (?:of|after|exceeded)|TimeoutError|_TIMEOUT\b|deadline exceeded")
# Below this share of one processor, a job was waiting for something else.
_IDLE = 0.05


def limit_cause(cause: Cause, task: Task, step: Step, limits: Limits, job_limit: int | None) -> Cause:
    """For a step that was stopped. `job_limit` is given if that was the limit which it met."""
    if job_limit:
        return Cause(f"its job timed out after {job_limit} s", "The job's own time limit in CI sets that.")
    if task.timeout == limits.timeout:
        return replace(cause, hint="Its `timeout-minutes` sets that.")
    if not step.timeout and limits.timeout == Limits().timeout:
        return replace(cause, reason=f"{cause.reason}, which is sealrun's limit and not CI's", ours=True)
    return cause


def only_timed_out(log: str) -> bool:
    """Whether every test that failed did so for a time limit."""
    reports = failure_reports(log)
    return bool(reports) and all(map(_TIMED_OUT.search, reports))


def overload(figures: str, seconds: float) -> str:
    """Says so if other work kept a job from the processors. `figures` are what `READ_LOAD` printed after `seconds`."""
    if not (found := _LOAD.fullmatch(figures)):
        return ""
    load, processors = max(float(found[1]), float(found[2])), int(found[3])
    used = int(found[4]) / 1e6 / max(seconds, 1)
    if load > 2 * processors and _IDLE < used < processors / 2:
        return f"the machine was overloaded, with a load of {load:.0f} on {processors} processors"
    return ""
