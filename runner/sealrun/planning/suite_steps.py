"""Which steps of the base's plan may run the tests that a change touches, and what they need."""

from collections.abc import Collection, Iterator
from functools import cached_property

from sealrun.languages.sources import language_of
from sealrun.model import regex as re
from sealrun.model.plan import Kind, Plan, Project, Step
from sealrun.planning.check_config_files import classify, restorer_of, sections_of
from sealrun.planning.check_scripts import followed_command
from sealrun.planning.local_dependencies import local_dependencies
from sealrun.planning.mentions import Mentions
from sealrun.planning.selection import needed_for
from sealrun.source.syntax import MAX_PARSED
from sealrun.source.tree import Tree, parents
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_for
from sealrun.tools.files import join, upwards, within
from sealrun.tools.floors import has_floor
from sealrun.tools.kinds import describes, installer, kinds_of
from sealrun.tools.record import TEST_KINDS

STATIC_KINDS = frozenset((Kind.LINT, Kind.FORMAT, Kind.TYPES))
# Programs that start no test.
_PLAIN = frozenset((
    ":", "[", "[[", "cat", "cd", "chmod", "cp", "echo", "env", "exit", "export", "false", "git", "grep", "head", "jq",
    "ls", "mkdir", "mv", "printf", "pwd", "rm", "set", "sleep", "tail", "tee", "test", "touch", "true", "wc", "which",
))  # fmt: skip


def kinds_in(step: Step) -> set[Kind]:
    return set(step.kinds or (step.kind,))


class SuiteSteps:
    """`paths` are the files in which the base's tests and test runner differ from the head's."""

    def __init__(self, plan: Plan, tree: Tree, paths: Collection[str]) -> None:
        self._plan = plan
        self._tree = tree
        self._paths = paths
        self._reached: dict[tuple[str, str], bool] = {}
        self._mentions: dict[str, Mentions] = {}
        self.has_own_tree = bool(paths)

    @cached_property
    def suites(self) -> set[str]:
        """The required steps that may run those tests."""
        own = (each for each in self._plan.steps if each.runs and each.required and not (each.part_of or each.rejected))
        return {each.id for each in own if self._paths and self._may_run_tests(each) and self._may_see_change(each)}

    @cached_property
    def with_set_up(self) -> set[str]:
        last = {each.job: at for at, each in enumerate(self._plan.steps) if each.id in self.suites}
        earlier = (each for at, each in enumerate(self._plan.steps) if each.job and at < last.get(each.job, -1))
        return needed_for(self._plan, self.suites | {each.id for each in earlier if self._prepares(each)}, set())

    @cached_property
    def has_floor(self) -> bool:
        """Whether the base may fail a suite for its coverage."""
        tree = self._tree
        commands = (call.text for step in self._plan.steps if step.runs for call in self._calls(step))
        names = {name for path in tree.entries if (name := path.rpartition("/")[2])}
        shared = tree.named(*(name for name in names if "." in name and (sections_of(name) or restorer_of(name))))
        files = (each for each in (*shared, *filter(classify, tree.entries)) if tree.entries[each].size <= MAX_PARSED)
        return any(map(has_floor, commands)) or any(has_floor(tree.text(path)) for path in files)

    def _calls(self, step: Step) -> Iterator[Call]:
        return (each.call for each in followed_command(self._tree, step.command or "", step.directory).walk())

    def _prepares(self, step: Step) -> bool:
        """Whether a check also installs or compiles what the tests may need."""
        compiles = any((tool := tool_for(call)) and tool.compiles for call in self._calls(step))
        return compiles or not kinds_in(step).isdisjoint((Kind.DEPS, Kind.BUILD))

    def _may_run_tests(self, step: Step) -> bool:
        kinds, command = kinds_in(step), step.command or ""
        if Kind.TESTS in kinds:
            return True
        if step.scan or step.launch or kinds.isdisjoint((Kind.CUSTOM, Kind.BUILD)):
            return False
        followed = followed_command(self._tree, command, step.directory)
        calls = [each.call for each in followed.walk() if not each.tasks]
        if not (followed.is_whole and calls and all(map(_runs_no_test, calls))):
            return True
        # Even `grep` or `git diff` can compare a result with a test's data.
        words = (join(step.directory, word) for word in re.findall(r"[\w@.+/-]+", command))
        return Kind.CUSTOM in kinds and not self._places.isdisjoint(words)

    @cached_property
    def _places(self) -> set[str]:
        return {each for path in self._paths for each in (path, *parents(path))}

    def _may_see_change(self, step: Step) -> bool:
        if step.view and "." not in step.view.paths and self._places.isdisjoint(step.view.paths):
            return False
        project = self._projects.get(step.project)
        if project is None or Kind.CUSTOM in kinds_in(step) or not within(step.directory, project.directory):
            return True
        # A step that runs the suites of several projects has the name of the first.
        if not self._held.get(step.id, set()) <= {step.project}:
            return True
        if (key := (project.name, step.command or "")) not in self._reached:
            calls = list(self._calls(step))
            self._reached[key] = any(self._may_use(project, calls, *each) for each in self._by_project.items())
        return self._reached[key]

    @cached_property
    def _projects(self) -> dict[str, Project]:
        return {each.name: each for each in self._plan.projects}

    @cached_property
    def _held(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for step in self._plan.steps:
            if step.part_of:
                found.setdefault(step.part_of, set()).add(step.project)
        return found

    @cached_property
    def _by_project(self) -> dict[str, set[str | None]]:
        """For the folder of each project that has such files: their languages."""
        found: dict[str, set[str | None]] = {}
        for path in self._paths:
            folder = next((each for each in parents(path) if each in self._plan.by_folder), ".")
            found.setdefault(folder, set()).add(language_of(path))
        return found

    def _may_use(self, project: Project, calls: list[Call], folder: str, languages: set[str | None]) -> bool:
        """Whether a project's suite may use the test files of the project in that folder."""
        own, name = project.directory, folder.rpartition("/")[2]
        if folder in upwards(own) or any(name in call.text or within(call.directory, folder) for call in calls):
            return True
        if within(folder, own):
            # A runner may collect any file of its own language below it, and so may a task that cannot be read.
            known = {tool.language for call in calls if (tool := tool_for(call)) and Kind.TESTS in kinds_of(call)}
            return not known or None in languages or not languages.isdisjoint((*project.stacks, *known))
        if any(within(folder, each) or within(each, folder) for each in local_dependencies(self._tree, own)):
            return True
        return self._mentions.setdefault(own, Mentions(self._tree, self._tree.under(own))).has_path_part(name)


def _runs_no_test(call: Call) -> bool:
    if call.program in _PLAIN or describes(call) or installer(call):
        return True
    tool, kinds = tool_for(call), set(kinds_of(call))
    # A coverage tool that starts tests has been taken off as their launcher, so this call only reports.
    reports = tool and not tool.kinds and tool.settings.affects == TEST_KINDS
    # A build of no language, such as an image's, may run anything.
    builds = kinds == {Kind.BUILD} and tool and tool.language
    return bool(reports or builds or (kinds and kinds <= STATIC_KINDS))
