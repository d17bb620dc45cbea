import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.tools.coverage.lcov import as_lcov
from sealrun.tools.coverage.reports import read_report

LCOV = """TN:
SF:a.js
FN:1,f
FN:5,9,f
FNDA:0,f
FNDA:2,f
BRDA:2,0,jump to line 3,1
BRDA:2,0,return from 'f, g',-
DA:1,1
DA:2,1e+21,checksum
DA:3,0
DA:6,0
end_of_record
SF:elsewhere.js
DA:1,1
end_of_record
"""


def read(text):
    return read_report(text, lambda path: (path, 20) if path.startswith("a.") else None)


@pytest.mark.parametrize("text", [LCOV, LCOV.replace("\n", "\r\n"), "\ufeff" + LCOV[4:], as_lcov(read(LCOV))])
def test_lcov(text):
    files = read(text)
    assert list(files) == ["a.js"]
    assert [files["a.js"].count(name) for name in ("line", "branch", "function")] == [(2, 4), (1, 2), (1, 2)]
    assert files["a.js"].functions == {(1, "f"): False, (5, "f"): True}


def test_instances_of_a_generic_function_are_one():
    assert read("SF:a.rs\nFN:1,_RNa\nFN:1,_RNb\nFNDA:0,_RNa\nFNDA:1,_RNb\n")["a.rs"].count("function") == (1, 1)


def test_a_go_profile_counts_statements_and_joins_packages():
    rows = ["a.go:1.1,3.2 3 0", "a.go:1.1,3.2 3 1", "a.go:3.2,999999999.2 1 0", "a.go:1:\t\tF\t75.0%"]
    hits = read("\n".join(["mode: set", *rows]))["a.go"]
    assert (hits.count("line"), hits.count("function")) == ((3, 4), (1, 1))
    assert [line for line, ran in hits.by_line().items() if not ran] == list(range(4, 21))


@given(st.lists(st.sampled_from([*LCOV.splitlines(), "DA:x,1", "DA:1," + "9" * 5000, "FNDA:1,g", "SF:"])))
def test_a_damaged_report_never_covers_more_than_it_has(rows):
    for hits in read("\n".join(rows)).values():
        assert all(0 <= covered <= total for covered, total in map(hits.count, ("line", "branch", "function")))


def test_a_report_in_no_known_format_covers_nothing():
    assert read("<coverage><file name='a.js'/></coverage>") == {}
