"""The options that choose a proposer: the coding agent or model that suggests changes."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from sealrun.features.shared.proposers.choice import ProposerChoice

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = (
    click.option("--agent", metavar="CMD", help="A coding agent to run outside the sandbox, on a copy of the code."),
    click.option("--model", metavar="NAME", help="A model to ask; its key is read from SEALRUN_MODEL_KEY."),
    click.option("--model-url", metavar="URL", help="The model's OpenAI-compatible endpoint."),
    click.option(
        "--model-context",
        metavar="CHARACTERS",
        type=click.IntRange(500),
        default=60_000,
        help="How much source one prompt may hold (default 60000).",
    ),
    click.option(
        "--proposer-timeout",
        metavar="SECONDS",
        type=click.IntRange(1),
        default=600,
        help="The time that one answer may take (default 600).",
    ),
    click.option(
        "--transcripts", metavar="DIR", type=click.Path(path_type=Path), help="Save prompts and answers in DIR."
    ),
)


def proposer_options(function: F) -> F:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def take_proposer(given: dict[str, Any]) -> "ProposerChoice":
    """Takes these options out of `given`."""
    from sealrun.features.shared.proposers.choice import ProposerChoice

    names = ("agent", "model", "model_url", "proposer_timeout", "model_context", "transcripts")
    choice = ProposerChoice(*map(given.pop, names))
    choice.check(untrusted=bool(given.get("untrusted") or given.get("pull_request")))
    return choice
