"""Narrows through tox, nox and Hatch, where their further arguments reach the one runner that they start."""

from collections.abc import Sequence
from dataclasses import replace

from sealrun.ci.inspection.follow import follow, program_of
from sealrun.ci.inspection.plumbing import describes, is_guard, is_plumbing
from sealrun.features.shared.narrowing import python
from sealrun.features.shared.narrowing.invocation import Invocation, Selector, runner_of
from sealrun.features.shared.narrowing.picks import Pick
from sealrun.model import regex as re
from sealrun.tools.calls import Call
from sealrun.tools.tasks.tox import options_of

_MARK = "sealrun-arguments"
_SETTINGS = ("pyproject.toml", ".coveragerc", "setup.cfg", "tox.ini")


def _through(found: Invocation, picks: Sequence[Pick]) -> str | None:
    outer, given = _split_arguments(found.call)
    followed = follow(found.tree, " ".join([*outer, _MARK]), replace(found.call, words=(), launcher=()))
    calls = [each.call for each in followed.walk()][1:]
    marked = [call for call in calls if _MARK in call.words]
    if (
        not followed.is_whole
        or not marked
        or not all(_is_harmless(found, call) for call in calls if call not in marked)
    ):
        return None
    # Each environment must come to the same arguments.
    chosen = {_arguments(found, call, given, picks) for call in marked}
    arguments = chosen.pop()
    if chosen or not arguments or (program_of(found.call) == "nox" and _moves(found, marked[0].origin)):
        return None
    return " ".join([*found.launcher, *outer, arguments])


def _split_arguments(call: Call) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words up to the runner's arguments, and those."""
    if program_of(call) != "hatch":
        options = options_of(call).words
        return (*options, "--"), call.words[len(options) + 1 :]
    if "run" not in call.words:
        # `hatch test` takes the runner's arguments among its own.
        return call.words, ()
    after = range(call.words.index("run") + 1, len(call.words))
    end = next((at + 1 for at in after if not call.words[at].startswith(("+", "-"))), len(call.words))
    return call.words[:end], call.words[end:]


def _arguments(found: Invocation, call: Call, given: Sequence[str], picks: Sequence[Pick]) -> str | None:
    select = python.SELECTORS.get(runner_of(call))
    if not select or call.directory != found.call.directory or call.tolerated or call.conditional or call.opaque:
        return None
    fixed = [word for word in call.words if word != _MARK]
    command = select(replace(found, launcher=(), call=replace(call, words=(*fixed, *given))), picks) or ""
    # The selector must not have needed to change the words that the settings fix.
    start = f"{' '.join(fixed)} "
    return command.removeprefix(start) if command.startswith(start) else None


def _is_harmless(found: Invocation, call: Call) -> bool:
    """Whether it passes, whichever tests have run."""
    if call.program == "coverage" and call.arguments[:1] != ["run"]:
        texts = [call.text, *map(found.settings, _SETTINGS)]
        return not any(re.search("fail[-_]under", text) for text in texts)
    return describes(call) or (is_plumbing(call) and not is_guard(call))


def _moves(found: Invocation, noxfile: str) -> bool:
    """Whether some session changes its folder or edits its arguments, neither of which is followed."""
    return bool(
        re.search(r"\.(chdir|cd)\(|posargs(\[|\.(pop|remove)| *=(?!=))|\bin \w+\.posargs", found.tree.text(noxfile))
    )


SELECTORS: dict[str, Selector] = dict.fromkeys(("tox", "nox", "hatch"), _through)
