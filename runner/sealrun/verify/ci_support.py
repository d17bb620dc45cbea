"""Gives the pipeline what it needs to run CI's jobs, so that it need know no CI service and no language."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from sealrun.ci import machine
from sealrun.ci.docker import Client
from sealrun.ci.interpreter import Surroundings, interpret
from sealrun.ci.vetting import unvetted, why_refused
from sealrun.execution.jobs.support import CheckMachine, Upstream
from sealrun.model.ci import Action, CiJob, Remote
from sealrun.model.containers import Caller, ContainerHost
from sealrun.model.errors import SealrunError
from sealrun.model.plan import ImageSpec, Toolchain
from sealrun.model.tasks import Ending, Performer
from sealrun.source.remote import Remotes, git_settings
from sealrun.source.tree import Tree


class Support:
    def __init__(self, remotes: Remotes, *, keep_going: bool) -> None:
        self._remotes = remotes
        self._keep_going = keep_going

    def interpret(self, job: CiJob, tree: Tree, upstream: Upstream, performer: Performer) -> Ending | None:
        def fetch(address: str, ref: str) -> tuple[Remote, Tree]:
            """A ref means the commit that the plan pinned it to."""
            pinned = next((each for each in job.remotes if (each.address, each.ref) == (address, ref)), None)
            return (pinned, self._tree(pinned)) if pinned else self._remotes.fetch(address, ref)

        return interpret(job, Surroundings(tree, fetch, upstream.endings, upstream.failed, self._keep_going), performer)

    def machine(self, image: ImageSpec) -> machine.Machine:
        return machine.machine_for(image)

    def check_machine(self, image: ImageSpec) -> CheckMachine:
        return machine.check_machine(image)

    def widened(self, image: ImageSpec, wants: str, *, untrusted: bool) -> ImageSpec:
        wider = machine.widened(image, wants)
        if untrusted and (names := unvetted(wider, [image])):
            raise SealrunError(why_refused(names))
        return wider

    def usual(self, image: ImageSpec, wants: str) -> list[str]:
        return machine.usual(image, wants)

    def lacking(self, image: ImageSpec, log: str, job: CiJob | None = None) -> str:
        return machine.lacking(image, log, job)

    def without(self, image: ImageSpec, lacking: Toolchain) -> ImageSpec | None:
        return machine.without(image, lacking)

    def stand_in(self, reference: str, tree: Tree) -> ImageSpec:
        return machine.image_for(tree, reference, (), (), ())

    def docker(self, host: ContainerHost) -> Callable[[Caller, Sequence[str]], int]:
        return Client(host)

    def archive(self, remote: Remote) -> Iterator[bytes]:
        return self._remotes.archive(remote)

    def git_settings(self, remotes: Iterable[Remote]) -> str:
        return git_settings(remotes)

    def tree_of(self, action: Action, own: Tree) -> Tree:
        return self._tree(action.remote) if action.remote else own

    def _tree(self, remote: Remote) -> Tree:
        return self._remotes.fetch(remote.address, remote.commit)[1]
