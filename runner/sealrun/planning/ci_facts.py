"""What a project's CI already checks, so that the defaults fill only its gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sealrun.ci.inspection.found import Label
from sealrun.languages.topics.project import CheckSpec
from sealrun.model.plan import Kind
from sealrun.planning.assembly import STANDARD
from sealrun.planning.discovery import DiscoveredProject
from sealrun.planning.project_lookup import Projects, member_of
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import join, within

# The name of a default build that runs although CI has one, because another check needs its output.
SPARE_BUILD = "local"


@dataclass(frozen=True)
class CiFacts:
    """What a project's CI already checks."""

    # From every CI step that runs, or that only a path filter or a lack of support keeps from running.
    labels: tuple[Label, ...] = ()
    calls: tuple[Call, ...] = ()
    # From the pre-commit job that is added where no CI job runs the hooks.
    hooks: tuple[Label, ...] = ()
    # Some CI job runs a check.
    present: bool = False


class Covered:
    """The checks that CI and the hooks run on one project in one language."""

    def __init__(self, tree: Tree, project: DiscoveredProject, labels: Sequence[Label], hooks: Sequence[Label]) -> None:
        self._project, self._labels, self._hooks = project, labels, hooks
        manifests = set(project.language.manifests).difference(project.language.workspace_manifests)
        self._root_is_module = any(join(project.directory, name) in tree for name in manifests)
        self._by_member: dict[str | None, set[Kind]] = {}
        for label in labels:
            self._by_member.setdefault(member_of(label.directory, project), set()).add(label.kind)

    @property
    def has_ci(self) -> bool:
        """A spelling check over the whole repository, say, does not show that CI checks this project."""
        return any(each.language or each.kind is Kind.TESTS for each in self._labels)

    @property
    def has_automation(self) -> bool:
        return self.has_ci or bool(self._hooks)

    @property
    def is_tested(self) -> bool:
        return any(each.kind is Kind.TESTS for each in self._labels)

    def kinds(self, member: str | None = None) -> frozenset[Kind]:
        everywhere = not (self._project.language.members_apart and self._root_is_module)
        own = (self._by_member.get(each, ()) for each in (member, *[None] * everywhere))
        return frozenset(each.kind for each in self._hooks).union(*own)

    def gaps(self, checks: Sequence[CheckSpec]) -> Iterator[CheckSpec]:
        """The default checks that are not covered. Where CI runs the tests, they are optional."""
        for check in checks:
            covered = self.kinds(check.member)
            by = tuple(kind for kind in (Kind.TESTS, check.kind) if kind in covered and check.required)
            if check.kind not in covered:
                yield replace(check, required=False, covered_by=by) if Kind.TESTS in covered else check
            elif check.kind is Kind.BUILD:
                yield replace(check, required=False, covered_by=by, name=SPARE_BUILD)

    @property
    def install_cover(self) -> tuple[Kind, ...]:
        """The kinds of CI step whose passing proves that the project installs."""
        return (Kind.TESTS,) if self.is_tested else tuple(sorted({each.kind for each in self._labels}))


def cover_of(
    tree: Tree, ci: CiFacts, found: Sequence[DiscoveredProject], projects: Projects
) -> dict[DiscoveredProject, Covered]:
    labels: dict[DiscoveredProject, list[Label]] = {each: [] for each in found}
    for label in (each for each in dict.fromkeys(ci.labels) if each.kind in STANDARD):
        for project in projects.checked_by(label):
            labels[project].append(label)
    hooks = [each for each in dict.fromkeys(ci.hooks) if each.kind in STANDARD]
    return {
        each: Covered(tree, each, labels[each], [hook for hook in hooks if _is_given_to(hook, each, projects)])
        for each in found
    }


def _is_given_to(hook: Label, project: DiscoveredProject, projects: Projects) -> bool:
    """Whether a hook checks a project. It also gets the files of projects below its folder."""
    from_above = within(project.directory, hook.directory) and not projects.is_nested(project)
    return hook.language == project.language.name and (from_above or project in projects.checked_by(hook))
