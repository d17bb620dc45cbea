"""How a language installs a tool that the project does not install itself: `TOOLING` in `languages/NAME/tooling.py`.

Such a tool is a default check whose settings file exists, or one that `--full` adds. A language whose linters all come
with its image or its build tool needs no such module.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sealrun.languages.topics.project import ProjectContext
from sealrun.model.plan import Environment
from sealrun.tools.record import STOCK, Tool


@dataclass(frozen=True)
class TaskRunners:
    """For a language with task runners that make their own environments, such as tox."""

    # The version of the language that will run the project's tasks.
    version: Callable[[ProjectContext], str]
    # An environment with the given runner, in which the given commands have made the tasks' environments ahead.
    environment: Callable[[ProjectContext, Tool, Sequence[str]], Environment]


@dataclass(frozen=True)
class Tooling:
    # A script that installs these packages, as the tools' records name them, under STOCK.
    install: Callable[[Sequence[str]], str]
    # Where their programs then are, and the variables that the install and the programs need.
    path: tuple[str, ...] = (f"{STOCK}/bin",)
    env: Mapping[str, str] = field(default_factory=dict)
    task_runners: TaskRunners | None = None
