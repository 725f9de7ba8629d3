import gzip
import traceback
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flyvec import BioWord, KeyedHashes
from flyvec.errors import FlyvecError, ModelFileError, StorageError
from flyvec.storage.downloads import cache_folder
from flyvec.storage.locations import shown
from flyvec.storage.streams import read_blocks
from tests.helpers import COMPRESSORS, file_bytes

BODY = b"".join(b"line number %d\n" % number for number in range(20_000))


def fetched(url):
    return b"".join(read_blocks(url))


def test_redirects_are_followed(server):
    moved = server.serve("/old", status=302, headers={"Location": server.serve("/new", BODY)})
    assert fetched(moved) == BODY


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(BODY)),
        ("gzip", gzip.compress(COMPRESSORS[".xz"].compress(BODY))),
        ("deflate", zlib.compress(BODY)),
        ("deflate", zlib.compress(BODY, wbits=-15)),
        ("zstd", COMPRESSORS[".zst"].compress(BODY)),
    ],
    ids=["gzip", "twice", "zlib", "deflate", "zstd"],
)
def test_content_encoding_is_undone_even_across_a_break(server, encoding, body):
    url = server.serve("/text", body, headers={"Content-Encoding": encoding}, cuts=[500])
    assert fetched(url) == BODY


def test_an_unknown_content_encoding_is_named(server):
    with pytest.raises(StorageError, match="'br'"):
        fetched(server.serve("/text", b"xyz", headers={"Content-Encoding": "br"}))


@pytest.mark.parametrize("chunked", [False, True])
def test_a_broken_download_resumes_where_it_stopped(server, chunked):
    assert fetched(server.serve("/text", BODY, cuts=[9000] * 6, chunked=chunked)) == BODY
    assert len(server.requests) == 7
    assert all(request.startswith("bytes=") for request in server.requests[1:])


def test_a_server_without_ranges_is_read_again(server):
    assert fetched(server.serve("/text", BODY, cuts=[9000, 100, 20_000], ranges=False)) == BODY


def test_a_passing_failure_is_retried(server):
    assert fetched(server.serve("/text", BODY, failures=[503, 429])) == BODY


@pytest.mark.parametrize("chunked", [False, True])
def test_a_cut_off_download_trains_nothing(server, chunked):
    with pytest.raises(StorageError, match="cut off"):
        BioWord(server.serve("/text", BODY, cuts=[9000] * 99, ranges=False, chunked=chunked))


@pytest.mark.parametrize(
    ("ranges", "changed"), [(True, BODY + b"more"), (False, BODY.upper())], ids=["size", "content"]
)
def test_a_file_that_changes_during_a_break_is_an_error(server, ranges, changed):
    with pytest.raises(StorageError, match="changed on the server"):
        fetched(server.serve("/text", BODY, cuts=[9000], ranges=ranges, next_body=changed))


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setattr("flyvec.storage.http.TIMEOUT_SECONDS", 0.05)
    with pytest.raises(StorageError, match="timed out"):
        fetched(server.serve("/text", BODY, delay=1))


@pytest.mark.parametrize(
    "behaviour",
    [
        {"status": 404},
        {"status": 403},
        {"status": 500},
        {"status": 302, "headers": {"Location": "/text?token=t0ken"}},
        {"body": BODY, "cuts": [10] * 99, "ranges": False},
        {"body": b"<html>"},
        {"body": b"caf\xe9"},
    ],
    ids=["404", "403", "500", "loop", "cut", "page", "bytes"],
)
@pytest.mark.parametrize("opener", [BioWord, KeyedHashes.load])
def test_no_message_holds_a_secret(server, caplog, behaviour, opener):
    url = server.serve("/text", **behaviour).replace("//", "//me:passw0rd@") + "?token=t0ken"
    with caplog.at_level("INFO", "flyvec"), pytest.raises(FlyvecError) as caught:
        opener(url)
    said = "".join(traceback.format_exception(caught.value)) + caplog.text
    assert "/text" in said
    assert "passw0rd" not in said
    assert "t0ken" not in said


@given(st.text("abc/?#:%", min_size=1), st.text("abc/?#:@=&"))
def test_any_password_and_query_are_hidden(password, query):
    assert shown(f"s3://me:{password}@host:80/a@b.txt?{query}") == "s3://host:80/a@b.txt"
    assert shown(f"http://host:80/a.txt?{query}") == "http://host:80/a.txt"


def test_a_url_is_fetched_once_and_leaves_no_trace_in_the_model(server, topics, tmp_path):
    url = server.serve("/text", topics.text().encode()) + "?token=t0ken"
    (tmp_path / "text").write_text(topics.text())
    assert file_bytes(BioWord(url)) == file_bytes(BioWord(tmp_path / "text"))
    assert len(server.requests) == 1


def test_a_downloaded_model_is_cached_until_it_changes(server, wv, paper_model):
    url = server.serve("/model", file_bytes(wv), headers={"ETag": "1"})
    assert [KeyedHashes.load(url).fingerprint for _ in range(2)] == [wv.fingerprint] * 2
    assert len(server.requests) == 1
    server.serve("/model", file_bytes(paper_model), headers={"ETag": "2"})
    assert KeyedHashes.load(url).fingerprint == paper_model.fingerprint
    server.serve("/model", status=503)
    assert KeyedHashes.load(url).fingerprint == paper_model.fingerprint
    assert len(list(cache_folder().iterdir())) == 1


def test_a_damaged_download_is_not_kept(server, wv):
    url = server.serve("/model", file_bytes(wv)[:-64], next_body=file_bytes(wv))
    with pytest.raises(ModelFileError, match="cut off"):
        KeyedHashes.load(url)
    assert KeyedHashes.load(url).fingerprint == wv.fingerprint


def test_a_model_loads_without_a_cache_folder(server, wv, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FLYVEC_CACHE", str(tmp_path / "file" / "cache"))
    assert KeyedHashes.load(server.serve("/model", file_bytes(wv))).fingerprint == wv.fingerprint
