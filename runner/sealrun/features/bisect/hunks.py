"""The culprit's hunks, the nearest to the failure first."""

from collections.abc import Sequence

from sealrun.languages.sources import is_test_file
from sealrun.model import regex as re
from sealrun.model.bisection import Hunk
from sealrun.model.hunks import DiffHunk
from sealrun.model.run import Finding
from sealrun.source.diff import blob_hunks, file_diffs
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
    changed = sorted(file_diffs(repository, parent, sha), key=lambda each: -by_file(each.path)[0])[:_MOST_FILES]
    found = blob_hunks(repository, [each.blobs for each in changed], to_show=True)
    for path, hunks in zip((each.path for each in changed), found, strict=True):
        # A binary file, a submodule or a new mode has no hunk, and is shown as git describes it.
        shown = [(each.new.start, len(each.new), _text(each)) for each in hunks] or [
            (1, 0, git.text("diff-tree", "-p", "--no-ext-diff", "--no-textconv", parent, sha, "--", path))
        ]
        for start, count, text in shown:
            score, why = by_file(path)
            if shared := sorted(names.intersection(_WORD.findall(text))):
                score += min(len(shared), 3) * (1 if _PROSE.search(path) else 6)
                why = f"it shares names with the failure: {', '.join(shared[:4])}"
            if any(each.path == path and start <= (each.line or 0) < start + count for each in findings):
                score, why = 100, "the failure is on one of these lines"
            ranked.append((score, Hunk(path, start, why, _shortened(text))))
    return [hunk for _, hunk in sorted(ranked, key=lambda each: -each[0])[:_MOST_HUNKS]]


def _text(hunk: DiffHunk) -> str:
    return "\n".join([f"{hunk.header} {hunk.section}".rstrip(), *hunk.rows])


def _shortened(text: str) -> str:
    lines = [line[:240] for line in text.split("\n")]
    rest = len(lines) - _MOST_LINES
    return "\n".join([*lines[:_MOST_LINES], *([f"[{rest} more lines]"] if rest > 0 else [])])
