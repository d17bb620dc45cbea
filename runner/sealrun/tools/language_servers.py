"""Reads what `ask-language-server` printed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from sealrun.model.run import Finding
from sealrun.model.text import one_line

_RANKS = {1: ("error", "P1"), 2: ("warning", "P2")}
_REMEDIES = {"P1": "Fix the errors that the language server finds in the changed files"}


@dataclass
class Answers:
    findings: list[Finding] = field(default_factory=list)
    answered: list[str] = field(default_factory=list)
    # Why there is no answer for a file.
    problems: dict[str, str] = field(default_factory=dict)


def read_answers(log: str, paths: Mapping[str, str]) -> Answers:
    """`paths` has each file that was asked about, by the name that the server was given."""
    answers = Answers()
    seen = set()
    for number, line in enumerate(log.split("\n"), 1):
        try:
            record = json.loads(line)
            path = paths[record["file"]]
            if "answered" not in record:
                severity, priority = _RANKS.get(record["severity"], ("note", "P3"))
                rule = None if record["code"] is None else one_line(str(record["code"]), 100)
                place, message = max(1, int(record["line"])), one_line(record["message"], 500)
                if (key := (path, place, rule, message)) not in seen:
                    seen.add(key)
                    remedy = _REMEDIES.get(priority)
                    answers.findings.append(
                        Finding(path, place, rule, severity, message, number, priority=priority, remedy=remedy)
                    )
            elif record["answered"]:
                answers.answered.append(path)
            else:
                answers.problems[path] = one_line(record["trouble"], 200)
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            continue
    return answers
