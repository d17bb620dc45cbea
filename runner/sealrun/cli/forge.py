"""`sealrun forge`, which the GitHub Action and the GitLab job call. Their inputs are variables; see docs/ci.md."""

import os
from pathlib import Path

import click

from sealrun.cli.main import invoke
from sealrun.cli.output import say, warn
from sealrun.features.forge import github, gitlab, gitlab_approval
from sealrun.features.forge.job import Job
from sealrun.model.errors import SealrunError
from sealrun.model.text import inert, one_line

_STEPS = {"github": github.run, "github-rerun": github.rerun, "gitlab": gitlab.run}


@click.command("forge", hidden=True)
@click.argument("step", type=click.Choice(list(_STEPS)))
def command(step: str) -> int:
    """Do the work of the GitHub Action or the GitLab job."""
    env = dict(os.environ)
    # No grant can name a variable that is gone, and no child process inherits it.
    for name in (github.TOKEN, gitlab_approval.TOKEN):
        os.environ.pop(name, None)
    if step == "gitlab":
        return _STEPS[step](Job(env, Path.cwd(), invoke, say, lambda text: warn(f"sealrun: {one_line(text)}")))
    try:
        return _STEPS[step](Job(env, Path.cwd(), invoke, say, lambda text: _annotate("warning", text)))
    except SealrunError as error:
        _annotate("error", str(error))
        return error.exit_code


def _annotate(level: str, text: str) -> None:
    click.echo(f"::{level} title=sealrun::{inert(one_line(text)).replace('%', '%25')}")
