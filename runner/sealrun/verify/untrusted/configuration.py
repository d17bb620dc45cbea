"""Which configuration an untrusted change runs under, and whether its `--approve` is for this commit."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from sealrun.config.folders import FILE_NAMES
from sealrun.config.schema import Config
from sealrun.model import regex as re
from sealrun.model.approval import Approval, Concern, ReviewItem
from sealrun.model.errors import UsageError
from sealrun.model.plan import Plan
from sealrun.planning.configuration import load_config
from sealrun.source.repository import Commit, Repository
from sealrun.source.tree import Tree
from sealrun.verify.request import Request

_SHORTEST_ID = 7


@dataclass(frozen=True)
class Choice:
    config: Config
    file: str
    # Whether it is the change's file.
    is_own: bool = False
    # What a reviewer must know of it.
    item: ReviewItem | None = None


def approval_for(request: Request, repository: Repository, head: Commit) -> Approval | None:
    """An id is compared and never looked up, since a tag may be named like one."""
    if (given := request.approve) is None:
        return None
    is_id = bool(re.fullmatch(r"[0-9a-fA-F]+", given))
    if request.pull_request and not (is_id and len(given) == len(head.sha)):
        raise UsageError(
            "with --pr, --approve needs a full commit id, since the author can make a commit that shares a short one",
            "Pass the id that the run without --approve prints.",
        )
    if not given or (is_id and len(given) < _SHORTEST_ID):
        raise UsageError(f"--approve `{given}` names no commit", f"Give at least {_SHORTEST_ID} digits of its id.")
    matches = head.sha.startswith(given.lower()) if is_id else repository.commit(given).sha == head.sha
    return Approval(head.sha, request.approved_by or "") if matches else None


def choose(base: Choice, fork: Tree, head: Tree, plan: Callable[[Config, str], Plan], *, approved: bool) -> Choice:
    """The base's, unless the change's own is approved or only adds checks. `plan` plans the head."""
    edited = [name for name in FILE_NAMES if fork.read(name) != head.read(name)]
    if not edited:
        return base
    path = edited[0]
    how = "is added" if path not in fork else "is removed" if path not in head else "is edited"

    def item(reason: str) -> ReviewItem:
        return ReviewItem(Concern.CONFIGURATION, path, reason, needs_approval=True, path=path)

    try:
        own, file = load_config(head.read)
    except UsageError as error:
        if approved:
            raise
        return Choice(base.config, base.file, item=item(f"{how}, and cannot be read: {error.cause}"))
    before = _config_of(fork) or base.config
    if own.model_dump() in (before.model_dump(), base.config.model_dump()):
        return base
    if (wider := _with_additions(base.config, before, own)) and _keeps_all(base, Choice(wider, file), plan):
        return Choice(wider, file, is_own=True)
    if approved:
        return Choice(own, file, is_own=True, item=item(f"{how}, and this run used it"))
    return Choice(
        base.config, base.file, item=item(f"{how}, but the base's configuration decides until it is approved")
    )


def _config_of(tree: Tree) -> Config | None:
    try:
        return load_config(tree.read)[0]
    except UsageError:
        return None


def _with_additions(base: Config, before: Config, after: Config) -> Config | None:
    """The base's configuration with the checks that `after` adds to `before`. None if it does anything else."""
    checks = {name: each for name, each in after.checks.items() if name not in before.checks}
    commands = {
        name: each for name, each in after.verify.commands if each and not getattr(before.verify.commands, name)
    }
    unskipped, unwaived = {*before.verify.skip} - {*after.verify.skip}, before.ci.waive.keys() - after.ci.waive.keys()
    if "deps" in commands or any(each.network or not each.command for each in checks.values()):
        return None

    def widened(config: Config) -> Config:
        skip = tuple(each for each in config.verify.skip if each not in unskipped)
        waive = {name: reason for name, reason in config.ci.waive.items() if name not in unwaived}
        verify = {"commands": config.verify.commands.model_copy(update=commands), "skip": skip}
        sections = {
            "verify": config.verify.model_copy(update=verify),
            "ci": config.ci.model_copy(update={"waive": waive}),
        }
        return config.model_copy(update={"checks": {**config.checks, **checks}, **sections})

    return widened(base) if widened(before).model_dump() == after.model_dump() else None


def _keeps_all(base: Choice, wider: Choice, plan: Callable[[Config, str], Plan]) -> bool:
    """A new command may also replace a check. And where the base has no check, the change would choose them all."""

    def work(choice: Choice) -> Counter[object]:
        steps = (each for each in plan(choice.config, choice.file).steps if each.runs and not each.part_of)
        return Counter(
            (each.job, each.position, each.command, each.directory, each.required, *sorted(each.env.items()))
            for each in steps
            if each.required
        )

    try:
        return bool(before := work(base)) and not before - work(wider)
    except UsageError:
        return False
