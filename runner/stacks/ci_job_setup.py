"""What a job's `setup-*`, checkout and cache actions become: an image, and a few commands."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from runner.model.plan import DOWNLOADS, HOME, REPO, Environment, ImageSpec, Install, Toolchain
from runner.source.tree import Tree
from runner.stacks.automation import github
from runner.stacks.automation.calls import Call
from runner.stacks.automation.expressions import substitute
from runner.stacks.base import Survey, lines
from runner.stacks.files import Table, join, read_json, string
from runner.stacks.registry import STACKS

_VERSIONS = {stack.name: stack.versions for stack in STACKS}
# Hosted runners have these without any set-up.
_PROGRAMS = {
    "python": "python pip pip3 pipx uv uvx tox",
    "node": "node npm npx yarn corepack",
    "rust": "cargo rustc",
    "go": "go gofmt",
    "ruby": "ruby gem bundle rake",
}
_SETUP_ACTIONS = {
    "python": "actions/setup-python astral-sh/setup-uv",
    "node": "actions/setup-node pnpm/action-setup oven-sh/setup-bun",
    "go": "actions/setup-go",
    "ruby": "ruby/setup-ruby",
    "rust": "dtolnay/rust-toolchain actions-rust-lang/setup-rust-toolchain actions-rs/toolchain",
}
_CACHE_ACTIONS = ("actions/cache", "actions/cache/restore", "actions/cache/save", "swatinem/rust-cache")
_APT = re.compile(r"(?:sudo +)?apt(?:-get)? +((?:-\S+ +)*)(update|install)\b(.*)")
RUNNER_TEMP = f"{HOME}/.github/temp"
_ENV = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_WORKSPACE": REPO,
    "RUNNER_OS": "Linux",
    "RUNNER_TEMP": RUNNER_TEMP,
    "npm_config_prefix": f"{HOME}/.local",
    "npm_config_cache": f"{DOWNLOADS}/npm",
    "PNPM_HOME": f"{DOWNLOADS}/pnpm-home",
    "CARGO_HOME": f"{DOWNLOADS}/cargo",
    "GOMODCACHE": f"{DOWNLOADS}/go-mod",
    "GEM_HOME": f"{HOME}/gems",
}
_PATH = tuple(f"{HOME}/{folder}/bin" for folder in ("python", ".local", "gems", "go", ".cache/cargo"))


class JobSetup:
    def __init__(self, tree: Tree, workflow: str) -> None:
        self._tree = tree
        self._workflow = workflow
        self._toolchains: dict[str, Toolchain] = {}
        self._packages: set[str] = set()
        self._reference: str | None = None
        self._programs: set[str] = set()

    def use_image(self, name: str) -> Iterator[str]:
        """Yields why it cannot be used, if it cannot."""
        if re.fullmatch(r"[A-Za-z0-9][\w./:@-]*", name):
            self._reference = name
        else:
            yield "the job's container"

    def use_action(self, step: Table, context: Mapping[str, str]) -> str | None:
        """The commands that stand for it, which may be none; None if it has no stand-in."""
        action = string(step, "uses").partition("@")[0].lower()

        def given(key: str) -> str:
            return substitute(string(step, "with", key), context)

        if action == "actions/checkout":
            return None if given("repository") or given("ref") or given("path") not in ("", ".") else ""
        stack = next((name for name, actions in _SETUP_ACTIONS.items() if action in actions.split()), None)
        if stack is None:
            return "" if action in _CACHE_ACTIONS else None
        tool, version = github.setup_version(step, context) or (stack, "")
        pin_file = given(f"{stack}-version-file")
        if pin_file and (
            found := re.search(r"(?m)^(?:go )?v?(\d[\d.]*|lts/\S+)$", self._tree.text(join(".", pin_file)))
        ):
            version = found[1]
        if given("target") or given("targets") or (given(f"{stack}-version") and not version):
            return None
        if version and tool == stack:
            self._toolchains[stack] = _VERSIONS[stack].pinned(version, self._workflow)
        self._programs.add(_PROGRAMS[stack].split()[0])
        if action.startswith(("pnpm/", "oven-sh/")):
            name = "pnpm" if action.startswith("pnpm/") else "bun"
            named = self._package_manager()
            package = shlex.quote(f"{name}@{version}" if version else named if named.startswith(name) else name)
            return lines(f"npm install --global {package}", "pnpm install" if given("run_install") == "true" else None)
        return "bundle install --local 2>/dev/null || bundle install" if given("bundler-cache") == "true" else ""

    def without_corepack(self, script: str) -> str:
        """Corepack cannot verify signatures behind some mirrors, so npm installs the manager that it would."""
        if not (named := self._package_manager()):
            return script
        package = re.sub(r"^yarn@(?!1\.)", "@yarnpkg/cli-dist@", named)
        return re.sub(
            r"\bcorepack enable\b[\w ]*?(?= *(?:$|[;&]))",
            f"npm install --global --force {package}",
            script,
            flags=re.MULTILINE,
        )

    def _package_manager(self) -> str:
        named = re.match(
            r"(npm|pnpm|yarn|bun)@[0-9.]+", string(read_json(self._tree, "package.json"), "packageManager")
        )
        return named[0] if named else ""

    def without_system_steps(self, script: str) -> str:
        """A step cannot be root, so the Debian packages that it installs go into the image."""
        kept = []
        for line in script.replace("\\\n", " ").split("\n") if _APT.search(script) else [script]:
            commands = [_APT.fullmatch(part.strip()) for part in line.split("&&")]
            words = [word for each in commands if each for word in each[3].split() if not word.startswith("-")]
            if all(commands) and all(re.fullmatch(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+]", word) for word in words):
                self._packages.update(words)
            else:
                kept.append(line)
        return "\n".join(kept).strip()

    def note_programs(self, calls: Sequence[Call]) -> None:
        self._programs.update(word for call in calls for word in (call.program, *call.launcher[:1]))

    def environment(self, env: Mapping[str, str]) -> Environment:
        survey = Survey(self._tree, ".")
        used = [name for name, programs in _PROGRAMS.items() if self._programs.intersection(programs.split())]
        toolchains = tuple(self._toolchains.get(name) or _VERSIONS[name].choose(survey, ()) for name in used)
        install = None
        if "python" in used and not self._reference:
            # The image is read-only, so pip gets an environment that it can write to.
            pipx = f"uv pip install --quiet --python {HOME}/python pipx" if "pipx" in self._programs else None
            command = lines(
                f"uv venv --quiet --no-project --no-config --seed --python /opt/python/bin/python {HOME}/python", pipx
            )
            install = Install(command, command)
        image = ImageSpec(toolchains, tuple(sorted(self._packages)), self._reference)
        return Environment(".:deps", ".", image, install, {**_ENV, **env}, _PATH)
