import pytest

from sealrun.config.atomic import replacing, write_atomically


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    write_atomically(tmp_path / "file", "old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "file") as part:
        part.write_text("half")
        raise KeyboardInterrupt
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"file": "old"}


def test_two_writers_do_not_mix_their_bytes(tmp_path):
    with replacing(tmp_path / "file") as first, first.open("w") as slow:
        slow.write("first, ")
        slow.flush()
        write_atomically(tmp_path / "file", "second")
        slow.write("whole")
    assert (tmp_path / "file").read_text() == "first, whole"


def test_an_error_names_the_target(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        write_atomically(tmp_path / "no/file", "text")
    assert raised.value.filename == str(tmp_path / "no/file")
