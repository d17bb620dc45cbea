"""The last word on a step that used the network, and what the cache keeps of it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sealrun.evidence.logs import log_end
from sealrun.execution.context import Context
from sealrun.execution.downloads.faults import hindered, spoiled
from sealrun.execution.downloads.wrong_files import wrong_files
from sealrun.execution.result_parts import ResultParts
from sealrun.model.downloads import FETCHED
from sealrun.model.run import Contact
from sealrun.model.text import listing, one_line
from sealrun.tools.causes import Cause

_WRONG_HINT = "The server or a mirror gave a damaged file. If a new run gives this again, check the lock file's hash."


def conclude(context: Context, parts: ResultParts, log: Path, contacts: Sequence[Contact], limit: str | None) -> bool:
    """Whether its downloads are sound, so that a cache may keep them. `contacts` are those that count against it."""
    output, recording = parts.output, context.recording
    if undated := sorted({each.host for each in output.hosts if each.outcome == "undated"}):
        parts.notes.append(f"--as-of could not hide later releases on {listing(undated)}, which gives no dates.")
    cause = spoiled(contacts)
    if limit == "timeout":
        cause = cause or hindered([each for each in contacts if each.outcome == "slow"])
    failed = parts.decision.troubled and output.downloads
    if not cause and failed and (wrong := wrong_files(output.downloads, log_end(log), recording.store)):
        for each in wrong:
            recording.store.forget(each)
        parts.output = replace(output, downloads=tuple(each for each in output.downloads if each not in wrong))
        reason = f"a download does not have the hash that was expected: {one_line(wrong[0].url, 300)}"
        cause = Cause(reason, _WRONG_HINT, ours=True)
    parts.decide(cause)
    recording.keep_latest(parts.step, [each for each in parts.output.downloads if each.source == FETCHED])
    return cause is None
