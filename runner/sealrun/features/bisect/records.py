"""What this machine's earlier runs already say of a commit."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from sealrun.evidence import store
from sealrun.evidence.seal import REPORT, broken_parts
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.run import Result, Run, Status
from sealrun.model.step_id import StepId
from sealrun.verify.request import Planned

_MOST_RUNS = 1000
_REPEAT = "again-"


def repeat_id(step_id: StepId, number: int) -> StepId:
    return step_id.variant(f"{_REPEAT}{number}")


def repeats_of(step_id: str, run: Run) -> list[Result]:
    return [each for each in run.checks if each.id == step_id or each.id.is_variant_of(step_id, _REPEAT)]


class Records:
    def __init__(self, repository: str) -> None:
        self._folders: dict[str, list[Path]] = defaultdict(list)
        self._passed: list[tuple[str, set[str], bool]] = []
        for folder in store.folders_of(repository)[:_MOST_RUNS]:
            # The seal is not verified here, but when a run is used.
            with suppress(OSError, ValueError, KeyError, TypeError):
                report = json.loads((folder / REPORT).read_bytes())
                if (
                    report["source"] == "commit"
                    and not report.get("selected_tests")
                    and re.fullmatch(r"[0-9a-f]+", report["commit"])
                ):
                    self._folders[report["commit"]].append(folder)
                    passed = {each["id"] for each in report["checks"] if each["status"] == Status.PASSED}
                    self._passed.append((report["commit"], passed, report["partial"]))

    def __contains__(self, sha: str) -> bool:
        return sha in self._folders

    def passed(self, step_id: str) -> list[str]:
        """The commits at which the check passed; failing that, those with a complete run. The latest comes first."""
        exact = [sha for sha, passed, _ in self._passed if step_id in passed]
        return list(dict.fromkeys(exact or [sha for sha, passed, partial in self._passed if passed and not partial]))

    def result(self, planned: Planned, step_id: str, commands: Collection[str | None]) -> tuple[Run, Result] | None:
        """The latest that ran one of these commands under the same grants and limits, unless two disagree."""
        found = [
            (run, result)
            for run in self._runs(planned)
            for result in repeats_of(step_id, run)
            if result.command in commands and result.status in (Status.PASSED, Status.FAILED)
        ]
        steady = len({result.status for _, result in found}) == 1 and not any(result.flaky for _, result in found)
        return found[0] if steady else None

    def _runs(self, planned: Planned) -> Iterator[Run]:
        access = planned.access
        for folder in self._folders.get(planned.tree.commit.sha, ()):
            with suppress(SealrunError):
                run = store.load_run(folder)
                same = (dict(run.grants), run.limits) == (dict(access.names()), access.limits)
                same = same and ((run.record and run.record.as_of) or "") == access.as_of
                # Variables and secrets are on record by name only, and may have had other values.
                if same and not (
                    run.untrusted or run.interrupted or access.env or access.secrets or broken_parts(folder)
                ):
                    yield run
