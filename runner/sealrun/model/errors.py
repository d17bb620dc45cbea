"""Expected errors. Each has an exit code and says what to do next."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sealrun.model.plan import Toolchain


class SealrunError(Exception):
    """Something required could not be verified."""

    exit_code = 3

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause.rstrip('.')}. {remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy


class UsageError(SealrunError):
    """Wrong usage or configuration."""

    exit_code = 2


class EngineError(SealrunError):
    """Trouble with the engine, an image or the network: never the project's failure."""


class TransientError(EngineError):
    """Engine trouble that a second attempt may not meet."""


class UnavailableError(EngineError):
    """No source has this toolchain, or none that has it can be reached."""

    def __init__(self, cause: str, remedy: str = "", *, toolchain: "Toolchain | None") -> None:
        super().__init__(cause, remedy)
        self.toolchain = toolchain


class InterruptError(SealrunError):
    exit_code = 130

    def __init__(self) -> None:
        super().__init__("interrupted")


class WorkspaceError(EngineError):
    """A job's workspace could not be made ready, so its command did not start."""
