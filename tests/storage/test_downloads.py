import socket

import pytest

from flyvec import KeyedHashes
from flyvec.errors import ModelFileError, StorageError
from flyvec.runtime.machine import cache_folder
from flyvec.storage.container import read_container, write_container
from tests.helpers import file_bytes
from tests.server import Server


@pytest.fixture
def edition(tmp_path):
    """Files of one size, which `edition_at` tells apart."""

    def content(number):
        write_container(tmp_path / "file", "test", {"edition": number}, {})
        return (tmp_path / "file").read_bytes()

    return content


def edition_at(url):
    return read_container(url).meta["edition"]


@pytest.mark.parametrize(
    ("header", "old", "new"),
    [
        ("ETag", '"1"', '"2"'),
        ("Last-Modified", "Mon, 01 Jan 2001 00:00:00 GMT", "Tue, 02 Jan 2001 00:00:00 GMT"),
    ],
)
def test_a_download_is_cached_until_it_changes(server, edition, header, old, new):
    url = server.serve("/model", edition(1), headers={header: old})
    assert [edition_at(url), edition_at(url), len(server.requests)] == [1, 1, 1]
    server.serve("/model", edition(2), headers={header: new})
    assert edition_at(url) == 2
    assert len(list(cache_folder("downloads").iterdir())) == 1


@pytest.mark.parametrize("head", [200, 403, 404, 405, 500, 501, 0])
def test_where_head_tells_no_version_the_file_is_fetched(server, edition, head):
    for number in (1, 2):
        assert edition_at(server.serve("/model", edition(number), head=head)) == number


@pytest.mark.parametrize("status", [401, 403, 404, 405, 410])
def test_a_refusal_is_not_hidden_by_the_cache(server, edition, status):
    edition_at(server.serve("/model", edition(1), headers={"ETag": "1"}))
    with pytest.raises(StorageError, match=str(status)):
        edition_at(server.serve("/model", status=status))


def test_a_copy_that_is_known_to_be_outdated_never_serves(server, edition):
    edition_at(server.serve("/model", edition(1), headers={"ETag": "1"}))
    with pytest.raises(StorageError, match="503"):
        edition_at(server.serve("/model", headers={"ETag": "2"}, failures=[503] * 9))


@pytest.mark.usefixtures("server")
def test_a_copy_serves_with_a_warning_while_the_server_is_down(edition, caplog):
    with Server() as running:
        url = running.serve("/model", edition(1), headers={"ETag": "1"})
        edition_at(url)
        running.serve("/model", status=503)
        assert edition_at(url) == 1
        assert caplog.text.count("may be outdated") == 1
        running.shutdown()
        running.server_close()
        running.socket = socket.socket()  # The port stays ours, and refuses.
        running.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        running.socket.bind(running.server_address)
        assert edition_at(url) == 1
        assert "no connection could be made" in caplog.text


def test_a_damaged_download_is_not_kept(server, wv):
    url = server.serve("/model", file_bytes(wv)[:-64], next_body=file_bytes(wv))
    with pytest.raises(ModelFileError, match="cut off"):
        KeyedHashes.load(url)
    assert KeyedHashes.load(url).fingerprint == wv.fingerprint


def test_a_model_loads_without_a_cache_folder(server, wv, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FLYVEC_CACHE", str(tmp_path / "file" / "cache"))
    assert KeyedHashes.load(server.serve("/model", file_bytes(wv))).fingerprint == wv.fingerprint
