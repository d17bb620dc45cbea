"""`sealrun contract`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from sealrun.cli.options import approval, grants, make_request, out_option
from sealrun.cli.output import COLOURS, emit_json, json_option, say
from sealrun.cli.proposer import proposer_options, take_proposer
from sealrun.model.errors import UsageError
from sealrun.model.limits import format_size


@click.command("contract")
@click.argument("revision", metavar="[REV]", required=False)
@click.option("--base", metavar="REV", help="The branch or commit to compare the change with.")
@click.option(
    "--description", metavar="FILE", help="The change's description, or - for standard input. It replaces that of --pr."
)
@click.option(
    "--pr", "pull_request", metavar="N", type=click.IntRange(1), help="Check this pull request, as untrusted code."
)
@click.option("--worktree", is_flag=True, help="Check the working tree, with untracked files.")
@click.option("--staged", is_flag=True, help="Check what is staged.")
@click.option("--untrusted", is_flag=True, help="Treat the change as untrusted: use the configuration of --base.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option(
    "--no-run", is_flag=True, help="Run no test: what only a run can show stays unverified, and no engine is needed."
)
@click.option("--no-cache", is_flag=True, help="Reuse no earlier result.")
@click.option("--markdown", is_flag=True, help="Print the report as Markdown, for a comment or a job summary.")
@approval
@proposer_options
@out_option
@grants
@json_option
def command(description: str | None, strict: bool, no_run: bool, markdown: bool, as_json: bool, **given: Any) -> int:
    """Check that a change's description and commit messages match its diff.

    Exits 1 on anything in `contract.fail_on`, 2 for wrong usage, and 3 if tests could not be run or an untrusted
    change needs approval.
    """
    from sealrun.cli.progress import PlainLines
    from sealrun.features.contract.check import ContractOptions, check_contract
    from sealrun.reports.contract import contract_lines, contract_markdown, verdict_line

    if markdown and as_json:
        raise UsageError("--markdown and --json cannot be combined", "Pass one.")
    text = None if description is None else _read(description)
    options = ContractOptions(text, strict, not no_run, take_proposer(given))
    report = check_contract(make_request(given), options, PlainLines())
    if as_json:
        emit_json(asdict(report))
    elif markdown:
        say(contract_markdown(report).rstrip())
    else:
        say("\n".join(contract_lines(report)))
        say(verdict_line(report), COLOURS[report.verdict])
    return report.exit_code


def _read(name: str) -> str:
    from sealrun.config.documents import MAX_BYTES, decode

    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read the description {name}: {error.strerror}", "Pass a text file, or -.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"the description {name} is larger than {format_size(MAX_BYTES)}", "Shorten it.")
    if "\0" in (text := decode(data)):
        raise UsageError(f"the description {name} is not text", "Save it as UTF-8 text or Markdown.")
    return text
