"""From a commit's workflow files to jobs."""

import posixpath
from dataclasses import replace

from sealrun.ci.actions.handovers import with_handovers
from sealrun.ci.github.calls import FOLDERS
from sealrun.ci.github.contexts import default_inputs, github_context, guarded_repository
from sealrun.ci.github.errors import InvalidError, TooLargeError, UnsupportedError
from sealrun.ci.github.jobs import expand_jobs
from sealrun.ci.github.library import Library
from sealrun.ci.github.starting import WorkflowRun
from sealrun.ci.github.steps import checks_out, has_unread_action
from sealrun.ci.github.triggers import starting_events
from sealrun.ci.github.workflow import Workflow
from sealrun.ci.reading import Event, Inputs, Reading, only_calls_sealrun, unstated_notes
from sealrun.model import regex as re
from sealrun.model.ci import CiJob, Disposition, JobStep, Ruling
from sealrun.source.tree import Tree

_CHANGE_AS_REF = re.compile(r"'ref': .{0,80}(pull_request\.(head|merge)|head_ref|refs/pull/)")


def read(inputs: Inputs) -> Reading:
    library, names = Library(inputs), workflow_files(inputs.tree)
    workflows: dict[str, Workflow] = {}
    jobs: dict[str, list[CiJob]] = {}
    for path, name in names.items():
        try:
            workflows[path] = library.workflow(library.project, path)
        except InvalidError as error:
            library.reject(error)
        except TooLargeError as error:
            jobs[path] = [_unreadable(path, name, error)]
    named = guarded_repository(map(inputs.tree.text, workflows), inputs.event.repository)
    event = replace(inputs.event, repository=named)
    # Those that can only be called come last, when it is known which of them have been.
    for path, workflow in sorted(workflows.items(), key=lambda each: _is_only_called(each[1])):
        if _is_only_called(workflow) and path in library.called:
            continue
        try:
            jobs[path] = list(expand_jobs(library, _frame(workflow, names[path], event)))
        except InvalidError as error:
            library.reject(error)
        except (TooLargeError, UnsupportedError) as error:
            jobs[path] = [_unreadable(path, names[path], error)]
    found = [job for path in names for job in jobs.get(path, ())]
    jobs_read = with_handovers(_with_empty_workspaces(found))
    return Reading(jobs_read, tuple(library.rejections), unstated_notes(library.unstated))


def workflow_files(tree: Tree) -> dict[str, str]:
    """By path, the name that its jobs go by: that of the file, unless an earlier one has it.

    They are in the order of their names, so that a check keeps its id when its file moves to the other folder.
    """
    names: dict[str, str] = {}
    for folder in FOLDERS:
        for path in sorted(tree.under(folder)):
            if posixpath.dirname(path) == folder and path.endswith((".yml", ".yaml")):
                name = posixpath.basename(path)
                names[path] = path if f"{FOLDERS[0]}/{name}" in names else name
    return dict(sorted(names.items(), key=lambda each: posixpath.basename(each[0])))


def _is_only_called(workflow: Workflow) -> bool:
    return list(workflow.triggers) == ["workflow_call"]


def _frame(workflow: Workflow, name: str, event: Event) -> WorkflowRun:
    events, why_not = starting_events(workflow, event)
    # A forced job of a workflow that nothing starts runs for the event that is most like a change.
    likeliest = [each for each in ("pull_request", "push", "workflow_dispatch") if each in workflow.triggers]
    started_by = next(iter([*events, *likeliest, *workflow.triggers]))
    frame = WorkflowRun(
        workflow,
        f"{name}:",
        github_context(workflow, event, started_by),
        default_inputs(workflow, started_by),
        ruling=_not_started(workflow, why_not) if why_not else None,
    )
    if events[:2] != ["pull_request", "push"]:
        return frame
    fork = github_context(workflow, event, "pull_request", fork=True)
    return replace(frame, duplicates=(fork, github_context(workflow, event, "push")))


def _not_started(workflow: Workflow, why_not: str) -> Ruling:
    """On pull_request_target, a workflow sees the change only if it asks for it by `ref`."""
    if "pull_request_target" in workflow.triggers and _CHANGE_AS_REF.search(str(workflow.jobs)):
        return Ruling(Disposition.ELSEWHERE, why_not, "workflows on pull_request_target")
    return Ruling(Disposition.NOT_GATING, why_not)


def _unreadable(path: str, name: str, error: Exception) -> CiJob:
    ruling = Ruling(Disposition.UNSUPPORTED, f"{path} cannot be read: {error}")
    return CiJob(f"{name}:workflow", f"{path}:1", "github", (JobStep(f"{path}:1", name, ruling=ruling),), ruling=ruling)


def _with_empty_workspaces(jobs: list[CiJob]) -> tuple[CiJob, ...]:
    """Where no job checks the project out, its workflows are taken to be written for a workspace that has it."""
    bare = [not checks_out(job.steps) for job in jobs]
    if all(is_bare or only_calls_sealrun(job) for job, is_bare in zip(jobs, bare, strict=True)):
        return tuple(jobs)
    return tuple(
        replace(job, empty=True) if is_bare and job.steps and not has_unread_action(job.steps) else job
        for job, is_bare in zip(jobs, bare, strict=True)
    )
