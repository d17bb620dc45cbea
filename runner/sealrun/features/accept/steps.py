"""Adds each proof to a commit's plan, as a required check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sealrun.checks.extensions import PLAN_EXTENSIONS
from sealrun.checks.runtime.planning import add_runtime
from sealrun.config.runtime import Runtime
from sealrun.config.schema import Check, Config
from sealrun.model import derive
from sealrun.model.acceptance import Criterion, HttpProbe, Proof, ProofKind
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan, Project, Step
from sealrun.model.runtime import Probe
from sealrun.model.step_id import StepId
from sealrun.planning.configuration import load_config
from sealrun.planning.context import PlanContext, PlanOptions
from sealrun.planning.narrowing import Pick, is_declared, narrow, pick_named
from sealrun.planning.narrowing.picks import located
from sealrun.source.repository import Repository
from sealrun.source.tree import Tree
from sealrun.tools.files import within
from sealrun.tools.selectors.base import suite_files_for
from sealrun.verify.planning import plan_source
from sealrun.verify.request import Planned, Request
from sealrun.verify.snapshot import take_snapshot

_PLACEHOLDER = "accept"
_PLACEHOLDER_ID = StepId.of(".", Kind.CUSTOM, _PLACEHOLDER)


class _NoStepError(Exception):
    pass


@dataclass(frozen=True)
class Proofs:
    planned: Planned
    # By criterion: its steps, or why this commit has nothing that its proof could run.
    steps: Mapping[str, tuple[Step, ...]]
    refusals: Mapping[str, str]
    # By step: the entry of a proof's `tests` that it runs.
    tests: Mapping[str, str]


def plan_proofs(repository: Repository, request: Request, criteria: Sequence[Criterion], origin: str) -> Proofs:
    def read_config(tree: Tree) -> tuple[Config, str]:
        """A check at the root gives the proofs there an environment, also where the root is no project."""
        config, file = load_config(tree.read)
        proofs = [each.proof for each in criteria if each.proof.directory == "."]
        commands = [command for each in proofs if (command := each.command or (each.http and each.http.start))]
        checks = {**config.checks, _PLACEHOLDER: Check(command="\n".join(commands))} if commands else config.checks
        return config.model_copy(update={"checks": checks}), file

    planned = plan_source(take_snapshot(repository, request), request, read_config)
    plan, steps, refusals, tests = planned.plan, {}, {}, dict[str, str]()
    for criterion in criteria:
        try:
            found = _steps_for(criterion.proof, planned)
        except _NoStepError as error:
            refusals[criterion.id], found = str(error), []
        steps[criterion.id] = tuple(
            derive.as_proof(
                step,
                StepId.of(step.project, step.kind, f"accept-{criterion.id}" + (f"~{number}" if found[1:] else "")),
                origin,
            )
            for number, (step, _) in enumerate(found, 1)
        )
        tests |= {step.id: name for step, (_, name) in zip(steps[criterion.id], found, strict=True)}
    # With no project and no configuration, the proofs are all that there is to check.
    bare = not planned.configuration and not plan.jobs and not any(each.stacks for each in plan.projects)
    own = [each for each in plan.steps if each.id != _PLACEHOLDER_ID and (each.command or not bare)]
    own = [derive.not_after(each, [_PLACEHOLDER_ID]) for each in own]
    plan = replace(plan, steps=(*own, *(step for each in steps.values() for step in each)))
    return Proofs(replace(planned, plan=plan), steps, refusals, tests)


def _steps_for(proof: Proof, planned: Planned) -> list[tuple[Step, str]]:
    """Each with the test that it is for, if any."""
    if proof.kind is not ProofKind.MANUAL and not planned.tree.under(proof.directory):
        raise _NoStepError(f"the commit has no folder {proof.directory}")
    if proof.command:
        template = _in_project(planned.plan, proof.directory)
        return [(derive.repurposed(template, Kind.CUSTOM, proof.command, proof.directory), "")]
    if proof.http:
        return [(_server_step(proof.http, proof.directory, planned), "")]
    # A step each, since a runner is content if any one of the names finds a test.
    return [(step, name) for name in proof.tests for step in _tests_steps(name, proof.directory, planned)]


def _project_at(plan: Plan, path: str) -> Project:
    containing = [each for each in plan.projects if within(path, each.directory)]
    if not containing and len(plan.projects) != 1:
        raise _NoStepError(f"no project holds {path}; set the proof's `directory`")
    return max(containing or plan.projects, key=lambda each: len(each.directory.strip(".")))


def _in_project(plan: Plan, path: str) -> Step:
    """A blank step that has the project's dependencies, and starts from its build."""
    project = _project_at(plan, path)
    own = [each for each in plan.steps if each.project == project.name and each.environment and not _is_of_ci(each)]
    if not own:
        raise _NoStepError(f"the project {project.name} has nothing to run a proof in")
    if placeholder := next((each for each in own if each.id == _PLACEHOLDER_ID), None):
        return derive.after(derive.not_after(placeholder, placeholder.needs), filter(None, [placeholder.builds_on]))
    environment = next((each for each in own if each.kind is Kind.TESTS), own[0]).environment
    builds = tuple(each.id for each in own if each.kind is Kind.BUILD and each.environment == environment)[-1:]
    return Step(
        StepId(""),
        project.name,
        Kind.CUSTOM,
        "",
        environment=environment,
        directory=project.directory,
        needs=builds,
        builds_on=next(iter(builds), None),
    )


def _is_of_ci(step: Step) -> bool:
    return bool(step.job or step.part_of or step.rejected)


def _always_runs(step: Step, plan: Plan) -> bool:
    """Only such a CI step can carry a proof."""
    return step.can_run and step.required and not any(each.conditional for each in plan.ci if each.check == step.id)


def picks_for(name: str, directory: str, tree: Tree) -> list[Pick]:
    return located(pick_named(name, tree, directory), tree, directory)


def _tests_steps(name: str, directory: str, planned: Planned) -> list[Step]:
    tree, plan = planned.tree, planned.plan
    groups: dict[tuple[str, str], list[Pick]] = {}
    for pick in picks_for(name, directory, tree):
        if not is_declared(pick, tree, directory):
            raise _NoStepError(f"the commit has no test {name}")
        # Each runner's files together: a folder may hold those of several.
        groups.setdefault((_project_at(plan, pick.file).name, _usual_runner(pick.file, tree)), []).append(pick)
    steps = []
    for (_, runner), picks in groups.items():
        suites = [each for each in plan.steps if each.kind is Kind.TESTS and each.command and each.environment]
        suites = [each for each in suites if not _is_of_ci(each) or _always_runs(each, plan)]
        suites.sort(key=lambda each: (-len(each.directory.strip(".")), bool(each.id.cell)))
        containing = [each for each in suites if within(picks[0].file, each.directory)]
        # Behind make or a script, nothing shows that these very tests ran. So their usual runner is called itself.
        usual = derive.repurposed(next(iter(containing), None) or _in_project(plan, picks[0].file), Kind.TESTS, runner)
        if not (step := next(filter(None, (narrow(each, tree, picks) for each in [*containing, usual])), None)):
            raise _NoStepError(f"no known runner can select {name}; prove it with a command")
        steps.append(step)
    return steps


def _usual_runner(file: str, tree: Tree) -> str:
    files = suite_files_for(file)
    return files.usual_command(tree, file) if files else ""


def _server_step(probe: HttpProbe, directory: str, planned: Planned) -> Step:
    """The project's runtime check, with this request alone."""
    project = _project_at(planned.plan, directory)
    config, file = load_config(planned.tree.read)
    own = config.projects.get(project.name)
    settings = (own and own.runtime) or config.runtime or Runtime()
    kept = {"prepare", "timeout", "env", *(() if probe.start else ("start", "port", "site"))}
    given = {name: value for name, value in (("start", probe.start), ("port", probe.port)) if value}
    settings = Runtime.model_validate(settings.model_dump(include=kept) | given | {"requests": "/"})
    context = PlanContext(
        planned.tree,
        config.model_copy(update={"runtime": settings, "projects": {}}),
        file,
        PlanOptions(PLAN_EXTENSIONS),
    )
    steps = tuple(each for each in planned.plan.steps if each.kind is not Kind.RUNTIME)
    try:
        found = add_runtime(replace(planned.plan, projects=(project,), steps=steps), context).steps
    except UsageError:
        found = ()
    if not (step := next((each for each in found if each.launch and each.launch.requests), None)):
        raise _NoStepError("no server was found; set the probe's `start`, or `runtime.start` in .sealrun.yml")
    assert step.launch
    request = Probe(probe.path, probe.method, probe.status, probe.contains, probe.json, probe.headers, probe.send)
    services = next(
        (each.services for each in planned.plan.steps if each.project == project.name and each.services), ()
    )
    probing = derive.with_launch(step, replace(step.launch, requests=(request,)))
    return derive.with_services(probing, step.services or services, {})
