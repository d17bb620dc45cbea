"""The interface of a function that runs one step and decides its status."""

from typing import TYPE_CHECKING, Protocol

from sealrun.engine.protocol import Layer
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Result

if TYPE_CHECKING:
    from sealrun.execution.context import Context


class Runner(Protocol):
    def __call__(
        self,
        context: "Context",
        step: Step,
        environment: Environment,
        layers: tuple[Layer, ...],
        *,
        keep: bool,
        attempt: int = 1,
    ) -> tuple[Result, Layer | None]:
        """Runs the step on `layers`. With `keep` it also returns the workspace, for later steps to start from."""
