"""`sealrun init`."""

from pathlib import Path

import click

from sealrun.cli.output import emit_json, json_option, say
from sealrun.model.errors import UsageError
from sealrun.model.step_id import StepId


@click.command("init")
@click.option("--print", "only_print", is_flag=True, help="Print it, and write nothing.")
@click.option("--adopt", is_flag=True, help="Move the GitHub jobs that sealrun can run, and add a workflow to call it.")
@click.option("--action", metavar="OWNER/sealrun@REF", help="With --adopt: the copy of sealrun that GitHub is to use.")
@click.option("--schema", is_flag=True, help="Print the configuration's JSON Schema instead.")
@click.option("--kubernetes", is_flag=True, help="Print what a cluster needs, for `kubectl apply -f -`, instead.")
@json_option
def command(only_print: bool, adopt: bool, action: str | None, schema: bool, kubernetes: bool, as_json: bool) -> None:
    """Write the detected plan as a commented .sealrun.yml, or adopt the repository's workflows."""
    if (given := [name for name, on in {"adopt": adopt, "schema": schema, "kubernetes": kubernetes}.items() if on])[1:]:
        raise UsageError(f"--{given[0]} and --{given[1]} cannot be combined", "Pass one.")
    if action is not None and not adopt:
        raise UsageError("--action is only for --adopt", "Pass both, or neither.")
    if kubernetes:
        return _print_manifest(as_json)
    return _adopt(action, not only_print, as_json) if adopt else _write_config(only_print, schema, as_json)


def _print_manifest(as_json: bool) -> None:
    package = Path(__file__).parents[1]
    folder = package / "_deploy" if (package / "_deploy").is_dir() else package.parents[1] / "deploy"
    text = (folder / "kubernetes.yml").read_text()
    return emit_json({"manifest": text}) if as_json else say(text.rstrip())


def _adopt(action: str | None, write: bool, as_json: bool) -> None:
    from sealrun.features.adopt import main, summary

    adoption = main.adopt(Path.cwd(), action, write=write)
    if as_json:
        return emit_json(summary.document(adoption, written=write))
    return say("\n".join(summary.lines(adoption, written=write)))


def _write_config(only_print: bool, schema: bool, as_json: bool) -> None:
    from sealrun.config.folders import FILE_NAMES
    from sealrun.config.json_schema import json_schema
    from sealrun.model.plan import Kind, Plan, Step
    from sealrun.planning.defaults import NoProjectError
    from sealrun.planning.local_dependencies import local_dependencies
    from sealrun.reports.plan import starting_config
    from sealrun.source.repository import open_repository
    from sealrun.verify.planning import planning
    from sealrun.verify.request import Request

    if schema:
        return emit_json(json_schema())
    with open_repository(Path.cwd()) as repository:
        root, has_commit = repository.work_tree, repository.head is not None
    if not only_print:
        if root is None:
            raise UsageError("a bare repository has no place for the file", "Pass --print.")
        if present := [name for name in FILE_NAMES if (root / name).exists() or (root / name).is_symlink()]:
            raise UsageError(f"{present[0]} already exists", "Edit it, or pass --print.")
    try:
        with planning(Request(Path.cwd(), worktree=not has_commit)) as planned:
            plan = planned.plan
            inputs = {each.name: local_dependencies(planned.tree, each.directory) for each in plan.projects}
    except NoProjectError:
        inputs = {}
        plan = Plan(
            (), (), tuple(Step(StepId.of(".", kind), ".", kind, None) for kind in (Kind.BUILD, Kind.LINT, Kind.TESTS))
        )
    text = starting_config(plan, inputs)
    path = None if only_print or root is None else root / FILE_NAMES[0]
    if path:
        path.write_text(text, encoding="utf-8")
    if as_json:
        return emit_json({"path": path and str(path), "config": text})
    if not path:
        return say(text.rstrip())
    say(f"Wrote {path}. It holds only comments, and sealrun reads it once it is committed.")
    if any(job.system == "github" for job in plan.jobs):
        say("Keep your workflows: they say what to run. `sealrun init --adopt` sets sealrun up as their gate.")
    return None
