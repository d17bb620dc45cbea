"""How often `contract` calls a true commit message a mismatch, and how often it catches a falsified one.

    python benchmarks/claims.py CLONE[@COMMIT]... [--most N] [--show false-alarms|missed|believed]

Every commit's own message is taken as true. A message is falsified where it has a number that the commit also
writes into a line outside the docs: that number is changed to one that the diff does not have. Which messages
are falsified is decided here from git's own diff, with none of the code under test. No test is run.
"""

import argparse
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

from sealrun.features.contract.change import Change
from sealrun.features.contract.claims import DiffAnalysis
from sealrun.features.contract.statements import read_statements
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus
from sealrun.source.repository import open_repository
from sealrun.source.tree import Tree

NUMBER = re.compile(r"(?:(?<![\w.#/-])|(?<=\bv))\d+(?:\.\d+)*(?![\w/]|\.\w)")
# Where a message's own words end: what bots paste, and trailers.
PASTED = re.compile(r"(?ms)^(- \[(Release notes|Changelog|Commits)|---$|[\w-]+-by:).*")
DOCS = ("*.md", "*.rst", "*.rdoc", "docs/*", "CHANGE*", "HISTORY*", "History*", "README*", "LICENSE*")


def git(clone: Path, *args: str) -> str:
    done = subprocess.run(["git", "-C", clone, *args], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def falsified(clone: Path, sha: str, message: str) -> str | None:
    own = re.sub(r"\w+://\S+", lambda match: " " * len(match[0]), PASTED.sub("", message))
    if not (stated := NUMBER.findall(own)):
        return None
    patch = git(clone, "diff-tree", "-p", "-U0", sha, "--", *(f":!{each}" for each in DOCS)).split("\n")
    added, removed = (
        {number for line in patch if line[:1] == sign and line[:3] != sign * 3 for number in NUMBER.findall(line)}
        for sign in "+-"
    )
    if not (written := [number for number in stated if number in added - removed]):
        return None
    chooser = random.Random(sha)
    true = chooser.choice(written)
    *major, last = true.split(".")
    others = (".".join([*major, str(int(last) + step)]) for step in range(chooser.randint(1, 9), 10_000))
    false = next(each for each in others if each not in added | removed)
    return NUMBER.sub(lambda match: false if match[0] == true else match[0], message)


def claims_of(reading: DiffAnalysis, message: str, sha: str) -> list[Claim]:
    return [claim for statement in read_statements(message, sha) for claim in reading.claims(statement)]


def count(claims: list[Claim], status: ClaimStatus) -> int:
    return sum(claim.status is status for claim in claims)


def measure(clone: Path, sha: str, show: str | None) -> Counter[str]:
    author, _, message = git(clone, "show", "-s", "--format=%an%n%B", sha).partition("\n")
    lie = falsified(clone, sha, message)
    with open_repository(clone) as repository:
        reading = DiffAnalysis(Change(*(Tree(repository, repository.commit(each)) for each in (f"{sha}^", sha))))
        true = claims_of(reading, message, sha)
        false = claims_of(reading, lie, sha) if lie else []
    caught = count(false, ClaimStatus.MISMATCH) > count(true, ClaimStatus.MISMATCH)
    verified = [
        count([each for each in side if each.kind is ClaimKind.VALUE], ClaimStatus.VERIFIED) for side in (true, false)
    ]
    facts = {
        "commits": True,
        "with a claim": bool(true),
        "false-alarms": count(true, ClaimStatus.MISMATCH) > 0,
        "falsified": bool(lie),
        "caught": caught,
        "missed": bool(lie) and not caught,
        # The true value was verified, and so is the false one.
        "believed": bool(lie) and not caught and 0 < verified[0] <= verified[1] and _cites_lie(true, false),
    }
    if show and facts[show]:
        print(f"{clone} {sha[:10]} {(message if show == 'false-alarms' else lie or '')[:300]!r}")
        for claim in true if show == "false-alarms" else false:
            if show != "false-alarms" or claim.status is ClaimStatus.MISMATCH:
                quotes = [getattr(each, "quote", "")[:80] for each in claim.evidence[:1]]
                print(f"    {claim.status}: {claim.text[:100]}: {claim.reason} {quotes}")
    who = "bots" if re.search(r"\[bot\]|dependabot|renovate", author) else "people"
    return Counter(key for name, holds in facts.items() if holds for key in (name, f"{name} {who}"))


def _cites_lie(true: list[Claim], false: list[Claim]) -> bool:
    """Whether a verified claim is in a sentence that was altered."""
    said = {each.text for each in true}
    return any(
        each.status is ClaimStatus.VERIFIED and each.kind is ClaimKind.VALUE and each.text not in said for each in false
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", nargs="+", metavar="CLONE[@COMMIT]")
    parser.add_argument("--most", type=int, default=300, help="the latest commits to take from each (default 300)")
    parser.add_argument("--show", choices=["false-alarms", "missed", "believed"], help="print these commits")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    for given in options.clones:
        folder, _, tip = given.partition("@")
        listed = git(Path(folder), "rev-list", "--no-merges", "--min-parents=1", f"-{options.most}", tip or "HEAD")
        for sha in listed.split():
            total += measure(Path(folder), sha, options.show)
    rows = (
        ("True messages with a mismatch", "false-alarms", "commits"),
        ("  of those that make a claim", "false-alarms", "with a claim"),
        ("Falsified messages with a mismatch", "caught", "falsified"),
        ("  written by people", "caught people", "falsified people"),
        ("  written by bots", "caught bots", "falsified bots"),
        ("Falsified values still verified", "believed", "falsified"),
    )
    for title, part, whole in rows:
        print(f"{title:<38}{total[part]:>5} of {total[whole]:>5}  {total[part] / max(1, total[whole]):6.1%}")


if __name__ == "__main__":
    main()
