"""CI steps that only install or start sealrun. The current run already does their work, so they are `provided`."""

from dataclasses import replace

from sealrun.ci.inspection.plumbing import is_guard, is_plumbing
from sealrun.model.ci import CiJob, Disposition, JobStep, Ruling
from sealrun.tools.calls import Call, Job
from sealrun.tools.interpreters import makes_virtual_environment
from sealrun.tools.shell.commands import split

_PROVIDED = Ruling(Disposition.PROVIDED, "it only runs sealrun, which is already running")
_NAMES = ("sealrun", "$sealrun", "${sealrun}")
# Its other commands, such as `contract`, check what a run does not.
_COMMANDS = {"run", "evidence", "report", "cache", "images", "forge"}
# The words that make a job one that verifies.
_VERIFYING = {"run", "merge", "forge"}


def with_own_steps_provided(job: CiJob) -> CiJob:
    calls = {number: _calls(step) for number, step in enumerate(job.steps)}
    if not any(_is_sealrun(call) and _VERIFYING & {*call.arguments} for each in calls.values() for call in each):
        return job
    steps = tuple(
        replace(step, script="", ruling=_PROVIDED) if _does_nothing_else(calls[number]) else step
        for number, step in enumerate(job.steps)
    )
    if all(step.ruling for step in steps) and (not job.ruling or job.ruling.disposition is Disposition.UNSUPPORTED):
        # Its image and its Docker service were only there for sealrun.
        return replace(job, steps=steps, ruling=None, image="", services=())
    return replace(job, steps=steps)


def _calls(step: JobStep) -> list[Call]:
    if step.ruling or "sealrun" not in step.script.lower():
        return []
    return split(step.script, Call((), ".", step.source, Job("")))


def _does_nothing_else(calls: list[Call]) -> bool:
    others = [call for call in calls if not (_is_sealrun(call) or _installs_it(call))]
    return len(others) < len(calls) and all(map(_checks_nothing, others))


def _is_sealrun(call: Call) -> bool:
    return call.program in _NAMES and not _COMMANDS.isdisjoint(call.arguments[:3])


def _installs_it(call: Call) -> bool:
    if "install" not in call.arguments:
        return False
    named = [word for word in call.arguments[call.arguments.index("install") + 1 :] if not word.startswith("-")]
    return len(named) == 1 and "sealrun" in named[0].lower()


def _checks_nothing(call: Call) -> bool:
    return makes_virtual_environment(call) or (is_plumbing(call) and (call.program == "exit" or not is_guard(call)))
