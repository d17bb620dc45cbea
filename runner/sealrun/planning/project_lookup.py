"""Tells which of a repository's projects a call or a label is about."""

from collections.abc import Container, Iterable, Mapping, Sequence

from sealrun.ci.inspection.found import Label
from sealrun.planning.discovery import DiscoveredProject
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import join, nesting, upwards, within


class Projects:
    """Indexed, so that the work for each project does not grow with the number of the others."""

    def __init__(self, tree: Tree, found: Sequence[DiscoveredProject]) -> None:
        self._tree = tree
        self._by_folder: dict[str, list[DiscoveredProject]] = {}
        self._by_language: dict[str, dict[str, DiscoveredProject]] = {}
        for each in found:
            self._by_folder.setdefault(each.directory, []).append(each)
            self._by_language.setdefault(each.language.name, {})[each.directory] = each
        self._nested = {language: nesting(folders) for language, folders in self._by_language.items()}

    def at(self, directory: str) -> list[DiscoveredProject]:
        return self._by_folder.get(directory, [])

    def nested_in(self, project: DiscoveredProject) -> tuple[str, ...]:
        """The projects of the same language below this one."""
        return self._nested[project.language.name].get(project.directory, ())

    def is_nested(self, project: DiscoveredProject) -> bool:
        return any(each in self._by_language[project.language.name] for each in upwards(project.directory)[1:])

    def checks(self, calls: Iterable[Call]) -> dict[DiscoveredProject, list[Call]]:
        """The calls that are each project's checks."""
        found: dict[DiscoveredProject, list[Call]] = {}
        for call in (each for each in calls if each.can_fail):
            for projects in self._by_language.values():
                for project in _subjects(self._tree, call, projects):
                    found.setdefault(project, []).extend([call] if project.language.kind_of(self._tree, call) else [])
        return found

    def checked_by(self, label: Label) -> list[DiscoveredProject]:
        """The nearest project of the label's language; for a label with none, all those in the nearest folder."""
        for folder in upwards(label.directory):
            if fitting := [each for each in self.at(folder) if label.language in ("", each.language.name)]:
                return [each for each in fitting if not _is_foreign(self._tree, label.directory, each)]
        return []


def member_of(directory: str, project: DiscoveredProject) -> str | None:
    """The member of a workspace that a command in this folder checks alone."""
    return _nearest(directory, project.member_set) if project.language.members_apart else None


def _subjects(tree: Tree, call: Call, projects: Mapping[str, DiscoveredProject]) -> list[DiscoveredProject]:
    """A call belongs to the project that it runs in, or that its arguments name."""
    if not within(call.directory, ".") or not tree.under(call.directory):
        return []
    words = (word for word in call.arguments if word not in (".", "./..."))
    paths = [join(call.directory, word.partition("=")[2] or word) for word in words]
    present = (path for path in paths if within(path, ".") and (path in tree or tree.under(path)))
    named = {folder for path in present if (folder := _nearest(path, projects))}
    home = _nearest(call.directory, projects)
    if home and (not named or home in named):
        return [] if _is_foreign(tree, call.directory, projects[home]) else [projects[home]]
    return [projects[each] for each in sorted(named)] if home is None or len(named) == 1 else []


def _is_foreign(tree: Tree, directory: str, project: DiscoveredProject) -> bool:
    """A command in an example, or in another folder with its own manifest, checks that and not this project."""
    between = upwards(directory)[: upwards(directory).index(project.directory)]
    return any(
        join(each, name) in tree
        for each in between
        if each not in project.member_set
        for name in project.language.package_manifests or project.language.manifests
    )


def _nearest(path: str, folders: Container[str]) -> str | None:
    return next((folder for folder in upwards(path) if folder in folders), None)
