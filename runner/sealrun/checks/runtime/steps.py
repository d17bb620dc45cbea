"""The runtime steps of one project in one matrix cell."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace

from sealrun.checks.runtime.sites import tracked_site
from sealrun.checks.runtime.suites import ARTIFACTS, BROWSER, Suite, find_suite
from sealrun.config.runtime import FORMS, Runtime
from sealrun.languages.go import runtime as go
from sealrun.languages.node import runtime as node
from sealrun.languages.programs import FRESH, Program, Server, Site, procfile_server, routes
from sealrun.languages.python import runtime as python
from sealrun.languages.registry import languages
from sealrun.languages.ruby import runtime as ruby
from sealrun.languages.rust import runtime as rust
from sealrun.languages.topics.project import ProjectContext
from sealrun.model.errors import UsageError
from sealrun.model.plan import Environment, Kind, Plan, Project, Step
from sealrun.model.runtime import OUTPUT_FOLDER, Launch, Probe, Sample
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.tools.files import join, relative

_FINDERS: dict[str, Callable[[ProjectContext], Program]] = {
    "node": node.find,
    "python": python.find,
    "rust": rust.find,
    "go": go.find,
    "ruby": ruby.find,
}
_FIRST_WORDS = {
    "node": "node npm npx pnpm yarn bun",
    "python": "python python3 uv uvicorn gunicorn flask",
    "rust": "cargo",
    "go": "go",
    "ruby": "ruby bundle rackup puma rails bin/rails",
}
_COMPILES = {"go run": "go build ./...", "cargo run": "cargo build"}


class ProjectSteps:
    def __init__(
        self, plan: Plan, scene: PlanContext, project: Project, settings: Runtime, environments: list[Environment]
    ) -> None:
        self._plan = plan
        self._scene = scene
        self._project = project
        self._settings = settings
        self._environments = environments
        spoken = settings.forms if settings.forms and not scene.asks_for(Kind.RUNTIME) else FORMS
        self._forms = set(spoken).difference(settings.skip)
        self._surveys = {
            stack.name: ProjectContext(
                scene.tree, project.directory, tuple(stack.members(scene.tree, project.directory))
            )
            for stack in languages()
            if stack.name in project.stacks and self._environment(stack.name)
        }
        self._programs = {name: _FINDERS[name](survey) for name, survey in self._surveys.items()}

    def all(self) -> Iterator[Step]:
        settings, forms = self._settings, self._forms
        servers, site = self._servers(), self._site()
        served = [self._server_step(stack, each, index, len(servers)) for index, (stack, each) in enumerate(servers)]
        hosted = [self._site_step(*site, alone=not served)] if site else []
        # The one that the suite and the browser visit.
        main = next(iter([*hosted, *served] if settings.site and not settings.start else [*served, *hosted]), None)
        if main is None and (asked := (settings.forms & forms) - {"cli", "e2e"}):
            raise self._unfound(
                f"has settings for `{min(asked)}`, and no server or site was found",
                "Set `runtime.start` or `runtime.site`.",
            )
        yield from served if "server" in forms else ()
        yield from hosted if "site" in forms or ("server" in settings.forms and not served) else ()
        yield from self._package_steps()
        for stack in self._project.stacks if self._scene.asks_for(Kind.RUNTIME) else ():
            if stack not in self._surveys:
                reason = f"the project has no {stack} check, so its {stack} dependencies are not installed"
                yield Step(self._id(stack), self._project.name, Kind.RUNTIME, None, required=False, reason=reason)
        if "e2e" in forms and (suite := self._suite()):
            yield self._suite_step(suite, main)
        if main and main.launch and settings.pages and "pages" in forms:
            launch = replace(main.launch, form="pages", pages=settings.pages, widths=settings.widths, packages=BROWSER)
            yield self._visiting(
                main, replace(main, id=self._id("pages"), tool="pages", launch=launch), (OUTPUT_FOLDER,)
            )

    def _unfound(self, problem: str, remedy: str) -> UsageError:
        return UsageError(
            f"{self._scene.config_file}: `runtime` {problem} in the project `{self._project.name}`", remedy
        )

    def _environment(self, stack: str) -> Environment | None:
        fitting = (
            each
            for each in self._environments
            if not stack or any(tool.name == stack for tool in each.image.toolchains)
        )
        return next(fitting, None)

    def _id(self, name: str) -> StepId:
        return StepId.of(self._project.name, Kind.RUNTIME, name, self._environments[0].step_id.cell)

    def _step(self, name: str, stack: str, command: str, origin: str, launch: Launch, directory: str = "") -> Step:
        environment = self._environment(stack) or self._environments[0]
        builds = [
            each.id
            for each in self._plan.steps
            if each.kind is Kind.BUILD and each.environment == environment.id and each.runs
        ]
        # The others' builds leave nothing that their program needs, and Python's would leave a stale wheel.
        builds = builds if stack not in ("python", "ruby") or self._scene.config.verify.commands.build else []
        return Step(
            self._id(name),
            self._project.name,
            Kind.RUNTIME,
            command,
            origin,
            launch.form,
            environment.id,
            directory or self._project.directory,
            self._settings.env,
            needs=tuple(builds),
            builds_on=next(reversed(builds), None),
            launch=replace(launch, patience=self._settings.timeout),
        )

    def _stack_of(self, command: str) -> str:
        words = set(command.split())
        return next(
            (name for name in self._programs if not words.isdisjoint(_FIRST_WORDS[name].split())),
            next(iter(self._programs), ""),
        )

    def _servers(self) -> list[tuple[str, Server]]:
        tree, directory, start = self._scene.tree, self._project.directory, self._settings.start
        named = Server(start, self._scene.config_file, directory) if start else procfile_server(tree, directory)
        if named is None:
            return [(stack, server) for stack, program in self._programs.items() for server in program.servers]
        stack = self._stack_of(named.command)
        compiles = [each for words, each in _COMPILES.items() if words in named.command]
        if not start and stack in ("python", "ruby"):  # what a platform does for Django and Rails
            compiles = [each.prepare for each in self._programs[stack].servers]
        if stack == "go" and named.command.partition("; ")[2].startswith(("bin/", "./bin/")):
            compiles = ["go build -o bin/ ./..."]  # where a Procfile's platform puts them
        if stack == "rust" and "target/release/" in named.command:
            compiles = ["cargo build --release"]
        return [(stack, replace(named, prepare="\n".join(filter(None, [*compiles, named.prepare]))))]

    def _probes(self) -> tuple[Probe, ...]:
        return tuple(
            Probe(each.path, each.method, each.status, each.body, each.json_, each.headers, each.send)
            for each in self._settings.requests
        )

    def _server_step(self, stack: str, server: Server, index: int, count: int) -> Step:
        """The settings are for the first."""
        settings = Runtime() if index else self._settings
        launch = Launch(
            prepare=settings.prepare or server.prepare,
            port=settings.port,
            certain=server.certain or bool(settings.requests),
            requests=() if index else self._probes(),
            routes=routes(self._scene.tree, server.directory),
        )
        name = "server" if count == 1 else f"server-{server.name or stack}"
        return self._step(name, stack, server.command, server.origin, launch, server.directory)

    def _site(self) -> tuple[str, Site] | None:
        found = [(stack, each.site) for stack, each in self._programs.items() if each.site]
        if self._settings.site:
            site = Site(join(self._project.directory, self._settings.site), self._scene.config_file)
            same = (each for each in found if each[1].folder == site.folder)
            return next(same, ("node" if "node" in self._programs else next(iter(self._programs), ""), site))
        if found or self._servers() or any(each.package for each in self._programs.values()):
            return next(iter(found), None)
        tracked = tracked_site(self._scene.tree, self._project.directory)
        return ("", tracked) if tracked else None

    def _site_step(self, stack: str, site: Site, *, alone: bool) -> Step:
        folder = relative(site.folder, self._project.directory)
        python = "python3" if self._environments[0].image.reference else "/usr/bin/python3"
        command = f"{python} -Iu -m http.server --bind 127.0.0.1 --directory {shlex.quote(f'./{folder}')} $PORT"
        prepare = (self._settings.prepare if alone else None) or site.prepare
        launch = Launch(
            "site",
            prepare=prepare,
            port=self._settings.port if alone else None,
            site=folder,
            requests=self._probes() if alone else (),
        )
        return self._step("site", stack, command, site.origin, launch)

    def _package_steps(self) -> Iterator[Step]:
        packages = {stack: each.package for stack, each in self._programs.items() if each.package}
        given = [Sample(each.command, each.exit_code, each.output, each.stdin) for each in self._settings.samples]
        given = given if "cli" in self._forms else []
        for stack, package in sorted(packages.items(), key=lambda each: not each[1].programs):
            suffix = f"-{stack}" if len(packages) > 1 else ""
            helps = [Sample(f"{shlex.quote(f'{FRESH}/bin/{name}')} --help", guessed=True) for name in package.programs]
            uses = {"cli": [*helps, *given], "library": [Sample(package.library)] if package.library else []}
            uses, given = {form: samples for form, samples in uses.items() if samples and form in self._forms}, []
            if not uses:
                continue
            install = self._step(f"install{suffix}", stack, package.install, package.origin, Launch("install"))
            yield replace(install, installs=stack in ("node", "python", "ruby"), env={})
            for form, samples in uses.items():
                step = self._samples_step(form, suffix, stack, package.origin, samples)
                yield replace(step, needs=(*install.needs, install.id), builds_on=install.id)
        if given:
            yield self._samples_step("cli", "", self._stack_of(given[0].command), self._scene.config_file, given)

    def _samples_step(self, form: str, suffix: str, stack: str, origin: str, samples: list[Sample]) -> Step:
        command = "\n".join(each.command for each in samples)
        return self._step(form + suffix, stack, command, origin, Launch(form, samples=tuple(samples)))

    def _suite(self) -> Suite | None:
        found = find_suite(self._surveys["node"]) if "node" in self._surveys else None
        given = self._settings.e2e
        if given and given.command:
            return replace(found or Suite("", ""), command=given.command, origin=self._scene.config_file)
        if given and not found:
            raise self._unfound(
                "asks for `e2e`, and no Playwright or Cypress suite was found", "Set `runtime.e2e.command`."
            )
        return found

    def _suite_step(self, suite: Suite, main: Step | None) -> Step:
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
        step = self._step("e2e", "node" if "node" in self._surveys else "", suite.command, suite.origin, launch)
        if main and main.environment != step.environment:
            problem = (
                "the suite and the server are of different stacks; set `verify.commands.deps` to install both together"
            )
            return replace(step, unsupported=problem)
        return self._visiting(main, step, ARTIFACTS)

    def _visiting(self, main: Step | None, step: Step, artifacts: tuple[str, ...]) -> Step:
        """A server that does not start is reported once, by its own check."""
        needs = (main.id,) if main and main.tool in self._forms else ()
        return replace(
            step, needs=(*step.needs, *needs), artifacts=tuple(join(step.directory, each) for each in artifacts)
        )
