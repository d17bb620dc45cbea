"""The GitLab job, after sealrun is installed."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from sealrun.features.forge.gitlab_approval import JOB, approver, runs_in_a_fork
from sealrun.features.forge.job import BUNDLE, Change, Job, Outcome, awaits_approval, checked_out, verify
from sealrun.model.errors import UsageError
from sealrun.source.git import Git

_FOLDER = Path(".sealrun-ci")
_OUT, _CACHE = _FOLDER / "out", _FOLDER / "cache.zip"


def run(job: Job) -> int:
    # GitLab keeps only files inside the checkout, where a commit could have put its own.
    if Git(job.checkout).text("ls-files", "--", str(_FOLDER)):
        raise UsageError(f"this job needs {_FOLDER} for itself", "Remove it from the repository.")
    out, cache = job.checkout / _OUT, job.checkout / _CACHE
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    (job.checkout / _FOLDER / ".gitignore").write_text("*\n")
    change = _change(job) if job.env.get("CI_MERGE_REQUEST_IID") else None
    if cache.is_file() and job.sealrun(["cache", "restore", str(cache)]):
        job.warn("sealrun runs without its cache.")
    outcome = verify(job, change, out)
    if outcome.folder:
        evidence = f"{job.need('CI_JOB_URL')}/artifacts/file/{_OUT}/{outcome.folder.name}"
        for form, name in (("junit", "junit.xml"), ("html", "report.html")):
            report = ["report", str(outcome.folder), "--format", form, "--evidence-url", evidence]
            if failed := job.sealrun([*report, "--out", str(out / name)]):
                outcome = replace(outcome, code=outcome.code or failed)
        if change is None and job.sealrun(["cache", "save", str(cache)]):
            job.warn("sealrun could not save its cache.")
    _say_what_next(job, outcome)
    return outcome.code


def _change(job: Job) -> Change:
    trusts_own = job.is_on("SEALRUN_TRUST_OWN_BRANCHES")
    commit = job.need("CI_COMMIT_SHA")
    # Only a pipeline for merged results or a train sets this. In any other, the commit is the head.
    head = job.env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or commit
    # A train's commit is GitLab's own work, and after a squash it does not descend from the head.
    is_train = job.env.get("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train"
    change = checked_out(job, _base(job), commit if is_train else head, commit, 'Set GIT_DEPTH to "0".')
    if trusts_own and job.env.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID") == job.need("CI_MERGE_REQUEST_PROJECT_ID"):
        job.say("This merge request is from a branch of the project, so it runs as own code.")
        return replace(change, is_own=True)
    return replace(change, approved_by=approver(job, head))


def _base(job: Job) -> str:
    """The target's tip where it is known, since an author can branch from a commit with a laxer configuration."""
    if tip := job.env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"):
        return tip
    target = f"refs/remotes/origin/{job.need('CI_MERGE_REQUEST_TARGET_BRANCH_NAME')}"
    tip = None if runs_in_a_fork(job) else Git(job.checkout).ask("rev-parse", "--verify", "--quiet", target)
    return tip or job.need("CI_MERGE_REQUEST_DIFF_BASE_SHA")


def _say_what_next(job: Job, outcome: Outcome) -> None:
    if job.env.get("CI_MERGE_REQUEST_IID") and awaits_approval(outcome):
        where = "starts a pipeline in the target project, " * runs_in_a_fork(job)
        job.say(f"To accept this change, a reviewer {where}runs the manual job {JOB}, and then retries this job.")
    if outcome.bundle:
        address = shlex.quote(f"{job.need('CI_JOB_URL')}/artifacts/raw/{_OUT}/{BUNDLE}")
        command = f"curl -fLo {BUNDLE} {address} && sealrun replay {BUNDLE}"
        job.say(f"To replay this run, in an up-to-date clone:\n\n    {command}")
        if job.env.get("CI_PROJECT_VISIBILITY") != "public":
            job.say("\nThis project is not public, so download that address in your browser, in place of curl.")
