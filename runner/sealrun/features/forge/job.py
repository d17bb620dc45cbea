"""What both forges share: the arguments of the run, the run itself, and its bundle."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from sealrun.model.errors import UsageError
from sealrun.source.git import Git

BUNDLE = "run.sealrun"


@dataclass(frozen=True)
class Job:
    """A CI job's surroundings."""

    env: Mapping[str, str]
    checkout: Path
    # Runs a sealrun command in the checkout, and gives its exit code.
    sealrun: Callable[[list[str]], int]
    say: Callable[[str], None]
    # Says something that the forge should make stand out.
    warn: Callable[[str], None]

    def need(self, name: str) -> str:
        if not (value := self.env.get(name)):
            raise UsageError(f"{name} is not set", "This command runs only in sealrun's Action and its GitLab job.")
        return value

    def words(self, name: str) -> list[str]:
        return self.env.get(name, "").split()

    def is_on(self, name: str, shown: str = "") -> bool:
        value = self.env.get(name, "").strip()
        if value.lower() not in ("", "true", "false"):
            raise UsageError(f"{shown or name} is `{value}`", "Set it to true or false.")
        return value.lower() == "true"


@dataclass(frozen=True)
class Change:
    """A pull or merge request, as it is checked out."""

    base: str
    # The commit that an approval accepts: the request's head, or what a merge queue made of it.
    head: str
    # The checkout is a merge of the head, and not the head itself.
    is_merged: bool = False
    is_own: bool = False
    approved_by: str | None = None

    @property
    def arguments(self) -> list[str]:
        if self.is_own:
            return ["--base", self.base]
        untrusted = ["--untrusted", "--base", self.base]
        if self.approved_by is None:
            return untrusted
        # sealrun makes the merge again, so that nothing but the approved commit gets into it.
        revision = [self.head, "--merge"] * self.is_merged
        return [*revision, *untrusted, "--approve", self.head, f"--approved-by={self.approved_by}"]


@dataclass(frozen=True)
class Outcome:
    """How `sealrun run` ended, and what it left."""

    code: int
    folder: Path | None = None
    bundle: Path | None = None


def checked_out(job: Job, base: str, head: str, forge_commit: str, remedy: str) -> Change:
    """`forge_commit` is the commit that the forge started the job for. `remedy` says how to get a full clone."""
    git = Git(job.checkout)
    commit = git.text("rev-parse", "HEAD")
    header = git.text("cat-file", "commit", commit).partition("\n\n")[0]
    parents = [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]
    # On pull_request_target the default checkout is the base, whose pass says nothing of the change.
    if head != commit and head not in parents:
        raise UsageError("the checkout is neither the pull request's head nor its merge", "Check one of them out.")
    # The event's base can be older than the one that the forge merged with. Anyone else's merge could name any parent.
    if head != commit and commit == forge_commit and parents[1:] == [head]:
        base = parents[0]
    if git.text("rev-parse", "--is-shallow-repository") == "true":
        git.ask("fetch", "--quiet", "--no-tags", "--unshallow", "origin", commit)
    has_base = git.ask("cat-file", "-e", f"{base}^{{commit}}") is not None
    if not has_base and git.ask("fetch", "--quiet", "--no-tags", "origin", base) is None:
        raise UsageError(f"the base commit {base} could not be fetched", remedy)
    return Change(base, head, is_merged=head != commit)


def verify(job: Job, change: Change | None, out: Path, *, may_have_secrets: bool = True) -> Outcome:
    arguments = job.words("SEALRUN_ARGS")
    arguments += [f"--matrix={each}" for each in job.words("SEALRUN_MATRIX")]
    secrets = [f"--secret={each}" for each in job.words("SEALRUN_SECRETS")]
    if may_have_secrets and (change is None or change.is_own):
        arguments += secrets
    elif secrets:
        job.say("This change is not the repository's own code, so it gets no secrets.")
    code = job.sealrun(["run", *arguments, *(change.arguments if change else ()), "--out", str(out)])
    folder = next((report.parent for report in out.glob("*/report.json")), None)
    if folder is None and code == 0:
        job.warn("sealrun made no run, so nothing was verified. Check the arguments that it was given.")
        return Outcome(3)
    if folder is None or code == 0:
        return Outcome(code, folder)
    if job.sealrun(["evidence", "export", str(folder), "--out", str(out / BUNDLE)]):
        job.warn("The run could not be exported as a bundle. Replay its folder in a clone instead.")
        return Outcome(code, folder)
    return Outcome(code, folder, out / BUNDLE)


def awaits_approval(outcome: Outcome) -> bool:
    from sealrun.evidence.store import load_run
    from sealrun.reports.for_review import awaited

    return outcome.code == 3 and outcome.folder is not None and bool(awaited(load_run(outcome.folder)))
