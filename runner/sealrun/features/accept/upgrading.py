"""Makes a proof that an earlier planner froze comparable with today's."""

from dataclasses import replace

from sealrun.features.accept.record import PLANNER, Frozen
from sealrun.features.accept.steps import plan_proofs
from sealrun.model.errors import SealrunError
from sealrun.source.repository import Repository
from sealrun.verify.request import Request


def with_todays_commands(frozen: Frozen, repository: Repository, request: Request, origin: str) -> Frozen:
    """The commands for its tests are derived again at the commit where it was frozen.

    What still differs is then the project's doing. Without that commit nothing can tell, and the old ones stay.
    """
    criterion = frozen.fingerprint.criterion
    if frozen.planner == PLANNER or not criterion.proof.tests:
        return frozen
    then = replace(request, revision=frozen.commit, worktree=False, staged=False)
    try:
        steps = plan_proofs(repository, then, [criterion], origin).steps[criterion.id]
    except SealrunError:
        return frozen
    commands = tuple(str(each.command) for each in steps)
    return replace(frozen, fingerprint=replace(frozen.fingerprint, commands=commands), planner=PLANNER)
