"""Finds the test runners that a check is sure to start. Each must then leave a report."""

from collections.abc import Iterable
from dataclasses import replace

from sealrun.ci.inspection.inspector import inspect
from sealrun.model import derive
from sealrun.model.plan import Kind, Plan, Step
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.kinds import checked_kinds, describes, identify


def reporters_of(calls: Iterable[Call]) -> tuple[str, ...]:
    names = []
    for call in calls:
        # The inspector marks what follows a plain `exit` as conditional, but not what follows these.
        if call.program in ("exit", "return") and call.conditional and not _exits_with_failure(call):
            break
        tool, own = identify(call)
        if tool and tool.reporter and _surely_runs_tests(call) and tool.reporter.expected(own):
            names.append(tool.reporter.name)
    return tuple(dict.fromkeys(names))


def _exits_with_failure(call: Call) -> bool:
    return call.subcommand.isdecimal() and bool(call.subcommand.strip("0"))


def _surely_runs_tests(call: Call) -> bool:
    doubtful = call.conditional or call.tested or not call.can_fail or describes(call)
    return not doubtful and Kind.TESTS in checked_kinds(call)


def with_reporters(plan: Plan, tree: Tree) -> Plan:
    """A CI step has its own already, unless its command was replaced."""

    def completed(step: Step) -> Step:
        if not step.can_run or {step.kind, *step.kinds}.isdisjoint((Kind.TESTS, Kind.CUSTOM)):
            return derive.with_reporters(step, ()) if step.reporters else step
        if step.job and step.command == step.written:
            return step
        names = reporters_of(inspect(tree, str(step.command), step.directory, step.env).calls)
        return step if names == step.reporters else derive.with_reporters(step, names)

    return replace(plan, steps=tuple(map(completed, plan.steps)))
