"""`sealrun doctor`."""

from dataclasses import asdict

import click

from sealrun.cli.output import COLOURS, emit_json, json_option, say
from sealrun.model.errors import SealrunError
from sealrun.model.text import one_line


@click.command("doctor")
@json_option
def command(as_json: bool) -> int:
    """Check that this machine can run sealrun. Exits 3 if it cannot."""
    from sealrun.verify.maintenance.doctor import diagnose

    findings = list(diagnose())
    ready = all(each.status != "problem" for each in findings)
    if as_json:
        emit_json({"ok": ready, "checks": [asdict(each) for each in findings]})
    else:
        for each in findings:
            say(
                f"{each.status:<8} {each.name:<14} {one_line(each.detail)}",
                COLOURS["failed"] if each.status == "problem" else None,
            )
    return 0 if ready else SealrunError.exit_code
