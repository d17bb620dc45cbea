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


JACOCO = """<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
<report name="all"><group name="core"><package name="shop">
<class name="shop/Cart$Item" sourcefilename="Cart.java">
<method name="&lt;init&gt;" desc="()V" line="3"><counter type="METHOD" missed="0" covered="1"/></method>
<method name="total" desc="(I)I" line="5"><counter type="METHOD" missed="1" covered="0"/></method>
<counter type="METHOD" missed="1" covered="1"/></class>
<sourcefile name="Cart.java"><line nr="3" mi="2" ci="1" mb="3" cb="1"/><line nr="5" mi="2" ci="0" mb="0" cb="0"/>
</sourcefile></package></group>
<package name=""><sourcefile name="Main.java"><line nr="1" mi="0" ci="1"/></sourcefile></package></report>"""


def read_all(text):
    return read_report(text, lambda printed: (printed, 20))


@pytest.mark.parametrize("text", [JACOCO, "\ufeff" + JACOCO.replace("\n", "\r\n"), JACOCO.split("\n", 2)[2]])
def test_jacoco(text):
    files = read_all(text)
    assert list(files) == ["core:shop/Cart.java", "all:Main.java"]
    for each in (files, read_all(as_lcov(files))):
        hits = each["core:shop/Cart.java"]
        assert [hits.count(name) for name in ("line", "branch", "function")] == [(1, 2), (1, 4), (1, 2)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"report.dtd">', '"report.dtd" [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>'),
        ("</report>", ""),
        ('mb="3"', 'mb="999999999"'),
        ('mb="3"', 'mb="-3"'),
        ('nr="5"', 'nr="five"'),
        ("Main", "\udc80"),
    ],
    ids=["entities", "cut short", "countless branches", "negative", "no number", "no text"],
)
def test_a_damaged_jacoco_report_gives_nothing(old, new):
    assert read_all(JACOCO.replace(old, new)) == {}


def test_a_report_in_no_known_format_covers_nothing():
    assert read("<coverage><file name='a.js'/></coverage>") == {}
