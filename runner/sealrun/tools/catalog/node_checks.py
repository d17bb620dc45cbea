"""The linters, formatters, type checkers and test runners of JavaScript and TypeScript."""

from dataclasses import replace
from shlex import quote

from sealrun.model.plan import Kind
from sealrun.tools.calls import Call
from sealrun.tools.catalog import late
from sealrun.tools.catalog import node_reporters as reporters
from sealrun.tools.output.record import Output
from sealrun.tools.record import STOCK, TEST_KINDS, Default, Fix, Kinds, Settings, Sign, Tool, Usual
from sealrun.tools.roles import Selector

_NO_CHECK = {"--watch", "--version", "--clean", "bench", "--clearCache", "--generateTrace"}
_DEPENDENCY = (Sign.DEPENDENCY,)
_SETTINGS_AND_DEPENDENCY = (Sign.SETTINGS | Sign.DEPENDENCY,)
_FIX = (Fix("--fix", "--fix-dry-run"),)
_PATH_AND_LINE = r"^(?P<path>[^\s:(\[][^:(]*?)[:(](?P<line>\d{1,9})"
_ESLINT_SETTINGS = """import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";
export default [
  { ignores: ["**/dist/", "**/build/", "**/vendor/", "**/*.min.js"] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser, ...globals.mocha, ...globals.jest } } },
  ...ts.configs.recommended.map((each) => ({ ...each, files: ["**/*.{ts,tsx,mts,cts}"] })),
];"""


def _unless_it_checks_nothing(call: Call, kinds: Kinds) -> Kinds:
    return kinds if _NO_CHECK.isdisjoint(call.arguments) else ()


def _as_package(tool: Tool) -> Tool:
    """What all of these share. Each may also be called by the name of its script, as in `bin/eslint.js`."""
    scripts = tuple(f"{name}.js" for name in (tool.name, *tool.aliases))
    return replace(
        tool, aliases=(*tool.aliases, *scripts), refine=_unless_it_checks_nothing, package=tool.package or tool.name
    )


def _settings(section: str, *files: str) -> Settings:
    return Settings(files, {"package.json": (section,)})


def _runs_tests(command: str) -> tuple[Default, ...]:
    return (Default(command, signs=_DEPENDENCY),)


_LINTERS = (
    Tool(
        "eslint",
        "node",
        kind=Kind.LINT,
        settings=Settings((".eslintrc*", "eslint.config.*"), {"package.json": ("eslintConfig", "eslintIgnore")}),
        defaults=(Default("eslint .", signs=_SETTINGS_AND_DEPENDENCY),),
        usual=(
            Usual(
                Kind.LINT,
                f"eslint --config {STOCK}/eslint.config.mjs .",
                packages=("eslint@9", "@eslint/js@9", "globals@16", "typescript@5", "typescript-eslint@8"),
                setup=f"printf %s {quote(_ESLINT_SETTINGS)} > eslint.config.mjs",
            ),
        ),
        output=Output(unreadable_settings=r"couldn't find an eslint\.config"),
        fixes=_FIX,
        suppression=r"eslint[-:]disable|eslint[ \t]+[\w@/\"-]+ *:",
        suppression_in_code=r"/\*\s*(?:globals?|exported) [^*]*",
        hooks={"eslint": "eslint"},
    ),
    Tool(
        "biome",
        "node",
        kind=Kind.LINT,
        subcommands={"format": Kind.FORMAT},
        package="@biomejs/biome",
        settings=Settings(("biome.json", "biome.jsonc"), other_files=("biome.json*",)),
        defaults=(
            Default("biome lint .", signs=_SETTINGS_AND_DEPENDENCY, yields_to=("eslint",)),
            Default("biome format .", kind=Kind.FORMAT, signs=_SETTINGS_AND_DEPENDENCY),
        ),
        output=Output(
            findings=(rf"{_PATH_AND_LINE}:\d+ (?P<rule>[a-z]+/[\w/]+|parse) ",), unformatted=r"(\S+) format ━"
        ),
        fixes=(
            *(Fix("--write", "--unsafe", subcommand=each) for each in ("check", "lint", "format")),
            Fix("--write", "--unsafe", subcommand="ci", runs="check"),
        ),
        suppression="biome-ignore",
        hooks={"biome-check": "biome check", "biome-format": "biome format"},
    ),
    Tool(
        "standard",
        "node",
        kind=Kind.LINT,
        settings=_settings("standard"),
        defaults=(Default("standard", signs=_DEPENDENCY, yields_to=("eslint", "biome")),),
        fixes=_FIX,
    ),
    Tool(
        "xo",
        "node",
        kind=Kind.LINT,
        settings=Settings(sections={"package.json": ("xo",)}, other_files=("xo.config.*",)),
        defaults=(Default("xo", signs=_DEPENDENCY, yields_to=("eslint", "biome", "standard")),),
        fixes=_FIX,
    ),
    *(Tool(name, "node", kind=Kind.LINT, fixes=_FIX) for name in ("semistandard", "ts-standard", "neostandard")),
    Tool(
        "oxlint",
        "node",
        kind=Kind.LINT,
        settings=Settings((".oxlintrc*",)),
        output=Output(readers=(late("output.node:boxed_findings"),)),
        fixes=_FIX,
        suppression="oxlint[-:]disable",
    ),
    Tool(
        "stylelint",
        "node",
        kind=Kind.LINT,
        settings=_settings("stylelint", ".stylelintrc*", "stylelint.config.*"),
        fixes=_FIX,
        suppression="stylelint[-:]disable",
        hooks={"stylelint": "stylelint"},
    ),
    Tool("jshint", "node", kind=Kind.LINT, settings=_settings("jshintConfig", ".jshintrc"), suppression="jshint "),
    Tool(
        "knip",
        "node",
        kind=Kind.LINT,
        settings=_settings("knip", "knip.json*", ".knip.json*", "knip.config.*", "knip.[jt]s"),
    ),
    Tool(
        "cspell",
        "node",
        kind=Kind.LINT,
        settings=_settings("cspell", "cspell.json*", "cspell.y*ml", "cspell.config.*", ".cspell.*"),
        suppression="cspell[-:]disable",
    ),
    Tool(
        "markdownlint",
        "node",
        kind=Kind.LINT,
        settings=Settings((".markdownlint*",)),
        suppression="markdownlint[-:]disable",
    ),
    Tool("markdownlint-cli2", "node", kind=Kind.LINT, settings=_settings("markdownlint-cli2")),
    Tool("tslint", "node", suppression="tslint[-:]disable"),
)

_FORMATTERS = (
    Tool(
        "prettier",
        "node",
        kind=Kind.FORMAT,
        task_names=("prettier",),
        settings=_settings("prettier", ".prettierrc*", "prettier.config.*"),
        defaults=(
            Default("prettier --check .", signs=_DEPENDENCY, yields_to=("biome",), rewrite="prettier --write ."),
        ),
        usual=(Usual(Kind.FORMAT, "prettier --check .", packages=("prettier@3",), rewrite="prettier --write ."),),
        output=Output(unformatted=r"\[warn\] (\S.*)"),
        fixes=(Fix("--write", "-c --check -l --list-different"),),
        suppression="prettier-ignore",
        hooks={"prettier": "prettier"},
    ),
    Tool(
        "dprint",
        "node",
        kind=Kind.FORMAT,
        settings=Settings(("dprint.json",)),
        suppression="dprint-ignore",
        online=True,
    ),
    Tool("oxfmt", "node", kind=Kind.FORMAT, settings=Settings((".oxfmtrc*",))),
)

_TYPE_CHECKERS = (
    Tool(
        "tsc",
        "node",
        kind=Kind.TYPES,
        task_names=("tsc", "typescript"),
        compiles=True,
        package="typescript",
        settings=Settings(("tsconfig.json",), other_files=("tsconfig*.json", "jsconfig.json")),
        defaults=(Default(late("default_commands:tsc"), signs=_SETTINGS_AND_DEPENDENCY),),
        usual=(Usual(Kind.TYPES, late("default_commands:stock_tsc"), needs_file="tsconfig.json"),),
        output=Output(
            findings=(rf"{_PATH_AND_LINE},\d+\): (?P<severity>error|warning) (?P<rule>TS\d+): (?P<message>.*)",)
        ),
        suppression="@ts-(?:ignore|nocheck|expect-error)",
        suppression_in_code=r"@(?:type|param|returns?) *\{(?:any|\*|\?)\}",
        describes="-v$",
    ),
    *(Tool(name, "node", kind=Kind.TYPES) for name in ("tsgo", "vue-tsc", "svelte-check")),
    Tool("tsd", "node", kind=Kind.TYPES, settings=_settings("tsd")),
    Tool("tstyche", "node", kind=Kind.TYPES, online=True),
    Tool(
        "flow",
        "node",
        kind=Kind.TYPES,
        settings=Settings((".flowconfig",)),
        suppression=r"\$Flow(?:FixMe|Ignore|ExpectedError)|@noflow",
    ),
)

# A project that depends on several runners gets the first as its default.
_TEST_RUNNERS = (
    Tool(
        "vitest",
        "node",
        kind=Kind.TESTS,
        settings=Settings(("vitest.config.*", "vitest.workspace.*"), fixtures=("vitest.setup.*",)),
        defaults=_runs_tests("vitest run"),
        output=Output(
            summaries=(r"^ +Tests  (?P<tally>\d.*\(\d+\)|no tests)$", r"^(?P<tally>No test files found)\b"),
            failed_tests=(r"^ FAIL +(\S+ > .+)$",),
            report_start=r"^ FAIL ++\S",
            report_end=" Test Files ",
        ),
        selector=Selector(late("selectors.node:vitest")),
        reporter=reporters.VITEST,
    ),
    Tool(
        "jest",
        "node",
        kind=Kind.TESTS,
        settings=Settings(("jest.config.*",), {"package.json": ("jest",)}, fixtures=("jest.setup.*",)),
        defaults=_runs_tests("jest"),
        output=Output(
            summaries=(r"^Tests: +(?P<tally>.*\d+ total)$", r"^(?P<tally>No tests found)\b"),
            failed_tests=(r"^  ● (.+)$",),
            not_a_test="  ● Console$",
            report_start="^  ● (?!Console$)",
            report_end=r"(?:PASS|FAIL) \S|Test Suites:",
        ),
        selector=Selector(late("selectors.node:jest")),
        reporter=reporters.JEST,
    ),
    Tool(
        "mocha",
        "node",
        aliases=("_mocha",),
        kind=Kind.TESTS,
        settings=_settings("mocha", ".mocharc*", "mocha.opts"),
        defaults=_runs_tests("mocha"),
        output=Output(
            summaries=(r"^  (?P<tally>\d+ passing \(\w+\)(?:\n  \d+ (?:pending|failing))*)$",),
            failed_tests=(r"^ {4,}\d+\) (.+)$",),
            # Minitest numbers its failures in the same way.
            not_a_test=r" {4,}\d+\) (Failure|Error):",
            report_start=r"^  \d++\) \S",
        ),
        selector=Selector(late("selectors.node:mocha")),
        reporter=reporters.MOCHA,
    ),
    Tool(
        "ava",
        "node",
        kind=Kind.TESTS,
        settings=_settings("ava", "ava.config.*"),
        defaults=_runs_tests("ava"),
        output=Output(
            summaries=(r"^(?P<tally>(?:  \d+ tests? (?:passed|failed|skipped|todo)\n)+)",),
            failed_tests=(r"^ +\u2718 \[fail\]: (.+)$",),
        ),
        selector=Selector(late("selectors.node:by_file")),
        reporter=reporters.AVA,
    ),
    Tool(
        "tap",
        "node",
        kind=Kind.TESTS,
        settings=_settings("tap", ".taprc"),
        defaults=_runs_tests("tap"),
        # With the lines of the TAP format, which many other runners print too.
        output=Output(
            summaries=(r"^Asserts: +(?P<tally>\d+ pass .*)$", r"^# \{ total: \d+(?P<words_first>.*) \}$"),
            failed_tests=(r"^ *not ok \d+ (?:- )?(.+?)(?: # time.*)?$",),
            passed_tests=r"^ *ok \d+ - (?!.* # (?:SKIP|TODO))(.+)$",
            report_start=r"^ *+not ok \d",
            report_end=r"^ *+ok \d",
        ),
        reporter=reporters.TAP,
    ),
    Tool(
        "jasmine",
        "node",
        kind=Kind.TESTS,
        settings=Settings(("spec/support/jasmine.*",)),
        output=Output(summaries=(r"^(?P<total>\d+) specs?, (?P<tally>\d+ failures?.*)$",)),
        selector=Selector(late("selectors.node:jasmine")),
        reporter=reporters.JASMINE,
    ),
    *(
        Tool(name, "node", kind=Kind.TESTS, selector=Selector(late("selectors.node:by_file")), reporter=reporter)
        for name, reporter in (("tape", reporters.TAPE), ("borp", reporters.ON_NODE_TEST))
    ),
    Tool("uvu", "node", kind=Kind.TESTS, output=Output(read_counts=late("output.node:read_uvu_counts"))),
    Tool("bnt", "node", kind=Kind.TESTS, reporter=reporters.ON_NODE_TEST),
)

_BUILD_TOOLS = (
    *(
        Tool(name, "node", subcommands={"test": Kind.TESTS, "lint": Kind.LINT}, reporter=reporter)
        for name, reporter in (
            ("react-scripts", reporters.JEST),
            ("next", None),
            ("vue-cli-service", None),
            ("ng", None),
        )
    ),
    Tool("vite", "node", settings=Settings(("vite.config.*",))),
    Tool("babel", "node", settings=_settings("babel", "babel.config.*", ".babelrc*")),
    Tool("swc", "node", settings=Settings(other_files=(".swcrc",), affects=TEST_KINDS)),
)

TOOLS = (*map(_as_package, (*_LINTERS, *_FORMATTERS, *_TYPE_CHECKERS, *_TEST_RUNNERS)), *_BUILD_TOOLS)
