"""Compares the expression language with `expressions/testdata` of actions/languageservices."""

import argparse
import json
from pathlib import Path
from typing import Any

from sealrun.ci.expressions import ExpressionError, Scope, evaluate, validate

# The cases are written for the default limit of GitHub's library, which is lower than a workflow's.
MEMORY = 1024 * 1024


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.oracles expressions", description=__doc__)
    parser.add_argument("path", type=Path, help="the folder expressions/testdata")
    files = sorted(parser.parse_args(argv).path.glob("*.json"))
    cases = [(file, case) for file in files for group in json.loads(file.read_bytes()).values() for case in group]
    if not cases:
        parser.error("that folder holds no cases")
    differing = 0
    for file, case in cases:
        if (got := _outcome(case)) != (expected := _expected(case)):
            differing += 1
            print(f"{file.name}: {case['expr'][:100]!r} gives {got!r:.100}, not {expected!r:.100}")
    print(f"{len(cases) - differing} of {len(cases)} cases in {len(files)} files agree")
    return 1 if differing else 0


def _expected(case: dict[str, Any]) -> tuple[str, Any]:
    if "err" in case:
        return "error", "evaluation" if case["err"]["kind"] == "evaluation" else "syntax"
    return "value", _typed(case["result"].get("value"))


def _outcome(case: dict[str, Any]) -> tuple[str, Any]:
    """The value, or the stage that refuses the expression. The wording of errors is not compared."""
    contexts = case.get("contexts", {})
    try:
        validate(case["expr"], [name.lower() for name in contexts], condition=True)
    except ExpressionError:
        return "error", "syntax"
    try:
        return "value", _typed(evaluate(case["expr"], Scope(contexts, memory=MEMORY)))
    except ExpressionError:
        return "error", "evaluation"


def _typed(value: Any) -> Any:
    """A form in which true and 1 differ, but 1 and 1.0 do not."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return (value,) if isinstance(value, bool) else value
