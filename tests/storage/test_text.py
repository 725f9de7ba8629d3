import gzip
import io
import random
import struct

import pytest
from hypothesis import given, strategies as st

from flyvec.errors import FormatError, StorageError
from flyvec.storage import sniff
from flyvec.storage.streams import read_blocks
from flyvec.storage.text import byte_order_mark, decode_blocks, read_lines, split_lines
from tests.helpers import COMPRESSORS, written

TEXTS = st.text("aé\u010a😀 \r\n\x85\u2028")


def read_bytes(location):
    return b"".join(read_blocks(location))


def in_pieces(whole, size):
    return (whole[start : start + size] for start in range(0, len(whole), size))


@given(TEXTS, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-be"]), st.integers(4, 9))
def test_lines_are_those_of_open_wherever_blocks_end(text, encoding, size):
    blocks = in_pieces(f"\ufeff{text}".encode(encoding), size)
    lines = split_lines(decode_blocks(blocks, "file", "cp1252"))
    assert list(lines) == io.StringIO(text, newline=None).readlines()


@given(TEXTS, st.integers(1, 9))
def test_a_bad_byte_is_located_wherever_blocks_end(text, size):
    line = io.StringIO(text, newline=None).read().count("\n") + 1
    with pytest.raises(FormatError, match=f"file, line {line}: byte 0xe9"):
        list(decode_blocks(in_pieces(text.encode() + b"\xe9 more\n", size), "file"))


@given(st.lists(st.integers(0, 12), min_size=1), st.integers(1, 9))
def test_the_first_line_past_the_limit_is_refused(monkeypatch, lengths, size):
    monkeypatch.setattr("flyvec.storage.text.MAX_LINE_CHARS", 10)
    lines = ["a" * length + "\n" for length in lengths]
    limited = split_lines(in_pieces("".join(lines), size), "file")
    if too_long := [number for number, line in enumerate(lines, 1) if len(line) > 10]:
        with pytest.raises(FormatError, match=f"file, line {too_long[0]}: .* limit of 10 "):
            list(limited)
    else:
        assert list(limited) == lines


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("plain.gz", b"BZh is how this starts"),
        ("wrong.bz2", gzip.compress(b"BZh is how") + gzip.compress(b" this starts")),
        ("pzstd", b"P*M\x18\4\0\0\0size" + COMPRESSORS[".zst"].compress(b"BZh is how this starts")),
    ],
    ids=["plain", "members", "skippable frame"],
)
def test_compression_is_known_by_content(tmp_path, name, stored):
    assert read_bytes(str(written(tmp_path / name, stored))) == b"BZh is how this starts"


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_callbacks_error_is_not_taken_for_damage(tmp_path, ending):
    stored = COMPRESSORS[ending].compress(random.Random(0).randbytes(200_000))
    failures = iter([None, OSError("mine")])

    def on_read(_):
        if failure := next(failures):
            raise failure

    with pytest.raises(OSError, match=r"^mine$"):
        list(read_blocks(io.BytesIO(stored), on_read))


def test_fasttexts_binary_format_is_named(tmp_path):
    path = written(tmp_path / "cc.bin", struct.pack("<14i", 793712314, 12, *range(12)))
    with pytest.raises(FormatError, match=r"a fastText model.*\.vec file"):
        list(read_lines(str(path)))


def test_many_comments_do_not_stall_the_search_for_a_web_page():
    assert sniff.describe(b"<!-- -->" * 500) is None
    assert sniff.describe(b"<!-- -->" * 500 + b"<html>") == "a web page (HTML)"


def test_a_files_name_cannot_command_the_terminal(tmp_path):
    with pytest.raises(StorageError, match=r"a\\x1b\[2J") as caught:
        read_bytes(f"{tmp_path}/a\x1b[2J/b\x07")
    assert str(caught.value).isprintable()


@given(st.lists(st.sampled_from([b"a", "é\ufffd".encode(), b"\xe9 ", b"\n"])), st.integers(4, 9))
@pytest.mark.parametrize(("errors", "verb"), [("replace", "replaced"), ("ignore", "dropped")])
def test_what_errors_changed_is_counted(errors, verb, parts, size):
    said, content, bad = [], b"".join(parts), parts.count(b"\xe9 ")
    text = "".join(decode_blocks(in_pieces(content, size), "file", None, errors, said.append))
    assert text == content.decode(errors=errors)
    assert said == [f"file: {verb} {bad} characters that are not valid utf-8"] * (bad > 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_bom_names_the_encoding_and_a_bad_byte_is_located_in_it(encoding):
    content = "\ufeffé\n\u0a00\n".encode(encoding)
    assert byte_order_mark(content, "cp1252") == ("\ufeff".encode(encoding), encoding)
    with pytest.raises(FormatError, match="line 3"):
        list(decode_blocks(iter([content, "\udc00a".encode(encoding, "surrogatepass")]), "file"))


@pytest.mark.parametrize("encoding", ["cp1252", "gbk", "utf-16-le", "UTF-16BE", "utf_32_le"])
def test_a_file_without_a_bom_is_read_in_the_encoding_that_is_named(encoding):
    assert "".join(decode_blocks(iter(["café\n".encode(encoding)]), "file", encoding)) == "café\n"
