import json

from sealrun.model.measures import Diagnostics, Measure, Measured, Role
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Finding, Result, Status, Verdict
from sealrun.tools.language_servers import read_answers
from sealrun.verify.verdict import decide, final_results


def test_answers_get_their_priorities():
    said = [{"file": "a.py", "line": 1, "severity": n, "code": n, "message": "\x1b[31mbad\n"} for n in (1, 1, 2, 3, 4)]
    said += [{"file": "a.py", "answered": True}, {"file": "b.py", "answered": False, "trouble": "no answer in 5 s"}]
    said += [{"file": "/etc/passwd", "answered": True}, [], {"file": "a.py", "line": "x"}]
    answers = read_answers("\n".join(["noise", *map(json.dumps, said)]), {"a.py": "api/a.py", "b.py": "api/b.py"})
    assert [(each.priority, each.log_line) for each in answers.findings] == [("P1", 2), ("P2", 4), ("P3", 5), ("P3", 6)]
    assert {(each.path, each.message) for each in answers.findings} == {("api/a.py", "bad")}
    assert (answers.answered, answers.problems) == (["api/a.py"], {"api/b.py": "no answer in 5 s"})


def test_diagnostics_drop_repeats_and_never_decide():
    def error(line, message, **more):
        return Finding("a.py", line, None, "error", message, 1, **more)

    server = Step(".:runtime:pyright", ".", Kind.RUNTIME, "ask", measure=Measure(Role.DIAGNOSTICS))
    others = [Step(f".:{kind}", ".", kind, "true") for kind in (Kind.TYPES, Kind.LINT, Kind.TESTS)]
    reported = [(error(1, "in other words"),), (error(2, "Unused name"), error(3, "line too long")), ()]
    results = [
        Result(step.id, ".", step.kind, True, Status.PASSED, findings=found)
        for step, found in zip(others, reported, strict=True)
    ]
    found = tuple(error(line, text, priority="P1") for line, text in ((1, "wrong"), (2, "unused name."), (3, "wrong")))
    measured = Measured(diagnostics=Diagnostics(("a.py",)))
    results.append(Result(server.id, ".", Kind.RUNTIME, True, Status.FAILED, findings=found, measured=measured))
    settled = final_results(Plan((), (), (*others, server)), results, ())
    assert ([each.line for each in settled[-1].findings], settled[-1].measured.diagnostics.repeats) == ([3], 2)
    assert (settled[-1].status, settled[-1].reason) == (Status.FAILED, "1 P1")
    assert decide(settled, ()) == (Verdict.PASS, [])
