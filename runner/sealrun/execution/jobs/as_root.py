"""Steps that CI runs as root. None is root here, so work that only root does would be left out unseen."""

import posixpath
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sealrun.evidence.logs import log_parts
from sealrun.execution.result_parts import CommandOutput, Decision
from sealrun.model import regex as re
from sealrun.model.ci import CiJob
from sealrun.model.limits import KIB
from sealrun.model.plan import REPO, Kind, Step
from sealrun.model.run import Status
from sealrun.model.tasks import Task
from sealrun.source.tree import Tree
from sealrun.tools.root_only import root_branch, skipped_for_root, skips_unless_root

# CircleCI's images run their steps as a user of their own.
_NOT_ROOT = ("cimg/", "circleci/")
_TEST_PATH = re.compile(r"(?i)test|spec")
_NOT_THE_PROJECTS = re.compile(r"(^|/)(vendor|third_party|testdata|fixtures)/|\.(md|rst|txt|json|snap)$")
_MOST_SCRIPTS, _MOST_TEST_FILES, _LARGEST_FILE = 50, 5000, 256 * KIB


def is_root_in_ci(job: CiJob, task: Task) -> bool:
    if task.container:
        return True
    return not job.image.startswith(_NOT_ROOT) and bool(job.image or job.system == "gitlab")


def unless_root_differs(
    decision: Decision, output: CommandOutput, task: Task, step: Step, log: Path, tree: Tree
) -> Decision:
    """An error, if the step would have done something else as root. A failed test or a finding still fails."""
    own = output.has_failed_tests or output.has_errors
    if not task.is_check or not (decision.status is Status.PASSED or (decision.status is Status.FAILED and not own)):
        return decision
    sign = _branch(task, tree) or (_skip(output, step, log, tree) if decision.status is Status.PASSED else "")
    if not sign:
        return decision
    reason = f"CI runs it as root, no step runs as root here, and {sign}"
    return Decision(Status.ERROR, reason, "To accept that, waive the step.")


def _branch(task: Task, tree: Tree) -> str:
    for name, script in islice(_scripts(task, tree), _MOST_SCRIPTS):
        if line := root_branch(script):
            return f"{name} checks which user runs it: {line}"
    return ""


def _scripts(task: Task, tree: Tree) -> Iterator[tuple[str, str]]:
    """The step's script, and the shell scripts and Makefiles of the repository that it names, however indirectly."""
    start = posixpath.relpath(posixpath.join(REPO, task.directory), REPO)
    found, seen = [("its script", task.script)], set()
    for name, script in found:
        yield name, script
        words = dict.fromkeys(re.findall(r"[\w./-]+", script))
        for word in [*words, *["Makefile"] * ("make" in words)]:
            for folder in (start, ".", posixpath.dirname(name)):
                path = posixpath.normpath(posixpath.join(folder, word.lstrip("/")))
                if path not in seen and _is_small_file(tree, path):
                    seen.add(path)
                    text = tree.text(path)
                    is_script = path.endswith((".sh", ".bash", "Makefile")) or re.match(r"#![^\n]*sh\b", text[:100])
                    found += [(path, text)] if is_script else []


def _skip(output: CommandOutput, step: Step, log: Path, tree: Tree) -> str:
    for _, text in log_parts(log):
        if line := skipped_for_root(text):
            return f"it skipped something: {line}"
    # Most runners do not say why they skipped a test.
    if output.tests.skipped if output.tests else Kind.TESTS in (step.kind, *step.kinds):
        tests = (path for path in tree.under(step.project) if _TEST_PATH.search(path))
        own = (path for path in tests if _is_small_file(tree, path) and not _NOT_THE_PROJECTS.search(path))
        for path in islice(own, _MOST_TEST_FILES):
            if skips_unless_root(tree.text(path)):
                return f"{path} has a test that only root runs"
    return ""


def _is_small_file(tree: Tree, path: str) -> bool:
    return path in tree and tree.entries[path].size <= _LARGEST_FILE
