"""`sealrun bisect`."""

from dataclasses import asdict
from typing import Any

import click

from sealrun.cli.options import as_of_option, grants, make_request, out_option
from sealrun.cli.output import COLOURS, emit_json, json_option, say


@click.command("bisect")
@click.option(
    "--good", metavar="REV", multiple=True, help="A commit that passes. By default, sealrun searches for one."
)
@click.option("--bad", "revision", metavar="REV", help="A commit that fails (default HEAD).")
@click.option("--only", metavar="KIND", multiple=True, help="Bisect this kind of check, or the check with this id.")
@click.option("--test", metavar="CMD", help="Bisect this command: exit 0 is good, 125 skips, any other is bad.")
@click.option(
    "--jobs", metavar="N", type=click.IntRange(1, 32), help="Commits to try at once (default: cores, up to 4)."
)
@click.option(
    "--repeats", metavar="N", type=click.IntRange(1, 50), help="How often to rerun the first bad commit and its parent."
)
@click.option("--no-cache", is_flag=True, help="Reuse no earlier result.")
@as_of_option
@out_option
@grants
@json_option
def command(
    good: tuple[str, ...], test: str | None, jobs: int | None, repeats: int | None, as_json: bool, **given: Any
) -> int:
    """Find the commit that broke a check. The checkout is never touched.

    Exits 0 if it is found, 2 for wrong usage, and 3 if only a range is found, the check is flaky or nothing fails.
    """
    from sealrun import api
    from sealrun.cli.progress import PlainLines
    from sealrun.features.bisect.search import BisectOptions
    from sealrun.reports.bisection import bisection_lines, verdict_line

    found = api.bisect(make_request(given), BisectOptions(good, test, jobs, repeats), PlainLines())
    if as_json:
        emit_json(asdict(found))
    else:
        say("\n".join(bisection_lines(found)))
        say(verdict_line(found), COLOURS["pass" if found.first_bad else "incomplete"])
    return found.exit_code
