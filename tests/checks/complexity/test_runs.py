import pytest

from tests.checks import samples
from tests.checks.samples import thresholds

pytestmark = [pytest.mark.engine, pytest.mark.slow]

# A loop, two nested conditions and one `and`: five paths, and a cognitive 1 + 2 + 3 + 1.
TANGLED = {
    "demo/t.py": "def tangled(a):\n    for b in a:\n        if b:\n            if a and b:\n                return 1\n",
    "src/t.mjs": "function tangled(a) { for (const b of a) { if (b) { if (a && b) { return 1; } } } }\n",
    "src/t.ts": "function tangled(a: number[]): void { for (const b of a) { if (b) { if (a && b) { return; } } } }\n",
    "t.go": "package demo\nfunc tangled(a []int) { for _, b := range a { if b > 0 { if b > 1 && b < 9 { return } } } }",
    "src/t.rs": "fn tangled(a: &[u8]) { for b in a { if *b > 0 { if *b > 1 && *b < 9 { return; } } } }\n",
    "lib/t.rb": "def tangled(a)\n  while a\n    if a\n      if a && b\n        1\n      end\n    end\n  end\nend\n",
}


def test_every_language_by_function(repo):
    ignored = {"tests/test_t.py": TANGLED["demo/t.py"], "demo/made.py": "# @generated\n" + TANGLED["demo/t.py"]}
    repo.commit({**samples.PYTHON, **TANGLED, **ignored})
    advice = repo.run("--only", "complexity")
    check = advice.check(".:complexity")
    assert (advice.code, check["required"], check["findings"]) == (0, False, []), advice
    found = {e["path"]: (e["cyclomatic"], e["cognitive"]) for e in check["measured"]["complexity"]["worst"]}
    assert {path: found[path] for path in TANGLED} == dict.fromkeys(TANGLED, (5, 7)) | {"lib/t.rb": (5, 4)}
    assert not found.keys() & ignored.keys()

    run = repo.commit(thresholds(complexity={"cyclomatic": 5, "cognitive": 6, "exclude": "src"})).run(
        "--only", "complexity"
    )
    assert (run.code, run.places(".:complexity")) == (1, ["demo/t.py:1", "t.go:2"]), run


def test_only_the_changes_own_function_is_new(repo):
    base = repo.commit(
        {**samples.PYTHON, "demo/t.py": TANGLED["demo/t.py"], **thresholds(complexity={"cyclomatic": 4})}
    )
    sha = base.head
    run = repo.commit({"demo/u.py": TANGLED["demo/t.py"]}).run("--only", "complexity", "--base", sha)
    marks = {each["path"]: each["novelty"] for each in run.check(".:complexity")["findings"]}
    assert marks == {"demo/t.py": "existing", "demo/u.py": "new"}, run
