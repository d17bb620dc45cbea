"""With no `services` configured, tests get those of the CI job that their command came from."""

from dataclasses import replace

from runner.model.errors import UsageError
from runner.model.plan import Kind, Plan, Step
from runner.source.tree import Tree
from runner.stacks.automation import gather, github
from runner.stacks.automation.calls import Call
from runner.stacks.files import read_yaml, table, tables
from runner.stacks.registry import STACKS
from runner.stacks.services.ci import job_context, job_service, port_context
from runner.stacks.services.group import in_order, served


def with_adopted(plan: Plan, tree: Tree) -> Plan:
    calls = [call for call in gather.ci_calls(tree) if any(stack.kind_of(tree, call) is Kind.TESTS for stack in STACKS)]
    steps, notes = [], []
    for step in plan.steps:
        try:
            steps.append(_adopting(plan, step, tree, calls) if step.kind is Kind.TESTS and step.command else step)
        except UsageError as error:
            steps.append(step)
            notes.append(f"CI's services are not started. {error}")
    return replace(plan, steps=tuple(steps), notes=(*plan.notes, *notes))


def _adopting(plan: Plan, step: Step, tree: Tree, calls: list[Call]) -> Step:
    workflow = read_yaml(tree, step.origin)
    fitting = [each for each in calls if each.origin == step.origin and each.env.items() <= step.env.items()]
    # A step keeps its call's variables, and these are what set one database's job apart from another's.
    call = max(
        fitting,
        key=lambda each: (
            len(each.env),
            each.directory == step.directory,
            bool(table(workflow, "jobs", each.job.name, "services")),
        ),
        default=None,
    )
    job = table(workflow, "jobs", call.job.name) if call else {}
    context = job_context(workflow, job)
    found = [each for name in table(job, "services") if (each := job_service(name, job, context, step.origin))]
    if not found:
        return step
    exports = {
        name: value
        for owner in (job, *tables(job, "steps"))
        for name, value in github.known_variables(owner, context | port_context(found)).items()
        if "job.services." in owner["env"][name]
    }
    services = {each.name: replace(each, adopted=True) for each in found}
    return served(plan, step, in_order(services, services), exports)
