"""What a validator says counts only with a quote that is in the tree."""

import pytest

from sealrun.features.review.answers import Cited, Claimed, Findings, Mapped
from sealrun.features.review.evidence import Evidence
from sealrun.model.review import Dropped, Quote, Requirement
from sealrun.tools.redaction import redact

SOURCE = "def limit():\n    password = 'Zx81kQp0Lm3vB7'\n    most = 1000\n    return most\nA=1\n"
QUOTE = {"path": "a.py", "text": "most = 1000"}
FINDING = {
    "title": "Too high",
    "severity": "High",
    "sites": [{"path": "a.py", "line": 99}],
    "quotes": [QUOTE],
    "trace": "t",
    "fix": "f",
    "refutation": "r",
}


@pytest.fixture
def evidence(repo):
    with repo.commit({"a.py": SOURCE, "intent.md": "most = 100 always\n"}).tree() as tree:
        yield Evidence(tree, redact, "intent.md")


def test_a_quote_is_found_word_for_word_or_not_at_all(evidence):
    def line(text, path="a.py"):
        return (quote := evidence.quote(Cited(path=path, text=text))) and quote.line

    assert [line("most = 1000\nreturn most", "./a.py"), line("A=1"), line("password = '***'")] == [3, 5, 2]
    assert not any(map(line, ["most = 100", "ost = 1000", "most=1000", "most", "", "=", "most = 1000\nA=1"]))
    assert not line("most = 1000", "b.py") and not line("most = 100 always", "intent.md")


def test_a_whole_finding_is_kept_at_its_quotes_line(evidence):
    found = evidence.finding("behaviour", Claimed(**FINDING))
    assert (found.severity, found.sites, found.quotes) == ("high", ("a.py:3",), (Quote("a.py", 3, "    most = 1000"),))
    assert not found.structural and evidence.finding("structure", Claimed(**FINDING)).structural


def test_a_finding_that_lacks_a_part_is_dropped_alone(evidence):
    faulty = [{key: value for key, value in FINDING.items() if key != gone} for gone in list(FINDING)[1:]]
    faulty += [
        FINDING | wrong
        for wrong in (
            {"severity": "dire"},
            {"trace": " "},
            {"fix": None},
            {"quotes": [QUOTE, {"path": "a.py", "text": "invented line"}]},
            {"sites": [{"path": "absent.py", "line": 1}]},
        )
    ]
    answer = Findings.model_validate({"findings": [*faulty, FINDING]})
    assert [isinstance(evidence.finding("quality", each), Dropped) for each in answer.findings] == [True] * 11 + [False]


def test_a_requirements_status_needs_its_quotes(evidence):
    def status(*answers):
        return evidence.requirement(Requirement("R1", "x"), [Mapped(**{"id": "R1"} | each) for each in answers]).status

    for given in ("met", "partial", "contradicted"):
        assert status({"status": given, "quotes": [QUOTE]}) == given
        assert status({"status": given}) == "unverified"
        assert status({"status": given, "quotes": [QUOTE, QUOTE | {"text": "invented line"}]}) == "unverified"
    assert status({"status": "unmet"}) == "unmet"
    assert status() == status({"status": "met", "quotes": [QUOTE]}, {"status": "unmet"}) == "unverified"
