"""`sealrun run`."""

from typing import Any

import click

from sealrun.cli.options import (
    approval,
    as_of_option,
    grants,
    make_request,
    no_cache_option,
    out_option,
    shard_option,
    single_tests,
    verbose_option,
    what_to_check,
)
from sealrun.cli.output import json_option


@click.command("run")
@what_to_check
@single_tests
@click.option("--merge", is_flag=True, help="Verify the commit merged into its base, as GitHub does.")
@approval
@shard_option
@click.option("--continue", "keep_going", is_flag=True, help="Run checks even after a failed build, step or job.")
@click.option("--confirm", is_flag=True, help="Run failed tests up to twice more, to tell if they are flaky.")
@as_of_option
@no_cache_option
@out_option
@verbose_option
@grants
@json_option
def command(as_json: bool, verbose: bool, **given: Any) -> int:
    """Verify a commit (default HEAD).

    Exits 0 for pass, 1 for fail, 2 for wrong usage, 3 for incomplete and 130 if interrupted.
    """
    from sealrun.cli.progress import progress_display, show_run
    from sealrun.verify.main import verify

    request = make_request(given)
    with progress_display(verbose=verbose) as observer:
        run = verify(request, observer)
    return show_run(run, as_json)
