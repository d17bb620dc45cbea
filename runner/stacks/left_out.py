"""Names what a project's CI requires and no check stands for, so that a pass does not claim too much."""

import re
from collections.abc import Iterator, Sequence

from runner.model.plan import Step
from runner.model.text import listing, one_line
from runner.source.tree import Tree
from runner.stacks.adoption import unique
from runner.stacks.automation import github
from runner.stacks.automation.calls import UNKNOWN, Call
from runner.stacks.registry import STACKS

_JUDGES = re.compile(
    r"(?<![a-z])(checks?|lint\w*|tests?|verify|validate|audit|deny|tidy|fmt|size|xtask|fail-under|exit-code)(?![a-z])"
    r"|^\S*(lint|check|doctest|spell)|^(cargo (\+\S+ )?doc|sphinx-build|mkdocs build)"
)
# These only prepare or report, or else the calls inside them speak for them.
_JUDGES_NOTHING = re.compile(
    r"(\[+|apt\S*|(ba)?sh -e?c|brew|cat|cd|chmod|cp|curl|echo|find|gh|grep|jq|ls|mkdir|mv|pip|printf|rm|rustup"
    r"|sed|set|tar|test|touch|wget|tox|nox|pre-commit|prek|hatch (run|test)|git (?!diff)\S+"
    r"|\S+ (pip|tool|install|i|ci|add|get|sync|config))( |$)"
)


def left_out(tree: Tree, ci: Sequence[Call], steps: Sequence[Step]) -> Iterator[str]:
    planned = "\n".join(step.command or "" for step in steps)
    missed: dict[tuple[str, ...], str] = {}
    for call in unique(call for call in ci if call.can_fail and not call.is_target):
        text = " ".join([call.program, *call.arguments]).replace(UNKNOWN, "…")
        if not _JUDGES.search(text) or _JUDGES_NOTHING.match(text):
            continue
        runs = call.text in planned or (call.via and call.via.text in planned.split("\n"))
        if not runs and not any(stack.kind_of(tree, call) for stack in STACKS):
            missed.setdefault(tuple(text.split()[:3]), f"`{one_line(text, 70)}`")
    if missed:
        yield f"CI also runs these, and no check here stands for them: {listing(list(missed.values()), 8)}."
    if remote := github.remote_workflows(tree):
        yield f"CI calls workflows of other repositories, which cannot be read: {listing(remote)}."
