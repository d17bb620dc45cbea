"""The two formats that several runners' reports share."""

import pytest

from sealrun.model.reported_tests import Case
from sealrun.tools.reporters.junit import read_testcases
from sealrun.tools.reporters.lines import read_lines
from sealrun.tools.reporters.python import read_report

TEST, END = b'{"id": "a", "outcome": "passed", "path": null, "seconds": 1}\n', b'{"finished": true}\n'


def test_lines_keep_every_case():
    assert read_lines(b'{"started": true}\n' + TEST * 2 + END) == [Case("a", "passed")] * 2
    assert read_lines(END) == []


@pytest.mark.parametrize(
    "report",
    [b"", TEST, END + TEST, TEST + END[:-4], b"[]\n" + END, TEST.replace(b"passed", b"fine") + END, b"\xff\n" + END],
)
def test_lines_that_are_unfinished_or_malformed_are_refused(report):
    with pytest.raises(ValueError, match=r"finish|malformed"):
        read_lines(report)


def test_deep_nesting_is_refused():
    with pytest.raises(ValueError, match="malformed"):
        read_lines(b'{"other": ' + b"[" * 500_000 + b"]" * 500_000 + b"}\n" + END)


def test_an_address_is_no_part_of_an_id():
    report = b'{"id": "a[<A at 0x7f12ab345678>-0x123456]", "outcome": "passed"}\n' + END
    assert read_report(report)[0].id == "a[<A at 0x>-0x123456]"


def test_junit_outcomes_and_suites():
    cases = read_testcases(b"""<testsuites><testsuite name="outer"><error/>
        <testsuite name="inner"><testcase name="flaky"><flakyFailure><error/></flakyFailure></testcase></testsuite>
        <testcase name="both"><failure/><skipped/></testcase>
        <testcase name="broken"><error/></testcase>
        <testcase name="off"><skipped/></testcase>
    </testsuite></testsuites>""")
    assert [(each.attributes["name"], each.outcome, [suite["name"] for suite in each.suites]) for each in cases] == [
        ("flaky", "passed", ["outer", "inner"]),
        ("both", "failed", ["outer"]),
        ("broken", "failed", ["outer"]),
        ("off", "skipped", ["outer"]),
    ]


@pytest.mark.parametrize(
    "report",
    [
        b"",
        b'<testsuite><testcase name="a"/>',
        b"<html/>",
        b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>',
        b'<?xml version="1.0" encoding="none"?><testsuite/>',
        b"<testsuite>" * 200 + b"</testsuite>" * 200,
    ],
)
def test_junit_that_is_cut_short_or_unsafe_is_refused(report):
    with pytest.raises(ValueError, match="report"):
        read_testcases(report)
