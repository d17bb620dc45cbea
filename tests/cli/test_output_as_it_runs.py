import pytest

from sealrun.cli.live import LiveTable
from sealrun.cli.streaming import StreamedLines
from sealrun.evidence.logs import LogWriter

OUTPUT = "\x1b[31mred\x1b[0m hush-hush\r\n\n10%\r100%\n::error::é\nno end".encode()


@pytest.mark.parametrize("size", [1, 5, 1000])
def test_verbose_lines_are_whole_masked_and_inert_however_they_arrive(tmp_path, capsys, size):
    lines = StreamedLines()
    log = LogWriter(tmp_path, "log", 10, ["hush-hush"], lambda data: lines.output(".:tests", data))
    for start in range(0, len(OUTPUT), size):
        log.write(OUTPUT[start : start + size])
    log.close()
    expected = ["red ***", "", "100%", "::error::é", "no end"]
    assert capsys.readouterr().err == "".join(f".:tests | {each}\n" for each in expected)


def test_the_table_shows_a_running_steps_latest_line():
    table = LiveTable()
    table.progress(".:tests", "running")
    table.stop()
    for data in (b"first\n\x1b[1mtest_a ", b"50%\x1b[0m\n\n"):
        table.output(".:tests", data)
    assert table._row(".:tests")[::2] == ("running", "test_a 50%")
