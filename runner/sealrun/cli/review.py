"""`sealrun review`."""

import sys
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import click

from sealrun.cli.options import grants, make_request, out_option
from sealrun.cli.output import COLOURS, emit_json, json_option, say, warn
from sealrun.cli.proposer import proposer_options, take_proposer

if TYPE_CHECKING:
    from sealrun.features.shared.proposers.choice import ProposerChoice


@click.command("review")
@click.option("--intent", metavar="FILE|TEXT", help="What the change is meant to do.")
@click.option("--scope", metavar="changed|staged|branch|PATH", help="What to review (default changed, else branch).")
@click.option(
    "--mode",
    type=click.Choice(["plan", "light", "full"], case_sensitive=False),
    default="light",
    help="plan only prints the review plan; light (the default) repairs in up to 3 cycles, and full in up to 5.",
)
@click.option("--ask", is_flag=True, help="Ask before following the plan, and before each repair.")
@click.option("--base", metavar="REV", help="Where the branch starts (default: the default branch).")
@click.option(
    "--untrusted",
    is_flag=True,
    help="Treat the change as untrusted: use the configuration of --base, and run its checks too.",
)
@click.option(
    "--pr",
    "pull_request",
    metavar="N",
    type=click.IntRange(1),
    help="Review this pull request; its description is the intent.",
)
@proposer_options
@click.option("--validator-agent", metavar="CMD", help="A different coding agent, to review the code and repairs.")
@click.option("--validator-model", metavar="NAME", help="A different model, to review the code and repairs.")
@click.option(
    "--validator-url",
    metavar="URL",
    help="That model's endpoint, if it differs; its key is read from SEALRUN_VALIDATOR_KEY.",
)
@click.option("--apply", is_flag=True, help="Write the repairs to the working tree.")
@out_option
@grants
@json_option
def command(
    as_json: bool, intent: str | None, scope: str | None, mode: str, ask: bool, apply: bool, **given: Any
) -> int:
    """Review whether a change does what it is meant to, and repair it.

    Exits 0 if verified, 1 for a failed check, an unmet requirement or an open finding, and 3 if incomplete.
    """
    from sealrun import api
    from sealrun.cli.progress import PlainLines
    from sealrun.reports.fix import round_line
    from sealrun.reports.review import closing_lines, headline, plan_markdown

    proposer = take_proposer(given)
    options = api.ReviewOptions(intent, scope, mode, proposer, _take_validator(given, proposer), apply)
    request, show = make_request(given), warn if as_json else say
    if mode == "plan":
        plan = api.review_plan(request, options)
        if as_json:
            emit_json(asdict(plan))
        else:
            say(plan_markdown(plan).rstrip())
        return 0
    review = api.review(
        request, options, PlainLines(), on_round=lambda each: show(round_line(each)), ask=_agrees if ask else None
    )
    if as_json:
        emit_json(asdict(review))
    else:
        for line in closing_lines(review):
            say(line)
        say(headline(review), COLOURS[review.verdict])
    if review.apply_refused:
        warn(f"sealrun: --apply wrote nothing, since {review.apply_refused}.")
    return review.exit_code


def _take_validator(given: dict[str, Any], proposer: "ProposerChoice") -> "ProposerChoice":
    agent, model, url = (given.pop(f"validator_{name}") for name in ("agent", "model", "url"))
    key_variable = proposer.key_variable if url in (None, proposer.model_url) else "SEALRUN_VALIDATOR_KEY"
    url = url or (proposer.model_url if model else None)
    return replace(proposer, agent=agent, model=model, model_url=url, key_variable=key_variable)


def _agrees(question: str) -> bool:
    """An empty answer means no."""
    warn(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
