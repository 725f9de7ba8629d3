import gzip
import io
import tempfile

import numpy as np
import pytest

from flyvec.errors import SettingsError, StorageError
from flyvec.storage.atomic import write_atomically
from flyvec.storage.container import read_container, write_container

CONTENT = ("test", {"a": 1}, {"numbers": np.arange(100, dtype=np.int32)})


class Trickle(io.BytesIO):
    """Gives fewer bytes than it is asked for, as a pipe may."""

    def read(self, size=-1):
        return super().read(min(size, 3))


@pytest.mark.parametrize("opener", [io.BytesIO, tempfile.NamedTemporaryFile])
def test_an_open_file_gets_the_bytes_that_a_path_does(tmp_path, opener):
    write_container(tmp_path / "file", *CONTENT)
    with opener() as file:
        file.write(b"before")
        write_container(file, *CONTENT)
        file.seek(0)
        assert file.read() == b"before" + (tmp_path / "file").read_bytes()
        file.seek(len(b"before"))
        assert read_container(file).section("numbers", np.int32, 100)[-1] == 99
        assert not file.closed


def test_an_open_file_may_be_compressed_and_slow(tmp_path):
    write_container(tmp_path / "file", *CONTENT)
    file = Trickle(gzip.compress((tmp_path / "file").read_bytes()))
    assert read_container(file).meta == {"a": 1}


def test_a_failed_write_leaves_an_open_file_alone():
    file = io.BytesIO()

    def fail():
        with write_atomically(file) as draft:
            draft.write(b"half")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert file.getvalue() == b""


def test_a_file_that_is_open_in_the_wrong_way_is_named(tmp_path):
    with (tmp_path / "file").open("w") as file, pytest.raises(SettingsError, match="text mode"):
        write_container(file, *CONTENT)
    with (tmp_path / "file").open("rb") as file, pytest.raises(StorageError, match="'wb'"):
        write_container(file, *CONTENT)
    with (tmp_path / "file").open("wb") as file, pytest.raises(StorageError, match="'rb'"):
        read_container(file)
    with pytest.raises(SettingsError, match="closed"):
        read_container(file)
