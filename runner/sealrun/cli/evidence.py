"""`sealrun evidence`."""

from pathlib import Path

import click

from sealrun.cli.options import out_option
from sealrun.cli.output import COLOURS, emit_json, json_option, say
from sealrun.model.text import counted, one_line

_RUN = click.argument("name", metavar="[RUN]", required=False)
_PATH = click.Path(path_type=Path)


@click.group("evidence")
def command() -> None:
    """Check a run's seal, pack it into one file, sign it, join its shards, or remove old runs."""


@command.command()
@_RUN
@click.option("--commit", metavar="REV", help="Also require that the run is of this commit.")
@click.option("--key", type=_PATH, help="Also require a signature by this public key.")
@json_option
def verify(name: str | None, commit: str | None, key: Path | None, as_json: bool) -> int:
    """Check a run's seal. Exits 1 if any of its files was changed, removed or added."""
    from sealrun import api

    found = api.verify_evidence(name, commit=commit, key=key)
    run = found.run
    if as_json:
        facts = {name: getattr(run, name, None) for name in ("run_id", "commit", "tree", "verdict", "partial")}
        emit_json({"intact": found.intact, "signed": bool(key) and found.intact, "problems": found.problems, **facts})
    elif run and found.intact:
        signature = "signed with that key" if key else "no signature was checked"
        say(
            f"intact: {run.verdict}{' (partial)' if run.partial else ''} for "
            f"{one_line(run.source)} {run.commit}; {signature}"
        )
    for problem in () if as_json else found.problems:
        say(f"broken: {one_line(problem)}", COLOURS["failed"])
    return 0 if found.intact else 1


@command.command()
@_RUN
@click.option("-o", "--out", "--output", "target", type=_PATH, default=".", help="The file, or a folder for it.")
@click.option("--with-downloads", is_flag=True, help="Add its packages and actions, for `replay --offline`.")
@json_option
def export(name: str | None, target: Path, with_downloads: bool, as_json: bool) -> None:
    """Pack a run, its source and the index pages that it read into one file that replays elsewhere."""
    from sealrun import api
    from sealrun.verify.export import missing_pages

    run = api.load(name)
    path = api.export(run, target, with_downloads=with_downloads)
    missing = [each.url for each in ([] if with_downloads else missing_pages(run, Path()))]
    if missing:
        lost = f"The cache no longer had {counted(len(missing), 'index page')}, such as {one_line(missing[0], 200)}."
        click.echo(f"{lost} A replay fetches those again, and is an error if one has changed.", err=True)
    if as_json:
        return emit_json({"bundle": str(path), "bytes": path.stat().st_size, "missing_pages": missing})
    return say(str(path))


@command.command()
@_RUN
@click.option("--key", type=_PATH, help="A private key. By default, one is created in your configuration folder.")
@json_option
def sign(name: str | None, key: Path | None, as_json: bool) -> None:
    """Write a signed in-toto statement of the run's result."""
    from sealrun import api
    from sealrun.verify.evidence import default_key

    path = api.sign(name, key)
    public = None if key else str(default_key().with_suffix(".pub"))
    if as_json:
        return emit_json({"attestation": str(path), "public_key": public})
    return say(f"Signed: {path}" + (f"\nOthers check it with the public key {public}" if public else ""))


@command.command()
@click.option("--keep", metavar="N", type=click.IntRange(0), help="Keep only each repository's latest N.")
@json_option
def prune(keep: int | None, as_json: bool) -> None:
    """Remove old runs now, including those of earlier versions. Signed runs and those of `accept` stay.

    Without --keep, it follows `keep_runs` and `keep_runs_for` in your config.yml.
    """
    from sealrun.config.load import load_user_config
    from sealrun.evidence.retention import remove_old_runs

    user = load_user_config()
    count, seconds = (user.keep_runs, user.keep_runs_for) if keep is None else (keep, 0)
    removed = [] if count == "all" else remove_old_runs(int(count), seconds, unmarked_too=True)
    return emit_json({"removed": removed}) if as_json else say(f"Removed {counted(len(removed), 'run')}.")


@command.command()
@click.argument("names", metavar="RUN...", nargs=-1, required=True)
@click.option("--commit", metavar="REV", help="Require that every shard is of this commit.")
@click.option("--key", type=_PATH, help="Require that every shard is signed by this public key.")
@out_option
@json_option
def merge(names: tuple[str, ...], commit: str | None, key: Path | None, out: Path | None, as_json: bool) -> int:
    """Join the runs of `run --shard` into one. For a folder, every run and bundle below it is used.

    Exits 0 for pass, 1 for fail, and 3 if a shard is missing, damaged, or of another commit or plan.
    """
    from sealrun import api
    from sealrun.cli.progress import show_run

    return show_run(api.merge(names, commit=commit, key=key, out=out), as_json)
