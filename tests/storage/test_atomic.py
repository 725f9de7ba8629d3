import errno
import os
import re
import signal
import subprocess
import sys

import pytest

from flyvec import KeyedHashes
from flyvec.errors import StorageError
from flyvec.storage.atomic import check_writable, write_atomically, write_together
from tests.helpers import COMPRESSORS, file_bytes, python, written

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.mark.parametrize("nameless", [True, False])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, nameless):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    path = written(tmp_path / "file", "old")

    def fill_the_disk():
        with write_atomically(path) as file:
            file.write(b"half")
            raise OSError(28, "No space left on device")

    with pytest.raises(StorageError, match=re.escape(f"no space is left in {tmp_path}")):
        fill_the_disk()
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["file"])
    with write_atomically(path) as file:
        file.write(b"new")
    assert (path.read_text(), os.listdir(tmp_path)) == ("new", ["file"])


@linux
def test_a_killed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = written(tmp_path / "file", "old")
    code = (
        "import os, sys; from flyvec.storage.atomic import write_atomically\n"
        "with write_atomically(sys.argv[1]) as f: f.write(bytes(99999)); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["file"])


def test_saving_over_the_mapped_file_is_safe(wv, paper_model, tmp_path):
    wv.save(tmp_path / "model")
    mapped = KeyedHashes.load(tmp_path / "model")
    mapped.save(tmp_path / "model")
    paper_model.wv.save(tmp_path / "model")
    assert mapped.fingerprint == wv.fingerprint
    assert KeyedHashes.load(tmp_path / "model").fingerprint == paper_model.wv.fingerprint


@linux
def test_links_modes_and_devices_are_kept(wv, tmp_path):
    written(tmp_path / "real", "old").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    wv.save(tmp_path / "link")
    wv.save(os.devnull)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640
    assert (tmp_path / "real").read_bytes() == file_bytes(wv)
    assert not os.path.isfile(os.devnull)


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_compressed_names_compress(wv, tmp_path, ending):
    wv.save(path := tmp_path / f"model{ending}")
    assert COMPRESSORS[ending].decompress(path.read_bytes()) == file_bytes(wv)
    assert KeyedHashes.load(path).fingerprint == wv.fingerprint
    assert KeyedHashes.load(path.rename(tmp_path / "bare").as_uri()).fingerprint == wv.fingerprint


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent/file", "does not exist"), (".", "is a folder"), ("new/", "is a folder")],
)
def test_a_place_that_cannot_be_written_is_explained(tmp_path, name, message):
    with pytest.raises(StorageError, match=message):
        check_writable(f"{tmp_path}/{name}")


def test_checking_changes_nothing(tmp_path):
    check_writable(path := written(tmp_path / "file", "old"))
    check_writable(tmp_path / "other")
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["file"])


def test_http_is_read_only(wv, server):
    with pytest.raises(StorageError, match="read-only"):
        wv.save(server.serve("/model"))


def test_a_file_that_another_program_holds_loses_neither_version(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    path = written(tmp_path / "file", "old")
    if sys.platform != "win32":
        monkeypatch.setattr(os, "replace", refuse)
    with open(path), pytest.raises(StorageError, match="open in another program") as caught:
        write_together({str(path): [b"new"]})
    (kept,) = set(tmp_path.iterdir()) - {path}
    assert (path.read_text(), kept.read_text()) == ("old", "new")
    assert kept.name in str(caught.value)


@pytest.fixture
def mounted(tmp_path, monkeypatch, wv):
    """A model's file that cannot be replaced, like one that is mounted into a container."""

    def refuse(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    wv.save(tmp_path / "model")
    monkeypatch.setattr(os, "replace", refuse)
    return tmp_path / "model"


@linux
def test_a_mounted_file_is_overwritten(mounted, paper_model):
    paper_model.wv.save(mounted)
    assert [file.read_bytes() for file in mounted.parent.iterdir()] == [file_bytes(paper_model.wv)]


@linux
def test_a_mounted_file_that_is_mapped_stays_and_so_does_the_new_one(mounted, wv, paper_model):
    mapped = KeyedHashes.load(mounted)
    with pytest.raises(StorageError, match="is kept as"):
        paper_model.wv.save(mounted)
    (kept,) = mounted.parent.glob("*.new")
    assert (mapped.fingerprint, kept.read_bytes()) == (wv.fingerprint, file_bytes(paper_model.wv))


@linux
@pytest.mark.parametrize("mode", ["w", "a"])
def test_an_open_descriptor_is_written_where_it_stands(tmp_path, mode):
    (tmp_path / "link").symlink_to("/dev/stdout")
    names = ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "file:///dev/stderr", "link"]
    code = (
        "import sys; from flyvec.storage.atomic import write_together\n"
        "for name in sys.argv[1:]: write_together({name: [b'new ']})"
    )
    with (tmp_path / "log").open(mode) as log:
        print("before ", end="", file=log, flush=True)
        subprocess.run([sys.executable, "-c", code, *names], stdout=log, stderr=log, cwd=tmp_path)
        log.write("after")
    assert (tmp_path / "log").read_text() == "before " + "new " * len(names) + "after"


@linux
def test_a_check_does_not_open_a_pipe_whose_reader_would_then_leave(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    python("from flyvec.storage.atomic import *; check_writable('pipe')", cwd=tmp_path)


@linux
def test_a_file_url_keeps_its_host(wv, tmp_path):
    wv.save(f"FILE://localhost{tmp_path}/model")
    with pytest.raises(StorageError, match="on the host server"):
        KeyedHashes.load(f"file://server{tmp_path}/model")
