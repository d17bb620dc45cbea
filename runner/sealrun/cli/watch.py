"""`sealrun watch`."""

from dataclasses import asdict
from functools import partial
from typing import Any

import click

from sealrun.cli.options import grants, make_request, single_tests, verbose_option, which_checks
from sealrun.cli.output import emit_json_line, warn
from sealrun.model.errors import SealrunError
from sealrun.model.text import one_line


@click.command("watch")
@which_checks
@single_tests
@click.option("--continue", "keep_going", is_flag=True, help="Run checks even after a failed build, step or job.")
@verbose_option
@grants
@click.option("--json", "as_json", is_flag=True, help="Print each run as one line of JSON.")
def command(as_json: bool, verbose: bool, **given: Any) -> None:
    """Verify the working tree, and again after each save, until Ctrl-C.

    A save stops the run that is under way. Only one cell of each matrix runs, unless --matrix says otherwise.
    """
    from sealrun.cli.progress import progress_display, show_run
    from sealrun.features.watch import watch

    request = make_request(given | {"matrix": given["matrix"] or ("one",)})
    for found in watch(request, partial(progress_display, verbose=verbose)):
        if isinstance(found, SealrunError):
            warn(one_line(f"sealrun: {found}"))
            if as_json:
                emit_json_line({"error": str(found), "exit_code": found.exit_code})
        elif as_json:
            emit_json_line(asdict(found))
        else:
            show_run(found, as_json=False)
        warn("sealrun: waiting for a save; Ctrl-C stops")
