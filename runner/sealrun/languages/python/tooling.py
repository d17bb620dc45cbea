"""Python's tools go into a virtual environment of their own."""

import shlex
from collections.abc import Sequence

from sealrun.languages.python.project import runner_environment, toolchain
from sealrun.languages.topics.project import lines
from sealrun.languages.topics.tooling import TaskRunners, Tooling
from sealrun.tools.record import STOCK


def _install(packages: Sequence[str]) -> str:
    return lines(
        f"uv venv --quiet --no-config --no-project --python python3 {STOCK}",
        f"uv pip install --no-config --link-mode copy --python {STOCK} {shlex.join(packages)}",
    )


TOOLING = Tooling(_install, task_runners=TaskRunners(lambda each: toolchain(each).versions[0], runner_environment))
