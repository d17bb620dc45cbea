"""A GitHub Actions job as a plan: its `run` steps in order, each on the workspace that the last one left."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from runner.config.schema import Config
from runner.config.values import suggestion
from runner.model.errors import UsageError
from runner.model.plan import REPO, Kind, Plan, Project, Step
from runner.model.text import listing
from runner.source.tree import Tree
from runner.stacks.automation import gather, github
from runner.stacks.automation.calls import UNKNOWN
from runner.stacks.automation.expressions import holds, substitute
from runner.stacks.ci_job_setup import RUNNER_TEMP, JobSetup
from runner.stacks.environments import configured
from runner.stacks.files import Table, join, read_yaml, string, strings, table, tables
from runner.stacks.registry import STACKS
from runner.stacks.versions import is_prerelease

_MOST_STEPS = 40
_SHELLS = {
    "": "bash -e {0}",
    "bash": "bash --noprofile --norc -eo pipefail {0}",
    "sh": "sh -e {0}",
    "python": "python {0}",
}
_DOWNLOADS = re.compile(
    r"\b(pip3?|pipx|uvx?|poetry|pdm|pipenv|hatch|tox|nox|pre-commit|npx|bunx|corepack|cargo|go|gem|curl|wget)\b"
    r"|\b(npm|pnpm|yarn|bun|bundle) +(-\S+ +)*(i|ci|install|add|update|dlx)\b|\b(yarn"
    r"|bundle)( +-\S+)* *($|[;&])|-m build\b|--install-types",
    re.MULTILINE,
)
# ci_step.sh replaces this, up to the closing braces, with the variable's value.
_EXPORTED = "{{exported "
_EXPORTS = re.compile(r"(\w+)(?:=|<<).*GITHUB_ENV")


def plan_ci_job(source: Tree, tree: Tree, name: str, chosen: Mapping[str, Sequence[str]], config: Config) -> Plan:
    """The workflow is read from `source`, and run on `tree`."""
    from runner.stacks.ci_job_services import read_services, with_services
    from runner.stacks.services.ci import port_context
    from runner.stacks.services.configured import all_configured

    path, key, workflow = _find_job(source, name)
    job = table(workflow, "jobs", key)
    cell = _choose_cell(job, chosen)
    context = {
        **github.CONTEXT,
        "github.workspace": REPO,
        "github.sha": tree.commit.sha,
        "runner.temp": RUNNER_TEMP,
        **_event(workflow),
        **cell,
    }
    context = {name: value for name, value in context.items() if value != UNKNOWN or name.startswith("matrix.")}
    services, refusals = read_services(path, workflow, job, context)
    if config.services and (services or refusals):
        services, refusals = all_configured(source, config, ".sealrun.yml"), []
    context |= port_context(services)
    env = github.known_variables(workflow, context) | github.known_variables(job, context)
    context |= {f"env.{each}": value for each, value in env.items()}
    # What a step exports is known only later: a condition on it is unknown, and ci_step.sh fills in its value.
    exported = {each for step in tables(job, "steps") for each in _EXPORTS.findall(string(step, "run"))}
    context = {name: value for name, value in context.items() if name.removeprefix("env.") not in exported}
    # sealrun's caches hold downloads alone, so every step that fills a cache runs.
    caches = [string(step, "id") for step in tables(job, "steps") if string(step, "uses").startswith("actions/cache")]
    context |= {f"steps.{each}.outputs.cache-hit": "" for each in caches}
    listed = list(github.live_steps(source, tables(job, "steps"), context))
    if len(listed) > _MOST_STEPS:
        raise UsageError(f"the job `{key}` has more than {_MOST_STEPS} steps")
    setup = JobSetup(tree, path)
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    drafts = [
        _unsupported(path, "job", reason) for reason in (*refusals, *_job_problems(workflow, job, context, setup))
    ]
    for step, known in listed:
        if "if" in step and holds(step["if"], known) is None:
            drafts.append(_unsupported(path, _name(step), f"the condition `{step['if']}`"))
        else:
            own = {f"env.{each}": value for each, value in github.known_variables(step, known).items()}
            drafts += _step(
                tree,
                path,
                defaults | step,
                {**known, **{f"env.{each}": f"{_EXPORTED}{each}}}}}" for each in exported}, **own},
                setup,
            )
    environment = configured(setup.environment(env), config)
    steps = (
        [Step(environment.id, ".", Kind.DEPS, environment.install.whole, path, environment=environment.id)]
        if environment.install
        else []
    )
    notes = [
        f"The job `{key}` of {path}"
        + "".join(
            f", {axis.removeprefix('matrix.')}={value.replace(UNKNOWN, 'unknown (pass --matrix)')}"
            for axis, value in cell.items()
        )
        + "."
    ]
    passed_over = [_name(step)[:40] for step in tables(job, "steps") if holds(step.get("if"), context) is False]
    notes += (
        [f"On a {context['github.event_name']} in this cell, the job leaves out: {listing(passed_over)}."]
        if passed_over
        else []
    )
    notes += [f"The jobs that it needs were not run: {', '.join(needed)}."] if (needed := strings(job, "needs")) else []
    drafts = with_services(tree, drafts, services) if services else drafts
    return Plan(
        (Project(".", ".", (), path),), (environment,), (*steps, *_chained(drafts, environment.id)), tuple(notes)
    )


def _event(workflow: Table) -> dict[str, str]:
    """A pull request, where the workflow runs on one. The branch of any other event is unknown."""
    events = [*strings(workflow, "on"), *table(workflow, "on")]
    if "pull_request" in events or not events:
        return {}
    return {"github.event_name": "push" if "push" in events else events[0], "github.ref": UNKNOWN}


def _find_job(tree: Tree, name: str) -> tuple[str, str, Table]:
    jobs: dict[str, tuple[str, str, Table]] = {}
    for path in github.workflow_files(tree):
        workflow = read_yaml(tree, path)
        jobs |= {f"{path.rpartition('/')[2]}:{key}": (path, key, workflow) for key in table(workflow, "jobs")}
    found = [
        full for full, (_, key, workflow) in jobs.items() if name in (full, key, string(workflow, "jobs", key, "name"))
    ]
    if len(found) > 1:
        raise UsageError(f"several workflows have a job `{name}`", f"Choose from: {', '.join(found)}.")
    if not found:
        known = list(dict.fromkeys(key for _, key, _ in jobs.values()))
        raise UsageError(
            f"no workflow has a job `{name}`", suggestion(name, known) if known else "The commit has no workflow."
        )
    return jobs[found[0]]


def _choose_cell(job: Table, chosen: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The Linux cell that --matrix names; among several, one on a steady version, and the default if it can be."""
    if any(len(values) > 1 for values in chosen.values()):
        raise UsageError("--ci-job runs one matrix cell", "Give each --matrix one value.")
    # An axis that GitHub would compute takes the value given.
    given = {f"matrix.{axis}": values[0] for axis, values in chosen.items()}
    listed = github.matrix_cells(table(job, "strategy", "matrix"))
    cells = [
        {axis: given.get(axis, value) if value == UNKNOWN else value for axis, value in cell.items()} for cell in listed
    ]
    cells = [cell for cell in cells if _is_for_linux(job, cell)] or cells
    fitting = [cell for cell in cells if given.items() <= cell.items()]
    if not fitting:
        shown = "; ".join(" ".join(f"{axis[7:]}={value}" for axis, value in cell.items()) for cell in cells[:8])
        raise UsageError("the job has no such matrix cell for Linux", f"It has: {shown or 'no matrix'}.")
    defaults = {
        "stable",
        *(form for stack in STACKS for form in (stack.versions.default, f"{stack.versions.default}.x")),
    }
    return min(
        reversed(fitting),
        key=lambda cell: (any(map(is_prerelease, cell.values())), defaults.isdisjoint(cell.values()), len(cell)),
    )


def _is_for_linux(job: Table, context: Mapping[str, str]) -> bool:
    return not re.search("windows|macos", substitute(" ".join(strings(job, "runs-on")), context), re.IGNORECASE)


def _job_problems(workflow: Table, job: Table, context: Mapping[str, str], setup: JobSetup) -> Iterator[str]:
    if not _is_for_linux(job, context):
        yield "the job is not for Linux"
    if "uses" in job:
        yield f"the job is another workflow, {string(job, 'uses')}"
    if container := string(job, "container") or string(job, "container", "image"):
        yield from setup.use_image(substitute(container, context))
    for owner in (workflow, job):
        yield from (
            f"the variable {name} of the job"
            for name in table(owner, "env").keys() - github.known_variables(owner, context).keys()
        )


def _unsupported(path: str, name: str, reason: str) -> Step:
    return Step(name, ".", Kind.CUSTOM, reason, path, unsupported=reason)


def _name(step: Table) -> str:
    return (
        string(step, "name") or string(step, "uses").partition("@")[0].rpartition("/")[2] or string(step, "run").strip()
    )


def _step(tree: Tree, path: str, step: Table, context: Mapping[str, str], setup: JobSetup) -> list[Step]:
    action, written = string(step, "uses"), string(step, "run")
    name = _name(step)
    if action:
        script = setup.use_action(step, context)
        if script is None:
            return [_unsupported(path, name, f"the action {action}")]
    else:
        script = setup.without_corepack(setup.without_system_steps(substitute(written, context)))
    env = github.known_variables(step, context)
    directory = "." if action else substitute(string(step, "working-directory"), context).removeprefix(REPO).lstrip("/")
    shell = _SHELLS.get("" if action else string(step, "shell"), string(step, "shell"))
    if (
        UNKNOWN in script + directory
        or _EXPORTED in directory + "".join(env.values())
        or len(env) < len(table(step, "env"))
    ):
        unknown = [each for each in re.findall(r"\$\{\{.*?\}\}", str(step)) if UNKNOWN in substitute(each, context)]
        return [_unsupported(path, name, f"the expression {next(iter(unknown), 'in it')}")]
    if "{0}" not in shell:
        return [_unsupported(path, name, f"the shell {shell}")]
    if not script:
        return []
    calls = gather.script_calls(tree, script, join(".", directory))
    setup.note_programs(calls)
    tests = any(stack.kind_of(tree, call) is Kind.TESTS for call in calls for stack in STACKS)
    launcher = shlex.join(["bash", "-c", Path(__file__).with_name("ci_step.sh").read_text(), "step", shell])
    minutes = string(step, "timeout-minutes")
    return [
        Step(
            name,
            ".",
            Kind.TESTS if tests else Kind.CUSTOM,
            script.strip(),
            path,
            directory=join(".", directory),
            env={**env, "GITHUB_SHA": tree.commit.sha, "SEALRUN_STEP_ENV": " ".join(env)},
            required=not holds(step.get("continue-on-error"), context),
            # An empty need marks a step that runs even after a failure.
            needs=() if re.search(r"always\(\)|! *cancelled\(\)", str(step.get("if"))) else ("",),
            installs=any(_DOWNLOADS.search(text) for text in (script, *(call.text for call in calls))),
            launcher=launcher,
            timeout=int(minutes) * 60 if minutes.isdecimal() and int(minutes) else None,
        )
    ]


def _chained(drafts: Sequence[Step], environment: str) -> Iterator[Step]:
    previous: str | None = None
    decisive: list[str] = []
    for number, draft in enumerate(drafts, 1):
        slug = re.sub(r"[^a-z0-9]+", "-", draft.id.lower())[:32].strip("-")
        step_id = f".:{draft.kind}:{number}-{slug}".rstrip("-")
        needs = tuple(reversed(decisive)) if draft.needs else ()
        yield replace(draft, id=step_id, environment=environment, builds_on=previous, needs=needs)
        if not draft.unsupported:
            previous = step_id
            decisive += [step_id] if draft.required else []
