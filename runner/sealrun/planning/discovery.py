"""Finds the projects in a tree. Examples, fixtures, docs sites and vendored code are not projects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sealrun.languages.manifests import manifest_folders, vendored_folders
from sealrun.languages.topics.project import Language
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import upwards

_NEVER = re.compile(
    r"[._].*|.*\{.*|vendored|third[-_]?party|extern(al)?|(.*[-_])?(examples?|samples?|demos?|fixtures?|templates?)"
    r"|test[-_]?data|playgrounds?|v?env|dist"
)
_ONLY_IF_CI_CHECKS_IT = re.compile(
    r"docs?|documentation|(web|docs?-)?site|(tests?|spec|e2e|bench\w*|perf|fuzz)([-_].*)?|ci|hack"
)
_ONLY_WITH_TESTS = re.compile(r"tools?|scripts?|assets|requirements")


@dataclass(frozen=True)
class DiscoveredProject:
    """A folder that has a manifest of a known language."""

    directory: str
    language: Language
    manifest: str
    members: tuple[str, ...] = field(hash=False)

    @cached_property
    def member_set(self) -> frozenset[str]:
        return frozenset(self.members)


def discover(
    tree: Tree, languages: Sequence[Language], ci: Sequence[Call]
) -> tuple[list[DiscoveredProject], list[str]]:
    """The projects, and the manifests that were passed over."""
    projects: list[DiscoveredProject] = []
    passed_over: list[str] = []
    for language in languages:
        checked = {call.directory for call in ci if call.can_fail and language.kind_of(tree, call)}
        roots: set[str] = set()
        members: set[str] = set()
        for directory, manifest in sorted(
            manifest_folders(tree, language.manifests).items(), key=lambda each: (each[0] != ".", each[0])
        ):
            if directory in members:
                continue
            if _is_project(
                tree, language, directory, directory in checked, nested=bool(roots.intersection(upwards(directory)))
            ):
                projects.append(
                    DiscoveredProject(directory, language, manifest, tuple(language.members(tree, directory)))
                )
                roots.add(directory)
                members.update(projects[-1].members)
            else:
                passed_over.append(manifest)
    return sorted(projects, key=lambda each: (each.directory != ".", each.directory)), passed_over


def may_be_project(tree: Tree, directory: str) -> bool:
    """Whether a folder that no CI checks may be a project, going by its path alone."""
    aside = any(map(_ONLY_IF_CI_CHECKS_IT.fullmatch, directory.lower().split("/")))
    return directory == "." or not (aside or _is_excluded(tree, directory))


def _is_excluded(tree: Tree, directory: str) -> bool:
    names = directory.lower().split("/")
    excluded = any(name in vendored_folders() or _NEVER.fullmatch(name) for name in names)
    return excluded or not tree.submodules.keys().isdisjoint(upwards(directory))


def _is_project(tree: Tree, language: Language, directory: str, checked_by_ci: bool, *, nested: bool) -> bool:
    if directory == ".":
        return True
    names = directory.lower().split("/")
    if _is_excluded(tree, directory):
        return False
    if checked_by_ci:
        return True
    if any(map(_ONLY_IF_CI_CHECKS_IT.fullmatch, names)):
        return False
    return (
        language.has_tests(tree, directory, tree.under(directory))
        if nested or any(map(_ONLY_WITH_TESTS.fullmatch, names))
        else True
    )
