"""Reading and writing files."""

import os
import stat
import subprocess
import sys

import pytest

from egsink._base.files import read_text, write_atomically
from egsink_mlir.errors import Error, SourceError


def test_a_byte_order_mark_and_line_ends_are_normalized(tmp_path):
    (tmp_path / "a").write_bytes("\ufeffä\r\nb\rc\n".encode())
    assert read_text(tmp_path / "a") == "ä\nb\nc\n"


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(Error, match=r"absent\.mlir: error: cannot read: No such file"):
        read_text(tmp_path / "absent.mlir")
    with pytest.raises(Error, match="Is a directory"):
        read_text(tmp_path)


def test_bad_utf8_is_located(tmp_path):
    (tmp_path / "a").write_bytes("\ufeff".encode() + b"\n" * 20_000 + "äb".encode() + b"\xe4!")
    with pytest.raises(SourceError, match=r":20001:3: error: not UTF-8 text \(byte 0xe4\)"):
        read_text(tmp_path / "a")


def test_writing_follows_a_link_and_keeps_the_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    write_atomically(link, "nëw")
    assert (link.is_symlink(), target.read_bytes()) == (True, "nëw".encode())
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert sorted(os.listdir(tmp_path)) == ["link", "target"]


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    write_atomically(tmp_path / "new", b"")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "a").write_text("old")
    monkeypatch.setattr("pathlib.Path.replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "a", "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(Error, match=r"absent/a: error: cannot write: No such file"):
        write_atomically(tmp_path / "absent/a", "")
    with pytest.raises(Error, match="Is a directory"):
        write_atomically(tmp_path, "")


def test_a_pipe_is_written_through_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", "text")
    assert os.read(reader, 10) == b"text"
    os.close(reader)


def test_dev_stdout_adds_to_the_file_that_the_shell_opened(tmp_path):
    (tmp_path / "log").write_text("old ")
    code = "from egsink._base.files import write_atomically; write_atomically('/dev/stdout', 'new')"
    with (tmp_path / "log").open("a") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "old new"
