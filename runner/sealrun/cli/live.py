"""The live table. It draws on standard error, and is gone when the run ends."""

import time

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from sealrun.cli.output import COLOURS
from sealrun.model.plan import Plan
from sealrun.model.run import Result
from sealrun.model.text import one_line, strip_escapes
from sealrun.reports.ci import step_labels
from sealrun.reports.summary import detail
from sealrun.reports.text import seconds

_KEPT_OUTPUT = 2000


class LiveTable:
    def __init__(self) -> None:
        self._ids: list[str] = []
        self._labels: dict[str, str] = {}
        self._activity: dict[str, tuple[str, float]] = {}
        self._detail: dict[str, str] = {}
        self._output: dict[str, bytes] = {}
        self._results: dict[str, Result] = {}
        self._console = Console(stderr=True)
        self._live = Live(
            console=self._console,
            get_renderable=self._render,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
        )

    def planned(self, plan: Plan) -> None:
        self._activity.pop("", None)
        self._labels = step_labels(plan.ci)
        self._ids = [step.id for step in plan.steps if step.runs and not step.part_of]
        self._live.start()

    def progress(self, subject: str, text: str) -> None:
        if text == " ended":  # its result comes when its job has ended
            self._activity[subject] = ("ended", self._activity[subject][1])
            return
        self._detail[subject] = text if text.startswith(" ") else ""
        if not text.startswith(" "):
            self._activity[subject] = (text, time.monotonic())
        self._live.start()

    def output(self, step_id: str, data: bytes) -> None:
        self._output[step_id] = (self._output.get(step_id, b"") + data[-_KEPT_OUTPUT:])[-_KEPT_OUTPUT:]

    def finished(self, result: Result) -> None:
        self._results[result.id] = result

    def stop(self) -> None:
        self._live.stop()

    def _render(self) -> RenderableType:
        table = Table.grid(padding=(0, 2))
        for width in (11, None, 6, max(10, self._console.width - 25 - max(map(len, self._ids), default=0))):
            table.add_column(width=width, no_wrap=True, overflow="ellipsis")
        ids = [""] if "" in self._activity else self._ids
        room = max(1, self._console.height - 3)
        # In a short window, what is running comes first.
        shown = set(sorted(ids, key=lambda each: (each in self._results, each not in self._activity))[:room])
        for step_id in filter(shown.__contains__, ids):
            status, spent, words = self._row(step_id)
            # Use Text objects, since rich would read brackets in a plain string as markup.
            table.add_row(
                Text(status, COLOURS.get(status, "dim")),
                Text(one_line(step_id)),
                Text(spent, justify="right"),
                Text(one_line(words) or self._labels.get(step_id, "")),
            )
        return Group(
            table, Text(f"{len(self._results.keys() & set(ids))} of {len(ids)} done" if self._ids else "", "dim")
        )

    def _row(self, step_id: str) -> tuple[str, str, str]:
        if result := self._results.get(step_id):
            return result.status, seconds(result), detail(result)
        if step_id not in self._activity:
            return "waiting", "", ""
        text, since = self._activity[step_id]
        status, _, rest = text.partition(" ") if text != "setting up" else (text, "", "")
        shown = strip_escapes(self._output.get(step_id, b"").decode(errors="replace")).strip().splitlines()
        words = f"{rest} {self._detail.get(step_id, '')}".strip() or "".join(shown[-1:])
        return status, f"{time.monotonic() - since:.0f}s" * (text != "ended"), words
