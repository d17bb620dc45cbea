"""Checks a validator's answers against the tree. An answer counts only if its quotes are found."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sealrun.features.review.answers import Cited, Claimed, Mapped
from sealrun.model import regex as re
from sealrun.model.limits import MIB
from sealrun.model.review import Dropped, Quote, Requirement, RequirementState, ReviewFinding
from sealrun.model.text import one_line
from sealrun.source.tree import Tree

_SHORTEST_PART = 8
_MOST_TEXT = 2000


@dataclass(frozen=True)
class Evidence:
    tree: Tree
    # Removes secrets. Validators and reports see only cleaned text, so quotes are compared with that.
    clean: Callable[[str], str]
    # The intent's own file proves nothing about the code.
    intent_path: str | None = None

    def quote(self, cited: Cited) -> Quote | None:
        """Finds the text exactly, whatever its indentation. A very short one must be a whole line."""
        path = posixpath.normpath(cited.path)
        if path not in self.tree or path == self.intent_path or self.tree.entries[path].size > 8 * MIB:
            return None
        source = self.clean(self.tree.text(path)).split("\n")
        wanted = [line.strip() for line in self.clean(cited.text).strip().split("\n")]
        text, needle = "\n".join(line.strip() for line in source), "\n".join(wanted)
        edge = (r"(?<!\w)", r"(?!\w)") if len(needle) >= _SHORTEST_PART else ("^", "$")
        start, end = (edge[at] if re.match(r"\w", needle[-at:][:1]) or edge[0] == "^" else "" for at in (0, 1))
        if not re.search(r"\w", needle) or not (found := re.search(f"(?m){start}{re.escape(needle)}{end}", text)):
            return None
        first = text.count("\n", 0, found.start())
        return Quote(path, first + 1, "\n".join(source[first : first + len(wanted)])[:_MOST_TEXT])

    def words(self, text: str) -> str:
        return self.clean(text).strip()[:_MOST_TEXT]

    def requirement(self, requirement: Requirement, answers: Sequence[Mapped]) -> Requirement:
        own = [each for each in answers if each.id.strip().upper() in (requirement.id, requirement.id[1:])]
        if len({each.status for each in own}) != 1 or not own[0].status:
            return replace(requirement, reason="the validator gave it no clear status")
        status, quotes = RequirementState(own[0].status), [self.quote(each) for each in own[0].quotes]
        # What is absent cannot be quoted.
        if status is not RequirementState.UNMET and not (quotes and all(quotes)):
            why = "a quote that is not in the code" if quotes else "no quote"
            return replace(requirement, reason=f"the validator called it {status}, with {why}")
        return replace(requirement, status=status, reason=self.words(own[0].reason), quotes=tuple(filter(None, quotes)))

    def finding(self, validator: str, claimed: Claimed) -> ReviewFinding | Dropped:
        title = one_line(self.clean(claimed.title or claimed.trace), 200)
        parts = {
            "a severity": claimed.severity,
            "sites": claimed.sites,
            "quotes": claimed.quotes,
            "a trace": claimed.trace.strip(),
            "a fix": claimed.fix.strip(),
            "an attempt to refute it": claimed.refutation.strip(),
        }
        if lacking := [name for name, part in parts.items() if not part]:
            return Dropped(validator, title, f"it lacks {', '.join(lacking)}")
        quotes = tuple(filter(None, map(self.quote, claimed.quotes)))
        if len(quotes) < len(claimed.quotes):
            return Dropped(validator, title, "a quote is not in the tree")
        sites = [(posixpath.normpath(site.path), site.line) for site in claimed.sites]
        if any(path not in self.tree for path, _ in sites):
            return Dropped(validator, title, "a site is not in the tree")
        return ReviewFinding(
            "",
            validator,
            title,
            str(claimed.severity),
            tuple(dict.fromkeys(self._site(path, line, quotes) for path, line in sites)),
            quotes,
            self.words(claimed.trace),
            self.words(claimed.fix),
            self.words(claimed.refutation),
            structural=claimed.structural or validator == "structure",
        )

    def _site(self, path: str, line: int, quotes: Sequence[Quote]) -> str:
        """Models count lines badly, so the nearest quote's line is taken where the file has one."""
        quoted = [each.line for each in quotes if each.path == path]
        last = self.tree.text(path).count("\n") + 1
        return f"{path}:{min(quoted, key=lambda each: abs(each - line)) if quoted else max(1, min(line, last))}"
