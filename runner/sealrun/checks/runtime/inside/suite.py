"""Runs an end-to-end suite against the server."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .browser import CHROMIUM
from .child import Child
from .record import Record
from .web import Address

_SECONDS_FOR_ARTIFACTS = 10


def _link_chromium(queries: Sequence[Sequence[str]], env: Mapping[str, str]) -> None:
    """Puts Debian's Chromium where Playwright looks for its own download. Each query prints such a path."""
    for argv in queries:
        with suppress(OSError, subprocess.TimeoutExpired):
            said = subprocess.run(
                argv, capture_output=True, text=True, timeout=60, env={**os.environ, **env}, check=False
            )
            for path in map(Path, re.findall(r"exist at (/\S+)", said.stdout + said.stderr)):
                path.parent.mkdir(parents=True, exist_ok=True)
                if not path.exists():
                    path.symlink_to(CHROMIUM)


def run_suite(command: str, address: Address | None, launch: Mapping[str, Any], record: Record) -> None:
    env = {"PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS": "1", "PLAYWRIGHT_HTML_OPEN": "never"}
    if Path(CHROMIUM).exists():
        env["PLAYWRIGHT_BROWSERS_PATH"] = "/tmp/sealrun-browsers"
        _link_chromium(launch["browser_queries"], env)
    env.update(dict.fromkeys(launch["url_variables"], address.url) if address else {})
    started = time.monotonic()
    suite = Child(command, env=env)
    code = suite.wait(launch["suite_seconds"])
    # An interrupt lets it write its traces.
    suite.stop(signal.SIGINT, _SECONDS_FOR_ARTIFACTS)
    fault = (
        f"it timed out after {launch['suite_seconds']} s" if code is None else f"it exited with {code}" if code else ""
    )
    record.answer("the suite", "wrong" if fault else "ok", code, time.monotonic() - started, fault)
    if fault:
        record.facts["exit_code"] = code
        record.problem("suite" if code else "suite-time", f"the end-to-end suite failed: {fault}")
