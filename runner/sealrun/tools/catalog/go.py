"""The go command, and Go's linters and formatters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.model.plan import Kind, Toolchain
from sealrun.tools.calls import UNKNOWN, Call
from sealrun.tools.catalog import late, tool_named
from sealrun.tools.output.record import Output
from sealrun.tools.record import ALWAYS, Default, Fix, Kinds, Settings, Sign, Tool, Usual, unless
from sealrun.tools.reporters.wrapping import WRAPPER_HOOKS, finds_wrapper, wrap
from sealrun.tools.roles import HookLanguage, Launcher, LockFix, LogFix, Prefetch, Reporter, Selector, SuiteFiles

_FILES = r"\.go$"
_GOIMPORTS = "golang.org/x/tools/cmd/goimports"
_RUN_TOOL = re.compile(r"(?:run \w+\.\S+/|tool (?:\S+/)?)([\w-]+)(@\S+)?")
_DOWNLOAD = late("downloads:go_download")
_COMPILES = Prefetch(lambda _: True, _DOWNLOAD)
_FORMAT = Fix("-w", "-d -l", files=_FILES)
_FORMAT_CHECK = late("default_commands:gofmt")


def _is_for_another_system(call: Call) -> bool:
    return call.env.get("GOOS", "linux") != "linux" or call.env.get("GOARCH", "amd64") != "amd64"


_ON_THIS_SYSTEM = unless(_is_for_another_system)


def _runs_no_suite(call: Call) -> bool:
    """`-bench` runs the tests as well, unless `-run` leaves them out."""
    flags = {word.partition("=")[0] for word in call.arguments}
    return bool(flags & {"-fuzz", "-c"}) or {"-bench", "-run"} <= flags


def _go_kinds(call: Call, kinds: Kinds) -> Kinds:
    if call.subcommand == "test" and (_runs_no_suite(call) or _is_for_another_system(call)):
        return (Kind.CUSTOM,)
    return _ON_THIS_SYSTEM(call, kinds) if call.subcommand == "fmt" else kinds


def _as_the_tool_itself(call: Call) -> Call:
    """`go run example.org/cmd/staticcheck@v1` and `go tool staticcheck` are calls of staticcheck."""
    named = _RUN_TOOL.fullmatch(" ".join(call.argv[1:3]))
    if named and (tool := tool_named(named[1])) and tool.language == "go" and tool.kinds and tool.name != "go":
        return replace(call, words=(named[1], *call.words[3:]), launcher=(*call.launcher, *call.argv[:3]))
    return call


def _verbose_env(calls: Sequence[Call], env: Mapping[str, str]) -> dict[str, str]:
    """`go test` names its tests only with -v. Whatever reads its output might not expect that."""
    flags = env.get("GOFLAGS", "")
    plain = all(
        call.starts("go", "test")
        and not (call.captured or call.opaque or call.launcher)
        and call.env.get("GOFLAGS", "") == flags
        and not re.search(r"(?<!\S)--?(json|v|c)\b", f"{call.text} {flags}")
        for call in calls
    )
    return {"GOFLAGS": f"{flags} -v".strip()} if plain and UNKNOWN not in flags else {}


def _leaves_report(call: Call) -> bool:
    flags = {word.partition("=")[0].lstrip("-") for word in call.arguments if word.startswith("-")}
    is_go = call.name == "go"
    return (
        finds_wrapper(call)
        and (not is_go or call.operands(("-C",))[:1] == ["test"])
        and not (_runs_no_suite(call) or _is_for_another_system(call))
        and flags.isdisjoint(("list", "n", "i", "raw-command", "watch"))
        and {"^$", "$^"}.isdisjoint(call.values("-run"))
        and {"true", "echo"}.isdisjoint(each.rpartition("/")[2] for each in call.values("-exec"))
        and (is_go or call.subcommand not in ("tool", "help", "testfilter"))
    )


_REPORTER = Reporter(
    "go",
    late("reporters.go:read_report"),
    expected=_leaves_report,
    hooks=(*WRAPPER_HOOKS, "go.sh", "go-exec.sh", "go-quiet.awk"),
    start=wrap("go", "go=go.sh", "go-exec=go-exec.sh"),
)

_GO = Tool(
    "go",
    "go",
    global_valued=("-C",),
    subcommands={"test": Kind.TESTS, "build": Kind.BUILD, "vet": Kind.TYPES, "fmt": Kind.FORMAT, "doc": Kind.CUSTOM},
    refine=_go_kinds,
    is_native=lambda call: not _is_for_another_system(call),
    labels={"vet": "vet", "fmt": "gofmt"},
    runs_code=True,
    settings=Settings(("go.work",)),
    output=Output(
        import_path_extensions=(".go",),
        read_counts=late("output.go:read_counts"),
        failed_tests=(r"^ *--- FAIL: (\S+)",),
        passed_tests=r"^ *--- PASS: (\S+)",
        read_reports=late("output.go:read_reports"),
        failure_readers=(late("output.go:failures"),),
        wrong_toolchain=r"requires go >= \S+ \(running",
        unreadable_settings=r"file requires newer Go version|export data version \d+ is greater",
        offline="disabled by GOPROXY=off",
    ),
    fixes=(Fix(subcommand="fmt"),),
    log_fixes=(
        LogFix(
            "goimports",
            r"(?m)\.go:\d+:\d+: (?:undefined: [a-z]\w*$|\S+ imported (?:as \S+ )?and not used)",
            command='PATH="$PATH:$(go env GOPATH)/bin" goimports -w',
            files=_FILES,
            # The newest release needs a recent Go; the other one builds with any that has an image.
            install=f"go install {_GOIMPORTS}@latest || go install {_GOIMPORTS}@v0.24.1",
        ),
    ),
    lock_fixes=(
        LockFix(
            "go mod tidy",
            r"missing go\.sum entry|updates to go\.(mod|sum) needed|no required module provides package|\tgo mod tidy"
            r"|diff current/go\.(mod|sum)|is not used in this module",
            "go mod tidy",
            ("go.mod", "go.sum"),
        ),
    ),
    selector=Selector(late("selectors.go:go_test"), applies=lambda call: call.subcommand == "test"),
    suite_files=SuiteFiles(
        "go", lambda _tree, _file: "go test -v -count=1", title=r"((?:Test|Example|Fuzz)\w*)/\S*", keywords="func"
    ),
    reporter=_REPORTER,
    verbose_env=_verbose_env,
    installs=r"mod download|get|install \S+@\S+",
    describes="env|version",
    is_offline=lambda _tree, call: call.subcommand == "fmt",
    prefetch=Prefetch(lambda call: call.subcommand in ("build", "test", "vet"), _DOWNLOAD),
    download_variables="GO(FLAGS|WORK|TOOLCHAIN|PROXY|MODCACHE)",
    launchers=(Launcher(length=lambda _: 0, rewrite=_as_the_tool_itself, downloads=True),),
    hook_language=HookLanguage(
        "golang", r"go-.*|golangci-lint.*|gitleaks|actionlint|yamlfmt|shfmt-src|checkmake|addlicense|buf-.*|keep-sorted"
    ),
)

GOLANGCI_LINT = Tool(
    "golangci-lint",
    "go",
    subcommands={"run": Kind.LINT},
    refine=_ON_THIS_SYSTEM,
    needs_dependencies=True,
    settings=Settings(
        tuple(f".golangci.{each}" for each in ("yml", "yaml", "toml", "json")), other_files=(".golangci.*",)
    ),
    defaults=(
        Default(
            "golangci-lint run --issues-exit-code=1 --max-issues-per-linter=0 --max-same-issues=0 --timeout=1h",
            kind=Kind.LINT,
            looks_upwards=True,
        ),
    ),
    usual=(
        Usual(
            Kind.LINT,
            "golangci-lint run --no-config --timeout=1h",
            toolchain=Toolchain("golangci-lint", ("2.12.2", "2")),
            needs_file="go.mod",
        ),
    ),
    output=Output(
        unreadable_settings="unsupported version of the configuration|configuration file for golangci-lint v2 with"
        "|used to build golangci-lint is lower",
        check_cause=late("output.go:linter_timeout"),
    ),
    fixes=(Fix("--fix", subcommand="run", files=None),),
    suppression="nolint",
    hooks=dict.fromkeys(("golangci-lint", "golangci-lint-full"), "golangci-lint run"),
    describes="version",
    prefetch=_COMPILES,
)

TOOLS = (
    _GO,
    Tool(
        "vet",
        "go",
        defaults=(Default("go vet ./...", kind=Kind.TYPES, signs=(Sign.NONE,), in_image=True),),
        usual=(Usual(Kind.TYPES, "go vet ./...", needs_file="go.mod"),),
        hooks={"go-vet": "go vet"},
    ),
    Tool(
        "gotestsum",
        "go",
        kind=Kind.TESTS,
        refine=_ON_THIS_SYSTEM,
        labels={"": "go"},
        prefetch=_COMPILES,
        reporter=_REPORTER,
    ),
    Tool("gotest", "go", kind=Kind.TESTS, refine=_ON_THIS_SYSTEM, labels={"": "go"}, reporter=_REPORTER),
    Tool(
        "richgo", "go", subcommands={"test": Kind.TESTS}, refine=_ON_THIS_SYSTEM, labels={"": "go"}, reporter=_REPORTER
    ),
    GOLANGCI_LINT,
    Tool(
        "staticcheck",
        "go",
        kind=Kind.LINT,
        refine=_ON_THIS_SYSTEM,
        package="honnef.co/go/tools/cmd/staticcheck",
        needs_dependencies=True,
        settings=Settings(("staticcheck.conf",)),
        suppression="lint:(?:file-)?ignore",
        prefetch=_COMPILES,
    ),
    Tool(
        "errcheck",
        "go",
        kind=Kind.LINT,
        refine=_ON_THIS_SYSTEM,
        package="github.com/kisielk/errcheck",
        needs_dependencies=True,
        prefetch=_COMPILES,
    ),
    Tool("revive", "go", suppression="revive[-:]disable"),
    Tool("gosec", "go", suppression="#nosec"),
    Tool(
        "gofmt",
        "go",
        kind=Kind.FORMAT,
        refine=_ON_THIS_SYSTEM,
        defaults=(Default(_FORMAT_CHECK, signs=(Sign.NONE,), in_image=True, uses_dependencies=False),),
        usual=(Usual(Kind.FORMAT, _FORMAT_CHECK, needs_file="go.mod", uses_dependencies=False),),
        fixes=(_FORMAT,),
        hooks={"go-fmt": "gofmt"},
        prefetch=Prefetch(lambda _: False, _DOWNLOAD, unrelated=ALWAYS),
    ),
    Tool("gofumpt", "go", kind=Kind.FORMAT, refine=_ON_THIS_SYSTEM, package="mvdan.cc/gofumpt", fixes=(_FORMAT,)),
    Tool(
        "goimports",
        "go",
        kind=Kind.FORMAT,
        refine=_ON_THIS_SYSTEM,
        package=_GOIMPORTS,
        fixes=(_FORMAT,),
        hooks={"go-imports": "goimports"},
        online=True,
    ),
)
