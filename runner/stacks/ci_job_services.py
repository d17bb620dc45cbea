"""A CI job's services. They last as long as one check, so the steps that may use them become one check."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from runner.model.errors import UsageError
from runner.model.plan import REPO, Kind, Step
from runner.model.services import Service
from runner.source.tree import Tree
from runner.stacks.automation import gather, github
from runner.stacks.files import Table, table
from runner.stacks.registry import STACKS
from runner.stacks.services.ci import job_service
from runner.stacks.services.group import in_order

_ONLY_INSTALLS = re.compile(
    r"(python[\d.]* -m )?((uv )?pip3?|pipx|poetry|pdm|pipenv|gem|bundle|npm|pnpm|yarn|bun) (install|i|ci|add)\b"
    r"|uv (sync|venv)\b|yarn( --\S+)*$|go mod |cargo fetch|corepack "
)
# run_step WHEN FOLDER LAUNCHER_NUMBER SCRIPT NAME=VALUE...
_RUN_STEP = """failed=0 launchers=("${@:1:$#-1}")
run_step() {
    [ "$failed" = 0 ] || [[ $1 = *always* ]] || return 0
    (cd "REPO/$2" && export "${@:5}" && eval "${launchers[$3]}" '"$4"') && return
    status=$?
    [[ $1 = *optional* ]] || failed=$status
}
eval "${@: -1}"
exit $failed""".replace("REPO", REPO)


def read_services(
    path: str, workflow: Table, job: Table, context: Mapping[str, str]
) -> tuple[tuple[Service, ...], list[str]]:
    """The job's services, or else why they cannot be had."""
    env = github.known_variables(workflow, context) | github.known_variables(job, context)
    context = {**context, **{f"env.{name}": value for name, value in env.items()}}
    try:
        found = {name: each for name in table(job, "services") if (each := job_service(name, job, context, path))}
        return in_order(found, found), []
    except UsageError as error:
        return (), [error.cause.removeprefix(f"{path}: ")]


def with_services(tree: Tree, drafts: Sequence[Step], services: tuple[Service, ...]) -> list[Step]:
    users = [index for index, draft in enumerate(drafts) if not draft.unsupported and _may_use_services(tree, draft)]
    if not services or not users:
        return list(drafts)
    span = drafts[users[0] : users[-1] + 1]
    together = [draft for draft in span if not draft.unsupported]
    joined = replace(_joined(together) if together[1:] else together[0], services=services)
    return [*drafts[: users[0]], *(each for each in span if each.unsupported), joined, *drafts[users[-1] + 1 :]]


def _may_use_services(tree: Tree, draft: Step) -> bool:
    """A build may, since some check their queries against the database."""
    calls = gather.script_calls(tree, draft.command or "", draft.directory)
    return not calls or not all(
        _ONLY_INSTALLS.match(" ".join([call.program, *call.arguments]))
        or any(stack.kind_of(tree, call) is Kind.FORMAT for stack in STACKS)
        for call in calls
    )


def _joined(drafts: Sequence[Step]) -> Step:
    launchers = list(dict.fromkeys(str(each.launcher) for each in drafts))
    lines = []
    for each in drafts:
        when = ("in-turn" if each.needs else "always") + ("" if each.required else ",optional")
        variables = [f"{name}={value}" for name, value in each.env.items()]
        words = [when, each.directory, str(launchers.index(str(each.launcher))), str(each.command), *variables]
        lines.append(f"run_step {shlex.join(words)}")
    tests = [each for each in drafts if each.kind is Kind.TESTS]
    return replace(
        drafts[0],
        id=(tests or drafts)[0].id,
        kind=Kind.TESTS if tests else Kind.CUSTOM,
        command="\n".join(lines),
        directory=(tests or drafts)[0].directory,
        env={},
        required=any(each.required for each in drafts),
        installs=any(each.installs for each in drafts),
        launcher=shlex.join(["bash", "-c", _RUN_STEP, "steps", *launchers]),
        timeout=sum(each.timeout or 0 for each in drafts) if all(each.timeout for each in drafts) else None,
    )
