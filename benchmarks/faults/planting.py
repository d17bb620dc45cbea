"""Plants faults in one repository, and keeps those that its CI steps catch when run by hand."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.faults.checkout import Checkout
from benchmarks.faults.guards import Guard, commands, guards
from benchmarks.faults.machine import TIMED_OUT, Machine, Outcome, Settings, start
from benchmarks.faults.planters import candidates
from benchmarks.faults.planters.site import Change, Site
from benchmarks.faults.records import Fault, Records
from benchmarks.faults.scripts import CannotRun, copies_code, script_for
from benchmarks.faults.toolchains import DEFAULTS, Store, Toolchain, toolchain_of
from benchmarks.faults.workflows import Cell, Job, Step, read_jobs

ATTEMPTS = 3
OUTPUT_KEPT = 2000
NO_SUCH_HOST = re.compile(r"Could not (reach|resolve) host|failure in name resolution|getaddrinfo E|dial tcp: lookup")


class TimedOut(Exception):
    """A clean step ran out of time. That may be the machine's load, so a later run tries the job again."""


@dataclass(frozen=True)
class Planting:
    """A repository gets at most one fault of each kind, from the first step that guards against it."""

    checkout: Checkout
    records: Records
    settings: Settings
    store: Store
    kinds: Sequence[str] = ()
    every_step: bool = False

    def run(self) -> None:
        self.records.begin(self.checkout)
        for job, oldest in itertools.product(read_jobs(self.checkout), (False, True)):
            cells = self._cells(job, oldest)
            untried = self._runs_whole(job, oldest)
            if not cells or not (untried or any(self._wanted(job, cells[0], step, oldest) for step in cells[0].steps)):
                continue
            for cell in cells:
                if (path := self.store.path(toolchain_of(cell))) is not None:
                    try:
                        self._run_cell(job, cell, oldest, path)
                    except TimedOut as late:
                        self._say(late.args[0], "timed out; run `plant` again with a longer --timeout")
                    break

    def _runs_whole(self, job: Job, oldest: bool) -> bool:
        """Whether to run steps that no fault needs: on request, or to check a failure of sealrun's by hand."""
        if _label(job, oldest) in self.records.facts["finished"]:
            return False
        seen = {entry["step"] for entry in self.records.facts["clean"] if entry.get("exit_code")}
        unconfirmed = self.records.clean_failures() - seen
        doubted = any(step.source in unconfirmed for cell in job.cells for step in cell.steps)
        return doubted or (self.every_step and not oldest)

    def _cells(self, job: Job, oldest: bool) -> list[Cell]:
        """The cells to try, best first: the oldest version, or else the default one and then the newest."""
        cells = [cell for cell in job.cells if toolchain_of(cell).numbers]
        cells.sort(key=lambda cell: toolchain_of(cell).numbers, reverse=not oldest)
        if not oldest:
            return sorted(cells, key=lambda cell: toolchain_of(cell).version != DEFAULTS[toolchain_of(cell).language])
        return [cell for cell in cells if toolchain_of(cell).pinned]

    def _changes(self, cell: Cell, guard: Guard) -> Iterator[Change]:
        toolchain = toolchain_of(cell)
        site = Site(self.checkout, guard.directory, guard.commands, toolchain.numbers)
        return itertools.islice(candidates(toolchain.language, guard.kind, site), ATTEMPTS)

    def _wanted(self, job: Job, cell: Cell, step: Step, oldest: bool) -> list[Guard]:
        planted = {fault.kind for fault in self.records.faults()}
        return [
            guard
            for guard in guards(self.checkout, cell, step)
            if (guard.kind == "oldest") == oldest
            and (not self.kinds or guard.name in self.kinds)
            and guard.name not in planted
            and f"{step.source} {guard.name}" not in self.records.facts["finished"]
            and any(self._changes(cell, guard))
        ]

    def _run_cell(self, job: Job, cell: Cell, oldest: bool, path: list[str]) -> None:
        # Hosted runners always have Node, and tools such as pyright count on it.
        node = self.store.path(Toolchain("node", DEFAULTS["node"])) or []
        with start(self.settings, self.checkout, path + node) as machine:
            machine.prepare(_preinstalled(cell, self.store))
            whole = self._runs_whole(job, oldest)
            stopped = patched = False
            for index, step in enumerate(cell.steps):
                if not whole and not any(self._wanted(job, cell, s, oldest) for s in cell.steps[index:]):
                    return
                if patched:
                    self._switch(machine, cell.steps[:index], "")
                    patched = False
                clean = None if stopped else self._run_clean(machine, job, cell, step)
                stopped = clean is None or (clean.exit_code != 0 and not step.optional)
                for guard in self._wanted(job, cell, step, oldest):
                    if not stopped:
                        self._plant(machine, job, cell, index, guard)
                        patched = True
                    self.records.finish(f"{step.source} {guard.name}")
        if whole:
            self.records.finish(_label(job, oldest))

    def _run_step(self, machine: Machine, step: Step) -> Outcome:
        script = script_for(step, commands(self.checkout, step), self.checkout, self.store)
        return machine.run(script, step.directory, step.env) if script else Outcome(0, 0, "")

    def _run_clean(self, machine: Machine, job: Job, cell: Cell, step: Step) -> Outcome | None:
        place = (job.name, dict(cell.values), step.source, step.run or step.uses)
        try:
            outcome = self._run_step(machine, step)
            if outcome.exit_code in TIMED_OUT:
                self.records.note_clean(*place, skipped=f"it took more than {self.settings.timeout} s")
                raise TimedOut(step)
            if outcome.exit_code and NO_SUCH_HOST.search(outcome.output):
                raise CannotRun("it needs a host that does not resolve here")
        except CannotRun as reason:
            self.records.note_clean(*place, skipped=str(reason))
            self._say(step, f"skipped: {reason}")
            return None
        output = outcome.output[-OUTPUT_KEPT:] if outcome.exit_code else ""
        self.records.note_clean(*place, exit_code=outcome.exit_code, seconds=outcome.seconds, output=output)
        if step.run or outcome.exit_code:
            self._say(step, f"clean: exit {outcome.exit_code} in {outcome.seconds} s")
        return outcome

    def _switch(self, machine: Machine, earlier: Sequence[Step], patch: str, every_script: bool = False) -> None:
        """Brings the workspace to the patched commit. `every_script` is for a step that judges what those wrote."""
        machine.propose(patch)
        for step in earlier:
            if copies_code(step) or (every_script and step.run):
                self._run_step(machine, step)

    def _plant(self, machine: Machine, job: Job, cell: Cell, index: int, guard: Guard) -> None:
        step = cell.steps[index]
        for change in self._changes(cell, guard):
            self._switch(machine, cell.steps[:index], change.patch, step.uses == "autofix-ci/action")
            outcome = self._run_step(machine, step)
            caught = outcome.exit_code not in (0, *TIMED_OUT) and change.explains(outcome.output)
            verdict = "confirmed" if caught else "not confirmed"
            self._say(
                step, f"{guard.name} in {change.path}: {verdict}, exit {outcome.exit_code} in {outcome.seconds} s"
            )
            if caught:
                fault = Fault(
                    repository=self.checkout.name,
                    kind=guard.name,
                    job=job.name,
                    step=step.source,
                    command=step.run or step.uses,
                    cell=dict(cell.values),
                    needs_cell=guard.kind == "oldest" and len(job.cells) > 1,
                    clean_exit_code=0,
                    fault_exit_code=outcome.exit_code,
                    seconds=outcome.seconds,
                    output=outcome.output[-OUTPUT_KEPT:],
                    waits_for=job.waits_for,
                )
                self.records.add(fault, change.patch)
                break

    def _say(self, step: Step, text: str) -> None:
        print(f"{self.checkout.name} {step.source.removeprefix('.github/workflows/')} {text}", flush=True)


def _label(job: Job, oldest: bool) -> str:
    return f"{job.name} oldest" if oldest else job.name


def _preinstalled(cell: Cell, store: Store) -> str:
    """Installs what a hosted runner already has, as far as the job uses it."""
    scripts = "\n".join(step.run for step in cell.steps)
    toolchain = toolchain_of(cell)
    lines = []
    if toolchain.language == "python":
        # Copying an empty environment is much quicker than making one.
        saved = f"~/.cache/python-{toolchain.version}.tar"
        made = f"python -m venv ~/python && tar -C ~ -cf {saved}.new python && mv {saved}.new {saved}"
        lines.append(f"if [ -e {saved} ]; then tar -C ~ -xf {saved}; else {made}; fi")
    if re.search(r"\bpipx\b", scripts):
        # A hosted runner's pipx installs with the machine's Python, whichever one the job sets up.
        python = f"{store.package('python', DEFAULTS['python'])}/bin/python"
        lines.append(f"{python} -m venv ~/pipx && ~/pipx/bin/pip install pipx")
        lines.append("mkdir -p ~/.local/bin && ln -s ~/pipx/bin/pipx ~/.local/bin/")
    lines += ["npm install --global yarn@1"] if re.search(r"\byarn\b", scripts) else []
    return "\n".join(lines)
