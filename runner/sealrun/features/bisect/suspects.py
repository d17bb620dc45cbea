"""The commits that may be the first bad one, and which of them to try next."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from sealrun.model.bisection import Outcome
from sealrun.source.repository import Repository


class Suspects:
    """As in git: the bad commit and its ancestors, less every ancestor of a good one."""

    def __init__(self, parents: Mapping[str, Sequence[str]]) -> None:
        """`parents` starts with the bad commit, and has children before their parents."""
        self.parents = dict(parents)
        self.skipped: set[str] = set()
        self._history = dict(parents)
        self._tried: set[str] = set()

    @classmethod
    def between(cls, repository: Repository, good: Iterable[str], bad: str) -> "Suspects":
        listed = repository.git.text("rev-list", "--topo-order", "--parents", bad, *(f"^{sha}" for sha in good), "--")
        return cls({sha: parents for sha, *parents in map(str.split, listed.splitlines())})

    @property
    def bad(self) -> str:
        return next(iter(self.parents))

    @property
    def boundary(self) -> list[str]:
        """The suspects' parents that are no suspects, and so count as good."""
        return list(dict.fromkeys(sha for each in self.parents.values() for sha in each if sha not in self.parents))

    def learn(self, outcomes: Mapping[str, Outcome]) -> None:
        """Good commits are applied first, so that a failure which a later commit fixed is not blamed."""
        for sha in (sha for sha, outcome in outcomes.items() if outcome is Outcome.GOOD):
            cleared = self._ancestry(sha)
            self.parents = {each: parents for each, parents in self.parents.items() if each not in cleared}
        if bad := [
            self._ancestry(sha) & self.parents.keys() for sha in self.parents if outcomes.get(sha) is Outcome.BAD
        ]:
            kept = min(bad, key=len)
            self.parents = {each: parents for each, parents in self.parents.items() if each in kept}
        self.skipped.update(sha for sha, outcome in outcomes.items() if outcome is Outcome.SKIP)
        self._tried.update(outcomes)

    def choose(self, count: int) -> list[str]:
        """Commits that cut the suspects into even parts. With none left to try, the search is over."""
        weights = self._weights()
        ranked = sorted(list(self.parents)[1:], key=weights.__getitem__)
        if not self.skipped.intersection(ranked):
            aims = [len(weights) * part / (count + 1) for part in range(1, count + 1)]
            chosen: list[str] = []
            for aim in aims[: len(ranked)]:
                chosen.append(
                    min((sha for sha in ranked if sha not in chosen), key=lambda sha: abs(weights[sha] - aim))
                )
            return chosen
        # Unbuildable commits come in stretches, so keep away from the known ones.
        gaps = [list(each) for skipped, each in groupby(ranked, self.skipped.__contains__) if not skipped]
        if not gaps:
            return self._witnesses()[:count]
        shares = [0] * len(gaps)
        for _ in range(min(count, sum(map(len, gaps)))):
            shares[max(range(len(gaps)), key=lambda at: (len(gaps[at]) - shares[at]) / (shares[at] + 1))] += 1
        return [
            gap[(len(gap) + 1) * part // (share + 1) - 1]
            for gap, share in zip(gaps, shares, strict=True)
            for part in range(1, share + 1)
        ]

    def _witnesses(self) -> list[str]:
        """Descendants of a skipped suspect on other branches. If one is good, so is the suspect."""
        after_bad, skipped_suspects, witnesses = {self.bad}, self.skipped & self.parents.keys(), []
        for sha, parents in reversed(self._history.items()):
            if after_bad.intersection(parents):
                after_bad.add(sha)
            elif sha not in self.parents and skipped_suspects.intersection(parents):
                skipped_suspects |= {sha} & self.skipped
                witnesses += [] if sha in self._tried else [sha]
        return witnesses

    def _ancestry(self, sha: str) -> set[str]:
        found, pending = set(), [sha]
        while pending:
            if (each := pending.pop()) in self._history and each not in found:
                found.add(each)
                pending += self._history[each]
        return found

    def _weights(self) -> dict[str, int]:
        """How many suspects each commit reaches, itself included. A set of bits is dropped after its last child."""
        children = Counter(sha for parents in self.parents.values() for sha in parents)
        reached: dict[str, int] = {}
        weights = {}
        for number, sha in enumerate(reversed(self.parents)):
            bits = 1 << number
            for parent in self.parents[sha]:
                children[parent] -= 1
                bits |= reached.get(parent, 0) if children[parent] else reached.pop(parent, 0)
            reached[sha], weights[sha] = bits, bits.bit_count()
        return weights
