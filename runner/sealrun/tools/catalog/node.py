"""Node itself, its package managers, and the tools that run package scripts."""

from dataclasses import replace

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call
from sealrun.tools.catalog import late, tool_named
from sealrun.tools.catalog import node_reporters as reporters
from sealrun.tools.output.record import Output
from sealrun.tools.record import ALWAYS, EVERY_KIND, TEST_KINDS, Kinds, Settings, Tool
from sealrun.tools.roles import HookLanguage, Interpreter, Launcher, LockFix, Selector, SuiteFiles, TaskRunner

# The managers' flags that name a folder, and those that name members of a workspace.
FOLDER_FLAGS = ("--prefix", "--cwd", "--dir", "-C")
NPM_MEMBER_FLAGS = ("--workspace", "-w")
MEMBER_FLAGS = ("--filter", "-F", "--scope")
OTHER_VALUED = ("--from", "--include", "--exclude", "--concurrency", "--loglevel")

_VALUED = (*FOLDER_FLAGS, *MEMBER_FLAGS, *OTHER_VALUED)
_INSTALLS = "install|i|ci|clean-install|add|fetch|global add|workspaces focus|set version"
_INTERPRETER = Interpreter("[cm]?[jt]s", (".js", ".mjs", ".cjs", ".ts", "/index.js"))
_IS_INSTALLED = late("downloads:is_declared_package")
_NODE_TEST = Selector(late("selectors.node:node_test"), applies=lambda call: "--test" in call.arguments)

_RUNS_SCRIPTS = TaskRunner(
    read=late("tasks.package_scripts:script_tasks"),
    is_plain_shell=True,
    labels_by_task=True,
    enter=lambda _launch, _call, _start, _task: None,
    export_path=late("tasks.package_scripts:export_path"),
)
_MANAGES_SCRIPTS = replace(
    _RUNS_SCRIPTS, all_tasks=late("tasks.package_scripts:all_scripts"), expand=late("tasks.package_scripts:expand")
)
_RUNS_MEMBERS_SCRIPTS = replace(_RUNS_SCRIPTS, is_plain_shell=False)


def _tests_with_flag(call: Call, _kinds: Kinds) -> Kinds:
    return (Kind.TESTS,) if "--test" in call.arguments else ()


def _before_a_known_program(call: Call) -> int:
    """A wrapper's many options cannot be told from the program that it starts, except by that program's name."""
    for at, word in enumerate(call.argv):
        tool = tool_named(word)
        if at and tool and tool.language == "node":
            is_manager = tool.tasks and tool.tasks.expand
            if tool.kind is Kind.TESTS or tool.interpreter or is_manager or tool.name in ("npx", "cross-env"):
                return at
    return 0


def _before_a_manager(call: Call) -> int:
    return 1 if re.match(r"npm|npx|pnpm|yarn", call.subcommand) else 0


def _nvm_versions(call: Call) -> list[str]:
    match call.operands():
        case ["install" | "use", version, *_] if re.fullmatch(r"v?[\d.]+|lts/\S+", version):
            return [version.removeprefix("v")]
    return []


_MANAGERS = (
    Tool(
        "npm",
        "node",
        valued=(*FOLDER_FLAGS, *NPM_MEMBER_FLAGS, *OTHER_VALUED),
        runs_code=True,
        settings=Settings(
            (".npmrc",), {"package.json": ("scripts", "config", "workspaces")}, scripts=("node_modules/.bin/*",)
        ),
        output=Output(offline="ENOTCACHED"),
        lock_fixes=(
            LockFix(
                "npm lock",
                r"package\.json and package-lock\.json.* are in sync",
                "npm install --package-lock-only --ignore-scripts",
                ("package-lock.json", "npm-shrinkwrap.json"),
                marker="package.json",
                install_line="npm ci",
                kept_flags=("--legacy-peer-deps",),
            ),
        ),
        installs=_INSTALLS,
        describes="config|-v$",
        publishes="npm publish",
        launchers=(Launcher("exec", "--package", is_offline=_IS_INSTALLED),),
        tasks=_MANAGES_SCRIPTS,
    ),
    Tool(
        "pnpm",
        "node",
        valued=_VALUED,
        runs_code=True,
        settings=Settings((".pnpmfile.*", "pnpm-workspace.yaml")),
        output=Output(wrong_toolchain="ERR_PNPM_UNSUPPORTED_ENGINE"),
        lock_fixes=(
            LockFix(
                "pnpm lock",
                "ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)",
                "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
                ("pnpm-lock.yaml",),
                install_line="pnpm install",
            ),
        ),
        installs=_INSTALLS,
        describes="config|store|-v$",
        publishes="pnpm publish",
        downloads_itself=True,
        launchers=(Launcher("exec"), Launcher("dlx", "--package", downloads=True)),
        tasks=_MANAGES_SCRIPTS,
    ),
    Tool(
        "yarn",
        "node",
        valued=_VALUED,
        runs_code=True,
        settings=Settings((".yarnrc*", ".yarn/releases/*", ".yarn/plugins/*")),
        output=Output(wrong_toolchain='The engine "node" is incompatible'),
        lock_fixes=(
            LockFix(
                "yarn lock",
                "Your lockfile needs to be updated",
                "yarn install --non-interactive --ignore-scripts",
                ("yarn.lock",),
                install_line="yarn install",
            ),
            LockFix(
                "yarn lock",
                "The lockfile would have been modified",
                # Yarn 2 has no `--mode`.
                "yarn install --no-immutable --mode=update-lockfile || yarn install --no-immutable --skip-builds",
                ("yarn.lock",),
                install_line="yarn install",
            ),
        ),
        installs=f"{_INSTALLS}|$",
        describes="config|cache|-v$",
        publishes="yarn publish",
        downloads_itself=True,
        launchers=(Launcher("exec"), Launcher("dlx", "-p --package", downloads=True)),
        # Under Plug'n'Play, only Yarn finds the project's tools.
        tasks=replace(_MANAGES_SCRIPTS, finder="yarn run"),
    ),
    Tool(
        "bun",
        "node",
        valued=_VALUED,
        subcommands={"test": Kind.TESTS},
        runs_code=True,
        settings=Settings(("bunfig.toml",), affects=EVERY_KIND),
        output=Output(
            summaries=(r"^(?P<tally> \d+ pass\n(?: \d+ (?:skip|todo|fail)\n)+)",),
            failed_tests=(r"^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$",),
        ),
        lock_fixes=(
            LockFix(
                "bun lock",
                "lockfile had changes, but lockfile is frozen",
                "bun install --lockfile-only --ignore-scripts",
                ("bun.lock", "bun.lockb"),
                marker="package.json",
                install_line="bun install",
            ),
        ),
        selector=Selector(late("selectors.node:node_test"), applies=lambda call: call.subcommand == "test"),
        reporter=reporters.BUN,
        installs=_INSTALLS,
        describes="-v$",
        publishes="bun publish",
        interpreter=_INTERPRETER,
        tasks=_MANAGES_SCRIPTS,
    ),
    Tool("npx", "node", launchers=(Launcher(valued="-p --package", is_offline=_IS_INSTALLED),)),
    Tool("bunx", "node", launchers=(Launcher(is_offline=_IS_INSTALLED),)),
    Tool(
        "corepack",
        "node",
        installs=ALWAYS,
        downloads_itself=True,
        launchers=(Launcher(length=_before_a_manager, downloads=True),),
    ),
    Tool("nvm", "node", installs="install|use", activation=("/nvm.sh",), versions=_nvm_versions),
    Tool(
        "playwright",
        "node",
        settings=Settings(other_files=("playwright.config.*",), affects=TEST_KINDS),
        installs="install|install-deps",
        reporter=reporters.PLAYWRIGHT,
    ),
    *(Tool(name, "node", publishes=f"{name} publish") for name in ("changeset", "jsr", "vsce")),
)

_INTERPRETERS = (
    Tool(
        "node",
        "node",
        refine=_tests_with_flag,
        runs_code=True,
        output=Output(
            read_counts=late("output.node:read_counts"),
            failed_tests=(r"^ *\u2716 (.+?) \([\d.]+ms\)$",),
            # Mocha and AVA mark a pass in the same way.
            passed_tests=r"^ *\u2714 (?!.* # (?:SKIP|TODO))(.+)$",
            not_a_test=r" *\u2716 failing tests",
            report_start=r"^test at \S++$",
            failure_readers=(late("output.stack_traces:failures"),),
        ),
        selector=_NODE_TEST,
        reporter=reporters.NODE_TEST,
        suite_files=SuiteFiles("[cm]?[jt]sx?", late("selectors.node:usual_command")),
        describes="-v$",
        interpreter=_INTERPRETER,
        # For `node --run`.
        tasks=replace(_RUNS_SCRIPTS, enter=None),
        hook_language=HookLanguage(
            "node",
            r"prettier|eslint|stylelint|biome-.*|markdownlint(-cli2)?(-fix)?|cspell|doctoc|commitlint|oxlint|pyright",
        ),
    ),
    Tool(
        "tsx",
        "node",
        refine=_tests_with_flag,
        selector=_NODE_TEST,
        reporter=reporters.NODE_TEST,
        interpreter=_INTERPRETER,
    ),
)

_SCRIPT_RUNNERS = (
    Tool(
        "npm-run-all", "node", variants=("run-s", "run-p"), runs_code=True, package="npm-run-all", tasks=_RUNS_SCRIPTS
    ),
    *(Tool(name, "node", runs_code=True, tasks=_RUNS_SCRIPTS) for name in ("npm-run-all2", "concurrently")),
    Tool("turbo", "node", runs_code=True, settings=Settings(("turbo.json",)), tasks=_RUNS_MEMBERS_SCRIPTS),
    Tool("nx", "node", runs_code=True, settings=Settings(("nx.json",)), tasks=_RUNS_MEMBERS_SCRIPTS),
    Tool(
        "lerna",
        "node",
        runs_code=True,
        settings=Settings(("lerna.json",)),
        publishes="lerna publish",
        tasks=_RUNS_MEMBERS_SCRIPTS,
    ),
    Tool("wireit", "node", settings=Settings(sections={"package.json": ("wireit",)})),
    Tool("cross-env", "node", launchers=(Launcher(),)),
    Tool("dotenv", "node", launchers=(Launcher(length=_before_a_known_program),)),
    *(
        Tool(
            name,
            "node",
            settings=Settings((f".{name}rc*",), {"package.json": (name,)}, affects=TEST_KINDS),
            suppression="(?:c8|v8|istanbul) ignore",
            is_offline=lambda _tree, call: call.first_operand in ("report", "check-coverage"),
            launchers=(Launcher(length=_before_a_known_program, measures_coverage=True),),
        )
        for name in ("c8", "nyc")
    ),
)

TOOLS = (*_MANAGERS, *_INTERPRETERS, *_SCRIPT_RUNNERS)
