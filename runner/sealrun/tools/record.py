"""The record of one program, such as pytest, ruff, npm or cargo. The records are the `TOOLS` under `catalog/`.

A record gives only what its tool has. This one is enough for a linter to be labelled in CI's steps, to run by default
where its settings file exists, to be read for findings, to repair its findings in `sealrun fix`, and to be known to
the guardrails and to the comparison with an untrusted change's base:

    Tool(
        "tidy",
        "python",
        kind=Kind.LINT,
        package="tidy",
        settings=Settings(files=("tidy.toml",), sections={"pyproject.toml": ("tool.tidy",)}),
        defaults=(Default("tidy --check ."),),
        fixes=(Fix(add="--write", drop="--check"),),
        output=Output(findings=(r"^(?P<path>\\S+) line (?P<line>\\d+): (?P<message>.*)",)),
        suppression=r"tidy: *off",
    )

A record adds labels, findings and speed. It never decides whether a step of CI runs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Flag, auto
from typing import TYPE_CHECKING

from sealrun.model.plan import HOME, Kind, Toolchain
from sealrun.tools.calls import Call
from sealrun.tools.output.record import Output
from sealrun.tools.roles import (
    HookLanguage,
    Interpreter,
    Launcher,
    LockFix,
    LogFix,
    Prefetch,
    Reporter,
    Selector,
    SuiteFiles,
    TaskRunner,
)

if TYPE_CHECKING:
    from sealrun.source.tree import Tree

# Where sealrun installs the tools that a project does not install itself.
STOCK = f"{HOME}/stock"
# For the fields that match a call's operands: any at all.
ALWAYS = ".*"

Kinds = tuple[Kind, ...]
# For `Settings.affects`. A suite or an unknown step may run a linter too.
EVERY_KIND: Kinds = tuple(Kind)
TEST_KINDS: Kinds = (Kind.TESTS, Kind.CUSTOM)
STYLE_KINDS: Kinds = (Kind.LINT, Kind.FORMAT, *TEST_KINDS)
# A shell command, or a function of the tree and the project's folder that gives one, or None if there is none to run.
Command = str | Callable[["Tree", str], str | None]


@dataclass(frozen=True, eq=False)
class Settings:
    """The files that decide what the tool does. An untrusted change is also checked with the base's copies of them.

    Names may hold wildcards. One with a slash matches the end of a path.
    """

    # Having one of these, or one of the sections, shows that a project uses the tool.
    files: tuple[str, ...] = ()
    # By the name of a TOML, JSON or INI file that it shares with other tools: its keys, such as `tool.ruff`. Only
    # the first of each file shows that the project uses it.
    sections: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Other files that it reads, which do not show that the project uses it.
    other_files: tuple[str, ...] = ()
    # Programs in the repository that it runs, such as a Makefile; and those that it loads before the tests.
    scripts: tuple[str, ...] = ()
    fixtures: tuple[str, ...] = ()
    # The kinds of check that its settings can change, where that does not follow from the tool's own kind.
    affects: Kinds = ()
    # For a file that mixes settings with dependencies in another way than `sections` can say. Given the base, the head
    # and the path, it returns the names of the parts that differ, and the head's text with the base's settings.
    restore: Mapping[str, Callable[["Tree", "Tree", str], tuple[list[str], str]]] = field(default_factory=dict)


class Sign(Flag):
    """What shows that a project uses a tool."""

    NONE = 0
    SETTINGS = auto()
    DEPENDENCY = auto()


@dataclass(frozen=True, eq=False)
class Default:
    """A check for a project whose CI, hooks and task files name none. The command must report and not rewrite."""

    command: Command
    _: KW_ONLY
    # If it is not the tool's own kind.
    kind: Kind | None = None
    # It runs if the project shows all the signs in any one of these. `Sign.NONE` is for what every project can run.
    signs: tuple[Sign, ...] = (Sign.SETTINGS,)
    # It also takes settings from the folders above the project.
    looks_upwards: bool = False
    # It is left out if the project also shows the signs of one of these tools.
    yields_to: tuple[str, ...] = ()
    # The image of its language has it, so it is not installed for a project that does not depend on it.
    in_image: bool = False
    uses_dependencies: bool = True
    # For a formatter that names no lines: the command that rewrites the files, whose changes then show them.
    rewrite: str | None = None


@dataclass(frozen=True, eq=False)
class Usual:
    """A check that `--full` adds to a project that has none of that kind. It never decides a verdict."""

    kind: Kind
    command: Command
    _: KW_ONLY
    # To install under STOCK, with their versions; and a command to run there afterwards.
    packages: tuple[str, ...] = ()
    setup: str = ""
    # To add to the project's image instead.
    toolchain: Toolchain | None = None
    # The project's folder must have this file.
    needs_file: str = ""
    uses_dependencies: bool = True
    rewrite: str | None = None


@dataclass(frozen=True, eq=False)
class Fix:
    """Turns a call of the tool into one that repairs what it reports. Give only the fixes that the tool calls safe."""

    # Flags, with spaces between. A dropped flag takes its value with it if it is among `Tool.valued`.
    add: str = ""
    drop: str = ""
    _: KW_ONLY
    # The subcommand that this is for, and the one to run in its place if that is another.
    subcommand: str = ""
    runs: str = ""
    # Where another program chose the files, it is given those that the failure names and that match this pattern.
    # None if it takes no files.
    files: str | None = ""


@dataclass(frozen=True, eq=False)
class Tool:
    """All that is known of one program."""

    # The program's name.
    name: str
    # A name from `languages.registry.NAMES`, or "" for a tool of no language.
    language: str = ""
    _: KW_ONLY

    # How it is called.
    # Other names for it, which labels show as `name`. One may be two words, as in "cargo machete".
    aliases: tuple[str, ...] = ()
    # Other programs that work the same way, which labels show by their own names.
    variants: tuple[str, ...] = ()
    # A script that projects commit to download and start it, such as `mvnw`. The script's text is not followed.
    wrapper: str = ""
    # A script of the project's own through which it is called, directly or by an interpreter, such as `manage.py`.
    script: str = ""
    # Its name may end in a version, as in `pip3.12`.
    numbered: bool = False
    # Flags that take the next word as their value, which is then no operand.
    valued: tuple[str, ...] = ()
    # The same for flags that may stand before its subcommand, as in `go -C api test`.
    global_valued: tuple[str, ...] = ()

    # What a call checks.
    # By its first argument; by patterns for all its operands, as in `mvn compile verify`; and otherwise.
    subcommands: Mapping[str, Kind] = field(default_factory=dict)
    goals: Mapping[str, Kinds] = field(default_factory=dict)
    kind: Kind | None = None
    # Other operands name tasks of the project's own, whose kind is guessed from the name.
    guesses_goals: bool = False
    # Corrects those kinds for the call's other arguments, such as `-DskipTests`. None of them means "not known".
    refine: Callable[[Call, Kinds], Kinds] | None = None
    # False for a call that keeps its label but says nothing of how the project is checked, such as a cross build.
    is_native: Callable[[Call], bool] | None = None
    # Its name in labels and check ids, if not `name`: by subcommand, or under "" for any.
    labels: Mapping[str, str] = field(default_factory=dict)
    # Words that give its kind to a task that is named after them, as in `npm run test:typescript`.
    task_names: tuple[str, ...] = ()
    # It runs the project's code or tasks, so a call that is no known check still counts for its language.
    runs_code: bool = False
    # It may also write compiled files. In a build it is then no check, and tests may need it to have run.
    compiles: bool = False

    # As a check.
    # Its package in its language's registry, or in Debian if it has no language.
    package: str = ""
    # A pattern for the packages that extend it once they are installed beside it, besides those named `PACKAGE-*`.
    plugins: str = ""
    # It compiles or imports the project, so it must be installed together with the project's dependencies.
    needs_dependencies: bool = False
    settings: Settings = field(default_factory=Settings)
    defaults: tuple[Default, ...] = ()
    usual: tuple[Usual, ...] = ()
    output: Output = field(default_factory=Output)
    fixes: tuple[Fix, ...] = ()
    log_fixes: tuple[LogFix, ...] = ()
    lock_fixes: tuple[LockFix, ...] = ()
    # Patterns, in any case, for what silences it: the start of a comment's text, and anything else in the code.
    # A comment starts with `#`, `//`, `/*`, `<!--` or `--`.
    suppression: str = ""
    suppression_in_code: str = ""
    # By the id of a published pre-commit hook: the command that it comes down to.
    hooks: Mapping[str, str] = field(default_factory=dict)

    # As a test runner.
    selector: Selector | None = None
    reporter: Reporter | None = None
    # The tests run in another program, so a failed test is the project's even if another release of this one stood in.
    only_starts_tests: bool = False
    suite_files: SuiteFiles | None = None
    # For a step beside the runner, such as a coverage report: whether it passes when only some tests have run.
    passes_on_subset: Callable[["Tree", Call], bool] | None = None
    # Variables that make it name its tests, given all of a step's calls and the step's variables.
    verbose_env: Callable[[Sequence[Call], Mapping[str, str]], Mapping[str, str]] | None = None

    # What else its calls do.
    # A pattern for the first operands of a call that installs (`$` matches none); or flags that make it only install.
    installs: str = ""
    install_flags: tuple[str, ...] = ()
    # A pattern for a part of the address of its own install script, if that does not say "install" or "get".
    installer_address: str = ""
    # A pattern for the first two arguments of a call that only prints or stores settings, besides `--version`.
    describes: str = ""
    # A pattern for the commands, program included, that publish or deploy.
    publishes: str = ""
    # The ends of the paths of scripts that only put it on PATH when they are sourced.
    activation: tuple[str, ...] = ()
    # The versions of its language that a call asks for, as `rustup default 1.80` does.
    versions: Callable[[Call], Iterable[str]] | None = None

    # The network. A known check that is no build runs without it, unless one of these says otherwise.
    # It downloads a runtime, plugins or data as it runs.
    online: bool = False
    # Even `--version` may download the tool itself.
    downloads_itself: bool = False
    is_offline: Callable[["Tree", Call], bool] | None = None
    prefetch: Prefetch | None = None
    # A pattern for the start of the names of variables that change what it downloads.
    download_variables: str = ""

    # How it starts other programs.
    launchers: tuple[Launcher, ...] = ()
    # Programs that a call will need in the image, such as the compiler that a flag names.
    starts: Callable[[Call], Iterable[str]] | None = None
    interpreter: Interpreter | None = None
    tasks: TaskRunner | None = None
    hook_language: HookLanguage | None = None

    @property
    def programs(self) -> tuple[str, ...]:
        """Every name by which it is called."""
        return tuple(filter(None, (self.name, *self.aliases, *self.variants, self.wrapper, self.script)))

    @property
    def kinds(self) -> set[Kind]:
        """Those that its fields give to any call."""
        of_goals = (kind for kinds in self.goals.values() for kind in kinds)
        return {*filter(None, [self.kind]), *self.subcommands.values(), *of_goals}


def unless(holds: Callable[[Call], object]) -> Callable[[Call, Kinds], Kinds]:
    """For `Tool.refine`: such a call is no known check."""
    return lambda call, kinds: () if holds(call) else kinds
