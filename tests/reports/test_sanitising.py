import json
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sealrun.evidence import store
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Kind
from sealrun.model.run import CheckConfigChange, Evidence, Finding, Platform, Result, Run, Status, Verdict
from sealrun.model.text import inert, to_json
from sealrun.reports.formats.markdown import markdown
from tests.reports.runs import rendered

PIECES = [
    "\x1b",
    "\x1b[2J",
    "\x1b]8;;",
    "\x07",
    "\x9b",
    "\r",
    "\n",
    " ",
    "\t",
    "\xa0",
    "\u2028",
    "\u202e",
    "\udcff",
    ":",
    "::",
    "#",
    "##[",
    "[",
    "vso[",
    "`",
    "```",
    "~~~",
    "|",
    "\\",
    "<img src=x>",
    "![a](b)",
    "[a](b)",
    "@user",
    "**",
    "a",
]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def run_with(text, folder):
    (folder / "log").write_bytes(text.encode(errors="surrogateescape"))
    findings = (Finding(text, 1, text, "error", text, 1),)
    result = Result(
        text,
        text,
        Kind.TESTS,
        True,
        Status.FAILED,
        text,
        text,
        findings=findings,
        evidence=Evidence("log", "0", 0),
        hint=text,
        notes=(text,),
    )
    changes = (CheckConfigChange(text, "test", "removed", text),)
    return Run(
        "id",
        str(folder),
        "c",
        "e",
        Verdict.FAIL,
        (result,),
        Platform("1"),
        reasons=(text,),
        subject=text,
        judge_changes=changes,
    )


@given(text=HOSTILE | st.text())
def test_neither_a_terminal_nor_a_ci_runner_finds_a_command(text):
    for shown in (inert(text), to_json([text])):
        assert not [
            char for char in shown if unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") and char not in "\n\t"
        ]
        assert "##[" not in shown
        assert "##vso[" not in shown
        assert not any(line.lstrip().startswith("::") for line in shown.splitlines())
    assert json.loads(to_json([text])) == json.loads(json.dumps([text]))


@given(text=HOSTILE)
def test_no_markup_gets_into_the_markdown(tmp_path, text):
    blocks = MarkdownIt("commonmark").enable("table").parse(rendered(markdown, run_with(text, tmp_path)))
    tokens = [token for block in blocks for token in (block, *(block.children or []))]
    assert not [token for token in tokens if token.type in ("html_block", "html_inline", "image")]
    assert {token.attrs["href"] for token in tokens if token.type == "link_open"} == {"log"}
    assert not [token for token in tokens if token.type == "text" and "@user" in token.content]


def test_a_stored_run_opens_whole(tmp_path):
    run = run_with("text", tmp_path)
    store.save(run, "", "repository")
    assert store.load_run(store.find_run(None, "repository")) == run
    assert store.find_run(None, "another") is None


@pytest.mark.parametrize(
    ("text", "message"), [("{", "damaged"), ('{"schema": 1}', "damaged"), ('{"schema": 99}', "newer")]
)
def test_a_report_that_cannot_be_read_says_why(tmp_path, text, message):
    (tmp_path / "report.json").write_text(text)
    with pytest.raises(SealrunError, match=message):
        store.load_run(tmp_path)


def test_a_report_cannot_point_outside_its_folder(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/link").symlink_to(tmp_path / "log")
    run = replace(run_with("canary", tmp_path), run_dir=str(tmp_path / "run"))
    assert [store.log_path(run, name) for name in ("../log", "link", str(tmp_path / "log"))] == [None] * 3
