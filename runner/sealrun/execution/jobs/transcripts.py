"""What the interpreter asked of a job, and the answers.

A job's expressions and actions can look at the commit and its files without any step opening them. So before a job's
result is reused on another commit, the job is interpreted again. It must then ask for the very same.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from sealrun.model import regex as re
from sealrun.model.ci import CiJob, Ruling
from sealrun.model.keys import digest
from sealrun.model.limits import MIB
from sealrun.model.plan import Toolchain
from sealrun.model.reads import Reads
from sealrun.model.tasks import Done, Ending, Performer, Place, Task
from sealrun.source.tree import Tree

# A larger file is taken for data.
_LARGEST_SOURCE = 4 * MIB
# The variables by which a CI service names the commit, the branch and the job.
_IDENTITY = re.compile(
    r"GITHUB_(?:SHA|REF|REF_NAME|HEAD_REF|WORKFLOW(?:_SHA|_REF)?|JOB|ACTION)|CIRCLE_(?:SHA1|BRANCH|JOB)"
    r"|CI_(?:COMMIT|MERGE_REQUEST|JOB)_\w+|CI_OPEN_MERGE_REQUESTS|CI_PIPELINE_CREATED_AT|TRAVIS_(?:COMMIT\w*|BRANCH)"
)


class DepartureError(Exception):
    """The interpreter asked for something other than what is on record."""


@dataclass(frozen=True)
class Exchange:
    """A hash of one call, and what it gave back."""

    question: str
    done: Done | None = None
    hashed: str | None = None

    def answer_to(self, task: Task) -> Done:
        if self.done is None:
            raise DepartureError
        if task.only_clones and self.done.outputs:
            return replace(self.done, outputs={"commit": task.env["GITHUB_SHA"], "ref": task.env["GITHUB_REF"]})
        return self.done


def identity_names(job: CiJob) -> list[str]:
    return [name for name in (*job.variables, "GITHUB_ACTION") if _IDENTITY.fullmatch(name)]


def question_of(job: CiJob, task: Task) -> str:
    """It leaves out the step's name, and the variables of the run's identity that its script does not name."""
    # An action's code is not searched for them.
    names = () if task.runtime or task.container else identity_names(job)
    named = () if task.only_clones else _named(names, task.script.encode(errors="replace"))
    unused = {name for name in names if job.variables.get(name) in (None, task.env.get(name))}.difference(named)
    env = {name: value for name, value in task.env.items() if name not in unused}
    return digest(asdict(replace(task, env=env, shown="", place=replace(task.place, source="", name=""))))


def unless_named(reads: Reads, job: CiJob, tree: Tree) -> Reads:
    """No watcher sees a variable being read. So a step may have read any that one of its files names."""
    names, paths = identity_names(job), sorted(path for path in reads.files if path in tree)
    for path in paths:
        entry = tree.entries[path]
        if named := _named(names, entry.blobs.read(entry.oid) if entry.size <= _LARGEST_SOURCE else b""):
            return Reads(everything=f"it opened {path}, which names {named[0]}")
    return reads


def _named(names: Sequence[str], text: bytes) -> list[str]:
    return [name for name in names if name.encode() in text and re.search(rb"%b(?!\w)" % name.encode(), text)]


@dataclass
class Transcriber:
    """A `Performer` that writes down what passes between the interpreter and another."""

    job: CiJob
    inner: Performer
    exchanges: list[Exchange] = field(default_factory=list)

    def perform(self, task: Task) -> Done:
        self.exchanges.append(Exchange(question_of(self.job, task), done := self.inner.perform(task)))
        return done

    def rule(self, place: Place, ruling: Ruling, toolchains: Sequence[Toolchain] = ()) -> None:
        self.exchanges.append(Exchange(digest(asdict(place), asdict(ruling))))
        self.inner.rule(place, ruling, toolchains)

    def block(self, place: Place, *, failed: bool) -> None:
        self.exchanges.append(Exchange(digest(asdict(place), failed)))
        self.inner.block(place, failed=failed)

    def secrets(self, position: str) -> Mapping[str, str]:
        return self.inner.secrets(position)

    def hash_files(self, patterns: Sequence[str]) -> str | None:
        self.exchanges.append(Exchange(digest(patterns), hashed=(found := self.inner.hash_files(patterns))))
        return found


class _Reciter:
    """Gives the answers of a transcript in turn. The `Transcriber` around it tells whether the questions fit."""

    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._left = iter(exchanges)

    def perform(self, task: Task) -> Done:
        return self._next().answer_to(task)

    def rule(self, place: Place, ruling: Ruling, toolchains: Sequence[Toolchain] = ()) -> None:
        self._next()

    def block(self, place: Place, *, failed: bool) -> None:
        self._next()

    def secrets(self, position: str) -> Mapping[str, str]:
        return {}

    def hash_files(self, patterns: Sequence[str]) -> str | None:
        return self._next().hashed

    def _next(self) -> Exchange:
        if (exchange := next(self._left, None)) is None:
            raise DepartureError
        return exchange


def goes_alike(
    job: CiJob,
    exchanges: Sequence[Exchange],
    ending: Ending,
    interpret: Callable[[Performer], Ending | None],
) -> bool:
    again = Transcriber(job, _Reciter(exchanges))
    try:
        ended = interpret(again)
    except DepartureError:
        return False
    return ended == ending and [each.question for each in again.exchanges] == [each.question for each in exchanges]
