"""Cargo, rustup and the tools that come with Rust."""

from collections.abc import Iterable, Iterator

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call, quoted
from sealrun.tools.catalog import late
from sealrun.tools.output.record import Output
from sealrun.tools.record import STYLE_KINDS, TEST_KINDS, Default, Fix, Kinds, Settings, Sign, Tool, Usual
from sealrun.tools.reporters.wrapping import WRAPPER_HOOKS, finds_wrapper, wrap
from sealrun.tools.roles import HookLanguage, Launcher, LockFix, LogFix, Prefetch, Reporter, Selector, SuiteFiles

_KINDS = {"build": Kind.BUILD, "check": Kind.TYPES, "clippy": Kind.LINT, "fmt": Kind.FORMAT, "test": Kind.TESTS}
_COMMANDS = {
    Kind.BUILD: "cargo build",
    Kind.TYPES: "cargo check",
    Kind.LINT: "cargo clippy",
    Kind.FORMAT: "cargo fmt --all --check",
    Kind.TESTS: "cargo test --no-fail-fast",
}
_HOST = "x86_64-unknown-linux-gnu"
# These run one of cargo's own commands, or else the tests.
_PLUGINS = ("nextest", "hack", "llvm-cov", "tarpaulin", "all-features")
_COMPILING = ("build", "check", "clippy", "test", "doc", "bench", "nextest", "b", "c", "t")
_FIX_ANYWHERE = "--allow-dirty --allow-staged --allow-no-vcs --broken-code"
# The flags that choose what is compiled, with a value and without.
_CHOICES = ("--features", "-F", "--package", "-p", "--exclude", "--manifest-path")
_SWITCHES = ("--workspace", "--all", "--all-features", "--no-default-features", "--all-targets")
_VERSION = re.compile(r"(\d+\.\d+(?:\.\d+)?|stable|beta|nightly(?:-\d{4}-\d\d-\d\d)?)(?:-\w.*)?")
_PRERELEASE = re.compile("nightly|beta|miri|dev|head|tip|rc")
_RUSTUP_VALUED = ("--profile", "-c", "--component", "-t", "--target")
_RUSTUP_INSTALLS = "(toolchain )?install|toolchain add|default|update|override set|(component|target) add|set"


def _native_kind(call: Call) -> Kind | None:
    """None for a build for another processor, a benchmark, or tests that are only compiled."""
    toolchain = call.arguments[0][1:] if call.selects_toolchain else call.job.versions.get("rust", "")
    command, *rest = call.arguments[call.selects_toolchain :] or [""]
    if set(call.values("--target")) - {_HOST} or "-Z" in call.text or {"--no-run", "--bench"}.intersection(rest):
        return None
    if command == "doc":
        is_strict = "-D" in call.env.get("RUSTDOCFLAGS", "")
        return Kind.LINT if is_strict and not _PRERELEASE.search(toolchain) else None
    if command not in _PLUGINS:
        return _KINDS.get(command)
    if {"clean", "report", "show-env", "list", "archive"}.intersection(rest[:1]):
        return None
    named = next((_KINDS[word] for word in rest if word in _KINDS), None)
    return named or (None if command in ("hack", "all-features") else Kind.TESTS)


def _cargo_kinds(call: Call, _kinds: Kinds) -> Kinds:
    others = {**_KINDS, "fmt": None, "test": Kind.CUSTOM, "doc": Kind.CUSTOM}
    kind = _native_kind(call) or others.get(call.first_operand)
    return (kind,) if kind else ()


def _is_told_to_stay_offline(call: Call) -> bool:
    return not {"--offline", "--frozen"}.isdisjoint(call.arguments)


def _fix_arguments(call: Call) -> list[str] | None:
    if call.subcommand not in ("build", "check", "test"):
        return None
    own = call.before_separator()
    chosen = [word for flag in _CHOICES for value in own.values(flag) for word in (flag, value)]
    return ["fix", _FIX_ANYWHERE, *quoted([*chosen, *(word for word in own.arguments if word in _SWITCHES)])]


def _versions_in(words: Iterable[str]) -> Iterator[str]:
    return (found[1] for word in words if (found := _VERSION.fullmatch(word)))


def _after_plus(call: Call) -> Iterator[str]:
    return _versions_in([call.arguments[0][1:]] if call.selects_toolchain else [])


def _rustup_versions(call: Call) -> Iterator[str]:
    installs = re.match(rf"({_RUSTUP_INSTALLS})( |$)", " ".join(call.operands(_RUSTUP_VALUED)[:3]))
    return _versions_in([*call.operands(_RUSTUP_VALUED), *call.values("--toolchain")] if installs else [])


def _leaves_report(call: Call) -> bool:
    """tarpaulin starts the binaries itself."""
    is_out_of_reach = call.first_operand == "tarpaulin" or not finds_wrapper(call)
    runs_none = "--list" in call.arguments or (call.subcommand == "nextest" and {"run", "r"}.isdisjoint(call.arguments))
    return _native_kind(call) is Kind.TESTS and not (is_out_of_reach or runs_none)


_REPORTER = Reporter(
    "cargo",
    late("reporters.rust:read_report"),
    expected=_leaves_report,
    hooks=(
        *WRAPPER_HOOKS,
        "cargo.sh",
        "cargo-nextest.sh",
        "cargo-own-runner.awk",
        "cargo-runner.sh",
        "cargo-rustdoc.sh",
        "libtest.sh",
    ),
    start=wrap("cargo", "cargo=cargo.sh", "cargo-runner=cargo-runner.sh", "cargo-rustdoc=cargo-rustdoc.sh")
    + f"\n{wrap('rustup', 'rustup=cargo.sh')}",
)

_CARGO = Tool(
    "cargo",
    "rust",
    valued=(*_CHOICES, "--target"),
    subcommands=_KINDS,
    refine=_cargo_kinds,
    is_native=lambda call: bool(_native_kind(call)),
    labels={"doc": "rustdoc"},
    runs_code=True,
    settings=Settings(
        (".cargo/config*",),
        {
            "Cargo.toml": (
                "lints", "workspace.lints", "workspace.default-members", "workspace.exclude", "profile", "test",
                "package.autotests", "lib.test", "lib.doctest", "lib.harness", "features.default",
            )
        },
    ),
    defaults=tuple(
        Default(command, kind=kind, signs=(Sign.NONE,), in_image=True, uses_dependencies=kind is not Kind.FORMAT)
        for kind, command in _COMMANDS.items()
    ),
    usual=(Usual(Kind.TYPES, f"{_COMMANDS[Kind.TYPES]} --workspace"),),
    output=Output(
        summaries=(r"^test result: \w+\. (?P<tally>.*)$",),
        failed_tests=(r"^test (.+?) \.\.\. FAILED$",),
        passed_tests=r"^test (.+?) \.\.\. ok$",
        report_start=r"^---- \S.* stdout ----$",
        report_end="failures:$",
        failure_readers=(late("output.rust:failures"),),
        wrong_toolchain=r"requires rustc \d|rustc \S+ is not supported by|feature `edition\d+` is required"
        r"|may not be used on the stable release channel|is only accepted on the nightly"
        r"|lock file version \d+ requires",
        not_installed=r"error: no such (?:sub)?command: `(\S+)`",
        offline="--offline was specified",
    ),
    fixes=(
        Fix(drop="--check", subcommand="fmt", files=None),
        Fix(f"--fix {_FIX_ANYWHERE}", subcommand="clippy", files=None),
    ),
    log_fixes=(LogFix("cargo fix", "not compile", arguments=_fix_arguments),),
    lock_fixes=(
        LockFix(
            "cargo lock",
            r"lock file .* because --(locked|frozen) was passed|lock file .* needs to be updated",
            "cargo update --workspace",
            ("Cargo.lock",),
        ),
    ),
    hooks={"cargo-check": "cargo check"},
    selector=Selector(late("selectors.rust:cargo_test"), applies=lambda call: call.subcommand == "test"),
    reporter=_REPORTER,
    suite_files=SuiteFiles(
        "rs",
        lambda _tree, _file: "cargo test",
        read_name=late("selectors.rust:read_doctest_name"),
        keywords="fn|mod|struct|enum|trait",
    ),
    installs="fetch|install|binstall",
    describes="version|clean",
    publishes="cargo publish",
    activation=("/.cargo/env",),
    versions=_after_plus,
    is_offline=lambda _tree, call: call.first_operand == "fmt" or _is_told_to_stay_offline(call),
    prefetch=Prefetch(
        lambda call: call.first_operand in _COMPILING and not _is_told_to_stay_offline(call),
        late("downloads:cargo_fetch"),
        unrelated="fmt",
    ),
    download_variables="CARGO_(?!TERM|TARGET)",
    hook_language=HookLanguage("rust", r"fmt|clippy|cargo-.*|typos-src|stylua"),
)  # fmt: skip

TOOLS = (
    _CARGO,
    Tool(
        "clippy",
        "rust",
        settings=Settings(("*clippy.toml",), affects=STYLE_KINDS),
        usual=(Usual(Kind.LINT, f"{_COMMANDS[Kind.LINT]} --workspace"),),
        hooks={"clippy": "cargo clippy"},
    ),
    Tool(
        "rustfmt",
        "rust",
        settings=Settings(("*rustfmt.toml",), affects=STYLE_KINDS),
        usual=(Usual(Kind.FORMAT, _COMMANDS[Kind.FORMAT], uses_dependencies=False),),
        output=Output(readers=(late("output.rust:unformatted"),)),
        suppression_in_code=r"\brustfmt::skip",
        hooks={"fmt": "cargo fmt"},
        versions=_after_plus,
    ),
    Tool(
        "rustc",
        "rust",
        variants=("rustdoc",),
        suppression_in_code=r"#\s*!?\s*\[\s*(?:cfg_attr\s*\([^\]]*?)?\b(?:allow|expect|warn)\s*\([^\]]*",
        versions=_after_plus,
    ),
    Tool(
        "rustup",
        "rust",
        valued=_RUSTUP_VALUED,
        settings=Settings(("rust-toolchain*",)),
        installs=_RUSTUP_INSTALLS,
        installer_address="rustup",
        describes="show|which",
        versions=_rustup_versions,
        download_variables="RUSTUP",
        launchers=(
            Launcher(
                "run",
                length=lambda _: 3,
                downloads=True,
                versions=lambda words: _versions_in(words[2:] if tuple(words[:2]) == ("rustup", "run") else ()),
            ),
        ),
    ),
    Tool("cargo-nextest", "rust", settings=Settings((".config/nextest.toml",), affects=TEST_KINDS)),
    Tool("cargo-audit", "rust", settings=Settings((".cargo/audit.toml",), affects=(Kind.SECURITY,))),
)
