"""The jobs that --ci-job starts, whatever their triggers and conditions say."""

from sealrun.ci.expressions import to_text
from sealrun.ci.github.calls import MAX_LEVELS, called_workflow
from sealrun.ci.github.library import Library
from sealrun.ci.github.workflow import Workflow


def named_jobs(library: Library, workflow: Workflow, prefix: str, level: int = 1) -> set[str]:
    """The jobs of a workflow that it names, or that call a workflow in which it names one."""
    wanted, named = library.inputs.forced, set()
    for name, job in workflow.jobs.items() if wanted else ():
        library.jobs.spend()
        group = prefix + name
        spellings = (name, group, group.partition(":")[2], f"{workflow.path}:{name}", to_text(job.get("name")))
        if wanted in spellings:
            named.add(name)
        elif "uses" in job and level < MAX_LEVELS:
            called = called_workflow(library, workflow, job, may_fetch=False)
            is_inside = any(wanted.startswith(f"{each}/") for each in spellings[1:3])
            if is_inside or (called and named_jobs(library, called, f"{group}/", level + 1)):
                named.add(name)
    return named


def with_needs(workflow: Workflow, names: set[str]) -> set[str]:
    found = set(names)
    for name in reversed(workflow.needs):
        if name in found:
            found.update(workflow.needs[name])
    return found
