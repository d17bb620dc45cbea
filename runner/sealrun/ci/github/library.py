"""A cache of the workflows, actions and repositories that are opened while one commit's CI is read."""

from collections.abc import Callable
from typing import Any, TypeVar

from sealrun.ci.github.actions import Manifest, read_manifest
from sealrun.ci.github.errors import Budget, InvalidError, TooLargeError, UnsupportedError
from sealrun.ci.github.matrix import shared_budget
from sealrun.ci.github.uses import Uses
from sealrun.ci.github.workflow import Origin, Workflow, load_workflow
from sealrun.ci.reading import Inputs, Rejection
from sealrun.model.errors import InterruptError, SealrunError

MAX_JOBS = 20_000
MAX_STEPS = 200_000
MAX_CHARACTERS = 100_000_000
MAX_REPOSITORIES = 200

T = TypeVar("T")


class Library:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.project = Origin(inputs.tree)
        self.jobs = Budget(MAX_JOBS, "jobs")
        self.steps = Budget(MAX_STEPS, "steps")
        self.text = Budget(MAX_CHARACTERS, "characters")
        self.comparisons = shared_budget()
        self.rejections: dict[Rejection, None] = {}
        # The project's own workflows that another has called.
        self.called: set[str] = set()
        # The repository's variables that jobs read as empty, since nobody has stated them.
        self.unstated: set[str] = set()
        self._repositories = Budget(MAX_REPOSITORIES, "other repositories", UnsupportedError)
        self._results: dict[tuple[Any, ...], Any] = {}

    def reject(self, error: InvalidError) -> None:
        self.rejections[Rejection(error.path, error.line, error.message)] = None

    def repository(self, uses: Uses) -> Origin:
        def fetched() -> Origin:
            self._repositories.spend()
            try:
                remote, tree = self.inputs.fetch(uses.address, uses.ref)
            except InterruptError:
                raise
            except SealrunError as error:
                raise UnsupportedError(str(error)) from None
            return Origin(tree, remote)

        return self._once(("repository", uses.repository, uses.ref), fetched)

    def workflow(self, origin: Origin, path: str) -> Workflow:
        return self._once(("workflow", origin.remote, path), lambda: load_workflow(origin, path))

    def manifest(self, origin: Origin, folder: str) -> Manifest:
        return self._once(("action", origin.remote, folder), lambda: read_manifest(origin, folder))

    def _once(self, key: tuple[Any, ...], make: Callable[[], T]) -> T:
        """A failure is remembered too."""
        if key not in self._results:
            try:
                self._results[key] = make()
            except (InvalidError, UnsupportedError, TooLargeError) as error:
                self._results[key] = error
        if isinstance(self._results[key], Exception):
            raise self._results[key].with_traceback(None)
        result: T = self._results[key]
        return result
