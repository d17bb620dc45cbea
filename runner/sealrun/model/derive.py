"""Every way in which a `Step` is made from another.

The code that reads a check constructs its `Step`. No other module calls `dataclasses.replace` on one, so the callers of
these functions are all the places where a field can change afterwards.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from sealrun.model.ci import Reach
from sealrun.model.measures import Measure
from sealrun.model.plan import CompilerCache, Kind, Piece, Step, View
from sealrun.model.runtime import Launch
from sealrun.model.security import Scan
from sealrun.model.services import Service
from sealrun.model.step_id import StepId
from sealrun.model.tasks import Task

# Whether it runs, and whether it counts.


def skipped(step: Step, reason: str | None = None) -> Step:
    return replace(step, skipped=True, reason=reason or step.reason)


def unskipped(step: Step) -> Step:
    return replace(step, skipped=False, reason=None) if step.skipped else step


def unsupported(step: Step, why: str) -> Step:
    return replace(step, unsupported=why)


def with_waiver(step: Step, key: str) -> Step:
    return replace(step, waiver=key)


def required(step: Step, is_required: bool = True) -> Step:
    return replace(step, required=is_required)


# The configuration.


def configured(
    step: Step,
    *,
    required: bool | None = None,
    env: Mapping[str, str],
    network: tuple[str, ...],
    timeout: int | None,
    artifacts: Iterable[str],
) -> Step:
    """With its entries under `checks`. Once they say whether it is required, CI's steps no longer decide that."""
    return replace(
        step,
        required=step.required if required is None else required and bool(step.command or step.job or step.part_of),
        covered_by=step.covered_by if required is None else (),
        env={**step.env, **env},
        network=network or step.network,
        timeout=timeout or step.timeout,
        artifacts=tuple(dict.fromkeys((*step.artifacts, *artifacts))),
    )


def overridden(step: Step, command: str, origin: str) -> Step:
    """With a configured command, of which nothing is known but its kind. A part only shows its whole's command."""
    if step.part_of:
        return replace(step, command=command, origin=origin)
    kinds = (step.kind,) if step.kinds else ()
    return replace(step, command=command, origin=origin, reach=Reach.NOTHING, kinds=kinds, pieces=())


# Its name and its place in the order.


def renamed(step: Step, name: StepId) -> Step:
    return replace(step, id=name)


def after(step: Step, names: Iterable[str], *, builds_on: str | None = None) -> Step:
    """It also needs these steps. It starts from the workspace of `builds_on`, unless it has one already."""
    return replace(step, needs=tuple(dict.fromkeys((*step.needs, *names))), builds_on=step.builds_on or builds_on)


def not_after(step: Step, names: Collection[str]) -> Step:
    return replace(step, needs=tuple(each for each in step.needs if each not in names))


def unbuilt(step: Step) -> Step:
    """It waits for nothing but its dependencies."""
    return replace(step, needs=(), builds_on=None)


# What its container gets.


def with_services(step: Step, services: Sequence[Service], env: Mapping[str, str]) -> Step:
    """The step's own variables take precedence over `env`."""
    return replace(step, services=tuple(services), env={**env, **step.env})


def with_view(step: Step, view: View | None) -> Step:
    return replace(step, view=view)


def with_cache(step: Step, cache: CompilerCache) -> Step:
    return replace(step, warm=cache)


def with_reporters(step: Step, names: tuple[str, ...]) -> Step:
    return replace(step, reporters=names)


def with_download(step: Step, script: str) -> Step:
    """A CI step that downloads this too beforehand."""
    return replace(step, prepare="\n".join(filter(None, (step.prepare, script))))


def with_reach(step: Step, reach: Reach) -> Step:
    return replace(step, reach=reach)


def without_hosts(step: Step, hosts: Collection[str]) -> Step:
    return replace(step, network=tuple(each for each in dict.fromkeys(step.network) if each not in hosts))


def without_artifacts(step: Step) -> Step:
    return replace(step, artifacts=())


# What --full adds to a step that exists already.


def with_measure(step: Step, measure: Measure | None) -> Step:
    return replace(step, measure=measure)


def with_scan(step: Step, scan: Scan) -> Step:
    return replace(step, scan=scan)


def with_launch(step: Step, launch: Launch) -> Step:
    return replace(step, launch=launch)


# Splitting a step that runs several kinds of check.


def reduced_to(step: Step, pieces: Sequence[Piece], kinds: Sequence[Kind]) -> Step:
    """What is left of it. A hook that has lost its kinds is skipped by the hook runner; a script is written anew."""
    if any(each.is_hook for each in pieces):
        step = running(step, env={"SKIP": ",".join(each.text for each in pieces if not each.kinds)})
    else:
        step = running(step, "\n".join(each.text for each in pieces) or step.command)
    return replace(step, pieces=tuple(pieces), kinds=tuple(kinds))


def relabelled(step: Step, name: StepId, kind: Kind, tool: str | None) -> Step:
    """Under the name of another of its checks."""
    return replace(step, id=name, kind=kind, tool=tool)


def as_part_of(step: Step, whole: Step) -> Step:
    return replace(step, part_of=whole.id)


# The base's form of a check.


def twin(
    step: Step, name: Callable[[str], StepId], job: str, *, in_head: bool, base_tests: bool, outcomes_only: bool
) -> Step:
    """A step of the base's plan, to run on the change's code. `name` gives the twin's id for an id of that plan."""
    return replace(
        step,
        id=name(step.id),
        origin=f"the base's {step.origin}",
        environment=step.environment and name(step.environment),
        needs=tuple(map(name, step.needs)),
        builds_on=step.builds_on and name(step.builds_on),
        base_settings=True,
        base_tests=base_tests,
        outcomes_only=outcomes_only,
        twin=step.id if in_head else None,
        original=step.id,
        job=job,
    )


def following(step: Step, name: str) -> Step:
    """A twin whose counterpart in the head has this id now."""
    return replace(step, twin=name)


# Another command in its place: one test, a fixer, a proof, or a script of sealrun's own.


def running(
    step: Step,
    command: str | None = None,
    *,
    directory: str | None = None,
    env: Mapping[str, str] | None = None,
    launcher: str | None = None,
) -> Step:
    """The same check, started in another way. `env` is added to its variables, and what is not given stays."""
    return replace(
        step,
        command=step.command if command is None else command,
        directory=directory or step.directory,
        env={**step.env, **(env or {})},
        launcher=launcher or step.launcher,
    )


def repurposed(step: Step, kind: Kind, command: str, directory: str = "") -> Step:
    """A different check, with this one's environment, settings and place."""
    return replace(step, kind=kind, command=command, directory=directory or step.directory)


def as_fixer(step: Step, command: str, *, installs: bool) -> Step:
    """A fixer that takes the place of a failed step in its CI job."""
    return replace(step, kind=Kind.CUSTOM, command=command, installs=installs, measure=None, artifacts=())


def as_proof(step: Step, name: StepId, origin: str) -> Step:
    """The proof of an acceptance criterion, which runs and counts whatever the configuration says of the check."""
    return replace(step, id=name, origin=origin, required=True, skipped=False, reason=None, measure=None)


def unplanned(whole: Step, name: StepId, task: Task, waiver: str) -> Step:
    """A CI step that the plan lacks. `whole` stands for its job, and gives it its image and its tree."""
    return replace(
        whole,
        id=name,
        command=task.shown,
        written=task.shown,
        origin=task.place.source.rpartition(":")[0],
        required=not task.place.optional,
        position=task.place.position,
        reach=Reach.INSTALL if task.downloads else Reach.REGISTRIES if task.is_check else Reach.NOTHING,
        installs=task.downloads and not task.is_check and task.ruling is not None,
        services=(),
        waiver=waiver,
    )


def prepared_by(step: Step, script: str) -> Step:
    return replace(step, prepare=script)


def preparation_of(step: Step) -> Step:
    """A CI step's `prepare` command. It only installs, so it gets the network and secrets of an install."""
    return replace(step, reach=Reach.INSTALL, installs=True, command=step.prepare, written=None, measure=None)


def before_install(step: Step) -> Step:
    """An install as it starts: on the bare snapshot, with the network proxy."""
    return replace(step, installs=True, uses_dependencies=False)


def without_grants(step: Step) -> Step:
    """No secret that is granted to its id, or to installs, reaches it."""
    return replace(step, id=StepId(""), installs=False)


def outside_job(step: Step, command: str, directory: str, env: Mapping[str, str], services: Sequence[Service]) -> Step:
    """A CI step as a check of its own. The arguments are what its job would have given it."""
    return replace(step, job="", warm=None, command=command, directory=directory, env=env, services=tuple(services))
