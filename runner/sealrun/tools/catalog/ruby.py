"""Ruby, Bundler, rake, and Ruby's linters and test runners."""

from collections.abc import Callable

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.model.reported_tests import REPORTER_FOLDER
from sealrun.tools.calls import Call
from sealrun.tools.catalog import late
from sealrun.tools.output.record import Output
from sealrun.tools.record import TEST_KINDS, Default, Fix, Kinds, Settings, Sign, Tool, Usual
from sealrun.tools.roles import HookLanguage, Interpreter, Launcher, LockFix, Reporter, Selector, SuiteFiles, TaskRunner

_TASKS: dict[str, Kinds] = {
    "test|spec|default": (Kind.TESTS,),
    "rubocop|standard": (Kind.LINT,),
    "build": (Kind.BUILD,),
}
_UNSAFE_FIXES = "-A --autocorrect-all --auto-correct-all --fix-unsafely --parallel -P"
_SETTINGS_OR_GEM = (Sign.SETTINGS, Sign.DEPENDENCY)
# The project's own settings may need plugins that the image lacks.
_STOCK_RUBOCOP = "rubocop --force-default-config --disable-pending-cops --cache false"
_NUMBERED_FAILURE = r"^  \d++\) \S"
_STACK_TRACES = late("output.stack_traces:failures")
_HOOKS = (
    "ruby_start.sh",
    *(f"ruby_{name}.rb" for name in ("preload", "defaults", "report", "rspec", "minitest", "test_unit")),
)
_RSPEC_RUNS_NOTHING = re.compile(r"-v|-X|--(?:init|drb|bisect)(?:=.*)?")


def _reporter(name: str, expected: Callable[[Call], bool]) -> Reporter:
    start = f"sealrun_hooks={REPORTER_FOLDER}; . {REPORTER_FOLDER}/ruby_start.sh"
    return Reporter(name, late("reporters.ruby:read_report"), expected=expected, hooks=_HOOKS, start=start)


def _with_default_task(call: Call, kinds: Kinds) -> Kinds:
    return kinds if any(not word.startswith("-") and "=" not in word for word in call.arguments) else (Kind.TESTS,)


def _names_tests(call: Call) -> bool:
    return bool(re.search("test|spec", call.text))


TOOLS = (
    Tool(
        "ruby",
        "ruby",
        runs_code=True,
        selector=Selector(late("selectors.ruby:ruby"), is_suite=_names_tests),
        describes="-v$",
        interpreter=Interpreter("rb"),
        hook_language=HookLanguage("ruby", "rubocop|standard|mdl"),
    ),
    Tool(
        "gem",
        "ruby",
        output=Output(broken_download="Could not fetch specs from|Gem::RemoteFetcher"),
        installs="install|update",
        describes="env|-v$",
        publishes="gem push",
    ),
    Tool(
        "bundle",
        "ruby",
        settings=Settings((".bundle/config",)),
        output=Output(
            wrong_toolchain=r"Your Ruby version is \S+, but", broken_download="Could not reach host|Bundler::HTTPError"
        ),
        lock_fixes=(
            LockFix(
                "bundler lock",
                "frozen mode|in deployment mode after changing",
                "export BUNDLE_FROZEN=false BUNDLE_DEPLOYMENT=false BUNDLE_IGNORE_CONFIG=1\n"
                "bundle lock --local 2>/dev/null || bundle lock",
                ("Gemfile.lock",),
            ),
        ),
        installs="install|update|$",
        describes="config|env info|-v$",
        launchers=(Launcher("exec"),),
    ),
    Tool("bundler-audit", "ruby", settings=Settings((".bundler-audit.yml",), affects=(Kind.SECURITY,))),
    Tool(
        "rake",
        "ruby",
        goals=_TASKS,
        refine=_with_default_task,
        runs_code=True,
        settings=Settings(scripts=("[Rr]akefile", "*.rake")),
        selector=Selector(late("selectors.ruby:rake")),
        # A task may run any framework. The hooks notice rake's own test task, and then require a report themselves.
        reporter=_reporter("test-unit", lambda _call: False),
        publishes="rake release",
        tasks=TaskRunner(read=late("tasks.named_tasks:rake_tasks")),
    ),
    Tool(
        "rails",
        "ruby",
        goals=_TASKS,
        refine=_with_default_task,
        selector=Selector(late("selectors.ruby:rails"), applies=lambda call: call.subcommand == "test"),
        reporter=_reporter("minitest", lambda call: call.subcommand == "test"),
        online=True,
    ),
    Tool(
        "rspec",
        "ruby",
        kind=Kind.TESTS,
        settings=Settings((".rspec",), fixtures=("spec_helper.rb", "rails_helper.rb")),
        output=Output(
            summaries=(r"^(?P<total>\d+) examples?, (?P<tally>\d+ failures?.*)$",),
            failed_tests=(r"^rspec \S+ # (.+)$",),
            report_start=_NUMBERED_FAILURE,
            report_end="Finished in ",
            failure_readers=(_STACK_TRACES,),
            frame_extensions=(".rb",),
        ),
        selector=Selector(late("selectors.ruby:rspec")),
        reporter=_reporter("rspec", lambda call: not any(map(_RSPEC_RUNS_NOTHING.fullmatch, call.arguments))),
        suite_files=SuiteFiles(
            "rb",
            lambda _tree, file: "rspec" if file.endswith("_spec.rb") else "ruby -Ilib -Itest",
            title=r"(test\w*)\([\w:]+\)|[\w:]+#(\w+[?!]?)",
            declares=late("selectors.ruby:declares_example"),
        ),
    ),
    # With test-unit, which prints the same summary.
    Tool(
        "minitest",
        "ruby",
        settings=Settings(fixtures=("test_helper.rb",)),
        output=Output(
            summaries=(r"^(?P<total>\d+) (?:runs|tests), \d+ assertions, (?P<tally>.*)$",),
            failed_tests=(
                r"^ *(?:\d+\) )?(?:Failure|Error):\n(\S+#[^\s:]+)",
                r"^(?:Failure|Error): (test.*?\(\S+\))",
            ),
            report_start=_NUMBERED_FAILURE,
            failure_readers=(_STACK_TRACES,),
        ),
    ),
    Tool(
        "simplecov",
        "ruby",
        settings=Settings((".simplecov",), affects=TEST_KINDS),
        suppression=":nocov:",
    ),
    Tool(
        "srb",
        "ruby",
        subcommands={"tc": Kind.TYPES},
        package="sorbet",
        settings=Settings(("sorbet/config",)),
        # It is of no use without the interface files that the project's own bundle generates, so it is not installed.
        defaults=(Default("srb tc", kind=Kind.TYPES, in_image=True),),
        output=Output(
            findings=(
                r"^(?P<path>[^\s:(\[][^:(]*?):(?P<line>\d{1,9}): (?P<message>.*) https://srb\.help/(?P<rule>\d+)",
            )
        ),
        suppression=r"typed:[ \t]*(?:false|ignore)",
        suppression_in_code=r"\bT\.(?:untyped|unsafe)\b",
    ),
    Tool(
        "standardrb",
        "ruby",
        kind=Kind.LINT,
        package="standard",
        settings=Settings((".standard.yml",), other_files=(".standard*.yml",)),
        defaults=(Default("standardrb", signs=_SETTINGS_OR_GEM, in_image=True),),
        fixes=(Fix("--fix", _UNSAFE_FIXES),),
        suppression=r"standard[ \t]*:[ \t]*(?:disable|todo)",
    ),
    Tool(
        "rubocop",
        "ruby",
        kind=Kind.LINT,
        package="rubocop",
        settings=Settings((".rubocop.yml",), other_files=(".rubocop*",)),
        defaults=tuple(
            Default(command, kind=kind, signs=_SETTINGS_OR_GEM, yields_to=("standardrb",), in_image=True)
            for kind, command in ((Kind.LINT, "rubocop --except Layout"), (Kind.FORMAT, "rubocop --only Layout"))
        ),
        usual=(
            Usual(Kind.LINT, f"{_STOCK_RUBOCOP} --only Lint,Security", uses_dependencies=False),
            Usual(Kind.FORMAT, f"{_STOCK_RUBOCOP} --only Layout", uses_dependencies=False),
        ),
        output=Output(
            findings=(
                r"^ *(?P<path>[^\s:(\[][^:(]*?):(?P<line>\d{1,9}):\d+: (?:[RCWEF]: )?(?:\[Correct\w+\] )?"
                r"(?P<rule>[A-Z]\w+/[\w/]+): (?P<message>.*)",
            ),
            unreadable_settings="unrecognized cop or department|obsolete configuration found"
            "|cannot load such file -- rubocop-",
        ),
        fixes=(Fix("-a", _UNSAFE_FIXES),),
        suppression=r"rubocop[ \t]*:[ \t]*(?:disable|todo)",
        hooks={"rubocop": "rubocop"},
    ),
)
