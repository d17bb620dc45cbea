"""Turns the errors of reading into a `Reading`. The readers for CircleCI and Travis use it too."""

from collections.abc import Callable

from sealrun.ci.gitlab.documents import Map, load
from sealrun.ci.gitlab.errors import Budget, Place, RejectedError, UnsupportedError
from sealrun.ci.reading import Inputs, Reading, Rejection
from sealrun.model.ci import CiJob, Disposition, JobStep, Ruling
from sealrun.model.errors import SealrunError


def stand_in(group: str, place: Place, name: str, ruling: Ruling, system: str = "gitlab") -> CiJob:
    """A job for something that was not read, so that it is accounted for."""
    return CiJob(group, str(place), system, (JobStep(str(place), name),), ruling=ruling)


def guarded(path: str, system: str, read: Callable[[], list[CiJob]]) -> Reading:
    place = Place(path, 1)
    try:
        return Reading(tuple(read()))
    except RejectedError as error:
        if system == "gitlab":
            return Reading(rejections=(Rejection(error.place.path, error.place.line, error.message),))
        # CircleCI and Travis accept more than sealrun's readers know of, so there it counts as unsupported.
        place, cause = error.place, error.message
    except UnsupportedError as error:
        place, cause = error.place, error.message
    except SealrunError as error:
        cause = error.cause
    except RecursionError:
        cause = "it is nested too deeply for sealrun"
    ruling = Ruling(Disposition.UNSUPPORTED, f"{place.path} cannot be read: {cause}")
    return Reading((stand_in(f"{path.rpartition('/')[2]}:pipeline", place, "pipeline", ruling, system),))


def read_file(inputs: Inputs, path: str, system: str, jobs: Callable[[Map, Inputs, Budget], list[CiJob]]) -> Reading:
    """For a service whose configuration is one mapping in one file."""

    def read() -> list[CiJob]:
        start = Place(path, 1)
        budget = Budget(start)
        config = next(iter(load(path, inputs.tree.read(path) or b"", budget, numbers=False)), None)
        if not isinstance(config, Map):
            raise RejectedError(start, "the file must be a mapping")
        return jobs(config, inputs, budget)

    return guarded(path, system, read) if path in inputs.tree else Reading()
