"""The first stage: from a request to the trees that it names. Uncommitted work and a merge become commits here."""

from dataclasses import dataclass

from sealrun.config.access import stored_grants, user_limits
from sealrun.config.load import load_user_config
from sealrun.config.schema import Grants, UserConfig
from sealrun.model.limits import Limits
from sealrun.source.merging import merge_commit
from sealrun.source.pull_request import PullRequest, fetch_pull_request
from sealrun.source.repository import Commit, Repository, remote_address
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import edited_submodules, staged_commit, worktree_commit
from sealrun.tools.installers import refuse_unknown_variables
from sealrun.verify.request import Request


@dataclass(frozen=True)
class Source:
    """The trees that a request names, and what the user allows for them."""

    # The commit that was named, and the tree to verify: that commit's, or under --merge that of its merge.
    commit: Commit
    tree: Tree
    base: Tree | None
    pull_request: PullRequest | None
    untrusted: bool
    # From the user's own settings and flags. The repository's configuration has not been read yet.
    grants: Grants
    limits: Limits

    @property
    def config_tree(self) -> Tree:
        """The tree whose configuration counts. An untrusted change needs approval to set its own."""
        return self.base if self.untrusted and self.base else self.tree


def take_snapshot(repository: Repository, request: Request, commit: Commit | None = None) -> Source:
    """`commit` replaces the one that the request names."""
    user = load_user_config()
    refuse_unknown_variables(user.installers)
    grants = grants_for(repository, user)
    limits = user_limits(request.flags, user, grants)
    base = repository.commit(request.base) if request.base else None
    pull_request = None
    if request.pull_request:
        pull_request = fetch_pull_request(repository, request.pull_request, needs_base=base is None)
        base = base or repository.commit(str(pull_request.base))
    commit = commit or (repository.commit(pull_request.head) if pull_request else _head(repository, request))
    tree = Tree(repository, merge_commit(repository, base, commit) if request.merge and base else commit, limits)
    if request.worktree:
        tree.missing += [
            f"the edits in the submodule {path} (commit them there)" for path in edited_submodules(repository)
        ]
    untrusted = request.untrusted or pull_request is not None
    base_tree = Tree(repository, base, limits) if base else None
    return Source(commit, tree, base_tree, pull_request, untrusted, grants, limits)


def grants_for(repository: Repository, user: UserConfig) -> Grants:
    return stored_grants(user, repository.location, next(map(remote_address, repository.remotes.values()), None))


def _head(repository: Repository, request: Request) -> Commit:
    if request.worktree:
        return worktree_commit(repository)
    return staged_commit(repository) if request.staged else repository.commit(request.revision or "HEAD")
