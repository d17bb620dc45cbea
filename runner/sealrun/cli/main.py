"""The `sealrun` command: finds a subcommand, and turns every error into one line and an exit code."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import click

from sealrun.cli import signals
from sealrun.cli.output import emit_json, json_emitted, warn
from sealrun.model import interruption
from sealrun.model.errors import InterruptError, SealrunError, UsageError
from sealrun.model.hosts import refuse_windows
from sealrun.model.text import one_line
from sealrun.model.version import VERSION

_COMMANDS = (
    "run",
    "watch",
    "plan",
    "show",
    "report",
    "replay",
    "shell",
    "evidence",
    "fix",
    "bisect",
    "contract",
    "accept",
    "review",
    "init",
    "doctor",
    "images",
    "cache",
    "completion",
)
# Called only by the GitHub Action and the GitLab job, so `--help` neither lists nor loads it.
_UNLISTED = ("forge",)


class _Commands(click.Group):
    """Each command is a module of this package. `--help` loads them all, so they import the rest only as they run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"sealrun.cli.{cmd_name}").command if cmd_name in _COMMANDS + _UNLISTED else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "folders", metavar="DIR", multiple=True, help="Act as if started in DIR.")
@click.version_option(VERSION, prog_name="sealrun")
def cli(folders: tuple[str, ...]) -> None:
    """Tell whether a git commit passes, in sealed containers, with evidence."""
    for folder in filter(None, folders):
        if not Path(folder).is_dir():
            raise UsageError(f"{folder} is not a folder", "Pass -C the folder of a git repository.")
        os.chdir(folder)


def invoke(arguments: list[str]) -> int:
    try:
        refuse_windows()
        return int(cli.main(arguments, prog_name="sealrun", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return UsageError.exit_code
    except click.ClickException as error:
        problem: SealrunError = UsageError(error.format_message(), "See `sealrun --help`.")
    except (click.Abort, KeyboardInterrupt):
        problem = InterruptError()
    except SealrunError as error:
        problem = error
    except Exception as error:
        if os.environ.get("SEALRUN_DEBUG") and not interruption.signalled():
            raise
        problem = (
            SealrunError(str(error))
            if isinstance(error, OSError)
            else SealrunError(
                f"a bug in sealrun: {error!r}", "Set SEALRUN_DEBUG=1 for the details, and please report it."
            )
        )
    # After Ctrl-C, any error is only a side effect of it, such as git being killed.
    return _report(InterruptError() if interruption.signalled() else problem, arguments)


def _report(problem: SealrunError, arguments: list[str]) -> int:
    warn(f"sealrun: {one_line(str(problem))}")
    if "--json" in arguments and not (interruption.signalled() and json_emitted.is_set()):
        with suppress(OSError):
            emit_json({"error": str(problem), "exit_code": problem.exit_code})
    return problem.exit_code


def main() -> None:
    # Collect garbage rarely: start-up makes many long-lived objects, and nothing needs collecting at exit.
    gc.set_threshold(200_000, 20, 100)
    arguments = sys.argv[1:]
    try:
        signals.listen(lambda: _report(InterruptError(), arguments))
        status = invoke(arguments)
        signals.ignore()
    except KeyboardInterrupt:
        status = InterruptError.exit_code
    if interruption.signalled():
        status = InterruptError.exit_code
        signals.end_children()
    gc.freeze()
    sys.exit(status)
