import gzip
import time
import traceback
import zlib
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord, KeyedHashes
from flyvec.errors import FlyvecError, StorageError
from flyvec.storage.locations import shown
from flyvec.storage.streams import read_blocks
from tests.helpers import COMPRESSORS, file_bytes

BODY = b"".join(b"line number %d\n" % number for number in range(20_000))
OLD = "Mon, 01 Jan 2001 00:00:00 GMT"
TAGGED = {"ETag": '"1"', "Last-Modified": OLD}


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
    url = server.serve("/text", body, headers={"Content-Encoding": encoding}, cuts=[9000])
    assert fetched(url) == BODY


def test_an_unknown_content_encoding_is_named(server):
    with pytest.raises(StorageError, match="'br'"):
        fetched(server.serve("/text", b"xyz", headers={"Content-Encoding": "br"}))


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("headers", "condition"), [(TAGGED, '"1"'), ({"Last-Modified": OLD}, OLD)])
def test_a_broken_download_resumes_where_it_stopped(server, chunked, headers, condition):
    url = server.serve("/text", BODY, headers=headers, cuts=[9000] * 6, chunked=chunked)
    assert fetched(url) == BODY
    assert all(request.startswith("bytes=") for request in server.requests[1:])
    assert server.conditions == [None] + [condition] * 6


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"ETag": 'W/"1"', "Last-Modified": OLD},
        {"Last-Modified": formatdate(time.time() + 3600)},
    ],
    ids=["none", "weak tag", "fresh date"],
)
def test_without_a_strong_validator_a_download_starts_again(server, headers):
    assert fetched(server.serve("/text", BODY, headers=headers, cuts=[9000])) == BODY
    assert server.requests == [None, None]
    with pytest.raises(StorageError, match="changed on the server"):
        fetched(server.serve("/text", BODY, headers=headers, cuts=[9000], next_body=BODY.upper()))


SHORT = BODY[:300]


@pytest.fixture
def _small_pieces(monkeypatch):
    monkeypatch.setattr("flyvec.storage.http._PIECE", 8)


SERVERS = st.fixed_dictionaries(
    {
        "chunked": st.booleans(),
        "states_size": st.booleans(),
        "most": st.sampled_from([None, 120]),
        "omits": st.sampled_from([(), ("Last-Modified",), ("ETag", "Last-Modified")]),
        "shift": st.sampled_from([0, 0, -5, 5]),
        "heeds_conditions": st.booleans(),
        "ranges": st.sampled_from([True, True, False]),
    }
)


@pytest.mark.usefixtures("_small_pieces")
@given(SERVERS, st.integers(0, 310))
def test_however_a_server_sends_ranges_the_whole_file_arrives(server, behaviour, cut):
    behaviour["shift"] = min(behaviour["shift"], 0 if cut > 290 else 5)  # No 416 for bytes it has.
    assert fetched(server.serve("/text", SHORT, headers=TAGGED, cuts=[cut], **behaviour)) == SHORT


@pytest.mark.usefixtures("_small_pieces")
@given(
    SERVERS, st.integers(20, 290), st.sampled_from([SHORT.upper(), SHORT[:5], SHORT[:-1] + b"?"])
)
def test_two_versions_are_never_spliced(server, behaviour, cut, changed):
    later = {"next_body": changed, "next_headers": {"ETag": '"2"'}}
    url = server.serve("/text", SHORT, headers=TAGGED, cuts=[cut], **later, **behaviour)
    if changed.startswith(SHORT[:-1]):  # What was passed on is also the start of the new version.
        assert fetched(url) == changed
    else:
        with pytest.raises(StorageError, match="changed on the server"):
            fetched(url)


def test_a_part_that_was_not_asked_for_is_not_taken_for_the_whole(server):
    with pytest.raises(StorageError):
        fetched(
            server.serve("/text", b"part", status=206, headers={"Content-Range": "bytes 0-3/*"})
        )


@pytest.mark.parametrize(("status", "form"), [(429, "6"), (503, "date"), (429, "soon")])
def test_retry_after_is_heeded(server, monkeypatch, status, form):
    pauses = []
    clock = SimpleNamespace(sleep=pauses.append, time=time.time)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    wait = formatdate(time.time() + 6.5, usegmt=True) if form == "date" else form
    assert (
        fetched(server.serve("/a", BODY, failures=[status], headers={"Retry-After": wait})) == BODY
    )
    assert sum(pauses) == pytest.approx(0 if form == "soon" else 6, abs=3 * (form == "date"))


def test_a_long_retry_after_is_reported_at_once(server):
    with pytest.raises(StorageError, match="try again in 3,600 s"):
        fetched(server.serve("/text", BODY, failures=[429], headers={"Retry-After": 3600}))
    assert len(server.requests) == 1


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
        {"body": BODY, "delay": 0.3},
        {"body": b"<html>"},
        {"body": b"caf\xe9"},
    ],
    ids=["404", "403", "500", "loop", "cut", "silent", "page", "bytes"],
)
@pytest.mark.parametrize("opener", [BioWord, KeyedHashes.load])
def test_no_message_holds_a_secret(server, caplog, monkeypatch, behaviour, opener):
    monkeypatch.setattr("flyvec.storage.http.TIMEOUT_SECONDS", 0.05 if "delay" in behaviour else 30)
    url = server.serve("/text", **behaviour).replace("//", "//me:passw0rd@") + "?token=t0ken"
    with caplog.at_level("INFO"), pytest.raises(FlyvecError) as caught:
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


def test_a_change_is_noticed_though_the_second_download_breaks_too(server):
    later = {"next_body": BODY.upper(), "next_headers": {"ETag": '"2"'}}
    with pytest.raises(StorageError, match="changed on the server"):
        fetched(server.serve("/text", BODY, cuts=[50_000, 20_000], **later))
