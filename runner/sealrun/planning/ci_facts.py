"""What a project's CI already checks, so that the defaults fill only its gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sealrun.ci.inspection.found import Label
from sealrun.languages.topics.project import Draft
from sealrun.model.plan import Kind
from sealrun.planning.assembly import STANDARD
from sealrun.planning.discovery import Found
from sealrun.planning.project_lookup import Projects, member_of
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import join, within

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

    def __init__(self, tree: Tree, project: Found, labels: Sequence[Label], hooks: Sequence[Label]) -> None:
        self._project, self._labels, self._hooks = project, labels, hooks
        self._root_is_module = any(join(project.directory, name) in tree for name in project.stack.manifests[1:])
        self._by_member: dict[str | None, set[Kind]] = {}
        for label in labels:
            self._by_member.setdefault(member_of(label.directory, project), set()).add(label.kind)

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
        everywhere = not (self._project.stack.members_apart and self._root_is_module)
        own = (self._by_member.get(each, ()) for each in (member, *[None] * everywhere))
        return frozenset(each.kind for each in self._hooks).union(*own)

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


def cover_of(tree: Tree, ci: CiFacts, found: Sequence[Found], projects: Projects) -> dict[Found, Covered]:
    labels: dict[Found, list[Label]] = {each: [] for each in found}
    for label in (each for each in dict.fromkeys(ci.labels) if each.kind in STANDARD):
        for project in projects.checked_by(label):
            labels[project].append(label)
    hooks = [each for each in dict.fromkeys(ci.hooks) if each.kind in STANDARD]
    return {
        each: Covered(tree, each, labels[each], [hook for hook in hooks if _is_given_to(hook, each, projects)])
        for each in found
    }


def _is_given_to(hook: Label, project: Found, projects: Projects) -> bool:
    """A hook gets the files of the projects below its folder too. One such as trailing-whitespace has no stack."""
    from_above = within(project.directory, hook.directory) and not projects.is_nested(project)
    return hook.stack == project.stack.name and (from_above or project in projects.checked_by(hook))
