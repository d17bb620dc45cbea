"""Runs built by hand, with real logs on disk."""

import hashlib
from dataclasses import asdict, replace

from sealrun.checks.sections import report_sections
from sealrun.model.approval import Concern, ReviewItem
from sealrun.model.plan import Kind
from sealrun.model.run import (
    Artifact,
    Attempt,
    CheckConfigChange,
    Evidence,
    Finding,
    Platform,
    Result,
    Run,
    Status,
    Verdict,
)
from sealrun.model.text import to_json
from sealrun.reports.formats import format_names, load_format
from sealrun.reports.links import Links

FORMATS = {name: load_format(name).render for name in format_names()}

COMMIT = "c0ffee" + "0" * 34
URL = "https://ci.example.com/runs/7"
PUBLISHED = Links(URL)


def rendered(render, run, *arguments):
    """The run in a format, with the sections that sealrun gives it."""
    return render(run, report_sections(run), *arguments)


class Runs:
    def __init__(self, folder):
        self.folder = folder
        (folder / "logs").mkdir(parents=True, exist_ok=True)

    def log(self, name, text):
        data = text.encode(errors="surrogateescape")
        (self.folder / f"logs/{name}.log").write_bytes(data)
        return Evidence(f"logs/{name}.log", hashlib.sha256(data).hexdigest(), len(data))

    def check(self, kind="tests", status="passed", log="output\n", name=None, **fields):
        ran = status in ("passed", "failed", "error")
        evidence = self.log(name or kind, log) if ran else None
        timing = {"started": 1.0, "seconds": 2.0} if ran else {}
        result = Result(f".:{name or kind}", ".", Kind(kind), True, Status(status), evidence=evidence, **timing)
        return replace(result, **fields)

    def run(self, *checks, verdict="pass", **fields):
        rerun = ("sealrun", "-C", "/private/clone", "run", COMMIT[:12])
        run = Run("run-7", str(self.folder), COMMIT, "7" * 40, Verdict(verdict), checks, Platform("1.0"), rerun=rerun)
        return replace(run, **fields)

    def stored(self, run):
        (self.folder / "report.json").write_text(to_json(asdict(run)))
        return str(self.folder)

    def eventful(self):
        """Every optional field is set, each to words that nothing else holds."""
        attempts = (
            Attempt(Status.FAILED, 1, 1.0, None, self.log("first-attempt", "no\n"), ("test_wobbles",)),
            Attempt(Status.PASSED, 0, 1.0, None, self.log("second-attempt", "yes\n")),
        )
        finding = Finding("src/a b.py", 2, "E1", "error", "sum is off", 2, ("one", "two", "three"), 1)
        return self.run(
            self.check(name="steady", flaky=True, attempts=attempts, unsteady_tests=("test_unsteady",)),
            self.check(
                status="failed",
                log="start\n\x1b[31msum is off\x1b[0m\nend\n",
                reason="exit 1",
                findings=(finding,),
                failed_tests=("test_broken",),
                novelty="existing",
                artifacts=(Artifact("out/trace.zip", "artifacts/trace.zip", "a" * 64, 3),),
            ),
            self.check("types", "not_applicable", reason="no type checker"),
            verdict="fail",
            partial=True,
            untrusted=True,
            base="b" * 40,
            judge_changes=(CheckConfigChange("tests/test_gone.py", "test", "removed"),),
            notes=("A remark.",),
            changed_lines={"src/a b.py": ((1, 3),)},
        )

    def saying(self, text):
        """`text` is in every field that a repository or a container can fill."""
        finding = Finding(text, 1, text, "error", text, 1, (text,), 1)
        texts = {"reason": text, "command": text, "hint": text, "novelty": text, "id": text, "origin": text}
        lists = {"notes": (text,), "failed_tests": (text,), "unsteady_tests": (text,)}
        failed = self.check(
            status="failed",
            log=text,
            findings=(finding, replace(finding, line=9)),
            attempts=(Attempt(Status.FAILED, 1, 1.0, None, Evidence(text.replace("\0", "")[:40], text, 0), (text,)),),
            artifacts=(Artifact(text, text, text, 1),),
            **texts,
            **lists,
        )
        return self.run(
            failed,
            verdict="fail",
            subject=text,
            reasons=(text,),
            notes=(text,),
            judge_changes=(CheckConfigChange(text, "test", "removed", text),),
            changed_lines={text: ((1, 1),)},
            for_review=tuple(
                ReviewItem(Concern.TEST_FAILS, text, text, needs, text, text, 1, text, text) for needs in (True, False)
            ),
        )
