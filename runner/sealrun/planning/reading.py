"""Reads all of a tree's CI, and narrows it to the job that --ci-job names."""

from collections.abc import Sequence
from dataclasses import replace

from sealrun.ci.reading import Inputs, Reading, only_calls_sealrun
from sealrun.config.values import suggestion
from sealrun.model.ci import CiJob, Disposition, Ruling
from sealrun.model.errors import UsageError
from sealrun.planning.own_steps import with_own_steps_provided


def read_ci(inputs: Inputs) -> Reading:
    """CircleCI and Travis files often outlive a move to GitHub or GitLab, so they count only if those have no job."""
    # A reader is imported only if its files exist, since each costs up to 50 ms.
    tree, readings = inputs.tree, []
    if tree.under(".github/workflows") or tree.under(".sealrun/workflows"):
        from sealrun.ci import github

        readings.append(github.read(inputs))
    if ".gitlab-ci.yml" in tree:
        from sealrun.ci import gitlab

        readings.append(gitlab.read(inputs))
    use_other_services = (
        not any(_counts(job) for each in readings for job in each.jobs) and inputs.event.changed is None
    )
    if tree.under(".circleci") or ".travis.yml" in tree:
        from sealrun.ci import circleci, travis

        unfiltered = replace(inputs, event=replace(inputs.event, changed=None))
        use_other_services = use_other_services or (
            inputs.event.changed is not None and _is_other_service(read_ci(unfiltered))
        )
        for reading in (circleci.read(inputs), travis.read(inputs)):
            readings.append(reading if use_other_services else _not_gating(reading))
    return Reading(
        tuple(with_own_steps_provided(job) for each in readings for job in each.jobs),
        tuple(rejection for each in readings for rejection in each.rejections),
        tuple(note for each in readings for note in each.notes),
    )


def _counts(job: CiJob) -> bool:
    return (not job.ruling or job.ruling.disposition is Disposition.UNSUPPORTED) and not only_calls_sealrun(job)


def _is_other_service(reading: Reading) -> bool:
    return all(job.system in ("circleci", "travis") for job in reading.jobs if _counts(job))


def _not_gating(reading: Reading) -> Reading:
    ruling = Ruling(Disposition.NOT_GATING, "its file is used only in a project with no GitHub or GitLab CI")
    return Reading(tuple(replace(job, ruling=ruling) for job in reading.jobs))


def group_named(jobs: Sequence[CiJob], name: str) -> str:
    def names(job: CiJob) -> tuple[str, ...]:
        return job.group, job.group.partition(":")[2], job.title

    found = list(dict.fromkeys(job.group for job in jobs if name in names(job)))
    exact = [each for each in found if name in (each, each.partition(":")[2])] or found
    if len(exact) > 1:
        raise UsageError(f"several workflows have a job `{name}`", f"Choose from: {', '.join(exact)}.")
    if not exact:
        known = list(dict.fromkeys(job.group.partition(":")[2] for job in jobs))
        raise UsageError(
            f"no workflow has a job `{name}`", suggestion(name, known) if known else "The commit has no workflow."
        )
    return exact[0]


def with_needs(jobs: Sequence[CiJob], groups: set[str]) -> set[str]:
    """These groups, and all that they wait for."""
    wanted = set(groups)
    for job in reversed(jobs):
        if job.group in wanted:
            wanted.update(job.awaited)
    return wanted
