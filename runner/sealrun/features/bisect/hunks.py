"""The culprit's hunks, the nearest to the failure first."""

from collections.abc import Iterator, Sequence

from sealrun.languages.sources import is_test_file
from sealrun.model import regex as re
from sealrun.model.bisection import Hunk
from sealrun.model.hunks import hunk_lines
from sealrun.model.run import Finding
from sealrun.source.repository import Repository
from sealrun.source.tree import Tree

_MOST_HUNKS = 5
_MOST_FILES = 60
_MOST_LINES = 40
_WORD = re.compile(r"[A-Za-z_]\w{2,}")
_COMMON = {"def", "func", "function", "return", "assert", "import", "from", "self", "const", "let", "test", "the"}
_PROSE = re.compile(r"\.(md|rst|txt)$")


def nearest_hunks(
    repository: Repository, parent: str, culprit: Tree, findings: Sequence[Finding], log: str
) -> list[Hunk]:
    """`findings` and `log` are those of the failure at the culprit itself, so that lines agree."""
    git, sha = repository.git.with_env(GIT_LITERAL_PATHSPECS="1"), culprit.commit.sha
    said = " ".join(f"{each.message} {each.rule or ''} {' '.join(each.source)}" for each in findings)
    names = set(_WORD.findall(said or log[-4000:])) - _COMMON
    failing = {each.path for each in findings}
    imports = set(_WORD.findall(" ".join(culprit.text(path) for path in sorted(failing)[:5])))

    def by_file(path: str) -> tuple[float, str]:
        if path in failing:
            return 20, "in the file that fails"
        if path in log:
            return 15, "the failure's output names this file"
        if path.rpartition("/")[2].partition(".")[0] in imports - _COMMON:
            return 10, "the file that fails names this one"
        return -5 if _PROSE.search(path) else -1 if is_test_file(path) else 0, "changed by the commit"

    ranked = []
    changed = git.records("diff-tree", "-r", "-z", "--name-only", parent, sha)
    for path in sorted(changed, key=lambda each: -by_file(each)[0])[:_MOST_FILES]:
        patch = git.text("diff-tree", "-p", "--no-ext-diff", "--no-textconv", parent, sha, "--", path)
        for start, count, text in _split(patch):
            score, why = by_file(path)
            if shared := sorted(names.intersection(_WORD.findall(text))):
                score += min(len(shared), 3) * (1 if _PROSE.search(path) else 6)
                why = f"it shares names with the failure: {', '.join(shared[:4])}"
            if any(each.path == path and start <= (each.line or 0) < start + count for each in findings):
                score, why = 100, "the failure is on one of these lines"
            ranked.append((score, Hunk(path, start, why, _shortened(text))))
    return [hunk for _, hunk in sorted(ranked, key=lambda each: -each[0])[:_MOST_HUNKS]]


def _split(patch: str) -> Iterator[tuple[int, int, str]]:
    """A binary file or a new mode has only its header."""
    header, *hunks = re.split(r"(?m)^(?=@@ )", patch)
    for hunk in hunks:
        if lines := hunk_lines(hunk):
            yield lines.new.start, len(lines.new), hunk.rstrip("\n")
    if not hunks:
        yield 1, 0, header


def _shortened(text: str) -> str:
    lines = [line[:240] for line in text.split("\n")]
    rest = len(lines) - _MOST_LINES
    return "\n".join([*lines[:_MOST_LINES], *([f"[{rest} more lines]"] if rest > 0 else [])])
