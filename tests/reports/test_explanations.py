"""What a reader needs beside an id, a count or an exit code."""

from html import unescape

import pytest

from sealrun.execution.result_parts import CommandOutput, ResultParts
from sealrun.model.ci import CiEntry, Disposition
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Counts
from sealrun.reports.ci import step_labels
from sealrun.reports.difference import difference
from sealrun.reports.formats.github import annotations, job_summary
from sealrun.reports.formats.html import html
from sealrun.reports.formats.junit import junit
from sealrun.reports.formats.markdown import markdown
from sealrun.reports.links import Links
from sealrun.reports.summary import all_notes
from sealrun.reports.text import closing_lines, result_line
from sealrun.tools.causes import Cause
from tests.reports.runs import Runs, rendered


def entry(check, step, job="ci.yml:quality", cell=""):
    return CiEntry("ci.yml:3", job, cell, step, Disposition.RUN, check=check)


def terminal(run, sections, _links):
    return "\n".join(closing_lines(run, sections))


def test_a_step_is_labelled_unless_its_id_names_it():
    entries = [
        entry(".:lint:lint", "Check the style", cell="3.13"),
        entry(".:custom:quality-spell-check", "Spell check"),
        entry(".:types", f"some/action@{'a' * 40}"),
        *(entry(".:custom:docs", name, "ci.yml:windows") for name in ("one", "two")),
        entry(None, "upload"),
    ]
    assert step_labels(entries) == {
        ".:lint:lint": 'job ci.yml:quality@3.13, step "Check the style"',
        ".:types": f'job ci.yml:quality, step "some/action@{"a" * 12}"',
        ".:custom:docs": "job ci.yml:windows",
    }


def test_the_table_shows_the_label_after_the_detail(tmp_path):
    line = result_line(Runs(tmp_path).check(status="failed", reason="exit 1"), 0, "job ci.yml:test")
    assert line.endswith("2.0s  exit 1  (job ci.yml:test)")


def test_failed_tests_are_named_even_if_another_check_failed_first(tmp_path):
    runs = Runs(tmp_path)
    tests = runs.check(status="failed", tests=Counts(3, 2), failed_tests=("a", "b"))
    lines = list(closing_lines(runs.run(runs.check("lint", "failed"), tests, verdict="fail"), ()))
    assert (lines[0].split()[:2], "\nfailed tests in .:tests: a, b" in lines) == ([".:lint", "failed:"], True)


@pytest.mark.parametrize("render", [terminal, markdown, html, junit, annotations, job_summary])
def test_a_failure_names_its_step_and_accounts_for_every_failed_test(tmp_path, render):
    runs = Runs(tmp_path)
    failed = runs.check(status="failed", tests=Counts(292, 5), failed_tests=("a", "b", "c", "d"))
    run = runs.run(failed, verdict="fail", ci=(entry(".:tests", "Run the suite"),))
    text = unescape(rendered(render, run, Links()))
    assert 'job ci.yml:quality, step "Run the suite"' in text
    assert "1 more that the log does not name" in text


@pytest.mark.parametrize(
    ("command", "code", "reason"),
    [
        ("git ls-files | xargs ruff check", 123, "exit 123 from xargs: the command that it ran failed"),
        ("git ls-files | xargs ruff check", 1, "exit 1"),
        ("black .", 123, "exit 123"),
    ],
)
def test_the_exit_code_of_xargs_is_explained(command, code, reason):
    step = Step(".:lint", ".", Kind.LINT, command)
    parts = ResultParts(step, output=CommandOutput(exit_code=code))
    parts.decide(Cause())
    assert parts.build().reason == reason


def test_a_difference_in_grants_is_in_words(tmp_path):
    runs = Runs(tmp_path)
    (tmp_path / "dependencies.json").write_text('{"format": 1, "environments": {}}')
    own = runs.run(grants={"install_hosts": ("*",), "env": ("FLAVOUR",)})
    replayed = runs.run(grants={"install_hosts": (), "env": ()})
    assert list(map(str, difference(own, replayed).environment)) == [
        "installs may reach: any public host -> the registries",
        "granted variables: FLAVOUR -> none",
    ]


@pytest.mark.parametrize("wording", ["is not available", "cannot be had"])
def test_a_replaced_toolchain_is_noted_once_in_new_and_older_reports(tmp_path, wording):
    runs, note = Runs(tmp_path), f"go.mod asks for go 1.2, which {wording}; 1.4 was used."
    assert all_notes(runs.run(runs.check(notes=(note,)), runs.check("lint", notes=(note,)))) == [note]
