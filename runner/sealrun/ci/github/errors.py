"""The errors that stop the reading of a workflow, and the limit on its work."""


class InvalidError(Exception):
    """GitHub would refuse this. `path` is filled in by whoever knows the file."""

    def __init__(self, line: int, message: str, path: str = "") -> None:
        super().__init__(message)
        self.line = line
        self.message = message
        self.path = path


class UnsupportedError(Exception):
    """GitHub may accept this, but sealrun cannot follow it."""


class TooLargeError(Exception):
    """A whole workflow is past one of sealrun's limits."""


class Budget:
    """A limit on what a few lines of YAML may expand to. What is spent also counts against the budget `within`."""

    def __init__(
        self, most: int, what: str, error: type[Exception] = TooLargeError, within: "Budget | None" = None
    ) -> None:
        self._within = within
        self._left = most
        self._error = error
        self._message = f"it expands to more than {most:,} {what}, which is sealrun's limit"

    def spend(self, amount: int = 1) -> None:
        if self._within:
            self._within.spend(amount)
        self._left -= amount
        if self._left < 0:
            raise self._error(self._message)
