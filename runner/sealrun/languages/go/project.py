"""Go: modules, workspaces and vendored dependencies."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from sealrun.languages.go.linters import (
    LINTER,
    asked_versions,
    linter_toolchains,
)
from sealrun.languages.go.manifests import MANIFESTS
from sealrun.languages.go.versions import VERSIONS
from sealrun.languages.tool_checks import tool_checks
from sealrun.languages.topics.project import Build, CheckSpec, Language, ProjectContext, ProjectSpec, lines
from sealrun.languages.versions import at_least, numbers
from sealrun.model import regex as re
from sealrun.model.plan import DOWNLOADS, HOME, Environment, ImageSpec, Install, Kind, Resolution
from sealrun.source.tree import Tree
from sealrun.tools.catalog import tools_of
from sealrun.tools.files import existing, folder_of, join, relative, upwards

ENV = {"GOMODCACHE": f"{DOWNLOADS}/go-mod", "GOFLAGS": "-modcacherw"}
_LOOKED_FOR = {
    Kind.BUILD: "Go files",
    Kind.TYPES: "go vet in the project's CI",
    Kind.LINT: "golangci-lint in the project's CI, hooks or tasks, or else its settings",
    Kind.FORMAT: "gofmt in the project's CI",
    Kind.TESTS: "a test function in a _test.go file",
}


def _own_files(tree: Tree, module: str) -> list[str]:
    def is_own(path: str) -> bool:
        between = takewhile(lambda folder: folder != module, upwards(folder_of(path)))
        return not any(join(folder, "go.mod") in tree for folder in between)

    ignored = re.compile(r"(^|/)(vendor|testdata|[._][^/]*)/")
    paths = (path for path in tree.under(module) if path.endswith(".go") and is_own(path))
    return [path for path in paths if not ignored.search(relative(path, module))]


def has_tests(tree: Tree, directory: str, _files: Sequence[str] = ()) -> bool:
    sources = (tree.text(path) for path in _own_files(tree, directory) if path.endswith("_test.go"))
    return any(
        re.search(r"^func (Test(?!Main\b)|Fuzz)|// (Unordered o|O)utput:", text, re.MULTILINE) for text in sources
    )


def members(tree: Tree, directory: str) -> list[str]:
    used = re.findall(
        r'^\s*(?:use\s+)?"?([\w./-]+)"?\s*(?://.*)?$', tree.text(join(directory, "go.work")), re.MULTILINE
    )
    return [
        folder for name in used if (folder := join(directory, name)) != directory and join(folder, "go.mod") in tree
    ]


def plan_project(project: ProjectContext) -> ProjectSpec:
    tree = project.tree
    modules = [each for each in (project.directory, *project.members) if join(each, "go.mod") in tree]
    manifests = [*project.existing("go.work"), *(join(each, "go.mod") for each in modules)]
    floors = [
        (found, path)
        for path in manifests
        for found in re.findall(r"^(?:go |toolchain go)(\d[\d.]*)", tree.text(path), re.MULTILINE)
    ]
    allowed = at_least(*max(floors, key=lambda each: numbers(each[0]))) if floors else None
    go = VERSIONS.choose(project, project.suites(PROJECT), allowed)
    race = any(call.starts("go", "test") and "-race" in call.arguments for call in project.configured)
    main = Environment(
        "",
        project.directory,
        ImageSpec((go,)),
        _with_tools(project, _install(project, modules, race)),
        ENV,
        (f"{HOME}/go/bin",),
        {"GOPROXY": "off"},
        resolution=Resolution(tuple(f"repo/{path}" for path in manifests)),
    )
    linter, linter_go = linter_toolchains(project, go, allowed)
    if any(call.program == LINTER for call in project.configured):
        main = replace(main, image=ImageSpec((linter_go, linter)))
    linter_install = _with_tools(project, _install(project, modules, race=False))
    environments = {
        "": main,
        LINTER: replace(main, image=ImageSpec((linter_go, linter)), install=linter_install),
    }
    specs = [spec for module in modules for spec in _checks(project, module)]
    return ProjectSpec(
        environments,
        specs,
        _LOOKED_FOR,
        # GOFLAGS also reaches `go test` inside a make target: no cached test results, and every test's name is printed.
        test_env={"GOFLAGS": f"{ENV['GOFLAGS']} -v -count=1"},
        # The linter may need an older Go than the tests should run on.
        static_environment=LINTER if any(call.program == LINTER for call in project.static) else "",
    )


def _with_tools(project: ProjectContext, install: Install) -> Install:
    """The tools that the project's own commands run: at the version that it names, or else the newest."""
    # `go run` and `go tool` fetch and build their tool themselves.
    used = {call.program for call in (*project.configured, *project.static) if "go" not in call.launcher}
    wanted = [
        _at_version(project, package) for tool in tools_of("go") if (package := tool.package) and tool.name in used
    ]
    if not wanted:
        return install
    command = lines(install.whole, *(f"go install {shlex.quote(each)}" for each in wanted))
    return replace(install, whole=command, fetch=command, locked=not any(each.endswith("@latest") for each in wanted))


def _at_version(project: ProjectContext, package: str) -> str:
    asked = asked_versions(project, package.rpartition("/")[2])
    required = re.search(
        rf"{re.escape(package.partition('/cmd/')[0])} (v\S+)", project.tree.text(project.path("go.mod"))
    )
    return f"{package}@{asked[0][0] if asked else required[1] if required else 'latest'}"


def _install(project: ProjectContext, modules: list[str], race: bool) -> Install:
    tree = project.tree
    warm = f"warm-go{' -race' if race else ''} || true" if project.own_image else "true"
    if project.first("vendor/modules.txt"):
        return Install(warm, warm, locked=True)
    work = [path for folder in upwards(project.directory) for path in existing(tree, folder, "go.work", "go.work.sum")]
    folders = {*modules, *(each for path in work for each in [folder_of(path), *members(tree, folder_of(path))])}
    for path in [*work, *(join(folder, "go.mod") for folder in folders)]:
        folders |= {join(folder_of(path), name) for name in re.findall(r"=>\s*(\.[^\s]*)", tree.text(path))}
    inputs = sorted({*work, *(path for folder in folders for path in existing(tree, folder, "go.mod", "go.sum"))})
    # A go.sum that the download wrote would hide that the commit has none.
    tidy = None if project.first("go.sum") else "rm -f go.sum"
    command = lines("go mod download", tidy, warm)
    return Install(command, command, tuple(inputs), locked=True)


def _checks(project: ProjectContext, module: str) -> Iterator[CheckSpec]:
    tree, member = project.tree, None if module == project.directory else module

    def spec(kind: Kind, tool: str, command: str) -> CheckSpec:
        return CheckSpec(kind, tool, command, join(module, "go.mod"), module, member=member)

    if not _own_files(tree, module):
        return
    yield spec(Kind.BUILD, "go", "go build -o /dev/null ./...")
    linters = tool_checks(replace(project, directory=module), "go")
    yield from (replace(each, origin=join(module, "go.mod"), member=member) for each in linters)
    if has_tests(tree, module):
        yield replace(spec(Kind.TESTS, "go", "go test -v -count=1 ./..."), build=Build.NEEDED)


PROJECT: Language = Language(
    name="go",
    manifests=MANIFESTS.files,
    versions=VERSIONS,
    plan=plan_project,
    has_tests=has_tests,
    members=members,
    members_apart=True,
    workspace_manifests=("go.work",),
    extra_toolchains=(LINTER,),
)
