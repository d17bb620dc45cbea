"""A coding tool, run on the host in a scratch copy."""

import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sealrun.features.shared.proposers.answers import asking_for, read_answer
from sealrun.features.shared.proposers.protocol import Edits, ProposerError, Shape
from sealrun.features.shared.proposers.redaction import PromptRedactor
from sealrun.features.shared.proposers.scratch import changes_in, scratch_copy
from sealrun.model import regex as re
from sealrun.model.limits import MIB
from sealrun.model.text import listing
from sealrun.source.tree import Tree

_MOST_READ = 4 * MIB
# These would lead git out of the copy, and into the user's repository.
_GIT_PLACES = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|.*OBJECT_DIRECTOR.*)")


class Agent:
    name = "agent"

    def __init__(self, command: str, timeout: int, redactor: PromptRedactor, withheld: Sequence[str] = ()) -> None:
        self._command = _anchored(command)
        self._timeout = timeout
        self._redactor = redactor
        self._withheld = withheld
        self._running: set[int] = set()

    def cancel(self) -> None:
        for group in list(self._running):
            _end(group)

    def ask(self, task: str, prompt: str, shape: type[Shape], tree: Tree, files: Sequence[str] = ()) -> Shape:
        start = f" Start with: {listing(files, 200)}." if files else ""
        prompt = f"{prompt}\n\nThe repository is the current folder. Change nothing.{start}\n\n{asking_for(shape)}"
        with scratch_copy(tree) as root:
            output, failure = self._run(task, prompt, root)
        if failure:
            raise failure
        return read_answer(output, shape)

    def propose(self, task: str, prompt: str, tree: Tree, files: Sequence[str]) -> Edits:
        prompt = f"{prompt}\n\nThe repository is the current folder. Edit its files in place."
        with scratch_copy(tree) as root:
            _, failure = self._run(task, prompt, root)
            edits = changes_in(root, tree)
        if failure and not edits:
            raise failure
        return edits

    def _run(self, task: str, prompt: str, root: Path) -> tuple[str, ProposerError | None]:
        prompt = self._redactor.clean(prompt)
        asked, answered, remarked = (root.with_name(name) for name in ("prompt.md", "stdout", "stderr"))
        asked.write_text(f"{prompt}\n", encoding="utf-8")
        env = {k: v for k, v in os.environ.items() if k not in self._withheld and not _GIT_PLACES.fullmatch(k)}
        env |= {"PWD": str(root), "SEALRUN_TASK": task, "SEALRUN_PROMPT_FILE": str(asked)}
        with asked.open("rb") as stdin, answered.open("wb") as stdout, remarked.open("wb") as stderr:
            process = subprocess.Popen(
                self._command,
                shell=True,
                cwd=root,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self._running.add(process.pid)
        try:
            status = process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            raise ProposerError(f"the agent did not finish in {self._timeout} s", "Raise --proposer-timeout.") from None
        finally:
            _end(process.pid)
            self._running.discard(process.pid)
            process.wait()
            output, errors = _end_of(answered), _end_of(remarked)
            self._redactor.keep(task, prompt, output + errors)
        said = self._redactor.clean(errors or output)[-300:]
        if status in (126, 127):
            return output, ProposerError("the agent could not be started", "Check --agent.", lasting=True, said=said)
        return output, ProposerError(f"the agent exited {status}", said=said) if status else None


def _end(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _anchored(command: str) -> str:
    """`./tool` means the file where the user typed it, not one in the copy."""
    program = re.match(r"\s*(\.{0,2}[\w.-]*/[\w./-]+)(?=\s|$)", command)
    if program and Path(program[1]).is_file():
        return shlex.quote(str(Path(program[1]).absolute())) + command[program.end() :]
    return command


def _end_of(file: Path) -> str:
    with suppress(OSError), file.open("rb") as opened:
        opened.seek(max(0, file.stat().st_size - _MOST_READ))
        return opened.read().decode(errors="replace")
    return ""
