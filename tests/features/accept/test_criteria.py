import codecs
from textwrap import dedent

import pytest

from sealrun.features.accept.criteria import read_criteria
from sealrun.model.acceptance import HttpProbe, Proof, ProofKind
from sealrun.model.errors import UsageError

EXPECTED = [
    ("AC-1", "It greets", Proof(ProofKind.COMMAND, "sh greet.sh | grep hello")),
    ("AC-2", "It adds", Proof(ProofKind.TESTS, tests=("tests/test_a.py::test_add[1,2]", "tests/test_b.py"))),
    ("AC-3", "It is up", Proof(ProofKind.HTTP, http=HttpProbe("/health", status=(200,), contains=("all well",)))),
    ("AC-4", "It looks right", Proof(ProofKind.MANUAL)),
]
FILES = {
    "nested.yml": """
        criteria:
          - {id: AC-1, text: It greets, proof: {command: sh greet.sh | grep hello}}
          - id: AC-2
            text: It adds
            proof:
              tests: ["tests/test_a.py::test_add[1,2]", tests/test_b.py]
          - {id: AC-3, text: It is up, proof: {http: {path: /health, status: 200, contains: all well}}}
          - {id: AC-4, text: It looks right, proof: manual, status: proven}
    """,
    "flat.yaml": """
        Acceptance Criteria:
          AC-1: {Description: It greets, run: sh greet.sh | grep hello}
          AC-2:
            text: It adds
            test: tests/test_a.py::test_add[1,2], tests/test_b.py
          AC-3: {text: It is up, http: GET /health -> 200 contains "all well"}
          AC-4: It looks right
    """,
    "table.md": r"""
        # Plan

        - not a criterion

        ## 3. Acceptance criteria

        | ID | Criterion | Proof | Status |
        |---|---|---|---|
        | **AC-1** | It greets | `sh greet.sh \| grep hello` | done |
        | AC-2 | It adds | tests: `tests/test_a.py::test_add[1,2]`, `tests/test_b.py` | |
        | AC-3 | It is up | `GET /health` returns 200 containing "all well" | |
        | AC-4 | It looks right | Manual: ask the owner | proven |

        ## Later

        - not one either
    """,
    "list.md": """
        **Acceptance Criteria:**

        - [x] **AC-1**: It greets \u2014 `sh greet.sh | grep hello`
        - [ ] AC-2: It
          adds
          - Proof: `tests/test_a.py::test_add[1,2]` and `tests/test_b.py`

        1. It is up (proof: GET /health 200 contains all well)
        2. AC-4 - It looks right (manual)
    """,
}


def read(name, text):
    return [(each.id, each.text, each.proof) for each in read_criteria(name, dedent(text).encode())]


@pytest.mark.parametrize("name", FILES)
def test_each_form_gives_the_same_criteria(name):
    assert read(name, FILES[name]) == EXPECTED
    text = dedent(FILES[name]).replace("\n", "\r\n")
    for data in (codecs.BOM_UTF8 + text.encode(), text.encode("utf-16"), text.encode("cp1252")):
        assert [each.proof for each in read_criteria(name, data)] == [proof for _, _, proof in EXPECTED]


def test_a_fenced_proof_and_a_heading_in_a_fence():
    text = "```\n# Acceptance Criteria\n- no\n```\n# Acceptance Criteria\n- It runs. Proof:\n  ```sh\n  a\n  b\n  ```\n"
    assert read("plan.md", text) == [("AC-1", "It runs.", Proof(ProofKind.COMMAND, "a\nb"))]


TABLE = "# Acceptance Criteria\n| ID | Text | Proof |\n|-|-|-|\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yml", "", "has no criteria"),
        ("a.yml", "criteria: []", "has no criteria"),
        ("a.yml", "critera: [a]", "no `criteria` key"),
        ("a.yml", "- {id: a, text: b}\n- {id: A, text: c}", "a.yml:2: the id `A` is used twice"),
        ("a.yml", "- {id: a, proof: 'true'}", "has no text"),
        ("a.yml", "- {id: a b, text: c}", "cannot be an id"),
        ("a.yml", "- {text: a, prof: 'true'}", "Did you mean `proof`"),
        ("a.yml", "- {text: a, proof: {comand: 'true'}}", "Did you mean `command`"),
        ("a.yml", "- {text: a, command: }", "`command` is empty"),
        ("a.yml", "- {text: a, command: b, tests: c}", "both `command` and `tests`"),
        ("a.yml", "- {text: a, command: b, directory: ../c}", "outside the repository"),
        ("a.yml", "- {text: a, http: 'GET http://example.invalid/'}", "project's own server"),
        ("a.yml", "- {text: a, http: {path: /, stauts: 200}}", "`http.stauts`: unknown key"),
        ("a.yml", "- {text: a, http: GET / soon}", "cannot read the probe"),
        ("a.md", "# Plan\n- a", 'no "Acceptance Criteria" heading'),
        ("a.md", TABLE + "| a | b | `c | grep d` |", "a.md:4: the row has more cells"),
        ("a.md", TABLE + "| a | b | `grep c d` finds nothing |", "words beside its code"),
        ("a.md", TABLE + "| a | b | `true` |\n\n| c | d | `false` |", "a.md:6: this is in neither"),
        ("a.md", "# Acceptance Criteria\n- a\n\n-\xa0b", "a.md:4: this is in neither"),
        ("a.md", "# Acceptance Criteria\n- a\n\nIt adds. Proof: `false`", "a.md:4: this is in neither"),
        ("a.md", "# Acceptance Criteria\n| ID | Text |\n|-|-|\n| a | b |", "no proof column"),
        ("a.md", "# Acceptance Criteria\n- a\n  - Proof: `true`\n  - Proof: `false`", "2 proofs"),
    ],
)
def test_a_mistake_is_named(name, text, message):
    with pytest.raises(UsageError) as raised:
        read(name, text)
    assert message in str(raised.value)
