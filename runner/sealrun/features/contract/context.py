"""What is to be checked: two commits, and all that is said of the change between them."""

from dataclasses import dataclass, field
from functools import cached_property

from sealrun.config.access import Access, resolve_access, user_limits
from sealrun.config.contract import Contract
from sealrun.config.load import load_user_config
from sealrun.features.contract.change import Change
from sealrun.features.contract.claims import DiffAnalysis
from sealrun.features.contract.statements import DESCRIPTION, Statement, read_statements
from sealrun.model.errors import UsageError
from sealrun.planning.configuration import load_config
from sealrun.source.pull_request import fetch_pull_request
from sealrun.source.repository import Repository
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import staged_commit, worktree_commit
from sealrun.verify.request import Request
from sealrun.verify.snapshot import grants_for

_MOST_COMMITS = 250


@dataclass
class ContractContext:
    repository: Repository
    # The tip of the base branch, and the merge base.
    base: Tree
    start: Tree
    head: Tree
    access: Access
    settings: Contract
    settings_file: str
    description: str | None
    notes: list[str] = field(default_factory=list)
    incomplete_reasons: list[str] = field(default_factory=list)
    _own: dict[str, DiffAnalysis] = field(default_factory=dict)

    @cached_property
    def analysis(self) -> DiffAnalysis:
        return DiffAnalysis(Change(self.start, self.head, self.settings.ignore))

    @cached_property
    def statements(self) -> list[Statement]:
        git = self.repository.git
        commits = git.text("rev-list", "--no-merges", self.head.commit.sha, "--not", self.base.commit.sha).split()
        if len(commits) > _MOST_COMMITS:
            self.notes.append(f"Only the messages of the last {_MOST_COMMITS} of {len(commits)} commits were read.")
        found = read_statements(self.description or "")
        for sha in reversed(commits[:_MOST_COMMITS]):
            header, _, message = git.run("cat-file", "commit", sha).decode(errors="replace").partition("\n\n")
            found += [] if "\nauthor sealrun <> " in header else read_statements(message, sha)
        return found

    def commit_analysis(self, source: str) -> DiffAnalysis | None:
        """The diff of one commit, unless that is the whole change."""
        parent = source != DESCRIPTION and self.repository.git.ask("rev-parse", "--verify", "--quiet", f"{source}^")
        if not parent or (parent, source) == (self.start.commit.sha, self.head.commit.sha):
            return None
        if source not in self._own:
            trees = (
                Tree(self.repository, self.repository.commit(each), self.access.limits) for each in (parent, source)
            )
            self._own[source] = DiffAnalysis(Change(next(trees), next(trees), self.settings.ignore))
        return self._own[source]


def load_context(repository: Repository, request: Request, description: str | None) -> ContractContext:
    if not request.base and not request.pull_request:
        raise UsageError("there is nothing to compare with", "Pass --base REV, or --pr N.")
    user = load_user_config()
    stored = grants_for(repository, user)
    limits = user_limits(request.flags, user, stored)
    base, revision = request.base, request.revision or "HEAD"
    if request.pull_request:
        found = fetch_pull_request(repository, request.pull_request, needs_base=not base)
        base, revision = base or found.base, found.head
        description = found.description if description is None else description
    uncommitted = worktree_commit if request.worktree else staged_commit if request.staged else None
    head = Tree(repository, uncommitted(repository) if uncommitted else repository.commit(revision), limits)
    tip = Tree(repository, repository.commit(str(base)), limits)
    fork = repository.git.ask("merge-base", tip.commit.sha, head.commit.sha)
    if not fork:
        remedy = (
            "Run `git fetch --unshallow`."
            if repository.shallow_commits
            else "Pass --base the branch that the change started from."
        )
        raise UsageError(f"the change and `{base}` have no commit in common", remedy)
    untrusted = request.untrusted or bool(request.pull_request)
    config, file = load_config((tip if untrusted else head).read)
    access = resolve_access(request.flags, stored, limits, config, untrusted=untrusted)
    start = tip if fork == tip.commit.sha else Tree(repository, repository.commit(fork), limits)
    context = ContractContext(repository, tip, start, head, access, config.contract or Contract(), file, description)
    if request.pull_request and description is None:
        # A local remote has no descriptions. On a forge there is one, which then went unchecked.
        told = context.incomplete_reasons if found.on_a_forge else context.notes
        told.append("The forge gave no description, so only the commit messages were read.")
    return context
