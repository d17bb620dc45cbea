"""A project in a language that has no default checks makes the run incomplete, unless something does check it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

from sealrun.ci.inspection import inspect
from sealrun.model import regex as re
from sealrun.model.ci import CiJob, Disposition
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.model.tasks import positioned
from sealrun.planning.context import PlanContext
from sealrun.planning.discovery import may_be_project
from sealrun.source.tree import Tree
from sealrun.tools.files import existing, first, folder_of, join, relative, upwards


@dataclass(frozen=True)
class _Language:
    name: str
    # Each is a list of words.
    manifests: str
    endings: str
    programs: str
    # Another language's package often builds it, or carries its manifest for others' sake.
    embedded: bool = False


_LANGUAGES = (
    _Language("PHP", "composer.json", ".php", "composer php phpunit pest paratest phpstan psalm phpcs behat sail"),
    _Language(
        "JVM",
        "pom.xml settings.gradle settings.gradle.kts build.gradle build.gradle.kts build.sbt project.clj deps.edn",
        ".java .kt .scala .groovy .clj .cljc .cljs",
        "mvn mvnw gradle gradlew sbt mill ant java javac kotlinc lein clojure clj bb shadow-cljs flutter",
    ),
    _Language("Elixir", "mix.exs", ".ex", "mix elixir"),
    _Language("Erlang", "rebar.config", ".erl", "rebar rebar3 erl erlc mix"),
    _Language("Gleam", "gleam.toml", ".gleam", "gleam"),
    _Language(".NET", "*.sln *.slnx *.csproj *.fsproj *.vbproj", ".cs .fs .vb", "dotnet msbuild"),
    _Language("Swift", "Package.swift", ".swift", "swift xcodebuild fastlane", embedded=True),
    _Language("Dart", "pubspec.yaml", ".dart", "dart flutter melos"),
    _Language("Haskell", "stack.yaml *.cabal", ".hs", "cabal stack ghc"),
    _Language("OCaml", "dune-project", ".ml", "dune opam"),
    _Language("Zig", "build.zig", ".zig", "zig", embedded=True),
    _Language("Julia", "Project.toml", ".jl", "julia"),
    _Language("R", "DESCRIPTION", ".R .r", "r rscript"),
    _Language("Perl", "Makefile.PL Build.PL dist.ini cpanfile", ".pm", "perl prove dzil cpanm"),
    _Language("Lua", "*.rockspec", ".lua", "lua luajit luarocks busted nvim"),
    _Language("Crystal", "shard.yml", ".cr", "crystal shards"),
    _Language("Nim", "*.nimble", ".nim", "nim nimble"),
    _Language("Elm", "elm.json", ".elm", "elm elm-test"),
    _Language("Solidity", "foundry.toml", ".sol", "forge hardhat"),
    _Language("Deno", "deno.json deno.jsonc", ".ts .tsx .js", "deno"),
    _Language(
        "C",
        "CMakeLists.txt meson.build configure.ac",
        ".c .cc .cpp .cxx .h .hpp .f90",
        "cmake ctest meson ninja configure autoreconf make gcc cc g++ c++ clang clang++ bazel",
        embedded=True,
    ),
)
# What these run cannot be seen, and may be anything.
_OPAQUE = {"docker", "docker-compose", "podman", "nix", "bazel", "bazelisk", "earthly", "dagger"}
_BUILD_FILES = ("pyproject.toml", "setup.py", "build.rs", "Cargo.toml", "package.json", "Rakefile")
_TEST = re.compile(r"(?i)(^|/|\.)(tests?|specs?|t)/|(^|/)test[^/]*$|(tests?|spec)\.\w+$")
_MOST_LISTED = 20
_NONE = Environment("unchecked", ".", ImageSpec())


def is_manifest_waiver(key: str) -> bool:
    path, _, language = key.rpartition(":")
    names = (name for each in _LANGUAGES if _key(each) == language for name in each.manifests.split())
    return any(fnmatchcase(path.rpartition("/")[2], name) for name in names)


def add_unchecked(plan: Plan, context: PlanContext) -> Plan:
    if context.config.projects or context.options.one_job or first(context.tree, ".", "verify.sh", "scripts/verify.sh"):
        return plan
    search, steps, notes = _Search(plan, context), list[Step](), list[str]()
    taken = {step.id for step in plan.steps}
    for language in _LANGUAGES:
        for manifest in search.unchecked(language):
            folder, waiver = folder_of(manifest), f"{manifest}:{_key(language)}"
            step = Step(StepId.of(folder, Kind.TESTS, _key(language)), folder, Kind.TESTS, "", manifest, waiver=waiver)
            if reason := context.config.ci.waive.get(waiver):
                notes.append(f"Nothing checks {manifest}, which is waived: {reason}")
            elif step.id not in taken and len(steps) < _MOST_LISTED:
                cause = (
                    f"nothing checks {manifest}: no step of CI does, and sealrun has no defaults for {language.name}"
                )
                steps.append(replace(step, environment=_NONE.id, directory=folder, unsupported=cause))
    environments = (*plan.environments, *[_NONE] * bool(steps))
    return replace(plan, environments=environments, steps=(*plan.steps, *steps), notes=(*plan.notes, *notes))


def _key(language: _Language) -> str:
    return language.name.lower().replace(".", "dot")


class _Search:
    def __init__(self, plan: Plan, context: PlanContext) -> None:
        self._plan = plan
        self._context = context
        self._tree = context.tree
        self._known = {each.directory for each in plan.projects}

    def unchecked(self, language: _Language) -> Iterator[str]:
        tree, found = self._tree, dict[str, str]()
        for name in language.manifests.split():
            for path in tree.named_like(name) if "*" in name else tree.named(name):
                found.setdefault(folder_of(path), path)
        for folder, manifest in sorted(found.items()):
            # One below another is a module of it.
            is_outermost = found.keys().isdisjoint(upwards(folder)[1:])
            if is_outermost and self._is_project(language, manifest) and not self._is_checked(language, folder):
                yield manifest

    def _is_project(self, language: _Language, manifest: str) -> bool:
        tree, folder = self._tree, folder_of(manifest)
        around = self._known.intersection(upwards(folder))
        if not may_be_project(tree, folder) or (language.name == "Deno" and around):
            return False
        endings = tuple(language.endings.split())
        own = (path for path in tree.under(folder) if path.endswith(endings) and path != manifest)
        sources = [
            name for path in own if not re.search(r"(^|/)(vendor|node_modules)/", name := relative(path, folder))
        ]
        if language.embedded and any(_builds_it(tree, each, language) for each in around):
            return False
        # As with the known languages, one inside another project counts only if it has tests.
        if around - {folder} or (language.embedded and around):
            return any(map(_TEST.search, sources))
        return bool(sources)

    def _is_checked(self, language: _Language, folder: str) -> bool:
        wanted, above = {*language.programs.split(), *_OPAQUE}, upwards(folder)
        below = (where for where in self._programs if folder in upwards(where))
        return any(not wanted.isdisjoint(self._programs.get(where, ())) for where in (*above, *below))

    @cached_property
    def _programs(self) -> dict[str, set[str]]:
        """By folder, those that a check runs, or that a step of CI would run which is accounted for otherwise."""
        scripts = {(step.command, step.directory) for step in self._plan.steps if step.command and not step.scan}
        found: dict[str, set[str]] = {}
        for job in self._context.ci_jobs:
            for _, step in positioned(job.steps) if self._counts(job) else ():
                folder = "." if "$" in step.directory else join(".", step.directory.lstrip("/"))
                scripts.add((step.script, folder))
                if not re.search("setup|install|cache", step.uses):
                    found.setdefault(".", set()).update(re.findall(r"[a-z0-9]+", step.uses.partition("@")[0].lower()))
        for script, folder in scripts:
            programs = inspect(self._tree, script, folder, {}).programs if script else ()
            found.setdefault(folder, set()).update(each.rpartition("/")[2].lower() for each in programs)
        return found

    def _counts(self, job: CiJob) -> bool:
        if not job.ruling or job.ruling.disposition is not Disposition.NOT_GATING:
            return True
        # With a base, the changed files may be all that keeps it from running.
        return bool(self._context.options.base and re.search("paths|this change", job.ruling.reason))


def _builds_it(tree: Tree, project: str, language: _Language) -> bool:
    text = "\n".join(tree.text(path) for path in existing(tree, project, *_BUILD_FILES)).lower()
    words = {*re.findall(r"[a-z]+", text)}
    return not words.isdisjoint({*language.programs.split(), "scikit", "skbuild", "mesonpy"} - {"make", "configure"})
