"""The runtime steps of one project in one matrix cell."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sealrun.checks.runtime.servers import procfile_server, routes
from sealrun.checks.runtime.sites import tracked_site
from sealrun.config.runtime import FORMS, Runtime
from sealrun.languages.registry import languages, records
from sealrun.languages.topics.project import ProjectContext
from sealrun.languages.topics.runtime import FRESH, RuntimeSupport, Server, Site, Suite
from sealrun.model.errors import UsageError
from sealrun.model.plan import Environment, Kind, Plan, Project, Step
from sealrun.model.runtime import OUTPUT_FOLDER, Launch, Probe, Sample
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.tools.end_to_end import ARTIFACTS, BROWSER
from sealrun.tools.files import join, relative


class ProjectSteps:
    def __init__(
        self, plan: Plan, context: PlanContext, project: Project, settings: Runtime, environments: list[Environment]
    ) -> None:
        self._plan = plan
        self._context = context
        self._project = project
        self._settings = settings
        self._environments = environments
        mentioned = settings.forms if settings.forms and not context.asks_for(Kind.RUNTIME) else FORMS
        self._forms = set(mentioned).difference(settings.skip)
        self._support = records("runtime", RuntimeSupport)
        self._contexts = {
            language.name: ProjectContext(
                context.tree, project.directory, tuple(language.members(context.tree, project.directory))
            )
            for language in languages()
            if language.name in project.stacks and language.name in self._support and self._environment(language.name)
        }
        self._programs = {name: self._support[name].find(each) for name, each in self._contexts.items()}

    def all(self) -> Iterator[Step]:
        settings, forms = self._settings, self._forms
        servers, site = self._servers(), self._site()
        served = [
            self._server_step(language, each, index, len(servers)) for index, (language, each) in enumerate(servers)
        ]
        hosted = [self._site_step(*site, alone=not served)] if site else []
        # The one that the suite and the browser visit.
        main = next(iter([*hosted, *served] if settings.site and not settings.start else [*served, *hosted]), None)
        if main is None and (asked := (settings.forms & forms) - {"cli", "e2e"}):
            raise self._usage_error(
                f"has settings for `{min(asked)}`, and no server or site was found",
                "Set `runtime.start` or `runtime.site`.",
            )
        yield from served if "server" in forms else ()
        yield from hosted if "site" in forms or ("server" in settings.forms and not served) else ()
        yield from self._package_steps()
        for language in self._project.stacks if self._context.asks_for(Kind.RUNTIME) else ():
            if language not in self._contexts:
                reason = f"the project has no {language} check, so its {language} dependencies are not installed"
                if language not in self._support:
                    reason = f"sealrun cannot find what to start in {language}; set `runtime.start`"
                yield Step(self._id(language), self._project.name, Kind.RUNTIME, None, required=False, reason=reason)
        if "e2e" in forms and (suite := self._suite()):
            yield self._suite_step(*suite, main)
        if main and main.launch and settings.pages and "pages" in forms:
            launch = replace(main.launch, form="pages", pages=settings.pages, widths=settings.widths, packages=BROWSER)
            yield Step(
                self._id("pages"),
                main.project,
                Kind.RUNTIME,
                main.command,
                main.origin,
                "pages",
                main.environment,
                main.directory,
                main.env,
                needs=(*main.needs, *self._awaited(main)),
                builds_on=main.builds_on,
                artifacts=(join(main.directory, OUTPUT_FOLDER),),
                launch=launch,
            )

    def _usage_error(self, problem: str, remedy: str) -> UsageError:
        return UsageError(
            f"{self._context.config_file}: `runtime` {problem} in the project `{self._project.name}`", remedy
        )

    def _environment(self, language: str) -> Environment | None:
        fitting = (
            each
            for each in self._environments
            if not language or any(tool.name == language for tool in each.image.toolchains)
        )
        return next(fitting, None)

    def _id(self, name: str) -> StepId:
        return StepId.of(self._project.name, Kind.RUNTIME, name, self._environments[0].step_id.cell)

    def _step(
        self,
        name: str,
        language: str,
        command: str,
        origin: str,
        launch: Launch,
        directory: str = "",
        *,
        installed: str | None = None,
        after: Sequence[str] = (),
        artifacts: Sequence[str] = (),
        unsupported: str | None = None,
    ) -> Step:
        """It starts from the project's build, or from the fresh install that `installed` names."""
        directory, is_install = directory or self._project.directory, launch.form == "install"
        environment = self._environment(language) or self._environments[0]
        builds = [
            each.id
            for each in self._plan.steps
            if each.kind is Kind.BUILD and each.environment == environment.id and each.runs
        ]
        support = self._support.get(language)
        if support and not support.needs_build and not self._context.config.verify.commands.build:
            builds = []
        return Step(
            self._id(name),
            self._project.name,
            Kind.RUNTIME,
            command,
            origin,
            launch.form,
            environment.id,
            directory,
            {} if is_install else self._settings.env,
            needs=(*builds, *filter(None, [installed]), *after),
            builds_on=installed or next(reversed(builds), None),
            artifacts=tuple(join(directory, each) for each in artifacts),
            installs=is_install and self._support[language].install_downloads,
            unsupported=unsupported,
            launch=replace(launch, patience=self._settings.timeout),
        )

    def _language_of(self, command: str) -> str:
        words = set(command.split())
        return next(
            (name for name in self._programs if not words.isdisjoint(self._support[name].commands)),
            next(iter(self._programs), ""),
        )

    def _servers(self) -> list[tuple[str, Server]]:
        tree, directory, start = self._context.tree, self._project.directory, self._settings.start
        named = Server(start, self._context.config_file, directory) if start else procfile_server(tree, directory)
        if named is None:
            return [(language, server) for language, program in self._programs.items() for server in program.servers]
        language = self._language_of(named.command)
        prepare = "\n".join(filter(None, [*self._preparation(language, named.command), named.prepare]))
        return [(language, replace(named, prepare=prepare))]

    def _preparation(self, language: str, command: str) -> list[str]:
        """What must run before a server's command that the configuration or a Procfile gives."""
        support = self._support.get(language)
        if support and (build := support.build_for(command)):
            return [build]
        if support and support.prepares_procfile and not self._settings.start:
            return [each.prepare for each in self._programs[language].servers]
        return [
            build for each in self._support.values() for phrase, build in each.compiles.items() if phrase in command
        ]

    def _probes(self) -> tuple[Probe, ...]:
        return tuple(
            Probe(each.path, each.method, each.status, each.body, each.json_, each.headers, each.send)
            for each in self._settings.requests
        )

    def _server_step(self, language: str, server: Server, index: int, count: int) -> Step:
        """The settings apply only to the first server."""
        settings = Runtime() if index else self._settings
        launch = Launch(
            prepare=settings.prepare or server.prepare,
            port=settings.port,
            certain=server.certain or bool(settings.requests),
            requests=() if index else self._probes(),
            routes=routes(self._context.tree, server.directory),
        )
        name = "server" if count == 1 else f"server-{server.name or language}"
        return self._step(name, language, server.command, server.origin, launch, server.directory)

    def _site(self) -> tuple[str, Site] | None:
        found = [(language, each.site) for language, each in self._programs.items() if each.site]
        if self._settings.site:
            site = Site(join(self._project.directory, self._settings.site), self._context.config_file)
            builders = (name for name in self._programs if self._support[name].builds_sites)
            same = (each for each in found if each[1].folder == site.folder)
            return next(same, (next(iter([*builders, *self._programs]), ""), site))
        if found or self._servers() or any(each.package for each in self._programs.values()):
            return next(iter(found), None)
        tracked = tracked_site(self._context.tree, self._project.directory)
        return ("", tracked) if tracked else None

    def _site_step(self, language: str, site: Site, *, alone: bool) -> Step:
        folder = relative(site.folder, self._project.directory)
        interpreter = "python3" if self._environments[0].image.reference else "/usr/bin/python3"
        command = f"{interpreter} -Iu -m http.server --bind 127.0.0.1 --directory {shlex.quote(f'./{folder}')} $PORT"
        prepare = (self._settings.prepare if alone else None) or site.prepare
        launch = Launch(
            "site",
            prepare=prepare,
            port=self._settings.port if alone else None,
            site=folder,
            requests=self._probes() if alone else (),
        )
        return self._step("site", language, command, site.origin, launch)

    def _package_steps(self) -> Iterator[Step]:
        packages = {language: each.package for language, each in self._programs.items() if each.package}
        given = [Sample(each.command, each.exit_code, each.output, each.stdin) for each in self._settings.samples]
        given = given if "cli" in self._forms else []
        for language, package in sorted(packages.items(), key=lambda each: not each[1].programs):
            suffix = f"-{language}" if len(packages) > 1 else ""
            helps = [Sample(f"{shlex.quote(f'{FRESH}/bin/{name}')} --help", guessed=True) for name in package.programs]
            uses = {"cli": [*helps, *given], "library": [Sample(package.library)] if package.library else []}
            uses, given = {form: samples for form, samples in uses.items() if samples and form in self._forms}, []
            if not uses:
                continue
            install = self._step(f"install{suffix}", language, package.install, package.origin, Launch("install"))
            yield install
            for form, samples in uses.items():
                yield self._samples_step(form, suffix, language, package.origin, samples, install.id)
        if given:
            yield self._samples_step("cli", "", self._language_of(given[0].command), self._context.config_file, given)

    def _samples_step(
        self, form: str, suffix: str, language: str, origin: str, samples: list[Sample], installed: str | None = None
    ) -> Step:
        command = "\n".join(each.command for each in samples)
        return self._step(
            form + suffix, language, command, origin, Launch(form, samples=tuple(samples)), installed=installed
        )

    def _suite(self) -> tuple[str, Suite] | None:
        finders = {name: finder for name in self._contexts if (finder := self._support[name].find_suite)}
        suites = ((name, suite) for name, finder in finders.items() if (suite := finder(self._contexts[name])))
        language, found = next(suites, (next(iter(finders), ""), None))
        given = self._settings.e2e
        if given and given.command:
            return language, replace(found or Suite("", ""), command=given.command, origin=self._context.config_file)
        if given and not found:
            raise self._usage_error(
                "asks for `e2e`, and no Playwright or Cypress suite was found", "Set `runtime.e2e.command`."
            )
        return (language, found) if found else None

    def _suite_step(self, language: str, suite: Suite, main: Step | None) -> Step:
        settings = self._settings
        # A suite that starts its own server does so, unless another is named and its settings can be overridden.
        overridden = (settings.start or settings.site) and not (settings.e2e and settings.e2e.command)
        main = None if suite.has_server and not overridden else main
        launch = Launch("e2e")
        if main and main.launch:
            move = (
                f"cd {shlex.quote(f'./{relative(main.directory, self._project.directory)}')}\n"
                if main.directory != self._project.directory
                else ""
            )
            prepare = main.launch.prepare and move + main.launch.prepare
            launch = replace(main.launch, form="e2e", start=move + str(main.command), prepare=prepare)
        launch = replace(
            launch,
            packages=suite.packages,
            suite_seconds=settings.e2e.timeout if settings.e2e else launch.suite_seconds,
        )
        given = ("e2e", language, suite.command, suite.origin, launch)
        if main and main.environment != (self._environment(language) or self._environments[0]).id:
            problem = (
                "the suite and the server are in different languages; "
                "set `verify.commands.deps` to install both together"
            )
            return self._step(*given, unsupported=problem)
        return self._step(*given, after=self._awaited(main), artifacts=ARTIFACTS)

    def _awaited(self, main: Step | None) -> tuple[str, ...]:
        """A server that does not start is reported once, by its own check."""
        return (main.id,) if main and main.tool in self._forms else ()
