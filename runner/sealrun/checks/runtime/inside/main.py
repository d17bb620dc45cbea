"""The entry point in the container: runs one runtime step, and prints its record."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from . import site
from .browser import photograph
from .record import Record
from .samples import run_sample
from .server import ask_configured, probe, serving
from .suite import run_suite


def main(settings: str, command: str) -> int:
    launch, record = json.loads(settings), Record()
    os.environ.update({**launch["default_env"], **os.environ})
    if launch["form"] in ("cli", "library"):
        for sample in launch["samples"]:
            run_sample(sample, launch, record, "using the library" if launch["form"] == "library" else "")
    elif launch["site"] and not site.pages_of(Path(launch["site"]), launch["vendored"]):
        record.problem("no-site", f"the site's folder {launch['site']} has no page")
    else:
        _with_server(launch, command, record)
    return record.close()


def _with_server(launch: Mapping[str, Any], command: str, record: Record) -> None:
    form = launch["form"]
    start = launch["start"] if form == "e2e" else command
    if launch["site"]:
        site.mount_prefix(Path(launch["site"]), launch["vendored"])
    with serving(start, launch, record) if start else nullcontext() as address:
        if form == "e2e" and (address or not start):
            run_suite(command, address, launch, record)
        elif address and form == "pages":
            photograph(address, launch, Path(launch["output"]), record)
        elif address and form == "site":
            site.load(address, Path(launch["site"]), launch["vendored"], record)
            ask_configured(address, launch, record)
        elif address:
            probe(address, launch, record)
