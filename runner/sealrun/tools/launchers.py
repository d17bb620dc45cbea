"""Strips what only launches a program: `uv run`, `bundle exec`, `npx`, `python -m` and the like."""

from collections.abc import Sequence
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.tools.calls import UNKNOWN, Call, flag_values, unquote
from sealrun.tools.files import join

_UV_VALUED = (
    "--group --only-group --no-group --extra --with --with-requirements --python -p --project "
    "--directory --package --from --resolution --env-file --with-editable --python-preference --no-extra -w"
)
# Each launcher, and those of its flags that take a value.
_LAUNCHERS = {
    ("uv", "run"): _UV_VALUED,
    ("uv", "tool", "run"): _UV_VALUED,
    ("uvx",): _UV_VALUED,
    ("pipx", "run"): "--spec --python",
    ("poetry", "run"): "",
    ("pdm", "run"): "-p --project",
    ("pipenv", "run"): "",
    ("coverage", "run"): "--source --rcfile --include --omit --data-file --context --concurrency",
    ("bundle", "exec"): "",
    ("npx",): "-p --package",
    ("bunx",): "",
    ("npm", "exec"): "--package",
    ("pnpm", "exec"): "",
    ("yarn", "exec"): "",
    ("xvfb-run",): "-s --server-args",
    ("sudo",): "",
    ("rye", "run"): "",
    ("mise", "exec"): "",
    ("corepack",): "",
    ("xargs",): "-n -P -I -L -d",
    ("pnpm", "dlx"): "--package",
    ("yarn", "dlx"): "-p --package",
    ("cross-env",): "",
    ("env",): "-u",
}
_GO_TOOL = re.compile(
    r"(?:run \w+\.\S+/|tool (?:\S+/)?)(golangci-lint|staticcheck|errcheck|gofumpt|goimports|gotestsum)(@\S+)?"
)
# A launcher's flag, or a variable that it sets.
_OPTION = re.compile(rf"""['"]?(-|{re.escape(UNKNOWN)}|\w+=(?!=))""")
# These measure coverage. Their many options cannot be told from the program that they start, except by its name.
_NODE_WRAPPERS = ("c8", "nyc", "dotenv")
_WRAPPED = re.compile(r"node|tsx|npm|pnpm|yarn|bun|npx|cross-env|jest|vitest|_?mocha|ava|tape?|uvu|jasmine|borp|bnt")
# What a container of the project's own may be told to run.
_IN_A_CONTAINER = re.compile(r"pytest|python3?|coverage|uv|poetry|npm|npx|pnpm|yarn|bundle|go|cargo|(\./)?bin/rails")
_VALUED = ("-e", "--env", "-u", "--user", "-w", "--workdir", "-v", "--volume", "-p", "--name", "--entrypoint")
_PYTHON = re.compile(r"python[\d.]*|py")


def strip_launchers(call: Call) -> Call:
    call = _without_global_flags(call)
    if call.starts("corepack") and not re.match(r"npm|npx|pnpm|yarn", "".join(call.arguments[:1])):
        return call
    if _PYTHON.fullmatch(call.program) and (joined := re.fullmatch(r"-m([\w.]+)", "".join(call.words[1:2]))):
        call = replace(call, words=(call.words[0], "-m", joined[1], *call.words[2:]))
    if call.program == "go" and (tool := _GO_TOOL.fullmatch(" ".join(call.argv[1:3]))):
        return replace(call, words=(tool[1], *call.words[3:]), launcher=(*call.launcher, *call.argv[:3]))
    for _ in range(6):
        call = _without_global_flags(call)
        count, valued = _launcher_length(call)
        if not count:
            break
        while count < len(call.words) and _OPTION.match(call.words[count]):
            count += 2 if call.words[count] in valued else 1
        if count >= len(call.words):
            break
        launcher = [unquote(word) for word in call.words[:count]]
        moved = flag_values(launcher, "--directory") if call.program == "uv" else []
        only_launcher = UNKNOWN in " ".join(launcher) and "$" not in " ".join(call.words[count:])
        variables = dict(word.split("=", 1) for word in launcher if re.match(r"[A-Z_]+=", word))
        call = replace(
            call,
            env={**call.env, **variables},
            words=call.words[count:],
            launcher=(*call.launcher, *launcher),
            directory=join(call.directory, *moved),
            opaque=call.program == "xargs" or (call.opaque and not only_launcher),
        )
    return call


def _without_global_flags(call: Call) -> Call:
    """`poetry --ansi run` is `poetry run`, and `go -C sub test` is `go test` in that folder."""
    if call.program not in ("uv", "poetry", "pdm", "pipenv", "go"):
        return call
    count = 1
    while count < len(call.words) and call.words[count].startswith("-"):
        count += 2 if call.words[count] in ("-C", "--directory", "--project", "-P", "--color", "--cache-dir") else 1
    if count >= len(call.words):
        return call
    directory = join(call.directory, *flag_values(call.argv[1:count], "-C", "--directory"))
    return replace(call, words=(call.words[0], *call.words[count:]), directory=directory)


def _launcher_length(call: Call) -> tuple[int, list[str]]:
    if _PYTHON.fullmatch(call.program) and "-m" in call.argv:
        before = call.argv[1 : call.argv.index("-m")]
        if all(word.startswith("-") or flag in ("-W", "-X") for flag, word in zip(["", *before], before, strict=False)):
            return len(before) + 2, []
    if call.program in _NODE_WRAPPERS:
        return next((at for at, word in enumerate(call.argv) if _WRAPPED.fullmatch(word)), 0), []
    if call.program in ("docker", "docker-compose"):
        return _before_the_command(call.argv), []
    if call.starts("rustup", "run"):
        return 3, []
    if call.program == "timeout":
        return next((index + 1 for index, word in enumerate(call.argv) if word[:1].isdigit()), 0), []
    for words, valued in _LAUNCHERS.items():
        if call.starts(*words):
            return len(words), valued.split()
    return 0, []


def _before_the_command(argv: Sequence[str]) -> int:
    """Of `docker exec`, `compose exec` and `compose run`, where the command may be a check. Otherwise 0."""
    verbs = ("run", "exec") if "compose" in argv[:2] or argv[0].endswith("compose") else ("exec",)
    verb = next((at for at, word in enumerate(argv) if word in verbs), len(argv))
    names = [at for at in range(verb + 1, len(argv)) if not argv[at].startswith("-") and argv[at - 1] not in _VALUED]
    return names[0] + 1 if names and _IN_A_CONTAINER.fullmatch("".join(argv[names[0] + 1 : names[0] + 2])) else 0
