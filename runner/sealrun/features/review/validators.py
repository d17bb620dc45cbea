"""The validators. Each question goes to a fresh one, which knows nothing of the others or of the fixer."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from sealrun.execution.context import Observer
from sealrun.features.review import prompts
from sealrun.features.review.answers import Findings, Mapping, Recheck
from sealrun.features.review.evidence import Evidence
from sealrun.features.shared.proposers.protocol import Proposer, ProposerError, Shape
from sealrun.languages.import_graph import ImportGraph
from sealrun.languages.manifests import is_lock_file, lock_file_endings
from sealrun.model.review import Dropped, Quote, Requirement, ReviewFinding, ReviewPlan
from sealrun.planning.check_config_diff import changed_paths
from sealrun.source.patches import readable_patch
from sealrun.source.tree import Tree

T = TypeVar("T")
_SECONDS_TO_STOP = 5


@dataclass(frozen=True)
class Assessment:
    """Of one tree. `gaps` are the questions that got no answer."""

    tree: str
    requirements: tuple[Requirement, ...]
    findings: tuple[ReviewFinding, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    gaps: tuple[str, ...] = ()


@dataclass(frozen=True)
class RecheckResult:
    """`resolved` and `dismissed` come only with a quote."""

    status: str
    reason: str
    quote: Quote | None = None


@dataclass(frozen=True)
class Validators:
    validator: Proposer | None
    plan: ReviewPlan
    # The tree under review, before any repair.
    first: Evidence
    observer: Observer
    # The characters of the change that a prompt may hold, and whether the validator can read no more than that.
    room: int
    sees_only_prompts: bool
    _cancelled: threading.Event = field(default_factory=threading.Event, init=False)

    @contextmanager
    def assessing(self, tree: Tree, known: Sequence[ReviewFinding] = ()) -> Iterator[Callable[[], Assessment]]:
        """Asks the validators in the background, and yields a function that waits for their answers."""
        if not self.validator:
            unassessed = tuple(replace(each, reason="no model is named") for each in self.plan.requirements)
            gap = "no validator ran: pass --agent, or --model with --model-url"
            yield lambda: Assessment(tree.commit.tree, unassessed, gaps=(gap,))
            return
        self.observer.progress("", f"asking the {self.validator.name}: requirements, {', '.join(prompts.VALIDATORS)}")
        diff, files = self._diff(tree), self._files(tree)
        brief = prompts.briefing(self.plan, diff[: self.room])
        mapping = _started(partial(self._ask, "requirements", prompts.mapping_prompt(brief), Mapping, tree, files))
        reports = {
            name: _started(
                partial(self._ask, name, prompts.validator_prompt(brief, name, known), Findings, tree, files)
            )
            for name in prompts.VALIDATORS
        }
        try:
            yield lambda: self._gathered(tree, mapping, reports, self._unseen(tree, diff))
        finally:
            asked: list[Future[Any]] = [mapping, *reports.values()]
            if not all(each.done() for each in asked):
                self._cancelled.set()
                self.validator.cancel()
                wait(asked, _SECONDS_TO_STOP)

    def recheck(
        self, finding: ReviewFinding, before: Tree, after: Tree, diff: str, files: Sequence[str]
    ) -> RecheckResult:
        prompt = prompts.recheck_prompt(self.plan, finding, self.first.clean(diff)[: self.room])
        try:
            answer = self._ask("recheck", prompt, Recheck, after, files)
        except ProposerError as error:
            return RecheckResult("open", f"no validator checked it: {error}")
        reason = self.first.words(answer.reason)
        if answer.status not in ("resolved", "dismissed"):
            return RecheckResult("open", f"a fresh validator finds it still open: {reason}")
        # A dismissal must quote the code from before the repair.
        quote = replace(self.first, tree=after if answer.status == "resolved" else before).quote(answer.quote)
        if quote is None:
            return RecheckResult(
                "open", f"the validator called it {answer.status}, without a quote that is in the code"
            )
        is_untouched = after.commit.tree == self.first.tree.commit.tree
        return RecheckResult("dismissed" if is_untouched else answer.status, reason, quote)

    def _ask(self, task: str, prompt: str, shape: type[Shape], tree: Tree, files: Sequence[str]) -> Shape:
        assert self.validator
        try:
            return self.validator.ask(task, prompt, shape, tree, files)
        except ProposerError as error:
            if error.said.strip():
                self.observer.progress(task, f"the {self.validator.name} said: {error.said}")
            if error.lasting or self._cancelled.is_set():
                raise
        return self.validator.ask(task, prompt, shape, tree, files)

    def _gathered(
        self, tree: Tree, mapping: Future[Mapping], reports: dict[str, Future[Findings]], gaps: list[str]
    ) -> Assessment:
        evidence = replace(self.first, tree=tree)
        try:
            answers = mapping.result().requirements
            requirements = tuple(evidence.requirement(each, answers) for each in self.plan.requirements)
        except ProposerError as error:
            requirements = tuple(replace(each, reason=str(error)) for each in self.plan.requirements)
        answers_checked: list[ReviewFinding | Dropped] = []
        for name, report in reports.items():
            try:
                answers_checked += [evidence.finding(name, each) for each in report.result().findings]
            except ProposerError as error:
                gaps.append(f"the {name} validator gave no answer: {error}")
        findings = tuple(each for each in answers_checked if isinstance(each, ReviewFinding))
        dropped = tuple(each for each in answers_checked if isinstance(each, Dropped))
        return Assessment(tree.commit.tree, requirements, findings, dropped, tuple(gaps))

    def _diff(self, tree: Tree) -> str:
        if not self.plan.base:
            return ""
        return self.first.clean(readable_patch(tree.repository, self.plan.base, tree.commit.sha, lock_file_endings()))

    def _files(self, tree: Tree) -> list[str]:
        """In `full`, also what the files import in turn."""
        files = [*self.plan.subjects, *changed_paths(self.first.tree, tree), *(each.path for each in self.plan.files)]
        files = ImportGraph(tree).reach(files) if self.plan.mode == "full" else files
        return [path for path in dict.fromkeys(files) if path in tree and not is_lock_file(path)]

    def _unseen(self, tree: Tree, diff: str) -> list[str]:
        subjects = set(self.plan.subjects).intersection(self._files(tree))
        size = len(diff) if self.plan.base else sum(tree.entries[path].size for path in subjects)
        if size <= self.room or not self.sees_only_prompts:
            return []
        return [f"the model saw only {self.room} of {size} characters: raise --model-context, or narrow --scope"]


def _started(work: Callable[[], T]) -> Future[T]:
    """Runs it in a daemon thread. A pool's thread would keep the process alive until the model answers."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
