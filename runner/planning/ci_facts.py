"""What a project's CI already checks, so that the defaults fill only its gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from runner.model.plan import Kind
from runner.planning.assembly import STANDARD
from runner.source.tree import Tree
from runner.stacks.automation.calls import Call
from runner.stacks.base import Draft
from runner.stacks.discovery import Found
from runner.stacks.files import join, upwards, within
from runner.stacks.inspection.found import Label
from runner.stacks.surveys import checked_by, member_of

# The name of a default build that runs although CI has one, since another check needs what it makes.
SPARE_BUILD = "local"


@dataclass(frozen=True)
class CiFacts:
    # Of every CI step that runs, or would but for a path filter or being unsupported.
    labels: tuple[Label, ...] = ()
    calls: tuple[Call, ...] = ()
    # Of the pre-commit job that is added where no CI job runs the hooks.
    hooks: tuple[Label, ...] = ()
    # Some CI job runs a check.
    present: bool = False


class Covered:
    """The checks that CI and the hooks run on one project of one stack."""

    def __init__(self, tree: Tree, ci: CiFacts, project: Found, projects: Sequence[Found]) -> None:
        self._project = project
        self._root_is_module = any(join(project.directory, name) in tree for name in project.stack.manifests[1:])
        labels = (each for each in dict.fromkeys(ci.labels) if each.kind in STANDARD)
        self._labels = [each for each in labels if project in checked_by(tree, each, projects)]
        # A hook such as trailing-whitespace does not stand for a language's formatter.
        hooks = (each for each in ci.hooks if each.kind in STANDARD and each.stack == project.stack.name)
        self._hooks = [each for each in hooks if _is_given_to(tree, each, project, projects)]

    @property
    def has_ci(self) -> bool:
        """A spelling check over the whole repository, say, does not tell that CI looks after this project."""
        return any(each.stack or each.kind is Kind.TESTS for each in self._labels)

    @property
    def has_automation(self) -> bool:
        return self.has_ci or bool(self._hooks)

    @property
    def is_tested(self) -> bool:
        return any(each.kind is Kind.TESTS for each in self._labels)

    def kinds(self, member: str | None = None) -> frozenset[Kind]:
        own = [each for each in self._labels if self._reaches(each, member)]
        return frozenset(each.kind for each in (*own, *self._hooks))

    def _reaches(self, label: Label, member: str | None) -> bool:
        if not self._project.stack.members_apart:
            return True
        named = member_of(label.directory, self._project)
        return named == member or (named is None and not self._root_is_module)

    def gaps(self, drafts: Sequence[Draft]) -> Iterator[Draft]:
        """The defaults for what is not covered. Where CI runs the tests, CI alone decides the verdict."""
        for draft in drafts:
            held = self.kinds(draft.member)
            if draft.kind not in held:
                yield replace(draft, required=False) if Kind.TESTS in held else draft
            elif draft.kind is Kind.BUILD:
                yield replace(draft, required=False, name=SPARE_BUILD)

    def cover(self, draft: Draft) -> tuple[Kind, ...]:
        """The kinds of CI's steps but for which `gaps` would leave it required."""
        held = self.kinds(draft.member)
        if not draft.required or (draft.kind in held and draft.kind is not Kind.BUILD):
            return ()
        return tuple(kind for kind in (Kind.TESTS, draft.kind) if kind in held)

    @property
    def install_cover(self) -> tuple[Kind, ...]:
        """The kinds of CI's steps that show that the project installs."""
        return (Kind.TESTS,) if self.is_tested else tuple(sorted({each.kind for each in self._labels}))


def _is_given_to(tree: Tree, hook: Label, project: Found, projects: Sequence[Found]) -> bool:
    """A hook gets the files of the projects below its folder too."""
    above = {each.directory for each in projects if each.stack is project.stack}.intersection(
        upwards(project.directory)[1:]
    )
    return project in checked_by(tree, hook, projects) or (within(project.directory, hook.directory) and not above)
