"""What sealrun does with a sample. Each target prepares its input, and returns the work to measure."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from pathspec import GitIgnoreSpec

from benchmarks.linear.growth import Work
from benchmarks.linear.samples import Files
from benchmarks.linear.trees import MemoryTree, commit
from sealrun.checks.coverage.collect import locator
from sealrun.checks.extensions import PLAN_EXTENSIONS
from sealrun.checks.measured_files import counted_files
from sealrun.checks.sections import report_sections
from sealrun.checks.security.findings import findings_of, normalised
from sealrun.checks.security.own_audits import read_own_audit
from sealrun.checks.security.scrub import without_secrets
from sealrun.checks.security.status import decide_scan
from sealrun.ci.github.patterns import selected
from sealrun.ci.gitlab.patterns import any_glob, matcher
from sealrun.ci.machine.wants import widened
from sealrun.ci.reading import Event
from sealrun.config.access import Access
from sealrun.engine import dockerfile
from sealrun.engine.dockerignore import read_dockerignore
from sealrun.engine.protocol import Files as SandboxFiles
from sealrun.engine.protocol import Outcome
from sealrun.evidence.logs import LogWriter, read_log
from sealrun.evidence.masking import Masker
from sealrun.execution.checks import read_check
from sealrun.execution.finding_limit import cut_findings
from sealrun.execution.jobs.exports import BadFileError, OutputCommands, read_exports
from sealrun.execution.jobs.task_results import read_task
from sealrun.execution.result_parts import CommandOutput, Decision, ResultParts
from sealrun.execution.test_reports import NO_REPORTS, reports_in
from sealrun.features.accept import steps as accept_steps
from sealrun.features.accept.criteria import read_criteria
from sealrun.features.accept.fingerprints import fingerprint
from sealrun.features.bisect.hunks import nearest_hunks
from sealrun.features.contract import change as contract
from sealrun.features.contract.claims import DiffAnalysis, read_claims
from sealrun.features.contract.new_tests import new_tests
from sealrun.features.contract.statements import read_statements
from sealrun.features.contract.suite_facts import SuiteDiff
from sealrun.features.contract.suite_statements import said_of_tests
from sealrun.features.contract.undocumented import undocumented
from sealrun.features.fix.failure import Failure, shortened
from sealrun.features.fix.fixers.locks import lock_fixers
from sealrun.features.fix.fixers.rewriters import rewriters
from sealrun.features.review.answers import Cited
from sealrun.features.review.evidence import Evidence
from sealrun.features.review.intent import Intent, requirements_of
from sealrun.features.shared.guardrails import change as guardrails
from sealrun.features.shared.guardrails.rules import breaches_of
from sealrun.features.shared.proposers import replacements
from sealrun.features.shared.proposers.protocol import ProposerError
from sealrun.languages.import_graph import ImportGraph
from sealrun.languages.manifests import read_versions
from sealrun.model import acceptance
from sealrun.model.approval import Concern, ReviewItem
from sealrun.model.ci import CiJob
from sealrun.model.errors import SealrunError
from sealrun.model.limits import Limits
from sealrun.model.measures import Measure, Role
from sealrun.model.plan import ImageSpec, Kind, Plan, Step
from sealrun.model.reported_tests import Case, CaseOutcome
from sealrun.model.run import Finding, Platform, Result, Run, Status, Verdict
from sealrun.model.security import DEPENDENCIES, SECRETS, Listing, Scan
from sealrun.model.tasks import Place, Task
from sealrun.planning.configuration import load_config
from sealrun.planning.context import PlanOptions
from sealrun.planning.local_dependencies import local_dependencies
from sealrun.planning.narrowing import narrow
from sealrun.planning.narrowing.picks import is_declared, pick_named
from sealrun.planning.options import CiOptions
from sealrun.planning.planner import Planner
from sealrun.planning.review import ChangeReview
from sealrun.planning.trust import with_base_checks
from sealrun.reports.formats import format_names, load_format
from sealrun.reports.links import Links
from sealrun.reports.plan import plan_document, plan_lines
from sealrun.reports.text import closing_lines
from sealrun.source.conversion import converting_files
from sealrun.source.diff import changed_lines
from sealrun.source.git import Git
from sealrun.source.remote import Remotes
from sealrun.source.repository import Commit, Repository, open_repository
from sealrun.source.tree import Tree
from sealrun.tools.coverage import reports as coverage_reports
from sealrun.tools.coverage.lcov import as_lcov
from sealrun.tools.files import matching
from sealrun.tools.language_servers import read_answers
from sealrun.tools.mirror_settings import mirrors_for
from sealrun.tools.reporters.junit import read_testcases
from sealrun.tools.security.report import Output, UnreadableError
from sealrun.tools.security.scanners import read_report
from sealrun.verify import baseline_comparison

# The ways in which a reader may refuse its input. Any other exception is a fault.
REFUSALS = (SealrunError, UnreadableError, BadFileError, ProposerError)


@dataclass(frozen=True)
class Workspace:
    folder: Path
    repository: Repository
    empty: Commit

    def tree(self, files: Files) -> Tree:
        return MemoryTree(self.repository, self.empty, files)

    def planner(self, tree: Tree, base: Tree | None = None) -> Planner:
        event = Event(tree.commit.sha, "main", "main", changed=tuple(tree.entries))
        return Planner(
            *load_config(tree.read),
            PlanOptions(PLAN_EXTENSIONS, full=True, base=base),
            {},
            CiOptions(event, cells="all"),
        )


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    """No other repository is fetched."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(patch.object(Remotes, "_open", side_effect=SealrunError("it is out of reach")))
        (folder / "logs").mkdir()
        Git(folder).run("init", "--quiet", "--bare", "repository")
        (empty,) = commit(Git(folder / "repository"), [{}])
        repository = stack.enter_context(open_repository(folder / "repository"))
        yield Workspace(folder, repository, repository.commit(empty))


def plan(workspace: Workspace, files: Files) -> Work:
    def work() -> None:
        made = workspace.planner(tree := workspace.tree(files)).plan(tree)
        plan_document(made)
        list(plan_lines(made))
        mirrors = dict.fromkeys(("npm_config_registry", "UV_DEFAULT_INDEX", "PIP_INDEX_URL"), "https://mirror.invalid")
        mirrors_for(mirrors, tree, ["."], "git diff", tuple)

    return work


def inputs(workspace: Workspace, files: Files) -> Work:
    """What `init` reads to find the folders that a project depends on."""
    folder = next((path.rpartition("/")[0] for path in files if "000000/" in path), ".")
    return lambda: local_dependencies(workspace.tree(files), folder)


def select(workspace: Workspace, files: Files) -> Work:
    """What `fix`, `bisect` and `accept` read to choose tests and fixers."""

    def work() -> None:
        made = workspace.planner(tree := workspace.tree(files)).plan(tree)
        tests = [path for path in tree.entries if "test" in path or "spec/" in path or path.endswith("main.rs")][:1]
        picks = [pick_named(name, tree) for name in (*(f"{path}::test_a" for path in tests), "test_a", "Test_a")]
        graph = ImportGraph(tree)
        graph.reach(tests), graph.importers(tests), [is_declared(pick, tree) for pick in picks]
        # Each command is read again from the start, so a few stand for all.
        for step in {step.kind: step for step in made.steps if step.command}.values():
            narrow(replace(step, launcher=""), tree, picks[:1])
            list(rewriters(tree, step, "", tests))
            list(lock_fixers(tree, step, made.environment(step), "lock file needs to be updated"))
            proof = acceptance.Proof(acceptance.ProofKind.COMMAND, step.command, tuple(tests))
            fingerprint(acceptance.Criterion("a", "a", proof), [step], tree)
        counted = counted_files(tree, Measure(Role.COVERAGE, suffixes=(".py", ".go", ".js"), exclude=("*/gen/*",)))
        list(map(locator(tree, counted), counted))
        converting_files(tree), [accept_steps._usual_runner(each, tree) for each in tests]

    return work


def _change(earlier: Callable[[Files], Files], workspace: Workspace, files: Files) -> Work:
    """What `--untrusted`, `contract`, `fix` and `bisect` read of a change."""
    files = dict(files)
    description = files.pop("DESCRIPTION", "")
    shas = commit(Git(workspace.folder / "repository"), [earlier(files), files])

    def work() -> None:
        with open_repository(workspace.folder / "repository") as repository:
            base, head = (Tree(repository, repository.commit(sha)) for sha in shas)
            planner = workspace.planner(base, base)
            reading = DiffAnalysis(
                contract.Change(base, head, planner.config.contract.ignore if planner.config.contract else ())
            )
            statements = read_statements(description)
            claims = read_claims(statements, reading, lambda _: None)
            (
                list(undocumented(reading.change, statements, claims)),
                reading.interface.breaking,
                new_tests(reading.change),
            )
            made: Plan = with_base_checks(planner.plan_or_empty(head), planner, base, head, Limits()).plan
            paths = tuple(path for path in files if "test" not in path)[-1:]
            breaches_of(guardrails.Change(base, head, guardrails.Target(paths)), made, Access())
            _review(base, head)
            suites = SuiteDiff(reading.change)
            suites.removed, suites.touched, suites.unreadable, list(map(said_of_tests, statements))
            changed_lines(repository, *shas, files)
            nearest_hunks(repository, shas[0], head, [Finding(each, 1, None, "error", "no", 1) for each in paths], "")

    return work


def _review(base: Tree, head: Tree) -> None:
    review, item = ChangeReview(base, head), ReviewItem(Concern.TEST_NOT_RUN, "a", "is gone", needs_approval=True)
    tests = [path for path in base.entries if "test" in path.lower()]
    cases = [Case(f"{path}::test_a", CaseOutcome.PASSED, "test_a", given) for path in tests for given in (path, "")]
    items = review.described((item, case) for case in cases)
    review.replaced_packages()
    review.edited(items), review.suppressions(items), [review.is_moved(case, case) for case in cases]


def log(workspace: Workspace, files: Files) -> Work:
    """From a check's output to every report."""

    def work() -> None:
        tree, checks = workspace.tree(files), []
        writer = LogWriter(workspace.folder, "logs/log", Limits().log, ["a-secret-value"])
        writer.write(files.get("log", "").encode())
        evidence = writer.close()
        for kind, read_parts in (
            (Kind.FORMAT, read_check),
            (
                Kind.TESTS,
                partial(
                    read_task,
                    CiJob("a:a", "a", "github", ()),
                    Task(Place("0", "a", "a"), "", "", ""),
                    reports=NO_REPORTS,
                    out_of_time=False,
                    processor="arm64",
                ),
            ),
        ):
            step = Step(f".:{kind}", ".", kind, "check")
            parts = read_parts(step, Outcome(1, 0), writer.path, tree, Limits())
            parts.evidence = evidence
            result = parts.build()
            checks.append(baseline_comparison._marked(result, result, (tree, tree)))
            failure = Failure(step, result, tree, text := read_log(writer.path))
            failure.target, failure.signature, shortened(text, result)
        _report(workspace, checks, tree)

    return work


def _report(workspace: Workspace, checks: list[Result], tree: Tree) -> None:
    sha, listed = workspace.empty.sha, tuple(map(cut_findings, checks))
    changed = dict.fromkeys(tree.entries, ((1, 10**6),))
    run = Run(
        "run", str(workspace.folder), sha, sha, Verdict.FAIL, listed, Platform("1"), base=sha, changed_lines=changed
    )
    run = without_secrets(run, tree, None)
    sections = report_sections(run)
    list(closing_lines(run, sections))
    for render, _ in map(load_format, format_names()):
        render(run, sections, Links())


def scan(workspace: Workspace, files: Files) -> Work:
    """Each file but the lock file is the report of the scanner of its name."""

    def work() -> None:
        tree, checks = workspace.tree(files), []
        step = Step(".:security", ".", Kind.SECURITY, "scan")
        for tool in files.keys() & _SCANNERS:
            wanted = Scan(
                tool,
                SECRETS if tool == "gitleaks" else DEPENDENCIES,
                "low",
                listings=(Listing("a.lock", ""),),
                database="Go",
            )
            with suppress(UnreadableError):
                reading = normalised(read_report(tool, Output(0, files[tool], files[tool])), step, wanted, tree)
                found = ResultParts(step, output=CommandOutput(findings=findings_of(reading.issues, wanted, tree, 1)))
                decide_scan(found, wanted, reading, None, None)
                result = found.build()
                checks.append(baseline_comparison._marked(result, result, (tree, tree)))
        read_own_audit(
            ResultParts(step, Decision(Status.FAILED), CommandOutput(1)), "npm-audit", files["npm-audit"], tree
        )
        _report(workspace, checks, tree)

    return work


_SCANNERS = {
    "osv-scanner",
    "npm-audit",
    "pip-audit",
    "cargo-audit",
    "govulncheck",
    "bundle-audit",
    "gitleaks",
    "semgrep",
}


def documents(workspace: Workspace, files: Files) -> Work:
    """Files that each have one reader."""
    tree, names = workspace.tree({"a.py": files["a.py"]}), ["src/" + "a" * 60, "a/" * 30 + "b"]

    def coverage(text: str) -> None:
        lines = len(text) // 30
        as_lcov(coverage_reports.read_report(text, lambda path: (path, lines)))

    def exports(text: str) -> None:
        _in_chunks((said := OutputCommands()).feed, files["step-output"])
        read_exports(None, {"env": text.encode()}, said, {})

    def patterns(text: str) -> None:
        matching(workspace.tree(dict.fromkeys(names, "")), ".", *text.split())
        for name in names:
            selected(name, text.split())
            with suppress(ValueError):
                [matches(name) for each in text.split() if (matches := matcher(any_glob([each])))]
        with suppress(ValueError):
            list(GitIgnoreSpec.from_lines(text.split()).match_files(names))

    def junit(text: str) -> None:
        with suppress(ValueError):
            read_testcases(text.encode())

    readers: dict[str, Callable[[str], object]] = {
        "junit.xml": junit,
        "pytest.jsonl": lambda text: reports_in(SandboxFiles({"pytest.1": text.encode()}), ()).failed_tests,
        "lcov.info": coverage,
        "cover.out": coverage,
        "jacoco.xml": coverage,
        "language-server": lambda text: read_answers(text, {"a.py": "a.py"}),
        "GITHUB_ENV": exports,
        "wants": lambda text: widened(ImageSpec(), text),
        "masked-log": lambda text: _in_chunks(Masker(files["secrets"].split("\n")).feed, text),
        "yarn.lock": lambda text: read_versions({"yarn.lock": text.encode()}),
        "Dockerfile": lambda text: (dockerfile.references(text), dockerfile.rewrite(text, str)),
        ".dockerignore": lambda text: list(map(read_dockerignore(text), names)),
        "patterns": patterns,
        "criteria.yml": lambda text: read_criteria("criteria.yml", text.encode()),
        "plan.md": lambda text: (requirements_of(Intent(text, "", None)), read_criteria("plan.md", text.encode())),
        "answer": lambda text: replacements.edited(tree, replacements.read_edits(text)),
        "a.py": lambda text: Evidence(tree, str).quote(Cited(path="a.py", text=text[: len(text) // 2] + "b")),
    }

    def work() -> None:
        for name, read in readers.items():
            with suppress(*REFUSALS):
                read(files[name])

    return work


def _in_chunks(feed: Callable[[bytes], object], text: str) -> None:
    data = text.encode()
    for start in range(0, len(data), 4096):
        feed(data[start : start + 4096])


TARGETS: dict[str, Callable[[Workspace, Files], Work]] = {
    "plan": plan,
    "select": select,
    "inputs": inputs,
    "added": partial(_change, lambda files: {path: text for path, text in files.items() if "/" not in path}),
    "edited": partial(_change, lambda files: {path: _earlier(text) for path, text in files.items()}),
    "moved": partial(_change, lambda files: {path.replace("tests/", "test/"): text for path, text in files.items()}),
    "log": log,
    "scan": scan,
    "documents": documents,
}


def _earlier(text: str) -> str:
    return text.replace("1", "7").replace("total", "old")
