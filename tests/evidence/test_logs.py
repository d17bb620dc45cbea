import base64
import hashlib
import json
from urllib.parse import quote

from hypothesis import given
from hypothesis import strategies as st

from sealrun.evidence.logs import LogWriter, log_end, log_lines, log_parts, read_log
from sealrun.evidence.masking import Masker
from sealrun.evidence.store import log_names
from sealrun.execution.check_log import read_check_log

SECRETS = st.text(
    st.characters(min_codepoint=33, max_codepoint=0x17F, exclude_characters="*", categories=["L", "N", "P", "S"]),
    min_size=8,
    max_size=40,
)


def through(masker, data, size):
    return b"".join(masker.feed(data[start : start + size]) for start in range(0, len(data), size)) + masker.flush()


@given(secret=SECRETS, before=st.binary(max_size=30), after=st.binary(max_size=30), size=st.integers(1, 50))
def test_no_form_of_a_secret_survives_any_chunking(secret, before, after, size):
    forms = [
        secret.encode(),
        quote(secret, safe="").encode(),
        json.dumps(secret)[1:-1].encode(),
        base64.b64encode(secret.encode()),
    ]
    data = before + b" ".join(forms) + after
    masked = through(Masker([secret]), data, size)
    assert not any(form in masked for form in forms)
    assert masked == through(Masker([secret]), data, len(data))
    assert b"***" in through(Masker([secret]), base64.b64encode(before + secret.encode() + after), size)


@given(data=st.binary(max_size=200), size=st.integers(1, 50))
def test_other_bytes_pass_unchanged(data, size):
    assert through(Masker(["canary-secret"]), data, size) == data


def test_each_line_of_a_long_secret_is_masked():
    assert Masker(["first-line\nsecond-line"]).text("> first-line\r\n> second-line") == "> ***\r\n> ***"


def test_a_log_is_masked_before_it_is_cut(tmp_path):
    log = LogWriter(tmp_path, "log", 40, ["canary-secret"])
    log.write(b"a" * 12 + b"canary-secret" + b"b" * 1000 + b"canary-secret" + b"c" * 12)
    evidence = log.close()
    stored = log.path.read_bytes()
    assert stored.startswith(b"a" * 12 + b"***bbbbb\n[sealrun: 990 bytes")
    assert stored.endswith(b"\nbbbbb***" + b"c" * 12)
    assert (evidence.sha256, evidence.bytes) == (hashlib.sha256(stored).hexdigest(), len(stored))


def test_log_names_are_distinct_and_stay_in_their_folder():
    names = log_names(["api:tests", ".:tests", "root:tests", "API:tests", "../../x:tests"])
    assert list(names.values())[:2] == ["logs/api-tests.log", "logs/root-tests.log"]
    assert len(set(names.values())) == 5
    assert all(name.count("/") == 1 and ".." not in name for name in names.values())


def test_a_large_log_read_in_parts_keeps_its_lines_and_their_numbers(tmp_path):
    path = tmp_path / "log"
    path.write_text("".join(f"\x1b[1mline {number}\r\n" for number in range(1, 300_001)))
    parts = list(log_parts(path))
    assert len(parts) > 2 and "".join(text for _, text in parts) == read_log(path)
    assert all(text.startswith(f"line {before + 1}\n") for before, text in parts)
    border = parts[1][0]
    assert log_lines(path, border, border + 1) == [f"line {border}", f"line {border + 1}"]
    assert log_end(path).endswith("line 300000\n")


def test_counts_and_findings_are_read_from_every_part_of_a_large_log(tmp_path, repo):
    path, noise = tmp_path / "log", "noise\n" * 200_000
    summary = "test result: ok. 2 passed; 0 failed\n"
    path.write_text(f"{summary}{noise}a.py:1:1: E1 wrong\n{summary}{noise}{noise}{summary}")
    with repo.commit({"a.py": ""}).tree() as tree:
        tests, lint = (read_check_log(path, tree, str, runs_tests=each, succeeded=False) for each in (True, False))
    assert [each.passed for each in tests.summaries] == [2, 2, 2]
    assert [(each.path, each.log_line) for each in lint.findings] == [("a.py", 200_002)]
