"""Generated histories with one culprit, and what `git bisect run` says of them."""

import os
import random
import re
import subprocess
from dataclasses import dataclass

from tests.support import GIT_ENV


@dataclass(frozen=True)
class History:
    commits: list[str]
    bad: set[str]
    unbuildable: set[str]

    def assert_agrees(self, ours, gits):
        """The same commit where git names one. A range depends on the commits tried, and must hold the culprit."""
        culprit = next(sha for sha in self.commits if sha in self.bad)
        assert culprit in ours & gits
        assert ours == gits or (len(gits) > 1 and len(ours - self.unbuildable) == 1)


def generate(repo, seed, size, files_of):
    """`files_of(number, bad, unbuildable)` gives a commit's whole tree. The first is good and the last bad."""
    chance = random.Random(seed)
    parents, tips = [[]], [0]
    for number in range(1, size):
        if len(tips) > 1 and (chance.random() < 0.25 or size - number < len(tips) + 1):
            parents.append([tips.pop(chance.randrange(len(tips))) for _ in range(2)])
        elif len(tips) < 3 and size - number > 4 and chance.random() < 0.3:
            parents.append([chance.randrange(number)])
        else:
            parents.append([tips.pop(chance.randrange(len(tips)))])
        tips.append(number)
    bad = {chance.randrange(1, size)}
    for number in range(size):
        bad |= {number} if bad.intersection(parents[number]) else set()
    unbuildable = {number for number in range(1, size - 1) if chance.random() < 0.15}
    stream = ""
    for number in range(size):
        stream += f"commit refs/heads/main\nmark :{number + 1}\ncommitter test <> {1_600_000_000 + number} +0000\n"
        stream += f"data <<END\nchange {number}\nEND\n"
        stream += "".join(f"{'merge' if at else 'from'} :{each + 1}\n" for at, each in enumerate(parents[number]))
        stream += "deleteall\n"
        for path, text in files_of(number, number in bad, number in unbuildable).items():
            stream += f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n"
        stream += f"get-mark :{number + 1}\n"
    commits = repo.git("fast-import", "--quiet", stdin=stream.encode()).split()
    repo.git("reset", "-q", "--hard")
    return History(commits, {commits[each] for each in bad}, {commits[each] for each in unbuildable})


def git_bisect(repo, history, script):
    """The first bad commit, or all that may be it."""
    repo.git("bisect", "start", history.commits[-1], history.commits[0])
    done = subprocess.run(
        ["git", "bisect", "run", "sh", "-c", script], env=os.environ | GIT_ENV | {"LC_ALL": "C"},
        cwd=repo.path, capture_output=True, text=True, check=False,
    )  # fmt: skip
    repo.git("bisect", "reset")
    found = re.findall(r"(?m)^([0-9a-f]{40})(?: is the first '?bad'? commit)?$", done.stdout)
    assert found, done.stdout + done.stderr
    return set(found)
