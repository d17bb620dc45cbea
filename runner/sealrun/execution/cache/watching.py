"""Turns what the engine saw a job open into what its result depends on."""

from collections.abc import Iterable

from sealrun.engine.protocol import Job, Layer, Opened, Watch
from sealrun.model.reads import Reads, union
from sealrun.source.tree import Tree
from sealrun.tools.leftovers import HARMLESS

_GIT = "repo/.git"
# These are the same for every commit.
_GIT_SETTINGS = (f"{_GIT}/config", f"{_GIT}/info/", f"{_GIT}/hooks/")
FROM_CACHE = Reads(everything="its caches come from a run that depended on its commit")
INCOMPLETE = Reads(everything="the record of what it read may be incomplete")


def watch_of(snapshot: Layer, others: Iterable[str] = ()) -> Watch:
    """`others` are further paths, from the workspace's root, that tell of the commit."""
    return Watch(snapshot, (_GIT, *others), HARMLESS)


def reads_in(opened: Opened | None, tree: Tree) -> Reads:
    if opened is None:
        return INCOMPLETE
    if telling := sorted(each for each in opened.others if not each.startswith(_GIT_SETTINGS)):
        return Reads(everything="it used git" if ".git" in telling[0] else f"it opened {telling[0].rpartition('/')[2]}")
    return Reads(opened.files.union(*map(tree.under, opened.folders)))


def inherited_by(job: Job) -> Reads:
    """A tool does not open a file again if a cache has what it made of that file."""
    caches = union(each.reads for each in (job.warm, job.downloads) if each)
    return union([*(each.reads for each in job.layers), FROM_CACHE if caches.everything else caches])
