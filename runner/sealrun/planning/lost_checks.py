"""Notes the checks that a commit's plan lacks and its base's plan has. It decides nothing."""

from collections.abc import Iterator

from sealrun.ci.reading import Event
from sealrun.model import regex as re
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.limits import Limits
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.text import counted, listing, one_line
from sealrun.planning.check_config_files import classify
from sealrun.planning.configuration import load_config
from sealrun.planning.planner import Planner
from sealrun.source.tree import Tree

_MOST_NOTES = 20
_FLAG = re.compile(r"(?<!\S)--?[A-Za-z][\w-]{0,60}")
_ON_ANOTHER_SYSTEM = "it runs on "


def lost_check_notes(planner: Planner, tree: Tree, plan: Plan, limits: Limits) -> list[str]:
    """The base is planned only if the files that make a plan have changed."""
    event, repository = planner.ci_options.event, tree.repository
    if not event or not event.base or planner.ci_options.job or not _changes_planning(event, tree, plan):
        return []
    since = f"since {event.base[:7]}"
    try:
        base = Tree(repository, repository.commit(event.base), limits)
        config, file = load_config(base.read)
        earlier = Planner(config, file, planner.options, planner.matrix, planner.ci_options).plan_or_empty(base)
    except InterruptError:
        raise
    except SealrunError as error:
        return [f"Checks may have been lost {since}, which could not be planned: {error.cause}"]
    losses = list(dict.fromkeys(lost_checks(earlier, plan)))
    notes = [f"Lost {since}: {each}." for each in losses[:_MOST_NOTES]]
    return notes + [f"Lost {since}: {counted(len(losses) - len(notes), 'more check')}."] * (len(losses) > len(notes))


def _changes_planning(event: Event, tree: Tree, plan: Plan) -> bool:
    changed = event.changed
    if changed is None:
        # A shallow clone may lack the base.
        listed = tree.repository.git.ask("diff-tree", "-r", "-z", "--name-only", str(event.base), tree.commit.sha)
        changed = tuple(filter(None, (listed or "").split("\0")))
    read = {entry.source.rpartition(":")[0] for entry in plan.ci}
    return any(path in read or (classify(path) or ("",))[0] in ("ci", "script", "settings") for path in changed)


def lost_checks(earlier: Plan, plan: Plan) -> Iterator[str]:
    """A check that was only moved, renamed or given more flags is not lost."""
    now: dict[object, list[Step]] = {}
    for step in _checks(plan):
        for key in _keys(step):
            now.setdefault(key, []).append(step)
    flags = {key: {flag for each in steps for flag in _flags(each)} for key, steps in now.items()}
    required = {key for key, steps in now.items() if any(each.required for each in steps)}
    for step in _checks(earlier):
        name = f"`{one_line(step.command or '', 80)}` ({step.origin})"
        if not (same := [key for key in _keys(step) if key in now]):
            if not step.part_of or (step.tool and _is_kept(earlier.by_id[step.part_of], now)):
                yield f"{step.tool}, in {name}" if step.part_of else f"the check {name}"
        elif step.required and required.isdisjoint(same):
            yield f"{name} can no longer fail the run"
        elif missing := [flag for flag in _flags(step) if not any(flag in flags[key] for key in same)]:
            yield f"{listing(missing, 10)} of {name}"
    yield from (f"the jobs on {system}" for system in sorted(_other_systems(earlier) - _other_systems(plan)))
    cells = _linux_cells(plan)
    for job, had in _linux_cells(earlier).items():
        if 0 < len(cells.get(job, ())) < len(had):
            yield f"{listing([f'({each})' for each in sorted(had - cells[job])])} of the matrix of {job}"


def _checks(plan: Plan) -> Iterator[Step]:
    """An install checks nothing, and a default check that cannot fail the run only stood in for a missing one."""
    for step in plan.steps:
        is_filler = not (step.job or step.part_of or step.required)
        if step.runs and step.command and step.kind is not Kind.DEPS and not step.base_settings and not is_filler:
            yield step


def _keys(step: Step) -> list[object]:
    """Two checks that share one of these are the same check."""
    if step.part_of:
        return [(step.project, step.kind, step.tool)]
    by_tool = (step.project, step.kind, step.tool) if step.tool and step.kind is not Kind.CUSTOM else step.id.stem
    # A default check names no tool.
    start = (step.project, step.kind, *(step.command or "").split()[:2]) if step.kind is not Kind.CUSTOM else by_tool
    return [by_tool, start, (step.directory, step.command)]


def _is_kept(step: Step, now: dict[object, list[Step]]) -> bool:
    return any(key in now for key in _keys(step))


def _flags(step: Step) -> list[str]:
    return list(dict.fromkeys(_FLAG.findall(step.command or "")))


def _other_systems(plan: Plan) -> set[str]:
    return {entry.gap for entry in plan.ci if (entry.reason or "").startswith(_ON_ANOTHER_SYSTEM)}


def _linux_cells(plan: Plan) -> dict[str, set[str]]:
    """By the job's name without its folder, whether or not this run chose them."""
    cells: dict[str, set[str]] = {}
    for entry in plan.ci:
        if not (entry.reason or "").startswith(_ON_ANOTHER_SYSTEM):
            cells.setdefault(entry.job.removeprefix(".sealrun/workflows/"), set()).add(entry.cell)
    return cells
