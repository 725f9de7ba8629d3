"""Input past a limit is refused by name, within a cap on memory and time."""

import gzip
import io
import json
import struct
import sys
import zlib

import numpy as np
import pytest

from flyvec import LineSentence, TextCorpus
from flyvec.errors import ModelFileError, SettingsError
from flyvec.storage import sniff
from flyvec.storage.container import read_container, write_container
from flyvec.storage.streams import stream_blocks
from tests.helpers import file_bytes, python, written

CAPPED = """
import resource, sys
import flyvec
from flyvec import *
from flyvec.storage.streams import read_blocks
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (700 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for call, path in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        eval(call)
    except flyvec.FlyvecError as error:
        print(error)
"""


def container(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    start = sniff.MAGIC + struct.pack("<III", 1, len(text), zlib.crc32(text)) + text
    return start + bytes(-len(start) % 64) + data


def header(data_bytes=128, **sections):
    layout = {"dtype": "|u1", "shape": [64], "offset": 0, "crc32": zlib.crc32(bytes(64))}
    layouts = {name: layout | changes for name, changes in sections.items()}
    return {"kind": "words", "meta": {}, "data_bytes": data_bytes, "sections": layouts}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_gigabytes_in_a_small_gzip_file_are_refused(tmp_path, wv):
    zeros, letters = (gzip.compress(byte * (1 << 22)) * 1000 for byte in (b"\0", b"a"))
    load, vectors = "KeyedHashes.load(path)", "KeyedHashes.load_word2vec_format(path)"
    cases = [
        (load, file_bytes(wv), zeros, "goes on after"),
        (load, container(header(1 << 32, big={"shape": [1 << 32]})), zeros, "200 times its size"),
        (load, sniff.MAGIC + struct.pack("<III", 1, 2**32 - 1, 0), zeros, "header is longer"),
        (vectors, b"word 1 2\n", letters, "limit"),
        ("list(TextCorpus(path, field='text'))", b'{"text": "a"}\n{"text": "', letters, "limit"),
        ("list(read_blocks(path))", b"", zeros, "200 times its size"),
    ]
    arguments = []
    for number, (call, start, rest, _) in enumerate(cases):
        arguments += [call, written(tmp_path / f"{number}.gz", gzip.compress(start) + rest)]
    for said, (*_, expected) in zip(python(CAPPED, *arguments).splitlines(), cases, strict=True):
        assert expected in said


def test_a_corpus_may_unpack_to_any_size():
    stored = gzip.compress(b"a" * (1 << 22)) * 40
    assert sum(map(len, stream_blocks(io.BytesIO(stored)))) == 40 << 22


@pytest.mark.parametrize(
    "wrong",
    [
        header(a={}, b={}),
        header(a={"offset": 128}),
        header(a={"offset": 1}),
        header(a={"shape": [0, 2**61, 2**61]}),
        header(a={"shape": [True]}),
        header(a={"shape": [-1]}),
        header(a={"dtype": "|O"}),
        header(128.0),
        header() | {"meta": {"weight": float("nan")}},
        header() | {"meta": []},
        json.dumps(header() | {"meta": {"weight": 0.5}}).replace("0.5", "1e999").encode(),
        [],
    ],
)
def test_a_header_that_contradicts_itself_is_refused_before_any_array_is_touched(wrong):
    assert "b" in read_container(io.BytesIO(container(header(a={}, b={"offset": 64}), bytes(128))))
    with pytest.raises(ModelFileError, match="does not describe its content"):
        read_container(io.BytesIO(container(wrong, bytes(128))))


@pytest.mark.parametrize("depth", [31, 500, 100_000])
def test_a_deeply_nested_header_is_refused(depth):
    text = json.dumps(header(0) | {"meta": {"a": 0.5}}).replace("0.5", "[" * depth + "]" * depth)
    with pytest.raises(ModelFileError, match="nested past the limit of 32"):
        read_container(io.BytesIO(container(text.encode())))


@pytest.mark.parametrize("value", ["a" * (1 << 20), json.loads("[" * 31 + "]" * 31)], ids=type)
def test_no_file_is_written_that_could_not_be_read(tmp_path, value):
    with pytest.raises(SettingsError, match="limits"):
        write_container(tmp_path / "file", "test", {"a": value}, {"a": np.zeros(1)})
    assert not (tmp_path / "file").exists()


def test_the_limit_on_lines_spares_plain_text(tmp_path, monkeypatch):
    monkeypatch.setattr("flyvec.storage.text.MAX_LINE_CHARS", 10)
    path = written(tmp_path / "text8", "one long line " * 9)
    corpora = TextCorpus(path), LineSentence(path, limit=1), LineSentence(path, 5)
    assert [sum(map(len, corpus)) for corpus in corpora] == [27] * 3
