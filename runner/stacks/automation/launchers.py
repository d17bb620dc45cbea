"""Strips what only launches a program: `uv run`, `bundle exec`, `npx`, `python -m` and the like."""

import re
from dataclasses import replace

from runner.stacks.automation.calls import Call, flag_values, unquote
from runner.stacks.files import join

_UV_VALUED = (
    "--group --only-group --no-group --extra --with --with-requirements --python -p --project "
    "--directory --package --from --resolution --env-file"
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
    ("xargs",): "-n -P -I",
}
_PYTHON = re.compile(r"python[\d.]*|py")


def strip_launchers(call: Call) -> Call:
    for _ in range(6):
        count, valued = _launcher_length(call)
        if not count:
            break
        while count < len(call.words) and call.words[count].startswith("-"):
            count += 2 if call.words[count] in valued else 1
        if count >= len(call.words):
            break
        launcher = [unquote(word) for word in call.words[:count]]
        moved = flag_values(launcher, "--directory") if call.program == "uv" else []
        call = replace(
            call,
            words=call.words[count:],
            launcher=(*call.launcher, *launcher),
            directory=join(call.directory, *moved),
            opaque=call.opaque or call.program == "xargs",
        )
    return call


def _launcher_length(call: Call) -> tuple[int, list[str]]:
    if _PYTHON.fullmatch(call.program) and "-m" in call.argv[:6]:
        before = call.argv[1 : call.argv.index("-m")]
        if all(word.startswith("-") or flag in ("-W", "-X") for flag, word in zip(["", *before], before, strict=False)):
            return len(before) + 2, []
    for words, valued in _LAUNCHERS.items():
        if call.starts(*words):
            return len(words), valued.split()
    return 0, []
