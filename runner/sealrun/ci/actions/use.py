"""One use of an action: its inputs, and what has been provided for it so far."""

import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache, cached_property

from sealrun.ci import machine
from sealrun.ci.actions.table import FOLDER, Entry
from sealrun.ci.provision import Provision
from sealrun.ci.reading import Fetch
from sealrun.model import regex as re
from sealrun.model.ci import ARTIFACTS_IN, ARTIFACTS_OUT, STATE, WANTS, Disposition, Remote, Ruling
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Toolchain
from sealrun.model.processors import USUAL, processor_of
from sealrun.model.text import one_line
from sealrun.model.words import split_words
from sealrun.model.workspace import DOWNLOADS, REPO
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.files import join

ACTIONS_FOLDER = f"{STATE}/actions"
# Tokens only raise rate limits or post comments, and the rest only save time.
_ALWAYS_HARMLESS = ("token", "github[-_]token", "repo[-_]token", "check-latest", "cache", "cache[-_]*", "*-cache")
_FIELD = re.compile(r"\{\{([\w-]+)(?: (\S+))?(?: ([^{}]+))?\}\}")
_FOLDER_VARIABLES = {
    "own": ACTIONS_FOLDER,
    "kept": f"{DOWNLOADS}/sealrun-tools",
    "wants": WANTS,
    "artifacts_in": ARTIFACTS_IN,
    "artifacts_out": ARTIFACTS_OUT,
}


class UnsupportedError(Exception):
    """sealrun cannot do this step's work. The message says why."""


@cache
def shell_file(name: str) -> str:
    return (FOLDER / "scripts" / f"{name}.sh").read_text()


def words(text: str) -> list[str]:
    """Split as a shell would, with nothing expanded."""
    try:
        return split_words(text)
    except ValueError:
        return text.split()


def items(text: str) -> list[str]:
    return text.replace(",", " ").split()


class Use:
    def __init__(
        self, entry: Entry, uses: str, inputs: Mapping[str, str], tree: Tree, fetch: Fetch, origin: str, has_id: bool
    ) -> None:
        self.entry = entry
        self.name, _, self.ref = uses.removeprefix("https://github.com/").partition("@")
        self.tree = tree
        # The commit that the job runs for. The base's job is planned on the base's tree, and runs for the change.
        self.commit = tree.commit.sha
        self.fetch = fetch
        self.origin = origin
        # A later step can read the outputs only of a step that has an `id`.
        self.has_id = has_id
        given = {name.lower(): value.strip() for name, value in inputs.items()}
        self._given = {entry.renamed.get(name, name): value for name, value in given.items()}
        self.disposition, self.reason, self.gap = entry.ruling, entry.reason, entry.gap
        self.toolchains: list[Toolchain] = []
        self.programs, self.packages = list(entry.programs), list(entry.packages)
        self.remotes: list[Remote] = []
        self.outputs = {name: self.fill(value, quoted=False) for name, value in entry.outputs.items()}
        self.downloads = entry.downloads
        self.blocks = entry.blocks
        self.gates = self.reads_artifacts = self.only_clones = False
        self._libraries = ["common"]
        self._script: list[str] = []
        self._post, self._post_gates = "", False
        self._command: list[str] = []
        self._directory = ""

    def __getitem__(self, name: str) -> str:
        """As on GitHub, an input that is given as empty does not get its default."""
        return self._given.get(name, self.entry.inputs[name])

    def flag(self, name: str) -> bool:
        return self[name].lower() == "true"

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self[name].splitlines() if line.strip()]

    def refuse_other_inputs(self, processor: str) -> None:
        entry = self.entry
        for name, value in self._given.items():
            if not value or name in entry.inputs or UNKNOWN in value:
                continue
            if name in entry.only:
                is_own = USUAL in entry.only[name] and processor_of(value) == processor
                allowed = is_own or value.lower() in entry.only[name]
            else:
                allowed = any(fnmatchcase(name, pattern) for pattern in (*entry.harmless, *_ALWAYS_HARMLESS))
            if not allowed:
                raise UnsupportedError(f"sealrun cannot honour its input `{one_line(f'{name}: {value}', 80)}`")

    def fill(self, template: str, *, quoted: bool = True) -> str:
        """`{{name}}` is an input as one word.

        `{{name words}}` splits it as a shell would, `{{name lines}}` by lines, and `{{name shell}}` leaves it to the
        shell. `{{name --flag}}` is the flag and the value, unless that is empty. `{{name if TEXT}}` is the text if the
        input is `true`, and `{{name set TEXT}}` if it is not empty.
        """

        def field(match: re.Match[str]) -> str:
            name, mode, text = match.groups()
            value = self[name]
            if mode in ("if", "set"):
                chosen = self.flag(name) if mode == "if" else bool(value)
                return UNKNOWN if UNKNOWN in value else text * chosen
            if mode in ("words", "lines"):
                return shlex.join(words(value) if mode == "words" else self.lines(name))
            if mode == "shell" or not quoted:
                return value
            return shlex.join([mode, value]) * bool(value) if mode else shlex.quote(value)

        # A field that comes to nothing takes the space before it along.
        spaced = re.sub(rf" ?{_FIELD.pattern}", lambda m: _spaced(m[0], field(m)), template)
        return spaced.strip()

    def run(self, script: str) -> None:
        """Adds to the set-up script, whose failure is an error of sealrun's unless `gates` is set."""
        self._script += [script] if script else []

    def call(self, library: str, *arguments: str) -> None:
        """Runs a function of scripts/LIBRARY.sh."""
        self._libraries.append(library)
        self.run(shlex.join(arguments))

    def call_at_end(self, library: str, *arguments: str, gates: bool = False) -> None:
        """As `call`, once the job's steps have succeeded. With `gates`, its failure is the project's."""
        self._post, self._post_gates = _bash_script(["common", library], [shlex.join(arguments)]), gates

    def helper_command(self, library: str) -> str:
        """Returns a command that calls the function of scripts/LIBRARY.sh that its first argument names."""
        self.call("common", "write", path := f"{ACTIONS_FOLDER}/{library}", _bash_script(["common", library], ['"$@"']))
        return f"bash {path}"

    def check(self, command: str, directory: str = "") -> None:
        """Adds a line to the command that is reported as this step's check."""
        self._command += [command] if command else []
        self._directory = directory or self._directory

    def fail(self, message: str) -> None:
        """Fails the step as the project's fault, where the real action would fail too."""
        self.gates = True
        self.call("common", "fail", message)

    def not_gating(self, reason: str) -> None:
        self.disposition, self.reason = Disposition.NOT_GATING, reason

    def toolchain(self, language: str, version: str) -> str:
        """Adds the toolchain to the job's image, and returns its version as `sealrun-use` takes it."""
        if UNKNOWN in version:
            return UNKNOWN
        self.toolchains.append(wanted := machine.toolchain(language, version, self.origin))
        if reason := machine.unavailable(wanted):
            self.blocks = True
            raise UnsupportedError(reason)
        return wanted.versions[0]

    def find(self, *parts: str) -> str | None:
        """The commit's file at this path of the workspace, where the checkout may lie in a subfolder."""
        path = join(*parts).removeprefix(f"{REPO}/")
        if path in self.tree:
            return path
        for folder in self._checkout_folders:
            if path.startswith(f"{folder}/") and path[len(folder) + 1 :] in self.tree:
                return path[len(folder) + 1 :]
        return None

    def required(self, *parts: str) -> str:
        if found := self.find(*parts):
            return found
        raise UnsupportedError(f"it reads {one_line(join(*parts), 80)}, which is not a file of the commit")

    @cached_property
    def _checkout_folders(self) -> list[str]:
        """A step does not see its job's other steps, so any `path` of its workflow may be the checkout's."""
        found = re.findall(r"""\bpath"?: *["']?([\w./-]{1,200})""", self.tree.text(self.origin))
        return [join(each) for each in dict.fromkeys(found)]

    @cached_property
    def source(self) -> Tree | None:
        """The action's own repository at its ref, or None if that cannot be fetched."""
        try:
            return self.fetch(f"https://github.com/{'/'.join(self.name.split('/')[:2])}", self.ref)[1]
        except SealrunError:
            return None

    @property
    def release(self) -> str:
        """The version that its ref names, or else the longest one among the tags of its commit."""
        names = [self.ref]
        if re.fullmatch(r"[0-9a-f]{7,40}", self.ref) and self.source:
            names = self.source.repository.git.text("tag", "--list").split()
        found = (re.fullmatch(r"(?:releases?/)?v?([0-9]{1,4}(?:\.[0-9]{1,4}){0,2})", name) for name in names)
        return max((each[1] for each in found if each), key=len, default="")

    def is_older_than(self, major: int) -> bool:
        """Whether the action is older than this major version. An unknown version counts as new."""
        return bool(release := self.release) and int(release.partition(".")[0]) < major

    def refusal(self, reason: str) -> Provision:
        if any(UNKNOWN in self[name] for name in self.entry.inputs):
            # Some inputs are not known while planning. The job evaluates the step again as it runs.
            ruling = Ruling(Disposition.PROVIDED, self.reason)
            return Provision(ruling, programs=tuple(self.programs), script=f": '{UNKNOWN}'", gates=True)
        return Provision(Ruling(Disposition.UNSUPPORTED, reason), tuple(self.toolchains), blocks=self.blocks)

    def provision(self) -> Provision:
        return Provision(
            Ruling(self.disposition, self.reason, self.gap),
            toolchains=tuple(dict.fromkeys(self.toolchains)),
            packages=tuple(dict.fromkeys(self.packages)),
            programs=tuple(dict.fromkeys(self.programs)),
            script=_bash_script(self._libraries, self._script) if self._script else "",
            post=self._post,
            post_gates=self._post_gates,
            downloads=self.downloads,
            gates=self.gates,
            command="\n".join(self._command),
            directory=self._directory,
            remotes=tuple(self.remotes),
            outputs={name: value for name, value in self.outputs.items() if UNKNOWN not in value},
            reads_artifacts=self.reads_artifacts,
            only_clones=self.only_clones,
        )


def _spaced(field: str, text: str) -> str:
    return f" {text}" if text and field.startswith(" ") else text


def _bash_script(libraries: list[str], lines: list[str]) -> str:
    variables = " ".join(f"{name}={path}" for name, path in _FOLDER_VARIABLES.items())
    return "\n".join(["set -eo pipefail", variables, *map(shell_file, dict.fromkeys(libraries)), *lines, ""])
