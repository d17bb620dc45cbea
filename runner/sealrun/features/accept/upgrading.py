"""Makes a proof that an earlier version of sealrun froze comparable with today's."""

from dataclasses import replace

from sealrun.features.accept.fingerprints import fingerprint, texts_of
from sealrun.features.accept.record import PLANNER, FrozenProof
from sealrun.features.accept.steps import plan_proofs
from sealrun.model.errors import SealrunError
from sealrun.source.repository import Repository
from sealrun.verify.request import Request


def upgraded(frozen: FrozenProof, repository: Repository, request: Request, origin: str) -> FrozenProof:
    """Its files, and the commands for its tests, are derived again at the commit where it was frozen.

    What still differs is then the project's doing. If that commit is gone, the proof stays as it was recorded.
    """
    old = frozen.fingerprint
    if frozen.planner == PLANNER:
        return frozen
    then = replace(request, revision=frozen.commit, worktree=False, staged=False)
    try:
        proofs = plan_proofs(repository, then, [old.criterion], origin)
        new, contents = fingerprint(old.criterion, proofs.steps[old.criterion.id], proofs.planned.tree)
    except SealrunError:
        return frozen
    new = new if old.criterion.proof.tests else replace(new, commands=old.commands)
    return replace(frozen, fingerprint=new, texts=texts_of(contents), planner=PLANNER)
