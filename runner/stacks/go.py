"""Go: modules, workspaces and vendored dependencies."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from runner.model.plan import DOWNLOADS, HOME, Environment, ImageSpec, Install, Kind, Resolution, Toolchain
from runner.source.tree import Tree
from runner.stacks.adoption import each_tool_on_version, main_test_calls, other_suites, unique
from runner.stacks.automation.calls import Call, quoted
from runner.stacks.base import Build, Draft, Proposal, Stack, Survey, from_call, lines
from runner.stacks.files import existing, folder_of, join, relative, upwards, within
from runner.stacks.go_tools import (
    ANALYSERS,
    FORMATTERS,
    LINTER,
    asked_versions,
    format_check,
    formatters_of,
    linter_file,
    linter_toolchains,
)
from runner.stacks.versions import Versions, at_least, numbers

VERSIONS = Versions("go", "1.26", tuple(f"1.{minor}" for minor in range(18, 27)), (".go-version",), ("golang",))
_ENV = {"GOMODCACHE": f"{DOWNLOADS}/go-mod", "GOFLAGS": "-modcacherw"}
_KINDS = {
    ("go", "test"): Kind.TESTS,
    ("gotestsum",): Kind.TESTS,
    ("richgo", "test"): Kind.TESTS,
    ("gotest",): Kind.TESTS,
    ("go", "build"): Kind.BUILD,
    ("go", "vet"): Kind.TYPES,
    (LINTER, "run"): Kind.LINT,
}
_KINDS |= {(name,): Kind.LINT for name in ANALYSERS}
_KINDS |= dict.fromkeys([("gofmt",), ("go", "fmt"), ("goimports",), ("gofumpt",)], Kind.FORMAT)
_LOOKED_FOR = {
    Kind.BUILD: "Go files",
    Kind.TYPES: "go vet in the project's CI",
    Kind.LINT: "golangci-lint in the project's automation, or its settings where there is none",
    Kind.FORMAT: "gofmt in the project's CI",
    Kind.TESTS: "a test function in a _test.go file",
}


def kind_of(_tree: Tree, call: Call) -> Kind | None:
    if call.starts("go", "test") and _runs_no_suite(call):
        return None
    if call.env.get("GOOS", "linux") != "linux" or call.env.get("GOARCH", "amd64") != "amd64":
        return None
    return next((kind for words, kind in _KINDS.items() if call.starts(*words)), None)


def _runs_no_suite(call: Call) -> bool:
    """`-bench` runs the tests as well, unless `-run` leaves them out."""
    flags = {word.partition("=")[0] for word in call.arguments}
    return bool(flags & {"-fuzz", "-c"}) or {"-bench", "-run"} <= flags


def _own_files(tree: Tree, module: str) -> list[str]:
    inner = [
        folder for path in tree.named("go.mod") if (folder := folder_of(path)) != module and within(folder, module)
    ]
    ignored = re.compile(r"(^|/)(vendor|testdata|[._][^/]*)/")
    paths = (
        path for path in tree.under(module) if path.endswith(".go") and not any(within(path, each) for each in inner)
    )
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


def propose(survey: Survey) -> Proposal:
    tree = survey.tree
    modules = [each for each in (survey.directory, *survey.members) if join(each, "go.mod") in tree]
    manifests = [*survey.existing("go.work"), *(join(each, "go.mod") for each in modules)]
    floors = [
        (found, path)
        for path in manifests
        for found in re.findall(r"^(?:go |toolchain go)(\d[\d.]*)", tree.text(path), re.MULTILINE)
    ]
    allowed = at_least(*max(floors, key=lambda each: numbers(each[0]))) if floors else None
    tests = [call for call in survey.checks if kind_of(tree, call) is Kind.TESTS]
    go = VERSIONS.choose(survey, tests, allowed)
    chosen = main_test_calls(tests, "go", go.versions[0])
    drafts = [draft for module in modules for draft in _drafts(survey, module, chosen, go)]
    race = any("-race" in call.arguments for call in chosen)
    main = Environment(
        "",
        survey.directory,
        ImageSpec((go,)),
        _install(survey, modules, race),
        _ENV,
        (f"{HOME}/go/bin",),
        {"GOPROXY": "off"},
        resolution=Resolution(tuple(f"repo/{path}" for path in manifests)),
    )
    linter, linter_go = linter_toolchains(survey, go, allowed)
    if any(call.program == LINTER for call in survey.configured):
        main = replace(main, image=ImageSpec((linter_go, linter)))
    environments = {
        "": main,
        LINTER: replace(main, image=ImageSpec((linter_go, linter)), install=_install(survey, modules, race=False)),
    }
    for draft in drafts:
        if package := (ANALYSERS | FORMATTERS).get(draft.environment):
            environments[draft.environment] = _with_tool(survey, main, modules, package)
    return Proposal(environments, drafts, _LOOKED_FOR, notes=other_suites(tests, chosen))


def _with_tool(survey: Survey, main: Environment, modules: list[str], package: str) -> Environment:
    """At the version that CI installs, or else the module's own, or else the newest."""
    asked = asked_versions(survey, package.rpartition("/")[2])
    required = re.search(rf"{re.escape(package.partition('/cmd/')[0])} (v\S+)", survey.tree.text(survey.path("go.mod")))
    version = asked[0][0] if asked else required[1] if required else "latest"
    install = _install(survey, modules, race=False)
    command = lines(install.whole, f"go install {shlex.quote(f'{package}@{version}')}")
    install = replace(install, whole=command, fetch=command, locked=version != "latest")
    return replace(main, install=install, tools_only=True)


def _install(survey: Survey, modules: list[str], race: bool) -> Install:
    tree = survey.tree
    warm = f"warm-go{' -race' if race else ''} || true" if survey.own_image else "true"
    if survey.first("vendor/modules.txt"):
        return Install(warm, warm, locked=True)
    work = [path for folder in upwards(survey.directory) for path in existing(tree, folder, "go.work", "go.work.sum")]
    folders = {*modules, *(each for path in work for each in [folder_of(path), *members(tree, folder_of(path))])}
    for path in [*work, *(join(folder, "go.mod") for folder in folders)]:
        folders |= {join(folder_of(path), name) for name in re.findall(r"=>\s*(\.[^\s]*)", tree.text(path))}
    inputs = sorted({*work, *(path for folder in folders for path in existing(tree, folder, "go.mod", "go.sum"))})
    # A go.sum that the download wrote would hide that the commit has none.
    tidy = None if survey.first("go.sum") else "rm -f go.sum"
    command = lines("go mod download", tidy, warm)
    return Install(command, command, tuple(inputs), locked=True)


def _drafts(survey: Survey, module: str, tests: list[Call], go: Toolchain) -> Iterator[Draft]:
    tree, manifest = survey.tree, join(module, "go.mod")
    files = _own_files(tree, module)
    member = None if module == survey.directory else module

    def calls(kind: Kind, among: Sequence[Call] = survey.checks) -> list[Call]:
        here = [call for call in among if _module_of(tree, call.directory) in (module, None)]
        return unique(
            each_tool_on_version([call for call in here if kind_of(tree, call) is kind], "go", go.versions[0])
        )

    def drafts(kind: Kind, tool: str, default: str, found: list[Call], *, otherwise: bool) -> list[Draft]:
        own = (_readable(call, module) for call in found if _module_of(tree, call.directory) == module)
        usable = [call for call in own if not call.opaque]
        if usable:
            return [replace(from_call(kind, tool, _command(call), call), member=member) for call in usable]
        return (
            [Draft(kind, tool, default, found[0].origin if found else manifest, module, member=member)]
            if found or otherwise
            else []
        )

    if not files:
        return
    yield from drafts(Kind.BUILD, "go", "go build -o /dev/null ./...", calls(Kind.BUILD)[:1], otherwise=True)
    yield from drafts(Kind.TYPES, "vet", "go vet ./...", calls(Kind.TYPES), otherwise=not survey.has_ci)
    configured = not survey.checks and linter_file(tree, module) is not None
    for draft in drafts(
        Kind.LINT,
        LINTER,
        f"{LINTER} run --issues-exit-code=1 --max-issues-per-linter=0 --max-same-issues=0 --timeout=1h",
        [call for call in calls(Kind.LINT) if call.program == LINTER],
        otherwise=configured,
    ):
        yield replace(draft, environment=LINTER, call=None)
    for tool in ANALYSERS:
        found = [call for call in calls(Kind.LINT) if call.program == tool]
        for draft in drafts(Kind.LINT, tool, f"{tool} ./...", found, otherwise=False):
            yield replace(draft, environment=tool, call=None)
    if (formatters := calls(Kind.FORMAT)) or not survey.has_ci:
        for tool, (options, origin) in (formatters_of(formatters) or {"gofmt": ([], manifest)}).items():
            command = format_check(tree, module, shlex.join([tool, *options, "-d"]))
            draft = Draft(Kind.FORMAT, tool, command, origin, module, member=member)
            yield replace(draft, environment=tool) if tool in FORMATTERS else replace(draft, uses_dependencies=False)
    if has_tests(tree, module):
        for draft in drafts(Kind.TESTS, "go", "go test -v -count=1 ./...", calls(Kind.TESTS, tests), otherwise=True):
            # Through a make target too, every test must run and be named.
            flags = (
                {"GOFLAGS": f"{_ENV['GOFLAGS']} -v -count=1 {draft.env.get('GOFLAGS', '')}".strip()}
                if draft.call and draft.call.via
                else {}
            )
            yield replace(draft, build=Build.NEEDED, env={**draft.env, **flags})


def _module_of(tree: Tree, directory: str) -> str | None:
    return next((folder for folder in upwards(directory) if join(folder, "go.mod") in tree), None)


def _readable(call: Call, module: str) -> Call:
    """Where only CI knows the packages or a flag, every package is tested, with the flags that choose the tests."""
    if not call.opaque or not call.starts("go", "test"):
        return call
    flags = [word for word in call.arguments if word in ("-race", "-short")]
    flags += [f"{flag}={value}" for flag in ("-tags", "-skip") for value in call.values(flag) if "$" not in value]
    words = quoted(["go", "test", *flags, "./..."])
    return replace(call, words=words, directory=module, opaque=False, via=None)


def _command(call: Call) -> str:
    if call.program == "gotestsum":
        call = replace(
            call, words=("go", "test", *(call.words[call.words.index("--") + 1 :] if "--" in call.words else ["./..."]))
        )
    elif call.program in ("richgo", "gotest"):
        call = replace(call, words=("go", "test", *call.words[2 if call.program == "richgo" else 1 :]))
    if call.starts("go", "test"):
        return call.without("-json", "-benchmem", valued=("-bench", "-benchtime")).adding("-v", "-count=1", at=2).text
    if call.program == LINTER:
        plain = call.without(
            "--fix",
            "--new",
            valued=("--path-prefix", "--out-format", "--new-from-rev", "--new-from-merge-base", "--timeout"),
        )
        return plain.adding(
            "--issues-exit-code=1", "--max-issues-per-linter=0", "--max-same-issues=0", "--timeout=1h", at=2
        ).text
    return call.without("-json").adding().text


STACK = Stack("go", ("go.work", "go.mod"), VERSIONS, propose, kind_of, has_tests, members)
