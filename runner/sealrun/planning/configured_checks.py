"""The projects and the checks that the configuration and verify.sh name."""

import shlex
from collections.abc import Iterable, Iterator

from sealrun.config.load import defaults
from sealrun.config.schema import Config, ProjectSettings
from sealrun.config.values import suggestion
from sealrun.languages.manifests import manifest_folders
from sealrun.languages.registry import languages
from sealrun.languages.topics.project import Build, CheckSpec
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.planning.discovery import DiscoveredProject
from sealrun.source.tree import EXECUTABLE, Tree
from sealrun.tools.files import first

CONFIGURED = "configured"
_LANGUAGE_NAMES = [language.name for language in languages()]


def pipeline_script(tree: Tree, config: Config) -> str | None:
    """The path of verify.sh, if it replaces the whole pipeline."""
    return None if config.verify.commands.test else first(tree, ".", "verify.sh", "scripts/verify.sh")


class Configured:
    def __init__(self, context: PlanContext) -> None:
        self._tree = context.tree
        self._config = context.config
        self._file = context.config_file
        self.folders = {each.path or name: (name, each) for name, each in context.config.projects.items()}
        self.script = pipeline_script(context.tree, context.config)

    def projects(self) -> Iterator[DiscoveredProject]:
        for directory, (name, settings) in self.folders.items():
            if not self._tree.under(directory):
                raise UsageError(
                    f"{self._file}: the project `{name}` is in {directory}, and the commit has no such folder",
                    "Correct its `path`, or commit the folder.",
                )
            if unknown := set(settings.stack).difference(_LANGUAGE_NAMES):
                raise UsageError(
                    f"{self._file}: `{min(unknown)}` is not a language that sealrun knows",
                    suggestion(min(unknown), _LANGUAGE_NAMES),
                )
            found = {
                language: manifest_folders(self._tree, language.manifests).get(directory) for language in languages()
            }
            chosen = [
                language
                for language, manifest in found.items()
                if (language.name in settings.stack if settings.stack else manifest)
            ]
            if not chosen and not self.commands(directory):
                raise UsageError(
                    f"{self._file}: the project `{name}` has no known manifest",
                    "Give it `commands`, or name its language under `stack`.",
                )
            yield from (
                DiscoveredProject(
                    directory, each, found[each] or self._file, tuple(each.members(self._tree, directory))
                )
                for each in chosen
            )

    def _script_command(self, script: str) -> str:
        text = self._tree.text(script)
        if text.startswith("#!") and self._tree.entries[script].mode == EXECUTABLE:
            return f"./{script}"
        return f"{text[2:].partition(chr(10))[0].strip() if text.startswith('#!') else 'bash'} {shlex.quote(script)}"

    def project(self, directory: str) -> tuple[str, ProjectSettings]:
        return self.folders.get(directory) or (directory, defaults(ProjectSettings))

    def commands(self, directory: str) -> dict[Kind, str]:
        shared = self._config.verify.commands.by_kind() if directory == "." else {}
        return shared | self.project(directory)[1].commands.by_kind()

    def checks(self, directory: str) -> list[CheckSpec]:
        """What the configuration and verify.sh ask for in a folder."""
        checks = [
            CheckSpec(
                kind,
                CONFIGURED,
                command,
                self._file,
                directory,
                build=Build.NEEDED if kind is Kind.TESTS else Build.UNUSED,
            )
            for kind, command in self.commands(directory).items()
            if kind is not Kind.DEPS
        ]
        if directory == ".":
            new = {
                name: check
                for name, check in self._config.checks.items()
                if check.command and not StepId.is_id(name) and name not in (*Kind, "test")
            }
            checks += [
                CheckSpec(check.kind, name, str(check.command), self._file, ".", build=Build.SEEN, name=name)
                for name, check in new.items()
            ]
            if self.script:
                checks.append(CheckSpec(Kind.CUSTOM, "verify", self._script_command(self.script), self.script, "."))
        return checks

    def refuse_unknown_toolchains(self, matrix: Iterable[str]) -> None:
        per_project = (name for each in self._config.projects.values() for name in each.toolchains)
        known = {name for language in languages() for name in (language.name, *language.extra_toolchains)}
        for name in (*matrix, *self._config.toolchains, *per_project):
            if name not in known:
                raise UsageError(f"`{name}` is not a toolchain", suggestion(name, _LANGUAGE_NAMES))
