"""`sealrun shell`."""

import os
import secrets
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sealrun.cli.options import grants, make_request
from sealrun.cli.output import emit_json, json_option, say, warn
from sealrun.model.errors import UsageError
from sealrun.model.text import one_line

if TYPE_CHECKING:
    from sealrun.verify.shell import Shell, ShellResult

_LONGEST_LINE = 1 << 16


class _WithCommand(click.Command):
    """Keeps what follows `--` apart from RUN and CHECK."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.obj = args[split + 1 :]
        return super().parse_args(ctx, args[:split])


@click.command("shell", cls=_WithCommand)
@click.argument("names", metavar="[RUN] CHECK [-- CMD...]", nargs=-1)
@click.option(
    "--patch", type=click.Path(path_type=Path, dir_okay=False), help="Write the edits made inside to this file."
)
@click.option("--worktree", is_flag=True, help="Enter it on the working tree as it is now, with untracked files.")
@click.option("--staged", is_flag=True, help="Enter it on what is staged.")
@grants
@json_option
@click.pass_obj
def command(words: list[str], /, names: tuple[str, ...], patch: Path | None, as_json: bool, **given: Any) -> int:
    """Open a terminal in a check's environment, or run one command there.

    The check's command is in the shell's history. It exits as the shell or the command does.
    """
    from sealrun import api
    from sealrun.cli.progress import progress_display
    from sealrun.verify.evidence import find_folder
    from sealrun.verify.shell import open_shell

    if len(names) not in (1, 2):
        raise UsageError("shell takes a check, after an optional run", "Put a command after `--`.")
    request = make_request(given)
    if len(names) == 2 and request.source != "commit":
        raise UsageError(f"a run and --{request.source} cannot be combined", "Pass one.")
    has_run = request.source == "commit" and (len(names) == 2 or find_folder(None, Path.cwd()))
    run = api.load(names[0] if len(names) == 2 else None) if has_run else None
    output = bytearray()
    with ExitStack() as stack:
        with progress_display() as observer:
            shell = stack.enter_context(open_shell(run, names[-1], request, observer))
        warn(one_line(f"sealrun: {shell.description}"))
        if words or as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            script = (words[0] if len(words) == 1 else shlex.join(words)) if words else sys.stdin.read()
            result = shell.run(script, output.extend) if as_json else _run_printing(shell, script)
        else:
            result = _enter(shell)
    path = _keep(result.patch, patch)
    if as_json:
        emit_json(
            {
                "exit_code": result.exit_code,
                "tree": shell.tree,
                "output": output.decode(errors="replace"),
                "patch": path and str(path),
            }
        )
    elif path:
        warn(
            f"sealrun: the edits made inside are in {path}"
            + ("; apply it with `git apply`" if result.patch else ", which is empty")
        )
    return result.exit_code


def _enter(shell: "Shell") -> "ShellResult":
    from sealrun.cli.terminal import raw_terminal

    warn("sealrun: press Up for its command, and type `exit` to leave. `vi` is an editor.")
    with raw_terminal() as terminal:
        return shell.enter(terminal, os.environ.get("TERM", "xterm"))


def _run_printing(shell: "Shell", script: str) -> "ShellResult":
    pending = bytearray()

    def show(data: bytes) -> None:
        pending.extend(data)
        end = pending.rfind(b"\n") if len(pending) < _LONGEST_LINE or b"\n" in pending else len(pending)
        if end >= 0:
            say(pending[:end].decode(errors="replace"))
            del pending[: end + 1]

    result = shell.run(script, show)
    if pending:
        show(b"\n")
    return result


def _keep(patch: bytes, path: Path | None) -> Path | None:
    """Without --patch, the edits are saved in the state folder, so that they are never lost."""
    from sealrun.config.folders import state_folder

    if not patch and not path:
        return None
    path = path or state_folder() / "patches" / f"{secrets.token_hex(4)}.patch"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(patch)
    return path
