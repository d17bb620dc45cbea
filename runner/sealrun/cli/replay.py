"""`sealrun replay`."""

from typing import Any

import click

from sealrun.cli.options import grants, make_request, out_option, verbose_option
from sealrun.cli.output import json_option


@click.command("replay")
@click.argument("name", metavar="[RUN]", required=False)
@out_option
@verbose_option
@grants
@json_option
def command(name: str | None, as_json: bool, verbose: bool, **given: Any) -> int:
    """Run a recorded run again, as untrusted, and say what came out differently.

    RUN is a bundle, a folder or an id. It exits as `run` does.
    """
    from sealrun import api
    from sealrun.cli.progress import progress_display, show_run

    request, original = make_request(given), api.load(name)
    with progress_display(verbose=verbose) as observer:
        run = api.replay(original, request, observer)
    return show_run(run, as_json)
