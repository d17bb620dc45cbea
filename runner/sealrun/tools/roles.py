"""The parts of a tool's record that a plain linter does not need: it starts programs, downloads, or selects tests."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from sealrun.tools.calls import Call

if TYPE_CHECKING:
    from sealrun.model.reported_tests import Case
    from sealrun.source.tree import Tree
    from sealrun.tools.selectors.base import Invocation, Pick
    from sealrun.tools.tasks.task import Budget, Launch, Task

Words = tuple[str, ...]
TaskReader = Callable[["Tree", Call, "Budget"], Iterable["Task"]]


@dataclass(frozen=True, eq=False)
class Launcher:
    """A way in which the tool only starts another program, as `uv run` and `bundle exec` do."""

    # The words after the tool's name, and those of its flags that take a value.
    subcommand: str = ""
    valued: str = ""
    _: KW_ONLY
    # How many words come before its flags, if not just its name and subcommand. 0 if this call launches nothing.
    length: Callable[[Call], int] | None = None
    # Rewrites a call whose inner program is not a word of its own, as in `python -mpytest`.
    rewrite: Callable[[Call], Call] | None = None
    # The flag that names the folder in which the program runs.
    folder_flag: str = ""
    # It gives the program further arguments, as `xargs` does.
    adds_arguments: bool = False
    # It measures coverage, and may fail a run of only some tests.
    measures_coverage: bool = False
    # It may download the program or its environment: always, or unless `is_offline` finds that the project has it.
    downloads: bool = False
    is_offline: Callable[["Tree", Call], bool] | None = None
    # The versions of its language that the words of a call's launchers ask for.
    versions: Callable[[Sequence[str]], Iterable[str]] | None = None


@dataclass(frozen=True, eq=False)
class Interpreter:
    """It runs the script that its first operand names."""

    # A pattern for the extension of its scripts.
    extension: str
    # What it may add to the operand to find the file.
    endings: Words = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class TaskRunner:
    """It runs commands that a file of the project holds: targets, scripts, sessions or hooks."""

    # The tasks that a call runs.
    read: TaskReader | None = None
    # The same for tasks that hide a program of their name. It is asked first, also where the tool is the launcher.
    read_named: TaskReader | None = None
    # False for a call that only lists or prepares its tasks.
    runs_commands: Callable[[Call], bool] | None = None
    # A pattern for further names that mark a task as a test suite.
    suite_names: str = ""
    # Flags that name the folder that it is about.
    folder_flags: Words = ()
    # Its tasks may start any script of the repository, by names that are known only at run time.
    has_targets: bool = False
    # Its tasks are plain shell, so what is read of them is all that they do.
    is_plain_shell: bool = False
    # An unknown program in a task is labelled with the task's name, and not with the tool's.
    labels_by_task: bool = False
    # It runs pre-commit's hooks.
    runs_hooks: bool = False
    # The name, text and folder of each task in the tree that it may run without a step's naming it.
    all_tasks: Callable[["Tree"], Iterable[tuple[str, str, str]]] | None = None

    # For a project with no CI: the commands that a contributor would run in a folder, each with its file. The last
    # argument is the version of the tool's language that will run them.
    local_commands: Callable[["Tree", str, str], Iterable[tuple[str, str]]] | None = None
    # It makes environments of its own, so it needs only itself installed.
    makes_environments: bool = False
    # The flag with which it uses an environment that exists already.
    reuse_flag: str = ""
    # The arguments with which it only makes the environments that this call will use. None if the call would not.
    prepare: Callable[["Tree", Call], Sequence[str] | None] | None = None
    # Makes that preparation leave the project itself out, so that its environments outlast an edit. It is given the
    # folder, any tool's script, and the names of the step's variables.
    without_project: Callable[["Tree", str, str, Iterable[str]], str] | None = None

    # To run one program as its task would: adds to the launch, given the call, the words that start it, and the task.
    enter: Callable[["Launch", Call, Sequence[str], str], None] | None = None
    # A command that puts on PATH the programs that its tasks find in this folder.
    export_path: Callable[[str], str] | None = None
    # The words that start a program that only this tool can find.
    finder: str = ""

    # To select tests through it, either: the shell text that these words come to in this folder, or None if that is
    # not sure. The last argument says whether the step belongs to a CI job.
    expand: Callable[["Tree", Words, str, bool], str | None] | None = None
    # Or: the words up to the arguments that it hands on to the test runner, and those arguments.
    split_arguments: Callable[[Call], tuple[Words, Words]] | None = None
    # A pattern for what, in its file, changes those arguments or the folder in a way that is not followed.
    alters_arguments: str = ""


@dataclass(frozen=True, eq=False)
class HookLanguage:
    """pre-commit needs this program to install hooks in some language."""

    # As a hook's `language` gives it.
    name: str
    # Only its own repository says what language a hook is in, so this is a pattern for the ids of well-known ones.
    ids: str = ""


@dataclass(frozen=True, eq=False)
class Prefetch:
    """It downloads missing dependencies as it compiles. Fetching them ahead lets the step run with no network."""

    # Whether this call does so.
    is_needed: Callable[[Call], bool]
    # What the download is for, the command that makes it, and the command's folder. None if it cannot be made ahead.
    # The command must leave the checkout as the call itself would.
    command: Callable[["Tree", Call], tuple[Hashable, str, str] | None]
    # A pattern for the first operands of calls that have no bearing on the downloads of those that follow.
    unrelated: str = ""


@dataclass(frozen=True, eq=False)
class LockFix:
    """Brings a stale lock file up to its manifest, and upgrades nothing else."""

    # What reports call it.
    name: str
    # A pattern for what the tool says of a stale lock file.
    complaint: str
    command: str
    # The files to take from its run.
    files: Words
    _: KW_ONLY
    # The file that marks the folder to run in, if not the first of `files`.
    marker: str = ""
    # A pattern for the start of its own line in sealrun's install. The lines before that get the tool itself.
    install_line: str = ""
    # Flags to add to the command if the install has them.
    kept_flags: Words = ()


@dataclass(frozen=True, eq=False)
class LogFix:
    """A repair for what a compiler has complained of. Give either `arguments` or `command`."""

    name: str
    # A pattern for the complaint.
    complaint: str
    _: KW_ONLY
    # For the tool itself, in place of the call's. None if the repair is not for this call.
    arguments: Callable[[Call], Sequence[str] | None] | None = None
    # Another program, to which the files that the failure names and that match `files` are appended.
    command: str = ""
    files: str = ""
    install: str = ""


@dataclass(frozen=True, eq=False)
class Selector:
    """Makes a call of a test runner run only some tests."""

    # The new command, or None where it is not sure how to select them.
    select: Callable[["Invocation", Sequence["Pick"]], str | None]
    # Which of the tool's calls it is for, if not all.
    applies: Callable[[Call], bool] | None = None
    # Whether a call runs tests although its label does not say so.
    is_suite: Callable[[Call], bool] | None = None


@dataclass(frozen=True, eq=False)
class Reporter:
    """Makes a test runner write a machine-readable report, without a change to its command or its output.

    Each process writes a file of its own to `REPORT_FOLDER`, whose name starts with the reporter's name and a dot.
    """

    name: str
    # The tests in one such file. Their paths may be absolute, or start at the step's folder. It raises `ValueError`
    # for a report that is malformed or that its runner did not finish.
    read: Callable[[bytes], Iterable["Case"]]
    _: KW_ONLY
    # Whether a call runs tests, and so must leave a report. `--version` and `--collect-only` do not.
    expected: Callable[[Call], bool] = lambda _call: True
    # Names of files in `tools/reporters/hooks/`, which are put in `REPORTER_FOLDER` before the step.
    hooks: tuple[str, ...] = ()
    # Lines for `sh`. `start` runs before the step's command, and may export variables. `collect` runs afterwards,
    # for a runner that writes its reports to a place of its own.
    start: str = ""
    collect: str = ""
    # The names of empty files to put beside the hooks, to tell them of the commit. If a hook searched the checkout
    # itself, the step would count as having read all that it searched.
    flags: Callable[["Tree"], Iterable[str]] | None = None


@dataclass(frozen=True, eq=False)
class SuiteFiles:
    """How tests are named in a language's files. Give it for one runner of each language."""

    # A pattern for the files' extension.
    extension: str
    # The command that runs such a file where the project's own command cannot select tests.
    usual_command: Callable[["Tree", str], str]
    _: KW_ONLY
    # A pattern for a test's name as it is printed, in which the first group that matches is as the source spells it.
    title: str = ""
    # Reads a printed name that tells its file, given the step's folder.
    read_name: Callable[[str, "Tree", str], "Pick | None"] | None = None
    # A pattern for the keywords that declare a test or a group of tests. With none, tests are named by strings.
    keywords: str = ""
    # Whether a file's text declares the test in some further way.
    declares: Callable[[str, "Pick"], bool] | None = None
