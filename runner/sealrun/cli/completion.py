"""`sealrun completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from sealrun.cli.output import emit_json, json_option, say

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@json_option
@click.pass_context
def command(context: click.Context, shell: str, as_json: bool) -> None:
    """Print the script that completes commands and options in a shell.

    \b
    bash: eval "$(sealrun completion bash)"
    zsh:  eval "$(sealrun completion zsh)"
    fish: sealrun completion fish | source
    """
    script = _SHELLS[shell](context.find_root().command, {}, "sealrun", "_SEALRUN_COMPLETE").source()
    if as_json:
        emit_json({"shell": shell, "script": script})
    else:
        say(script)
