import pytest

from sealrun.model.hunks import DiffHunk, hunk_header, whole_hunk


def test_a_hunk_ends_where_its_header_says():
    hunk = whole_hunk("@@ -3,2 +3 @@ def f():", [" a", "--- b", "--- next.py", "+++ next.py", "@@ -1 +1 @@"])
    assert hunk == DiffHunk(range(3, 5), range(3, 4), "def f():", (" a", "--- b"))


@pytest.mark.parametrize("rows", [[" a"], [" a", "warning: x", "-b"], ["+a", "+b", "-c", "-d"]])
def test_a_hunk_that_is_cut_or_mixed_is_none(rows):
    assert whole_hunk("@@ -3,2 +3 @@", rows) is None


@pytest.mark.parametrize("line", ["", "@@ -a +1 @@", f"@@ -1,{'9' * 30} +1 @@", f"@@ -{'9' * 5000} +1 @@"])
def test_other_lines_start_no_hunk(line):
    assert hunk_header(line) is None
