"""`sealrun run`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from runner.cli.options import make_request, what_to_check
from runner.cli.output import emit_json, json_option


@click.command("run")
@what_to_check
@click.option("--continue", "keep_going", is_flag=True, help="Run the tests even after a failed build.")
@click.option("--out", metavar="DIR", type=click.Path(path_type=Path), help="Make the run's folder in DIR.")
@click.option("--timeout", metavar="SECONDS", help="The time that each step may take.")
@click.option("--memory", metavar="SIZE", help="The memory that each step may use.")
@click.option("--env", metavar="NAME", multiple=True, help="Give every step this variable of yours.")
@click.option(
    "--secret",
    "secrets",
    metavar="NAME[:TO]",
    multiple=True,
    help="Give it to the fetch step, or to `install` or a check; it is masked.",
)
@click.option(
    "--allow-host", "hosts", metavar="HOST", multiple=True, help="Let installs reach it, even at a private address."
)
@click.option(
    "--allow-image",
    "images",
    metavar="IMAGE",
    multiple=True,
    help="Let the configuration use this local or private image.",
)
@click.option("--allow-unenforced-limits", is_flag=True, help="Run untrusted code even if the engine cannot limit it.")
@click.option("--runtime", metavar="NAME", help="The engine's runtime for steps, such as runsc or kata.")
@json_option
def command(as_json: bool, **given: Any) -> int:
    """Verify a commit (default HEAD).

    Exits 0 for pass, 1 for fail, 2 for wrong usage, 3 for incomplete and 130 if interrupted.
    """
    from runner.cli.progress import print_run, progress_display
    from runner.workflows.verify import verify

    request = make_request(given)
    with progress_display() as observer:
        run = verify(request, observer)
    if as_json:
        emit_json(asdict(run))
    else:
        print_run(run)
    return run.exit_code
